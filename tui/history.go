package tui

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"yoke/agent/event"
	"yoke/internal/store"
)

const maxRunsListed = 200

// History is the part of the store that the screen uses.
type History interface {
	List(ctx context.Context, limit int) ([]store.Run, error)
	Search(ctx context.Context, query string, limit int) ([]store.Run, error)
	Runs(ctx context.Context, conversation int64) ([]store.Run, error)
	Events(ctx context.Context, run int64) ([]store.Entry, error)
	Delete(ctx context.Context, run int64) error
	Export(ctx context.Context, w io.Writer, format store.Format, runs ...int64) error
	Illustrate(ctx context.Context, conversation int64, at time.Time, jpeg []byte) error
	Memories(ctx context.Context) ([]store.Memory, error)
	Remember(ctx context.Context, text string) (store.Memory, error)
	Forget(ctx context.Context, id int64) error
}

// stored is work on the store.
func stored[T any](m *model, label string, do func(context.Context, History) (T, error), then func(T)) {
	work(m, label, func(ctx context.Context) (result T, err error) {
		history, err := m.options.History()
		if err != nil {
			return result, err
		}
		return do(ctx, history)
	}, then)
}

// recallTasks lets the up key reach the tasks of earlier days.
func (m *model) recallTasks() {
	history, err := m.options.History()
	if err != nil {
		m.conv.note(warning, "Nothing is being kept in the history: "+err.Error())
		return
	}
	quietly(m, func(ctx context.Context) ([]store.Run, error) { return history.List(ctx, maxRunsListed) },
		func(runs []store.Run, _ error) { // /history reports a failure when it matters.
			var tasks []string
			for _, run := range slices.Backward(runs) {
				tasks = append(tasks, run.Task)
			}
			m.input.history = slices.Compact(append(tasks, m.input.history...))
		})
}

// readRuns draws stored runs as they were shown at the time.
func readRuns(ctx context.Context, history History, runs ...store.Run) (transcript, error) {
	var c conversation
	for _, run := range runs {
		entries, err := history.Events(ctx, run.ID)
		if err != nil {
			return transcript{}, err
		}
		for _, entry := range entries {
			c.record(entry.Event)
		}
		if run.Outcome == "" {
			c.dropReply()
			c.dropActions()
			c.note(warning, "This run did not reach its end.")
		}
	}
	return c.transcript, nil
}

// replay fills c's panes from a stored conversation, if id names one.
func (m *model) replay(c *conversation, id int64) {
	if id == 0 {
		return
	}
	stored(m, "Reading the conversation", func(ctx context.Context, history History) (transcript, error) {
		runs, err := history.Runs(ctx, id)
		if err != nil {
			return transcript{}, err
		}
		return readRuns(ctx, history, runs...)
	}, func(past transcript) {
		past.panes[chatPane].entries = append(past.panes[chatPane].entries, c.panes[chatPane].entries...)
		c.transcript, c.picked = past, true
	})
}

func findRuns(ctx context.Context, history History, words string) ([]store.Run, error) {
	if strings.TrimSpace(words) == "" {
		return history.List(ctx, maxRunsListed)
	}
	return history.Search(ctx, words, maxRunsListed)
}

func (m *model) showHistory(words string) error {
	history, err := m.options.History()
	if err != nil {
		return err
	}
	list := &picker{
		title: "History", empty: "No runs yet.",
		hints: [][2]string{{"enter", "show"}, {"ctrl+r", "resume"}, {"ctrl+s", "export"}, {"ctrl+d", "delete"}},
	}
	list.search = func(words string) {
		quietly(m, func(ctx context.Context) ([]store.Run, error) { return findRuns(ctx, history, words) },
			func(runs []store.Run, err error) {
				if err != nil {
					m.popup = nil
					m.fail(m.conv, err)
				}
				if list.filter.Value() == words {
					list.items = nil
					for _, run := range runs {
						list.items = append(list.items, m.runItem(run, words))
					}
				}
			})
	}
	m.pick(list)
	list.filter.SetValue(words)
	list.search(list.filter.Value())
	return nil
}

