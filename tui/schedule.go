package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"yoke/agent/event"
	"yoke/internal/schedule"
)

// Schedules is the jobs that run with nobody there.
type Schedules interface {
	// Scheduler is the same one each time.
	Scheduler() (*schedule.Scheduler, error)
	// Setting is what a new job keeps. chosen says that the person has picked a model on the screen.
	Setting(chosen bool) (schedule.Setting, error)
	// Check finds a missing workflow or parameter.
	Check(ctx context.Context, job schedule.Job) error
}

func scheduleCommands() []command {
	return []command{
		{"schedule", "[WHEN TASK]", "Do a task later or regularly; alone, list them", (*model).schedule},
		{"watch", "[--keep] [--secs N] WHAT", "Check this page until something happens", (*model).watchPage},
	}
}

// followSchedules runs the jobs while the screen is up, and shows their reports, whichever process ran them.
func (m *model) followSchedules() {
	if m.options.Schedules == nil {
		return
	}
	warn := func(err error) { m.post(func() { m.conv.note(warning, "Schedules: "+err.Error()) }) }
	m.workers.Go(func() {
		scheduler, err := m.options.Schedules.Scheduler()
		if err != nil {
			return // The screen has said that there is no store.
		}
		scheduler.Failed = warn
		m.workers.Go(func() {
			if err := scheduler.Serve(m.ctx); err != nil {
				warn(err)
			}
		})
		for tick := time.Tick(schedule.PollInterval); ; {
			reports, _ := scheduler.TakeReports(m.ctx) // The scheduler reports a broken store.
			for _, report := range reports {
				m.post(func() { m.showReport(report) })
			}
			select {
			case <-m.ctx.Done():
				return
			case <-tick:
			}
		}
	})
}

func (m *model) showReport(report schedule.Report) {
	tone, words := failure, report.String()
	switch report.Outcome {
	case schedule.Watching:
		m.conv.note(remark, words)
		return
	case event.Success, schedule.Alert:
		tone = success
	case event.NeedsPerson:
		tone, words = warning, words+"\nPick it up under /schedule."
	case schedule.Missed, event.Stopped:
		tone = warning
	}
	m.conv.note(tone, words)
	m.flash(report.Heading())
	m.notify("yoke has a report")
}

// scheduled is work on the jobs.
func scheduled[T any](m *model, label string, do func(context.Context, *schedule.Scheduler) (T, error), then func(T)) {
	work(m, label, func(ctx context.Context) (result T, err error) {
		if m.options.Schedules == nil {
			return result, errors.New("schedules and watches are not available here")
		}
		scheduler, err := m.options.Schedules.Scheduler()
		if err != nil {
			return result, err
		}
		return do(ctx, scheduler)
	}, then)
}

func (m *model) schedule(words string) error {
	if words == "" || words == "list" {
		m.listJobs()
	} else {
		m.addJob(schedule.Job{}, words)
	}
	return nil
}

func (m *model) watchPage(words string) error {
	if words == "" {
		return errors.New("say what to wait for, as in /watch --secs 300 the price is under 40, tell me; /schedule lists the watches")
	}
	m.addJob(schedule.Job{Watch: true}, words)
	return nil
}

func (m *model) addJob(job schedule.Job, words string) {
	c, chosen, linked, schedules := m.conv, m.chosen != nil, m.linked, m.options.Schedules
	page := c.page
	job.Mode, job.Zone = c.mode, schedule.LocalZone()
	scheduled(m, "Scheduling", func(ctx context.Context, s *schedule.Scheduler) (_ schedule.Job, err error) {
		if job.Setting, err = schedules.Setting(chosen); err != nil {
			return job, err
		}
		if linked {
			current, _ := c.agent.Page(ctx) // Failing that, it is the page last seen.
			page.URL = cmp.Or(current.URL, page.URL)
		}
		if err := job.Read(words, page.URL, s.Now()); err != nil {
			return job, err
		}
		if job.Name, err = s.FreeName(ctx, cmp.Or(job.Workflow, job.Task)); err != nil {
			return job, err
		}
		if err := cmp.Or(job.Prepare(s.Now()), schedules.Check(ctx, job)); err != nil {
			return job, err
		}
		return job, s.Add(ctx, job)
	}, func(job schedule.Job) {
		c.note(success, "Added "+job.Name+": "+job.Describe()+"\nIt runs while this screen or `yoke serve` does. /schedule pauses or removes it.")
	})
}

