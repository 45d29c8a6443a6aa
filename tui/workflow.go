package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"yoke/agent/event"
	"yoke/cdp"
	"yoke/skills/workflow"
)

// Lesson is a recording of what the person does in the browser.
type Lesson interface{ End() []cdp.Gesture }

// Workflows is what the screen needs for /workflow and /teach.
type Workflows struct {
	Library func() (workflow.Library, error)
	Teach   func(context.Context) (Lesson, error)

	lesson     Lesson
	lessonName string
	unsaved    *workflow.Draft // a lesson that has ended, and has yet to be saved
}

func workflowCommands() []command {
	return []command{
		{"workflow", "[save|run|show|remove NAME]", "Save the last run to replay with no model, or list workflows", (*model).workflow},
		{"teach", "start|end|cancel [NAME]", "Make a workflow from your own clicks and typing", (*model).teach},
	}
}

func firstWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(text), " ")
	return word, strings.TrimSpace(rest)
}

// inLibrary is work on the person's workflows.
func inLibrary[T any](m *model, label string, do func(context.Context, workflow.Library) (T, error), then func(T)) {
	open := m.options.Workflows.Library
	work(m, label, func(ctx context.Context) (result T, err error) {
		library, err := open()
		if err != nil {
			return result, err
		}
		return do(ctx, library)
	}, then)
}

func (m *model) workflow(line string) error {
	action, rest := firstWord(line)
	name, values := firstWord(rest)
	switch {
	case action == "save":
		return m.saveLastRun(rest)
	case action == "" || action == "list" || name == "" && (action == "run" || action == "show" || action == "remove"):
		m.listWorkflows()
	case action == "run":
		return m.runWorkflow(name, values)
	case action == "show":
		m.showWorkflow(rest)
	case action == "remove":
		m.removeWorkflow(rest)
	default:
		return errors.New("/workflow takes save, run, show or remove, and then a name")
	}
	return nil
}

func (m *model) listWorkflows() {
	var faults []error
	inLibrary(m, "Reading the workflows", func(_ context.Context, library workflow.Library) (all []*workflow.Workflow, _ error) {
		all, faults = library.List()
		return all, nil
	}, func(all []*workflow.Workflow) {
		for _, fault := range faults {
			m.conv.note(warning, fault.Error())
		}
		list := &picker{
			title: "Workflows", empty: "None yet. /workflow save keeps the last run, and /teach start records you.",
			hints: [][2]string{{"enter", "run"}, {"ctrl+s", "show"}, {"ctrl+d", "remove"}},
		}
		for _, w := range all {
			list.items = append(list.items, item{w.Name, w.Summary(), map[string]func(){
				"enter":  func() { m.execute("workflow", "run "+w.Name) },
				"ctrl+s": func() { m.showWorkflow(w.Name) },
				"ctrl+d": func() { m.removeWorkflow(w.Name) },
			}})
		}
		m.pick(list)
	})
}

func (m *model) showWorkflow(name string) {
	inLibrary(m, "Reading the workflow", func(_ context.Context, library workflow.Library) (*workflow.Workflow, error) {
		return library.Load(name)
	}, func(w *workflow.Workflow) {
		var file pane
		file.add(note{output, w.Path + "\n\n" + w.Text()})
		m.page(w.Name, &file)
	})
}

func (m *model) removeWorkflow(name string) {
	m.confirm(fmt.Sprintf("Remove the workflow %s, and your values for it?", name), "Remove it", func() {
		inLibrary(m, "Removing the workflow", func(ctx context.Context, library workflow.Library) (struct{}, error) {
			return struct{}{}, library.Remove(ctx, name)
		}, func(struct{}) { m.conv.note(success, "Removed "+name+".") })
	}, func() {})
}

func (m *model) saveLastRun(name string) error {
	if m.conv.running() {
		return m.errBusy()
	}
	conversation := m.conv.id
	inLibrary(m, "Reading the last run", func(ctx context.Context, library workflow.Library) (*workflow.Draft, error) {
		return library.LastRun(ctx, conversation)
	}, func(draft *workflow.Draft) { m.saveDraft(name, draft, false) })
	return nil
}

// saveDraft asks for a name if it has none, and before replacing a workflow.
func (m *model) saveDraft(name string, draft *workflow.Draft, replace bool) {
	rename := func(intro string) {
		m.ask("Name the workflow", intro, false, func(name string) { m.saveDraft(strings.TrimSpace(name), draft, false) })
	}
	if name == "" {
		rename("One word, such as weekly-report.")
		return
	}
	if err := workflow.CheckName(name); err != nil {
		rename(err.Error())
		return
	}
	inLibrary(m, "Saving the workflow", func(ctx context.Context, library workflow.Library) (*workflow.Workflow, error) {
		w, err := library.Save(ctx, name, draft, replace)
		if errors.Is(err, workflow.ErrExists) {
			err = nil
		}
		return w, err
	}, func(w *workflow.Workflow) {
		if w == nil {
			m.confirm("There is a workflow called "+name+" already.", "Replace it", func() { m.saveDraft(name, draft, true) }, func() { rename("Give it another name.") })
			return
		}
		if state := &m.options.Workflows; state.unsaved == draft {
			state.unsaved = nil
		}
		m.conv.note(success, draft.Receipt(w)+"\nReplay it with /workflow run "+name)
	})
}