func (m *model) runItem(run store.Run, words string) item {
	back := func() { m.execute("history", strings.TrimSpace(words)) }
	return item{run.Task, run.Status() + " · " + run.Started.Local().Format("2 Jan 15:04"), map[string]func(){
		"enter": func() {
			stored(m, "Reading the run", func(ctx context.Context, history History) (transcript, error) {
				return readRuns(ctx, history, run)
			}, func(past transcript) {
				m.page(fmt.Sprint("Run ", run.ID), &pane{entries: append(past.panes[chatPane].entries, past.panes[actionsPane].entries...)})
			})
		},
		"ctrl+r": func() { m.resumeConversation(run.Conversation) },
		"ctrl+s": func() {
			m.exportRuns(store.HTML, func(context.Context, History) ([]store.Run, error) { return []store.Run{run}, nil })
		},
		"ctrl+d": func() {
			m.confirm("Delete this run for good? Its conversation can then not be continued.\n"+run.Task, "Delete it", func() {
				stored(m, "Deleting", func(ctx context.Context, history History) (bool, error) {
					return true, history.Delete(ctx, run.ID)
				}, func(bool) { back() })
			}, back)
		},
	}}
}

// resumeConversation carries a stored conversation on, in the tab in view.
func (m *model) resumeConversation(id int64) {
	if i := slices.IndexFunc(m.conversations, func(c *conversation) bool { return c.id == id }); i >= 0 {
		m.conv = m.conversations[i]
		return
	}
	before := m.conv
	if before.running() {
		m.fail(before, m.errBusy())
		return
	}
	c, err := m.startConversation(id)
	if err != nil {
		m.fail(before, err)
		return
	}
	m.replay(c, id)
	if tab := before.page.Tab; tab != "" {
		m.owners[tab] = c
		m.receive(c, event.Page{Tab: tab, URL: before.page.URL, Title: before.page.Title})
	}
}

func (m *model) export(format string) error {
	id := m.conv.id
	switch format {
	case "":
		m.pick(&picker{title: "Export", hints: [][2]string{{"enter", "save"}}, items: []item{
			choose("The conversation as Markdown", "md", func() { m.execute("export", "md") }),
			choose("The whole trace as JSON", "json", func() { m.execute("export", "json") }),
			choose("The last run as an HTML report", "html", func() { m.execute("export", "html") }),
			choose("The config without its secrets", "config", func() { m.execute("export", "config") }),
		}})
	case "config":
		m.save("Exporting", func(context.Context) ([]byte, string, error) {
			data, err := m.options.Config()
			return data, "toml", err
		})
	case "md", "json", "html":
		m.exportRuns(store.Format(format), func(ctx context.Context, history History) ([]store.Run, error) {
			runs, err := history.Runs(ctx, id)
			if format == "html" {
				runs = runs[max(len(runs)-1, 0):]
			}
			return runs, err
		})
	default:
		return fmt.Errorf("there is no format %q; choose md, json, html or config", format)
	}
	return nil
}

func (m *model) exportRuns(format store.Format, find func(context.Context, History) ([]store.Run, error)) {
	m.save("Exporting", func(ctx context.Context) ([]byte, string, error) {
		history, err := m.options.History()
		if err != nil {
			return nil, "", err
		}
		runs, err := find(ctx, history)
		if err != nil {
			return nil, "", err
		}
		if len(runs) == 0 {
			return nil, "", errors.New("this conversation has no run to export yet")
		}
		var ids []int64
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		var out bytes.Buffer
		err = history.Export(ctx, &out, format, ids...)
		return out.Bytes(), string(format), err
	})
}

func (m *model) memory(words string) error {
	verb, text, _ := strings.Cut(words, " ")
	switch {
	case words == "" || words == "list":
		stored(m, "Reading memory", func(ctx context.Context, history History) ([]store.Memory, error) {
			return history.Memories(ctx)
		}, m.showMemories)
	case verb == "add" && text != "":
		m.remember(text)
	default:
		return errors.New("/memory add TEXT keeps a preference; /memory alone lists them, and removes one")
	}
	return nil
}

func (m *model) remember(text string) {
	c := m.conv
	stored(m, "Remembering", func(ctx context.Context, history History) (store.Memory, error) {
		return history.Remember(ctx, text)
	}, func(kept store.Memory) { c.note(success, "Remembered: "+kept.Text) })
}

func (m *model) showMemories(memories []store.Memory) {
	list := &picker{
		title: "Memory", intro: "Preferences that the model is told in each new conversation. Type to add one.",
		empty: "None yet.", hints: [][2]string{{"enter", "remove or add"}},
		typed: func(text string) item { return choose("Remember: "+text, "", func() { m.remember(text) }) },
	}
	again := func() { m.execute("memory", "") }
	for _, memory := range memories {
		list.items = append(list.items, choose(memory.Text, "", func() {
			m.confirm("Forget this?\n"+memory.Text, "Forget it", func() {
				stored(m, "Forgetting", func(ctx context.Context, history History) (bool, error) {
					return true, history.Forget(ctx, memory.ID)
				}, func(bool) { again() })
			}, again)
		}))
	}
	m.pick(list)
}