func (m *model) listJobs() {
	scheduled(m, "Reading the schedules", func(ctx context.Context, s *schedule.Scheduler) ([]schedule.Job, error) {
		jobs, damaged, err := s.List(ctx)
		for _, problem := range damaged {
			m.post(func() { m.conv.note(warning, problem.Error()) })
		}
		return jobs, err
	}, func(jobs []schedule.Job) {
		list := &picker{
			title: "Schedules and watches", hints: [][2]string{{"enter", "open"}},
			empty: "None yet. Try /schedule every weekday at 9 sum up this page, or /watch a new comment appears.",
		}
		for _, job := range jobs {
			about := job.Status()
			if job.Last != nil {
				about = job.Last.Status() + " · " + about
			}
			list.items = append(list.items, choose(job.Name, about, func() { m.showJob(job) }))
		}
		m.pick(list)
	})
}

func (m *model) showJob(job schedule.Job) {
	change := func(label string, do func(context.Context, *schedule.Scheduler) error) func() {
		return func() {
			scheduled(m, label, func(ctx context.Context, s *schedule.Scheduler) (bool, error) { return true, do(ctx, s) },
				func(bool) { m.listJobs() })
		}
	}
	var items []item
	if last := job.Last; last != nil {
		if last.Outcome == event.NeedsPerson {
			items = append(items, choose("Pick it up", "in a new tab", func() { m.pickUp(*last) }))
		}
		items = append(items, choose("Show the last report", last.Status()+" · "+job.Clock(last.At), func() { m.conv.note(output, last.String()) }))
	}
	items = append(items, choose("Run it now", "", func() {
		scheduled(m, "Running "+job.Name, func(ctx context.Context, s *schedule.Scheduler) (schedule.Report, error) {
			return s.RunNow(ctx, job.Name)
		}, func(report schedule.Report) {
			if report.Outcome != event.NeedsPerson { // That one comes with the other reports.
				m.showReport(report)
			}
		})
	}))
	label, toggle := "Pause", schedule.Book.Pause
	if job.Paused || job.Due.IsZero() {
		label, toggle = "Resume", schedule.Book.Resume
	}
	remove := change("Removing", func(ctx context.Context, s *schedule.Scheduler) error { return s.Remove(ctx, job.Name) })
	m.pick(&picker{title: job.Name, intro: job.Describe(), hints: [][2]string{{"enter", "choose"}}, items: append(items,
		choose(label, "", change(label, func(ctx context.Context, s *schedule.Scheduler) error {
			_, err := toggle(s.Book, ctx, job.Name)
			return err
		})),
		choose("Remove", "", func() { m.confirm("Remove "+job.Name+"?", "Remove it", remove, m.listJobs) }),
	)})
}

// pickUp opens the page that a run stopped at, with its conversation.
func (m *model) pickUp(report schedule.Report) {
	work(m, "Picking it up", func(context.Context) (bool, error) {
		setting, err := m.options.Schedules.Setting(false)
		if err == nil && report.Profile != setting.Profile {
			err = fmt.Errorf("%s uses another profile; start `yoke --profile %s` to pick it up", report.Name, report.Profile)
		}
		return true, err
	}, func(bool) {
		c, err := m.startConversation(report.Conversation)
		if err != nil {
			m.fail(m.conv, err)
			return
		}
		m.replay(c, report.Conversation)
		m.watch(func() {
			work(m, "Opening the page", func(ctx context.Context) (event.Page, error) {
				if report.URL != "" {
					if err := c.agent.Open(ctx, report.URL); err != nil {
						return event.Page{}, err
					}
				}
				return c.agent.Page(ctx)
			}, func(page event.Page) {
				c.picked, m.owners[page.Tab] = true, c
				m.receive(c, page)
				next := "run " + report.Name + " again under /schedule."
				if c.agent.Unfinished() {
					next = "/continue."
				}
				c.note(remark, "Do your part in the browser, then "+next)
			})
		})
	})
}
