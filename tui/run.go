package tui

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/lookout"
	"yoke/internal/port"
)

// start does, after the first frame, all that may take time.
func (m *model) start() {
	m.input.history = slices.Clone(m.options.Examples)
	slices.Reverse(m.input.history)
	m.recallTasks()
	m.followSchedules()

	c := m.conv
	m.replay(c, m.options.Resume)
	m.withModel(func() {})
	m.watch(func() {
		work(m, "Opening the page", func(ctx context.Context) (event.Page, error) {
			if m.options.URL != "" {
				if err := c.agent.Open(ctx, m.options.URL); err != nil {
					return event.Page{}, err
				}
			}
			return c.agent.Page(ctx)
		}, func(page event.Page) {
			c.picked = m.options.URL != ""
			m.receive(c, page)
		})
	})
	if m.options.Task != "" {
		m.input.remember(m.options.Task)
		m.say(m.options.Task)
	}
}

// watch makes sure of the browser, and of the cards that other clients post.
func (m *model) watch(then func()) {
	if m.linked {
		then()
		return
	}
	work(m, "Starting the browser", func(ctx context.Context) (lookout.Link, error) {
		return m.options.Browser.Watch(ctx, lookout.Listener{
			Asked: func(q port.Question) { m.post(func() { m.askForClient(q) }) },
			Answered: func(id string) {
				m.post(func() { m.dropPrompts(func(p *prompt) bool { return p.conv == nil && p.boardID == id }) })
			},
			Did:   func(client string, e event.Event) { m.post(func() { m.hearClient(client, e) }) },
			Moved: func() { m.post(m.followTabs) },
		})
	}, func(link lookout.Link) {
		if !m.linked {
			m.linkUp(link)
		}
		then()
	})
}

func (m *model) linkUp(link lookout.Link) {
	m.link, m.linked = link, true
	if link.Notice != "" {
		m.conv.note(remark, link.Notice)
	}
	if link.CanReopen && !link.HeadlessAsked {
		m.conv.note(remark, "The browser is running without a window. /window reopens it with one.")
	}
	m.workers.Go(func() {
		select {
		case <-link.Closed:
			m.post(func() {
				if m.link.Closed == link.Closed {
					m.linkDown()
				}
			})
		case <-m.ctx.Done():
		}
	})
}

// linkDown forgets what went with the browser. The conversations stay.
func (m *model) linkDown() {
	m.link, m.linked, m.tabs, m.clients = lookout.Link{}, false, nil, nil
	clear(m.owners)
	m.dropPrompts(func(p *prompt) bool { return p.conv == nil })
	for _, c := range m.conversations {
		c.page = event.Page{}
	}
}

// startConversation makes a conversation and brings it into view.
func (m *model) startConversation(resume int64) (*conversation, error) {
	c := &conversation{mode: m.options.Mode, giveWay: func() {}}
	if m.conv != nil {
		c.mode = m.conv.mode
	}
	agent, err := m.options.NewAgent(m.ctx, c.mode, resume, m.emitter(c))
	if err != nil {
		return nil, err
	}
	if m.chosen != nil {
		agent.SetModel(m.chosen)
	}
	c.agent = agent
	m.conversations, m.conv = append(m.conversations, c), c
	return c, nil
}

// emitter passes events to c from any goroutine.
func (m *model) emitter(c *conversation) func(event.Event) {
	return func(e event.Event) { m.post(func() { m.receive(c, e) }) }
}

// receive takes an event from a live agent.
func (m *model) receive(c *conversation, e event.Event) {
	c.record(e)
	switch e := e.(type) {
	case event.Started:
		c.giveWay()
		c.pictures, c.pictured = 0, ""
	case event.Action: // It would wait behind a picture.
		c.giveWay()
	case event.Request: // The browser has nothing to do while the model thinks.
		if c.page.URL != c.pictured {
			m.illustrate(c)
		}
	case event.Approval:
		m.askApproval(c, e)
	case event.Question:
		m.askQuestion(c, e)
	case event.Proposal:
		m.askReview(c, e)
	case event.Settled:
		m.dropPrompts(func(p *prompt) bool { return p.conv == c && p.id == e.ID })
	case event.Model:
		m.modelName = e.Model
	case event.Mode:
		c.mode = e.Mode
	case event.Control:
		if e.HandOver && e != c.control {
			m.notify("yoke needs you")
		}
		c.control = e
		m.refreshPicture()
	case event.Page:
		if m.owners[e.Tab] == nil {
			m.owners[e.Tab] = c
		}
		m.refreshPicture()
	case event.Result:
		m.refreshPicture()
	case event.Ended:
		m.dropPrompts(func(p *prompt) bool { return p.conv == c })
		if e.Outcome != event.Stopped {
			if e.Steps > 1 {
				m.illustrate(c)
			}
			m.notify("yoke has finished")
		}
		if c != m.conv {
			m.flash("The run in tab " + c.page.Tab + " has ended; " + m.keys.show("tabs") + " goes there")
		}
	}
}

// working reports whether c's run is under way and waits for no person.
func (m *model) working(c *conversation) bool {
	return c.running() && !c.control.Person && !slices.ContainsFunc(m.prompts, func(p *prompt) bool { return p.conv == c })
}

