package tui

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/vt"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/lookout"
	"yoke/internal/port"
	"yoke/internal/store"
	"yoke/llm"
)

var update = flag.Bool("update", false, "rewrite the golden files and the manual's page of keys")

// Keys as a terminal sends them.
const (
	enter, esc, tab, shiftTab = "\r", "\x1b", "\t", "\x1b[Z"
	up, down, pgUp, pgDown    = "\x1b[A", "\x1b[B", "\x1b[5~", "\x1b[6~"
	ctrlC, ctrlD, ctrlJ       = "\x03", "\x04", "\n"
	ctrlO, ctrlR, ctrlX, f1   = "\x0f", "\x12", "\x18", "\x1bOP"
)

// stage runs the real program against a terminal emulator, with a stand-in for
// each thing outside the screen. Time is synctest's, so pauses cost nothing.
type stage struct {
	*testing.T
	options  Options
	width    int
	height   int
	profile  colorprofile.Profile
	terminal *vt.Emulator
	keyboard io.Writer
	ended    chan string
	browser  *fakeBrowser
	resized  *tea.WindowSizeMsg

	slowToResume bool // the agent has yet to say that it has resumed

	mu      sync.Mutex
	raw     strings.Builder
	log     []string
	updates int
	agents  []*fakeAgent
}

// play runs a story. Each of setUp may change the stage before the program starts.
func play(t *testing.T, width, height int, story func(*stage), setUp ...func(*stage)) {
	t.Helper()
	t.Setenv("TMUX", "")
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		s := &stage{T: t, width: width, height: height, profile: colorprofile.TrueColor, ended: make(chan string, 1)}
		s.browser = &fakeBrowser{stage: s, closed: make(chan struct{})}
		history, err := store.Open(t.Context(), store.Options{Path: filepath.Join(folder, "yoke.db")})
		s.must(err)
		defer history.Close()
		s.options = Options{
			Mode: gate.Act, Folder: folder, Mouse: true, Notify: true,
			NewAgent: s.newAgent, Browser: s.browser, Capture: s.browser, Models: &fakeChooser{stage: s, current: "qwen3:8b"},
			Grants:  gate.OpenGrants(filepath.Join(folder, "grants.json")),
			History: func() (History, error) { return history, nil },
		}
		for _, change := range setUp {
			change(s)
		}
		defer s.start()()
		story(s)
	})
}

func (s *stage) start() (stop func()) {
	s.terminal = vt.NewEmulator(s.width, s.height)
	input, keyboard := io.Pipe()
	s.keyboard = keyboard
	go io.Copy(keyboard, s.terminal) //nolint:errcheck // It ends when the pipes close.
	ctx, cancel := context.WithCancel(s.Context())
	go func() {
		summary, err := Run(ctx, s.options, tea.WithInput(input), tea.WithOutput(s), tea.WithWindowSize(s.width, s.height),
			tea.WithEnvironment([]string{"TERM=xterm-256color"}), tea.WithColorProfile(s.profile), tea.WithFilter(s.filter))
		if err != nil {
			s.Error(err)
		}
		s.ended <- summary
		close(s.ended)
	}()
	s.settle()
	return func() {
		cancel()
		<-s.ended
		input.Close()
		s.terminal.InputPipe().(io.Closer).Close()
		time.Sleep(time.Minute) // Timers that were still pending run out.
	}
}

// filter turns the key that resize sends into the message that a real terminal's signal would give.
func (s *stage) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.updates++
	if size := s.resized; size != nil && keyOf(msg) == "f12" {
		return *size
	}
	return msg
}

func (s *stage) messages() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.updates
}

func (s *stage) resize(width, height int) {
	s.mu.Lock()
	s.resized = &tea.WindowSizeMsg{Width: width, Height: height}
	s.terminal.Resize(width, height)
	s.mu.Unlock()
	s.press("\x1b[24~")
}

// Write takes the program's output. Without a pty, nothing else turns \n into \r\n.
func (s *stage) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.raw.Write(data)
	_, err := s.terminal.WriteString(strings.ReplaceAll(string(data), "\n", "\r\n"))
	return len(data), err
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) settle() { s.pause(120 * time.Millisecond) }

func (s *stage) pause(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// press sends each string as one burst of keys, about as fast as a person types.
func (s *stage) press(keys ...string) {
	for _, key := range keys {
		_, err := io.WriteString(s.keyboard, key)
		s.must(err)
		s.settle()
	}
}

func (s *stage) say(text string)   { s.press(text, enter) }
func (s *stage) paste(text string) { s.press("\x1b[200~" + text + "\x1b[201~") }

// answer presses a key as a person does who has read the card.
func (s *stage) answer(key string) {
	s.pause(time.Second)
	s.press(key)
	s.pause(time.Second)
}

func (s *stage) screen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.terminal.String()
}

func (s *stage) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raw.String()
}

