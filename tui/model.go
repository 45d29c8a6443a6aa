package tui

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"yoke/internal/lookout"
	"yoke/internal/port"
	"yoke/llm"
)

const (
	spinInterval   = 100 * time.Millisecond // for spinners and clocks
	streamInterval = 50 * time.Millisecond  // for streamed text
	flashLasts     = 4 * time.Second
)

// model is the whole screen. Only Update and View touch it.
type model struct {
	ctx     context.Context
	options Options
	mail    *mailbox
	workers sync.WaitGroup
	queued  []tea.Cmd // what Update will return

	width, height int
	painter       *painter
	keys          keymap
	leading       bool // the leader key was the last one pressed
	lastKey       time.Time

	conv                          *conversation // the one in view
	conversations                 []*conversation
	owners                        map[string]*conversation // by tab
	prompts                       []*prompt
	chores                        []*chore
	clients                       []*client
	checkingClients, checkingTabs bool

	input       input
	popup       popup
	focus       paneID
	zoom, mouse bool
	picture     picture
	link        lookout.Link
	linked      bool
	tabs        []port.Tab
	front       string    // the tab that the person was looking at when the last task began
	model       llm.Model // nil until one is found
	chosen      llm.Model // what replaces the agents' own default
	modelName   string
	held        *heldTask
	dictation   *dictation
	recording   *recording
	dev         devState

	flashText  string
	flashUntil time.Time
	quitUntil  time.Time
	ticking    bool
	spun       time.Duration
}

// apply is a change to the model, sent from another goroutine or a timer.
type apply func()

func newModel(ctx context.Context, options Options) (*model, error) {
	keys, err := newKeymap(options.Keys)
	if err != nil {
		return nil, err
	}
	m := &model{
		ctx: ctx, options: options, keys: keys, mouse: options.Mouse, modelName: options.ModelName,
		mail: newMailbox(), input: newInput(), owners: map[string]*conversation{}, painter: &painter{spinner: "•"},
	}
	m.setTheme(background(options.Theme))
	return m, nil
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(tea.RequestBackgroundColor, func() tea.Msg { return apply(m.start) })
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case apply:
		msg()
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		m.paste(msg)
	case tea.MouseClickMsg:
		m.click(msg)
	case tea.MouseWheelMsg:
		m.wheel(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.input.resize(m.width, m.height)
	case tea.BackgroundColorMsg:
		if chosen := background(m.options.Theme); chosen != dark && chosen != light {
			m.setTheme(map[bool]background{true: dark, false: light}[msg.IsDark()])
		}
	case uv.KittyGraphicsEvent:
		m.picture.answered(msg)
	}
	m.advanceHeld()
	m.placePicture()
	m.followDev()
	m.animate()
	cmd := tea.Batch(m.queued...)
	m.queued = nil
	return m, cmd
}

func (m *model) queue(cmd tea.Cmd) { m.queued = append(m.queued, cmd) }

func (m *model) after(delay time.Duration, change func()) {
	m.queue(tea.Tick(delay, func(time.Time) tea.Msg { return apply(change) }))
}

// post makes a change from another goroutine.
func (m *model) post(change func()) { m.mail.post(change) }

func (m *model) setTheme(ground background) {
	m.painter.theme, m.painter.renderer = newTheme(ground), nil
	m.input.restyle(m.painter.theme)
}

// animate keeps frames coming while something is at work, and at no other time.
func (m *model) animate() {
	if m.ticking || len(m.chores) == 0 && !slices.ContainsFunc(m.conversations, m.working) {
		return
	}
	m.ticking = true
	interval := spinInterval
	if m.conv.answer != nil {
		interval = streamInterval
	}
	m.after(interval, func() {
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		m.ticking = false
		m.spun += interval
		m.painter.spinner = string(spinner[int(m.spun/spinInterval)%len(spinner)])
		m.conv.showStreamed()
	})
}

// flash puts a passing remark in the status line.
func (m *model) flash(text string) {
	m.flashText, m.flashUntil = text, time.Now().Add(flashLasts)
	m.after(flashLasts, func() {
		if !time.Now().Before(m.flashUntil) {
			m.flashText = ""
		}
	})
}

// chore is work other than a run that the person waits for, and can stop.
type chore struct {
	label       string
	done, total int64
	began       time.Time
	cancel      context.CancelFunc
}

// work runs do in the background under a label, then passes its result to
// then. A failure goes to the chat instead.
func work[T any](m *model, label string, do func(context.Context) (T, error), then func(T)) *chore {
	ctx, cancel := context.WithCancel(m.ctx)
	c, conv := &chore{label: label, began: time.Now(), cancel: cancel}, m.conv
	m.chores = append(m.chores, c)
	m.workers.Go(func() {
		defer cancel()
		result, err := do(ctx)
		stopped := errors.Is(ctx.Err(), context.Canceled)
		m.post(func() {
			m.chores = slices.DeleteFunc(m.chores, func(other *chore) bool { return other == c })
			switch {
			case stopped:
				m.flash("Stopped")
			case err != nil:
				m.fail(conv, err)
				m.abandonHeld()
			default:
				then(result)
			}
		})
	})
	return c
}

// do is work that has no result.
func (m *model) do(label string, do func(context.Context) error, then func()) {
	work(m, label, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) },
		func(struct{}) { then() })
}

// quietly is work that the person did not ask for and does not wait for.
func quietly[T any](m *model, do func(context.Context) (T, error), then func(T, error)) {
	m.workers.Go(func() {
		result, err := do(m.ctx)
		m.post(func() { then(result, err) })
	})
}

// fail says what went wrong in the chat, and says that it did if the chat is hidden.
func (m *model) fail(c *conversation, err error) {
	c.note(failure, err.Error())
	if m.layout().panes[chatPane].empty() || m.conv != c {
		m.flash(err.Error())
	}
}
