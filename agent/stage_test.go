package agent_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/config"
	"yoke/internal/models"
	"yoke/internal/port"
	"yoke/internal/store"
	"yoke/internal/testkit"
	"yoke/launcher"
	"yoke/llm"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type (
	request = *testkit.Request
	reply   = testkit.Reply
	args    = testkit.Args
)

// stage is an agent with a scripted model, in a tab of its own in real Chromium.
type stage struct {
	testing.TB
	*agent.Agent
	model    *testkit.Model
	settings config.Config
	options  agent.Options

	mu     sync.Mutex
	events []event.Event
}

// setUp changes a stage before its agent is made.
type setUp func(*stage)

func window(tokens int) setUp { return func(s *stage) { s.settings.Context = tokens } }
func mode(m gate.Mode) setUp  { return func(s *stage) { s.options.Gate.Mode = m } }
func attended(s *stage)       { s.options.Attended = true }

func stored(history *store.Store) setUp { return func(s *stage) { s.options.Store = history } }

func newStore(t *testing.T) *store.Store {
	history, err := store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "yoke.db")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = history.Close() })
	return history
}

func open(t *testing.T, url string, script testkit.Script, changes ...setUp) *stage {
	t.Helper()
	browser := testkit.SharedBrowser(t)
	s := &stage{TB: t, model: testkit.NewModel(t, script), settings: config.Default()}
	s.settings.Context = 8192
	s.options = agent.Options{
		Gate: gate.Options{Yes: true},
		Browser: tools.Options{Background: true, Connect: func(ctx context.Context) (*port.Conn, error) {
			conn, _, err := launcher.Connect(ctx, browser)
			return conn, err
		}},
		Emit: func(e event.Event) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.events = append(s.events, e)
		},
	}
	for _, change := range changes {
		change(s)
	}
	var err error
	if s.Agent, err = agent.New(t.Context(), s.options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	s.SetModel(openModel(t, s.model, s.settings))
	if err := s.Open(testkit.Context(t), url); err != nil {
		t.Fatal(err)
	}
	return s
}

func openModel(t *testing.T, server *testkit.Model, settings config.Config) llm.Model {
	library, err := models.New(models.Options{Config: settings, Flags: llm.Choice{Provider: "openai-compatible", Model: testkit.ModelName, BaseURL: server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	model, err := library.Default(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// page serves one page, and returns its address.
func page(t *testing.T, html string) string { return testkit.NewSite(t, testkit.Pages{"/": html}).URL }

func (s *stage) run(task string, want event.Outcome) event.Ended {
	s.Helper()
	return s.ended(s.Run(testkit.Context(s), task), want)
}

// start runs a task in the background. finish waits for its end.
func (s *stage) start(run func(context.Context, string) event.Ended, task string) (finish func(event.Outcome) event.Ended) {
	ended := make(chan event.Ended, 1)
	ctx := testkit.Context(s)
	go func() { ended <- run(ctx, task) }()
	return func(want event.Outcome) event.Ended {
		s.Helper()
		return s.ended(<-ended, want)
	}
}

func (s *stage) ended(ended event.Ended, want event.Outcome) event.Ended {
	s.Helper()
	if ended.Outcome != want {
		s.Fatalf("the run ended as %+v, not %s; the model was last shown:\n%s", ended, want, s.shown())
	}
	return ended
}

// shown is the whole of the model's last request.
func (s *stage) shown() string {
	if requests := s.model.Requests(); len(requests) > 0 {
		return requests[len(requests)-1].Text()
	}
	return ""
}

func all[E event.Event](s *stage) (found []E) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// await returns the first event of a kind that is wanted, waiting for it if need be.
func await[E event.Event](s *stage, wanted ...func(E) bool) (e E) {
	s.Helper()
	testkit.Eventually(s, "a "+e.Type()+" event", func() bool {
		found := all[E](s)
		at := slices.IndexFunc(found, func(e E) bool { return len(wanted) == 0 || wanted[0](e) })
		if at >= 0 {
			e = found[at]
		}
		return at >= 0
	})
	return e
}

func (s *stage) hints() (hints []string) {
	for _, notice := range all[event.Notice](s) {
		if hint, ok := strings.CutPrefix(notice.Text, "Told the model: "); ok && !strings.Contains(hint, "soon be dropped") {
			hints = append(hints, hint)
		}
	}
	return hints
}

func holds(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func say(text string) testkit.Step { return func(request) reply { return testkit.Say(text) } }

func call(name string, with args) testkit.Step {
	return func(request) reply { return testkit.Call(name, with) }
}

func click(name string) testkit.Step {
	return func(r request) reply { return testkit.Call("click", args{"ref": r.Ref(name)}) }
}

func always(step testkit.Step) testkit.Script {
	return func(_ context.Context, r request) reply { return step(r) }
}