func (s *stage) sees(texts ...string) {
	s.Helper()
	for _, text := range texts {
		if !strings.Contains(s.screen(), text) {
			s.Fatalf("%q is not on the screen:\n%s", text, s.screen())
		}
	}
}

func (s *stage) lacks(text string) {
	s.Helper()
	if strings.Contains(s.screen(), text) {
		s.Fatalf("%q is on the screen:\n%s", text, s.screen())
	}
}

func (s *stage) golden(name string) {
	s.Helper()
	matchFile(s.T, filepath.Join("testdata", name+".txt"), s.screen()+"\n")
}

func matchFile(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(name); err != nil || string(want) != got {
		t.Errorf("%s differs (%v); if the change is meant, run go test ./tui -update. Got:\n%s", name, err, got)
	}
}

func (s *stage) record(format string, values ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, fmt.Sprintf(format, values...))
}

// told checks all that the stand-ins were told since the last check.
func (s *stage) told(want ...string) {
	s.Helper()
	s.mu.Lock()
	got := s.log
	s.log = nil
	s.mu.Unlock()
	if !slices.Equal(got, want) {
		s.Fatalf("told %q, want %q\n%s", got, want, s.screen())
	}
}

func (s *stage) agent(n int) *fakeAgent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.agents[n]
}

// emit sends events from the first agent.
func (s *stage) emit(events ...event.Event) {
	for _, e := range events {
		s.agent(0).events <- e
	}
	s.settle()
}

func (s *stage) finish(ended event.Ended) {
	s.agent(0).ending <- ended
	s.settle()
}

// fakeAgent records what it is told, and runs until the story ends the run.
type fakeAgent struct {
	stage  *stage
	events chan event.Event
	ending chan event.Ended

	mu         sync.Mutex
	tab        string
	unfinished bool
}

func (s *stage) newAgent(_ context.Context, _ gate.Mode, resume int64, emit func(event.Event)) (Agent, error) {
	a := &fakeAgent{stage: s, events: make(chan event.Event, 100), ending: make(chan event.Ended), tab: "t1", unfinished: resume != 0}
	go func() {
		for e := range a.events {
			emit(e)
		}
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.agents = append(s.agents, a)
	return a, nil
}

func (a *fakeAgent) run(ctx context.Context, verb string, started event.Started) event.Ended {
	page, _ := a.Page(ctx)
	a.stage.record("%s %s: %s", verb, page.Tab, started.Task)
	a.events <- started
	ended := event.Ended{Outcome: event.Stopped}
	select {
	case ended = <-a.ending:
	case <-ctx.Done():
	}
	a.mu.Lock()
	a.unfinished = ended.Outcome != event.Success
	a.mu.Unlock()
	a.events <- ended
	return ended
}

func (a *fakeAgent) Run(ctx context.Context, task string) event.Ended {
	return a.run(ctx, "run", event.Started{Task: task, Conversation: 1})
}

func (a *fakeAgent) RunPlanned(ctx context.Context, task string) event.Ended {
	return a.run(ctx, "plan", event.Started{Task: task})
}

func (a *fakeAgent) Continue(ctx context.Context) event.Ended {
	return a.run(ctx, "continue", event.Started{Continued: true})
}

func (a *fakeAgent) Unfinished() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.unfinished
}

func (a *fakeAgent) Steer(text string) bool {
	a.stage.record("steer %s", text)
	a.events <- event.Said{Text: text}
	return true
}

func (a *fakeAgent) Resume() {
	if !a.stage.slowToResume {
		a.events <- event.Control{}
	}
}

func (a *fakeAgent) TakeOver() {
	a.stage.record("take over")
	a.events <- event.Control{Person: true}
}

func (a *fakeAgent) Answer(id int, answer gate.Answer) { a.stage.record("answer %d %s", id, answer) }
func (a *fakeAgent) Reply(id int, text string)         { a.stage.record("reply %d %s", id, text) }
func (a *fakeAgent) Review(id int, steps []string)     { a.stage.record("review %d %v", id, steps) }
func (a *fakeAgent) SetMode(mode gate.Mode)            { a.stage.record("mode %s", mode) }
func (a *fakeAgent) SetModel(llm.Model)                {}
func (a *fakeAgent) Close()                            { close(a.events) }

func (a *fakeAgent) Warm(context.Context) (llm.Info, error) { return llm.Info{}, nil }

func (a *fakeAgent) Compact(context.Context) error {
	a.events <- event.Compacted{Before: 9000, After: 3000}
	return nil
}

func (a *fakeAgent) Reset() error {
	a.stage.record("reset")
	return nil
}

func (a *fakeAgent) Call(_ context.Context, tool string, args json.RawMessage) (string, error) {
	a.stage.record("call %s %s", tool, args)
	var selected struct{ Tab string }
	err := json.Unmarshal(args, &selected)
	if selected.Tab != "" {
		a.mu.Lock()
		a.tab = selected.Tab
		a.mu.Unlock()
	}
	return `[7] button "Sign in"`, err
}