func (m *model) teach(line string) error {
	state := &m.options.Workflows
	switch action, name := firstWord(line); {
	case action != "start" && action != "end" && action != "cancel":
		return errors.New("/teach takes start, end or cancel")
	case action == "start" && state.lesson != nil:
		return errors.New("you are teaching already; /teach end saves it")
	case action == "start" && m.conv.running():
		return m.errBusy()
	case action == "start":
		m.watch(func() {
			work(m, "Starting to record", state.Teach, func(lesson Lesson) {
				state.lesson, state.lessonName, state.unsaved = lesson, name, nil
				m.conv.note(remark, "Recording. Do the task in the browser, then type /teach end. Passwords and card numbers are never recorded.")
			})
		})
	case action == "end" && state.unsaved != nil:
		m.saveDraft(name, state.unsaved, false)
	case state.lesson == nil:
		return errors.New("nothing is being recorded; begin with /teach start")
	default:
		m.endLesson(cmp.Or(name, state.lessonName), action == "end")
	}
	return nil
}

func (m *model) endLesson(name string, keep bool) {
	state := &m.options.Workflows
	lesson := state.lesson
	state.lesson = nil
	quietly(m, func(context.Context) (*workflow.Draft, error) { return workflow.FromLesson(lesson.End()) }, func(draft *workflow.Draft, err error) {
		switch {
		case !keep:
			m.conv.note(remark, "The recording was thrown away.")
		case err != nil:
			m.fail(m.conv, err)
		default:
			state.unsaved = draft
			m.saveDraft(name, draft, false)
		}
	})
}

// readValues reads `name=Ann Lee city="Rome" --each rows.csv`. A value runs up to the next name.
func readValues(line string) (set map[string]string, rows string, err error) {
	const each = "--each"
	set = map[string]string{}
	var key string
	for word := range strings.SplitSeq(line, " ") {
		name, value, isPair := strings.Cut(word, "=")
		switch inQuotes := strings.HasPrefix(set[key], `"`) && strings.Count(set[key], `"`) == 1; {
		case !inQuotes && (word == "--set" || word == ""):
		case !inQuotes && (word == each || isPair && workflow.CheckName(name) == nil):
			key, set[name] = name, value
		case key == "":
			return nil, "", errors.New("give values as NAME=VALUE, or rows as --each FILE")
		default:
			set[key] = strings.TrimPrefix(set[key]+" "+word, " ")
		}
	}
	for name, value := range set {
		if len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `"'`) {
			set[name] = value[1 : len(value)-1]
		}
	}
	rows, hasRows := set[each]
	if delete(set, each); hasRows && rows == "" {
		return nil, "", errors.New("--each takes a CSV file")
	}
	return set, rows, nil
}

func (m *model) runWorkflow(name, line string) error {
	set, rows, err := readValues(line)
	switch {
	case err != nil:
		return err
	case m.conv.running():
		return m.errBusy()
	case m.options.Workflows.lesson != nil:
		return errors.New("you are teaching; /teach end or /teach cancel first")
	}
	inLibrary(m, "Reading the workflow", func(ctx context.Context, library workflow.Library) (batch workflow.Batch, err error) {
		w, err := library.Load(name)
		if err != nil {
			return batch, err
		}
		if rows != "" {
			return library.Batch(ctx, w, rows, set)
		}
		batch.Workflow = w
		batch.Values, err = library.Known(ctx, w, set)
		return batch, err
	}, m.completeValues)
	return nil
}

// completeValues asks for each value that is missing, and then starts the replay.
func (m *model) completeValues(batch workflow.Batch) {
	w, c := batch.Workflow, m.conv
	if batch.GivesSecret() {
		m.fail(c, errors.New("leave secrets out here; the replay stops for you to type them in the browser"))
		return
	}
	if missing := w.Missing(batch.Values); len(missing) > 0 {
		m.ask(w.Name, cmp.Or(missing[0].Label, missing[0].Name), false, func(value string) {
			batch.Values[missing[0].Name] = value
			m.completeValues(batch)
		})
		return
	}
	runner, canReplay := c.agent.(workflow.Runner)
	if !canReplay {
		m.fail(c, errors.New("this conversation cannot replay workflows; start one with /new"))
		return
	}
	batch.Folder, batch.Mend, batch.Raise = m.options.Folder, true, true
	batch.Progress = func(number int, row workflow.RowResult) {
		m.post(func() { c.note(remark, fmt.Sprintf("Row %d of %d: %s", number, len(batch.Table.Rows), row.Status)) })
	}
	if batch.Table != nil && batch.Table.LeftOut() != "" {
		c.note(warning, batch.Table.LeftOut())
	}
	m.focus = chatPane
	m.watch(func() {
		if !c.running() {
			m.launch(c, func(ctx context.Context) { m.playWorkflow(ctx, c, runner, batch) })
		}
	})
}

// playWorkflow runs beside the screen.
func (m *model) playWorkflow(ctx context.Context, c *conversation, runner workflow.Runner, batch workflow.Batch) {
	var repairs []workflow.Repair
	if batch.Table == nil {
		if report := batch.Replay.Run(ctx, runner); report.Outcome == event.Success {
			repairs = report.Repairs
		}
	} else if tally, err := batch.Run(ctx, runner); err != nil {
		m.post(func() { m.fail(c, err) })
	} else {
		repairs = tally.Repairs
		m.post(func() { c.note(map[bool]tone{true: success, false: warning}[tally.Complete()], tally.String()) })
	}
	if len(repairs) == 0 {
		return
	}
	m.post(func() {
		m.confirm(batch.Workflow.Describe(repairs), "Save the repair", func() {
			inLibrary(m, "Saving the repair", func(_ context.Context, library workflow.Library) (struct{}, error) {
				return struct{}{}, library.SaveRepairs(batch.Workflow, repairs)
			}, func(struct{}) { c.note(success, "Saved the repair in "+batch.Workflow.Path) })
		}, func() {})
	})
}
