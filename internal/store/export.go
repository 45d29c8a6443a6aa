package store

import (
	"context"
	_ "embed" // for the report's template
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

	"yoke/agent/event"
	"yoke/internal/safetext"
)

// Format is a way to export runs.
type Format string

// The formats.
const (
	Text     Format = "text" // for a terminal
	Markdown Format = "md"   // the conversation
	JSON     Format = "json" // the whole trace
	HTML     Format = "html" // a self-contained report
)

//go:embed report.html
var reportTemplate string

type trace struct {
	Run
	Events   []Entry `json:"events"`
	pictures []picture
}

// line is one thing that happened, for a reader.
type line struct {
	Text   string
	Detail string
	Failed bool
	Image  template.URL
}

// Export writes runs in a format.
func (s *Store) Export(ctx context.Context, w io.Writer, format Format, runs ...int64) error {
	traces := make([]trace, len(runs))
	for i, id := range runs {
		run, err := s.Run(ctx, id)
		if err != nil {
			return err
		}
		events, err := s.Events(ctx, id)
		if err != nil {
			return err
		}
		traces[i] = trace{Run: run, Events: events}
		if format == HTML {
			if traces[i].pictures, err = s.pictures(ctx, id); err != nil {
				return err
			}
		}
	}
	switch format {
	case Text:
		_, err := io.WriteString(w, outline(traces))
		return err
	case Markdown:
		// A viewer would fetch an image, and with it whatever a page had put in its address.
		_, err := strings.NewReplacer("![", `!\[`, "<", "&lt;").WriteString(w, outline(traces))
		return err
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(traces)
	case HTML:
		return template.Must(template.New("report").Parse(reportTemplate)).Execute(w, traces)
	}
	return fmt.Errorf("unknown format %q; use md, json or html", format)
}

// Byline is when the run began and how it went.
func (t trace) Byline() string {
	return fmt.Sprintf("%s, %s, steps: %d", t.Started.Format(time.DateTime), t.Status(), t.Steps)
}

// Lines is what the agent and the person did.
func (t trace) Lines() []line {
	var lines []line
	pictures := t.pictures
	for _, entry := range t.Events {
		for ; len(pictures) > 0 && pictures[0].at.Before(entry.At); pictures = pictures[1:] {
			lines = append(lines, line{Image: inline(pictures[0].jpeg)})
		}
		var l line
		switch e := entry.Event.(type) {
		case event.Page:
			l.Text = "page: " + e.URL
		case event.Plan:
			if e.Done == 0 {
				l.Text = "plan: " + strings.Join(e.Steps, "; ")
			}
		case event.Said:
			l.Text = "you: " + e.Text
		case event.Question:
			l.Text = "yoke asked: " + e.Text
		case event.Control:
			l.Text = e.Reason
		case event.Result:
			l = line{Text: e.Summary, Detail: e.Text, Failed: e.Error != ""}
			if l.Failed {
				l.Text += " failed: " + e.Error
			}
			if e.Image != nil {
				l.Image = inline(e.Image)
			}
		case event.Ended:
			l.Text = e.Message
		}
		if l.Text != "" {
			lines = append(lines, l)
		}
	}
	for _, p := range pictures {
		lines = append(lines, line{Image: inline(p.jpeg)})
	}
	return lines
}

func inline(jpeg []byte) template.URL {
	return template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(jpeg)) //nolint:gosec // Base64 cannot leave the address.
}

func outline(traces []trace) string {
	var out strings.Builder
	for _, t := range traces {
		fmt.Fprintf(&out, "## Run %d\n\n%s\n\n> %s\n\n", t.ID, t.Byline(), strings.ReplaceAll(safetext.Block(t.Task), "\n", "\n> "))
		for _, l := range t.Lines() {
			fmt.Fprintf(&out, "- %s\n", safetext.Line(l.Text))
		}
		fmt.Fprintf(&out, "\n%s\n\n", safetext.Block(t.Answer))
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}