func (a *fakeAgent) Screenshot(context.Context, cdp.Shot) ([]byte, error) {
	return []byte("picture"), nil
}
func (a *fakeAgent) PDF(context.Context) ([]byte, error) { return []byte("%PDF"), nil }

func (a *fakeAgent) Open(_ context.Context, url string) error {
	a.stage.record("open %s", url)
	return nil
}

func (a *fakeAgent) Page(context.Context) (event.Page, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	tab := openTabs[slices.IndexFunc(openTabs, func(tab port.Tab) bool { return tab.ID == a.tab })]
	return event.Page{Tab: tab.ID, URL: tab.URL, Title: tab.Title}, nil
}

var openTabs = []port.Tab{
	{ID: "t1", URL: "https://shop.example/cart", Title: "Your cart"},
	{ID: "t2", URL: "https://mail.example/inbox?next=evil.example", Title: "Inbox"},
}

type fakeBrowser struct {
	Capture           // only Picture is called
	stage             *stage
	closed            chan struct{}
	starting          time.Duration
	failure           error
	notice            string
	headless, display bool

	mu    sync.Mutex
	front string
	lookout.Listener
}

func (b *fakeBrowser) Watch(ctx context.Context, listener lookout.Listener) (lookout.Link, error) {
	select {
	case <-time.After(b.starting):
	case <-ctx.Done():
		return lookout.Link{}, ctx.Err()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.Listener = listener
	return lookout.Link{Notice: b.notice, Closed: b.closed, Headless: b.headless, CanReopen: b.headless && b.display}, b.failure
}

func (b *fakeBrowser) Answer(_ context.Context, id string, answer gate.Answer) error {
	b.stage.record("board %s %s", id, answer)
	return nil
}

func (b *fakeBrowser) Press(_ context.Context, tab string, button port.Button) error {
	b.stage.record("press %s %s", tab, button)
	return nil
}

func (b *fakeBrowser) Tabs(context.Context) ([]port.Tab, error) { return openTabs, nil }

func (b *fakeBrowser) Reopen(context.Context) error {
	if !b.display {
		return errors.New("no display")
	}
	b.stage.record("reopen")
	b.mu.Lock()
	defer b.mu.Unlock()
	b.headless = false
	return nil
}

func (b *fakeBrowser) Front(context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.front, nil
}

func (b *fakeBrowser) Picture(context.Context, string) ([]byte, error) {
	var data strings.Builder
	err := jpeg.Encode(&data, image.NewGray(image.Rect(0, 0, 160, 100)), nil)
	return []byte(data.String()), err
}

// fakeModel has only a name.
type fakeModel struct {
	llm.Model
	name string
}

func (m *fakeModel) Info(context.Context) (llm.Info, error) {
	return llm.Info{Model: m.name, Context: 16000}, nil
}

type fakeChooser struct {
	stage   *stage
	current string
}

func (c *fakeChooser) Default(context.Context) (llm.Model, error) {
	if c.current == "" {
		return nil, &llm.Error{Kind: llm.NoModel}
	}
	return &fakeModel{name: c.current}, nil
}

func (c *fakeChooser) Offers(context.Context) []llm.Offer {
	if c.current == "" {
		return nil
	}
	return []llm.Offer{
		{Choice: llm.Choice{Provider: "ollama", Model: "qwen3:8b"}, Local: true},
		{Choice: llm.Choice{Provider: "ollama", Model: "gemma3:4b"}, Local: true},
	}
}

func (c *fakeChooser) Sources() []llm.Source {
	return []llm.Source{{ID: "cloudy", Name: "Cloudy", BaseURL: "https://cloudy.example", NeedsKey: true}, {ID: customProvider, Name: "Any server"}}
}

func (c *fakeChooser) Models(_ context.Context, at llm.Choice) ([]llm.Offer, error) {
	at.Model = "big-1"
	return []llm.Offer{{Choice: at}}, nil
}

func (c *fakeChooser) SaveKey(at llm.Choice, key string) (string, error) {
	c.stage.record("key %s %s", at.Provider, key)
	return "the keyring", nil
}

func (c *fakeChooser) Parse(typed string) llm.Choice {
	return llm.Choice{Provider: "ollama", Model: typed}
}

func (c *fakeChooser) Use(_ context.Context, choice llm.Choice) (llm.Model, error) {
	c.stage.record("use %v", choice)
	return &fakeModel{name: choice.Model}, nil
}

func (c *fakeChooser) SetupPlan(context.Context) string { return "This downloads a model of 2 GB." }

func (c *fakeChooser) Setup(_ context.Context, report func(llm.Progress)) (llm.Model, error) {
	report(llm.Progress{Step: "Pulling small:1b", Done: 5e8, Total: 2e9})
	time.Sleep(5 * time.Second)
	return &fakeModel{name: "small:1b"}, nil
}
