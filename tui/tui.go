// Package tui is yoke's screen. It sends commands to agents and shows their
// events; all that it needs from outside comes through Options.
package tui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/lookout"
	"yoke/internal/port"
	"yoke/llm"
)

// Agent is one conversation. Methods without a context never block.
type Agent interface {
	Run(ctx context.Context, task string) event.Ended
	RunPlanned(ctx context.Context, task string) event.Ended
	Continue(ctx context.Context) event.Ended
	Unfinished() bool
	Steer(text string) bool
	TakeOver()
	Resume()
	Answer(id int, answer gate.Answer)
	Reply(id int, text string)
	Review(id int, steps []string)
	SetMode(mode gate.Mode)
	SetModel(model llm.Model)
	Warm(ctx context.Context) (llm.Info, error)
	Compact(ctx context.Context) error
	Reset() error
	Call(ctx context.Context, tool string, args json.RawMessage) (string, error)
	Open(ctx context.Context, url string) error
	Page(ctx context.Context) (event.Page, error)
	Screenshot(ctx context.Context, shot cdp.Shot) ([]byte, error)
	PDF(ctx context.Context) ([]byte, error)
	Close()
}

// Browser is the screen's own line to the browser, which drives no tab.
type Browser interface {
	// Watch starts or joins the browser if need be, and passes on other
	// clients' cards and actions until Link.Closed.
	Watch(ctx context.Context, listener lookout.Listener) (lookout.Link, error)
	Answer(ctx context.Context, id string, answer gate.Answer) error
	// Press does what one of the page's buttons does, to whoever drives a tab.
	Press(ctx context.Context, tab string, button port.Button) error
	Tabs(ctx context.Context) ([]port.Tab, error)
	// Front is the tab that the person is looking at, or "" if that is unknown.
	Front(ctx context.Context) (string, error)
	// Reopen gives a headless browser a window.
	Reopen(ctx context.Context) error
}

// Options says what the screen starts with, and what it works on.
type Options struct {
	Mode      gate.Mode
	URL, Task string
	Resume    int64    // a stored conversation to pick up
	Examples  []string // tasks to suggest on the empty screen
	Fleeting  bool     // the site ends with the screen, so there will be nothing to pick up
	ModelName string   // shown until the server has answered
	Folder    string   // where captures and exports are saved

	Theme         string            // "dark", "light", or anything else to follow the terminal
	Keys          map[string]string // a command's name to its new keys, with commas between
	Mouse, Notify bool

	// NewAgent starts a conversation, or resumes a stored one. It must be quick.
	NewAgent func(ctx context.Context, mode gate.Mode, resume int64, emit func(event.Event)) (Agent, error)
	Browser  Browser
	Models   llm.Chooser
	Grants   *gate.Grants
	Capture  Capture

	Dev       Dev
	Workflows Workflows
	Schedules Schedules

	// Hear listens to the microphone until stop is closed, and returns the words.
	Hear func(ctx context.Context, stop <-chan struct{}) (string, error)
	// History fails with the reason why there is no store.
	History func() (History, error)
	// Config is the configuration without its secrets.
	Config func() ([]byte, error)
}

// Run shows the screen until the person quits or ctx ends. It stops every run,
// restores the terminal, and returns a summary for the scrollback.
func Run(ctx context.Context, options Options, terminal ...tea.ProgramOption) (summary string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m, err := newModel(ctx, options)
	if err != nil {
		return "", err
	}
	program := tea.NewProgram(m, append(terminal, tea.WithoutSignalHandler())...)
	if _, err := m.startConversation(options.Resume); err != nil {
		return "", err
	}
	m.workers.Go(func() { m.mail.deliver(ctx, program.Send) })
	context.AfterFunc(ctx, program.Quit)
	_, err = program.Run()
	cancel()
	if m.recording != nil {
		close(m.recording.stop)
	}
	m.workers.Wait()
	for _, c := range m.conversations {
		c.agent.Close()
	}
	if err != nil && !errors.Is(err, tea.ErrInterrupted) {
		return "", fmt.Errorf("running the screen: %w", err)
	}
	return m.summary(), nil
}