// say takes a message: an answer, steering, or a new task.
func (m *model) say(text string) {
	text = m.nameTabs(text)
	if p := m.prompt(); p != nil && p.reply != nil {
		p.reply(text)
		return
	}
	if !m.conv.running() {
		m.begin(text, Agent.Run)
	} else if !m.conv.agent.Steer(text) {
		m.conv.next = append(m.conv.next, text)
	}
}

func (m *model) plan(task string) error {
	if m.conv.running() {
		m.input.set("/plan " + task)
		return m.errBusy()
	}
	m.begin(m.nameTabs(task), Agent.RunPlanned)
	return nil
}

func (m *model) errBusy() error {
	return errors.New("a run is under way; " + m.keys.show("stop") + " stops it")
}

// heldTask is a task on its way to a run.
type heldTask struct {
	text     string
	run      func(Agent, context.Context, string) event.Ended
	underWay bool // the model, the browser and the tab are being made sure of
}

// begin holds a task until what the person asked for before it is done, as in
// "/go URL" and then a question. A message that comes meanwhile joins it.
func (m *model) begin(task string, run func(Agent, context.Context, string) event.Ended) {
	m.focus = chatPane
	if m.held != nil {
		m.held.text += "\n" + task
		return
	}
	m.held = &heldTask{text: task, run: run}
}

// advanceHeld moves the held task on once nothing is in its way. If that way
// has ended short of a run, the task goes back to the box.
func (m *model) advanceHeld() {
	task := m.held
	if task == nil || len(m.chores) > 0 || m.popup != nil {
		return
	}
	if task.underWay {
		m.held = nil
		m.input.set(strings.TrimSpace(task.text + "\n" + m.input.area.Value()))
		return
	}
	task.underWay = true
	m.withModel(func() {
		m.watch(func() {
			m.followPerson(func(c *conversation) {
				m.held = nil
				if c.running() {
					m.say(task.text)
				} else {
					m.launch(c, func(ctx context.Context) { task.run(c.agent, ctx, task.text) })
				}
			})
		})
	})
}

// abandonHeld keeps a task from running after what it waited for has failed.
func (m *model) abandonHeld() {
	if m.held != nil {
		m.held.underWay = true
	}
}

func (m *model) launch(c *conversation, run func(context.Context)) {
	ctx, cancel := context.WithCancel(m.ctx)
	c.cancel, c.began = cancel, time.Now()
	m.workers.Go(func() {
		defer cancel()
		run(ctx)
		m.post(func() {
			next, after := c.next, c.afterRun
			c.cancel, c.next, c.afterRun = nil, nil, nil
			for _, do := range after {
				do()
			}
			for _, text := range next {
				m.say(text)
			}
		})
	})
}

func (m *model) carryOn(string) error {
	c := m.conv
	switch {
	case c.running():
		return m.errBusy()
	case !c.agent.Unfinished():
		return errors.New("there is no unfinished run to continue")
	}
	m.withModel(func() {
		m.watch(func() {
			if !c.running() {
				m.launch(c, func(ctx context.Context) { c.agent.Continue(ctx) })
			}
		})
	})
	return nil
}

// stop ends whatever is under way, or else backs out of a pane.
func (m *model) stop() {
	m.abandonHeld()
	for _, c := range m.chores {
		c.cancel()
	}
	switch p := m.prompt(); {
	case m.conv.running():
		m.conv.next = nil
		m.conv.cancel()
	case len(m.chores) > 0:
	case p != nil && p.conv == nil:
		p.answer(gate.Deny)
	case p != nil && p.conv.running():
		p.conv.cancel()
	default:
		m.leavePane()
	}
}

func (m *model) toggleControl() {
	switch c := m.conv; {
	case c.control.Person:
		m.resume()
	case c.running():
		c.agent.TakeOver()
	case m.nearestClient() != nil:
		m.toggleClient(m.nearestClient())
	default:
		m.flash("The browser is yours: no run is under way")
	}
}

// resume does not wait for the run to say so: a second press must take the browser back, however soon it comes.
func (m *model) resume() {
	m.conv.agent.Resume()
	m.conv.control = event.Control{}
}

func (m *model) setMode(mode gate.Mode) {
	m.conv.mode = mode
	m.conv.agent.SetMode(mode)
}

func (m *model) cycleMode() {
	m.setMode(map[gate.Mode]gate.Mode{gate.Ask: gate.Act, gate.Act: gate.Dev, gate.Dev: gate.Ask}[m.conv.mode])
}

// compact waits for a run, whose answer is on screen a moment before it ends.
func (m *model) compact(string) error {
	c := m.conv
	now := func() { m.do("Compacting", c.agent.Compact, func() {}) }
	if c.running() {
		c.afterRun = append(c.afterRun, now)
		m.flash("The context will be compacted when this run ends")
	} else {
		now()
	}
	return nil
}

func (m *model) reset(string) error {
	if m.conv.running() {
		return m.errBusy()
	}
	if err := m.conv.agent.Reset(); err != nil {
		return err
	}
	m.conv.transcript = transcript{window: m.conv.window}
	m.flash("A new conversation; the last one is in /history")
	return nil
}

// notify rings the bell and asks the terminal for a desktop notice. Its words
// are yoke's own, never a page's.
func (m *model) notify(words string) {
	if m.options.Notify {
		m.queue(tea.Raw("\a" + throughTmux(ansi.Notify(words))))
	}
}

func throughTmux(sequence string) string {
	if os.Getenv("TMUX") != "" {
		return ansi.TmuxPassthrough(sequence)
	}
	return sequence
}
