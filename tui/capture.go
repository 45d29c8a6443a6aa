package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"yoke/cdp"
	"yoke/internal/capture"
	"yoke/internal/safetext"
)

const (
	maxPicturesPerRun = 20
	pictureLimit      = 15 * time.Second
)

// Capture watches a tab as it is, overlay and all.
type Capture interface {
	Picture(ctx context.Context, tab string) (jpeg []byte, err error)
	// Record films the tab until stop is closed or the tab goes.
	Record(ctx context.Context, tab string, stop <-chan struct{}) (video []byte, extension string, err error)
}

// recording is a video being made.
type recording struct {
	stop, saved chan struct{}
}

var errNoTab = errors.New("no page is open; /go opens one")

// save writes what produce returns to a new file, and says where.
func (m *model) save(label string, produce func(context.Context) (data []byte, extension string, err error)) {
	c := m.conv
	work(m, label, func(ctx context.Context) (string, error) {
		data, extension, err := produce(ctx)
		if err != nil {
			return "", err
		}
		return capture.Save(m.options.Folder, extension, data)
	}, func(name string) { c.note(success, "Saved "+name) })
}

func (m *model) screenshot(option string) error {
	c := m.conv
	switch {
	case option != "" && option != "--full-page":
		return errors.New("/screenshot takes only --full-page")
	case c.page.Tab == "":
		return errNoTab
	}
	m.save("Taking a screenshot", func(ctx context.Context) ([]byte, string, error) {
		data, err := c.agent.Screenshot(ctx, cdp.Shot{FullPage: option != "", PNG: true})
		return data, "png", err
	})
	return nil
}

func (m *model) savePDF(string) error {
	c := m.conv
	if c.page.Tab == "" {
		return errNoTab
	}
	m.save("Printing", func(ctx context.Context) ([]byte, string, error) {
		data, err := c.agent.PDF(ctx)
		return data, "pdf", err
	})
	return nil
}

// illustrate keeps a picture of the page for the run's report. A run does without one that fails.
func (m *model) illustrate(c *conversation) {
	history, err := m.options.History()
	if err != nil || c.id == 0 || !m.linked || c.pictures >= maxPicturesPerRun {
		return
	}
	c.pictures++
	c.pictured = c.page.URL
	id, at := c.id, time.Now()
	taking, cancel := context.WithTimeout(m.ctx, pictureLimit)
	c.giveWay = cancel
	m.workers.Go(func() {
		defer cancel()
		if jpeg, err := c.agent.Screenshot(taking, cdp.Shot{}); err == nil {
			_ = history.Illustrate(m.ctx, id, at, jpeg)
		}
	})
}

func (m *model) record(option string) error {
	if option != "" && option != "--transcribe" {
		return errors.New("/record takes only --transcribe")
	}
	if r := m.recording; r != nil {
		m.recording = nil
		close(r.stop)
		m.do("Saving the video", func(ctx context.Context) error {
			select {
			case <-r.saved:
			case <-ctx.Done():
			}
			return nil
		}, func() {})
		return nil
	}
	c, tab := m.conv, m.conv.page.Tab
	if tab == "" {
		return errNoTab
	}
	r := &recording{make(chan struct{}), make(chan struct{})}
	m.recording = r
	c.note(remark, "Recording this tab. /record again saves it.")
	if option != "" {
		m.narrate(c, r.stop)
	}
	quietly(m, func(ctx context.Context) (string, error) {
		defer close(r.saved)
		// Quitting closes stop, and the video is still saved.
		video, extension, err := m.options.Capture.Record(context.WithoutCancel(ctx), tab, r.stop)
		if err != nil {
			return "", err
		}
		return capture.Save(m.options.Folder, extension, video)
	}, func(name string, err error) {
		if m.recording == r {
			m.recording = nil
			close(r.stop)
		}
		m.reportSaved(c, name, err)
	})
	return nil
}

// narrate saves what the person says during a recording, as text.
func (m *model) narrate(c *conversation, stop <-chan struct{}) {
	quietly(m, func(ctx context.Context) (string, error) {
		words, err := m.options.Hear(ctx, stop)
		if err != nil {
			return "", fmt.Errorf("there will be no transcript: %w", err)
		}
		return capture.Save(m.options.Folder, "txt", []byte(words+"\n"))
	}, func(name string, err error) { m.reportSaved(c, name, err) })
}

func (m *model) reportSaved(c *conversation, name string, err error) {
	if err != nil {
		m.fail(c, err)
	} else {
		c.note(success, "Saved "+name)
	}
}

// dictate puts speech in the box, where the person checks it before sending.
func (m *model) dictate() {
	stop := make(chan struct{})
	m.dictation = &dictation{stop, work(m, "Listening; enter finishes", func(ctx context.Context) (string, error) {
		return m.options.Hear(ctx, stop)
	}, func(words string) { m.input.insert(safetext.Line(words)) })}
}

// dictation is speech being heard.
type dictation struct {
	stop  chan struct{}
	chore *chore
}

// finishDictation reports whether there was one to finish.
func (m *model) finishDictation() bool {
	d := m.dictation
	m.dictation = nil
	if d == nil || !slices.Contains(m.chores, d.chore) {
		return false
	}
	d.chore.label = "Transcribing"
	close(d.stop)
	return true
}
