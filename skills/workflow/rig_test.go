package workflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/port"
	"yoke/internal/store"
	"yoke/internal/testkit"
	"yoke/launcher"
	"yoke/llm"
	"yoke/skills/workflow"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// move is one call of the scripted model. A control's name stands where its ref belongs.
type move struct {
	tool, control string
	args          testkit.Args
}

func click(control string) move { return move{"click", control, testkit.Args{}} }
func enter(control, text string) move {
	return move{"type", control, testkit.Args{"text": text}}
}

func submit(control, text string) move {
	return move{"type", control, testkit.Args{"text": text, "submit": true}}
}

func choose(control, option string) move {
	return move{"select", control, testkit.Args{"values": []string{option}}}
}

// puppet is a model that makes its moves, looking at the whole page before each, and then says that it is done.
type puppet struct {
	mu     sync.Mutex
	moves  []move
	looked bool
	calls  int
}

func (*puppet) Info(context.Context) (llm.Info, error) {
	return llm.Info{Context: 200_000, Tools: true}, nil
}

func (p *puppet) Chat(_ context.Context, request llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls++; len(p.moves) == 0 {
		return llm.Reply{Message: llm.Message{Role: llm.Assistant, Text: "Finished."}}, nil
	}
	next := p.moves[0]
	if p.looked = next.control != "" && !p.looked; p.looked {
		next = move{tool: "snapshot", args: testkit.Args{"full": true}}
	} else {
		p.moves = p.moves[1:]
	}
	if next.control != "" {
		var view string
		for _, message := range request.Messages {
			if message.Role == llm.ToolResult {
				view = message.Text
			}
		}
		// "Bolt > Delete" is the first Delete after the word Bolt.
		if after, control, isPair := strings.Cut(next.control, " > "); isPair {
			_, view, _ = strings.Cut(view, after)
			next.control = control
		}
		ref, found := testkit.FindRef(view, next.control)
		if next.args["ref"] = ref; !found {
			return llm.Reply{}, fmt.Errorf("the script finds no %q in:\n%s", next.control, view)
		}
	}
	arguments, err := json.Marshal(next.args)
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: fmt.Sprint("call", p.calls), Name: next.tool, Arguments: string(arguments)}}}}, err
}

// rig is an agent in real Chromium, with a library of its own.
type rig struct {
	*testing.T
	workflow.Library
	agent *agent.Agent
	model *puppet
}

func newRig(t *testing.T, adjust ...func(*agent.Options)) *rig {
	t.Helper()
	return rigOn(t, testkit.SharedBrowser(t), adjust...)
}

func rigOn(t *testing.T, browser launcher.Options, adjust ...func(*agent.Options)) *rig {
	t.Helper()
	r := &rig{T: t, model: &puppet{}}
	r.Dir = t.TempDir()
	var err error
	r.Store, err = store.Open(t.Context(), store.Options{Path: filepath.Join(t.TempDir(), "yoke.db")})
	r.must(err)
	t.Cleanup(func() { r.Store.Close() })
	options := agent.Options{
		Model: func(context.Context) (llm.Model, error) { return r.model, nil }, Store: r.Store, MaxSteps: 100, Gate: gate.Options{Yes: true},
		Browser: tools.Options{Connect: func(ctx context.Context) (*port.Conn, error) {
			conn, _, err := launcher.Connect(ctx, browser)
			return conn, err
		}},
	}
	for _, change := range adjust {
		change(&options)
	}
	r.agent, err = agent.New(t.Context(), options)
	r.must(err)
	t.Cleanup(r.agent.Close)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// record has the agent do a task, and saves the run.
func (r *rig) record(name, start string, moves ...move) *workflow.Workflow {
	r.Helper()
	r.model.moves = moves
	if ended := r.agent.RunAt(testkit.Context(r.T), start, "Do it"); ended.Outcome != event.Success {
		r.Fatalf("recording %s: %+v", name, ended)
	}
	draft, err := r.LastRun(r.Context(), 0)
	r.must(err)
	return r.save(name, draft)
}

func (r *rig) save(name string, draft *workflow.Draft) *workflow.Workflow {
	r.Helper()
	w, err := r.Save(r.Context(), name, draft, false)
	r.must(err)
	r.Logf("%s\n%s", draft.Receipt(w), w.Text())
	return w
}

// write saves a workflow as a person writes it, with SITE for the site's address.
func (r *rig) write(site, text string) *workflow.Workflow {
	r.Helper()
	text = "version: 1\n" + strings.ReplaceAll(strings.TrimSpace(text), "SITE", site) + "\n"
	r.must(os.WriteFile(filepath.Join(r.Dir, "written.yaml"), []byte(text), 0o600))
	w, err := r.Load("written")
	r.must(err)
	return w
}

// prepare takes values as KEY=VALUE. The pages of tests are whole once they have loaded, so a lost step is not waited for long.
func (r *rig) prepare(w *workflow.Workflow, pairs ...string) workflow.Replay {
	r.Helper()
	set := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		set[key] = value
	}
	values, err := r.Values(r.Context(), w, set)
	r.must(err)
	page, err := r.agent.Page(r.Context())
	r.must(err)
	return workflow.Replay{Workflow: w, Values: values, Mend: true, Folder: r.TempDir(), Patience: 300 * time.Millisecond, Tab: page.Tab}
}

func (r *rig) run(replay workflow.Replay) workflow.Report {
	r.model.calls = 0
	return replay.Run(testkit.Context(r.T), r.agent)
}

// replay must succeed with no model.
func (r *rig) replay(w *workflow.Workflow, pairs ...string) workflow.Report {
	r.Helper()
	replay := r.prepare(w, pairs...)
	replay.Patience = testkit.Patience / 3
	report := r.run(replay)
	if report.Outcome != event.Success || r.model.calls > 0 {
		r.Fatalf("after %d model calls the replay ended as %+v", r.model.calls, report)
	}
	return report
}

// fails must end with no model call, and a message that holds each of causes.
func (r *rig) fails(w *workflow.Workflow, causes ...string) workflow.Report {
	r.Helper()
	report := r.run(r.prepare(w))
	if report.Outcome == event.Success || r.model.calls > 0 {
		r.Fatalf("after %d model calls the replay ended as %+v", r.model.calls, report)
	}
	holds(r.T, report.Message, causes...)
	return report
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	holds(t, errors.Join(err, errors.New("")).Error(), parts...)
}

func hasSteps(t *testing.T, w *workflow.Workflow, site string, want ...string) {
	t.Helper()
	var got []string
	for _, step := range w.Steps {
		got = append(got, strings.ReplaceAll(step.String(), site, ""))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the steps are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
