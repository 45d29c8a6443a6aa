package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"yoke/agent/event"
)

const (
	// PollInterval is how often the wall clock is read. A timer would miss a
	// laptop's sleep, a clock that is set, and a job that another process adds.
	PollInterval = time.Second
	// grace is how late a run may start before it counts as missed.
	grace        = 2 * time.Minute
	longestRun   = time.Hour
	mostAtOnce   = 3
	mostFailures = 3
)

// Perform does a job's work once. save stores a change to the job at once, for
// what must not be done twice. The scheduler fills in the report's Name, At and Profile.
type Perform func(ctx context.Context, job Job, save func(func(*Job)) error) Report

// Scheduler runs a Book's jobs.
type Scheduler struct {
	Book
	Perform Perform
	// Told hears each report that this scheduler makes, and Failed its own troubles. Both may be called concurrently.
	Told   func(Report)
	Failed func(error)

	workers sync.WaitGroup
	said    sync.Map // troubles, by their text
	mu      sync.Mutex
	slots   chan struct{}
	active  map[string]context.CancelCauseFunc
}

// Serve runs jobs as they fall due. It returns once ctx has ended and they have stopped.
func (s *Scheduler) Serve(ctx context.Context) error {
	lock, err := s.lock(presence)
	if err == nil {
		_, err = lock.TryRLockContext(ctx, 10*time.Millisecond)
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("starting the scheduler: %w", err)
	}
	defer lock.Close()
	defer s.workers.Wait()
	ticker := time.NewTicker(PollInterval)
	defer ticker.Stop()
	for {
		if err := s.pass(ctx); err != nil && ctx.Err() == nil {
			s.complain(err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// pass starts what is due, and stops what has been removed.
func (s *Scheduler) pass(ctx context.Context) error {
	now := s.Now()
	names, err := s.Store.DueSchedules(ctx, now)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.active == nil {
		s.active, s.slots = map[string]context.CancelCauseFunc{}, make(chan struct{}, mostAtOnce)
	}
	for name, stop := range s.active {
		if _, err := s.Get(ctx, name); errors.Is(err, ErrUnknown) {
			stop(err)
		}
	}
	for _, name := range names {
		if s.active[name] != nil {
			continue
		}
		running, stop := context.WithCancelCause(ctx)
		s.active[name] = stop
		s.workers.Go(func() {
			err := s.runDue(running, name, now)
			if err != nil && running.Err() == nil && !errors.Is(err, ErrRunning) && !errors.Is(err, ErrUnknown) {
				s.complain(err)
			}
			stop(nil)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.active, name)
		})
	}
	return nil
}

// complain tells a trouble once, though every pass may meet it.
func (s *Scheduler) complain(err error) {
	if _, said := s.said.LoadOrStore(err.Error(), true); !said {
		s.Failed(err)
	}
}

// runDue runs a job that was seen to be due, unless another process has meanwhile.
func (s *Scheduler) runDue(ctx context.Context, name string, seen time.Time) error {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lock, err := s.hold(name)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.mourn(ctx, name); err != nil {
		return err
	}
	var refusal *Report
	// The time is used up before the run begins, so a crash can lose a run but never repeat one.
	job, err := s.change(ctx, name, func(job *Job) error {
		if job.Paused || job.Due.IsZero() || job.Due.After(seen) {
			return nil
		}
		missed := job.Due
		recent, _ := job.Next(seen.Add(-grace)) // The next call reports any error.
		var err error
		switch job.Due, err = job.Next(s.Now()); {
		case err != nil:
			refusal = &Report{Outcome: event.Failed, Text: err.Error()}
		case job.SkipMissed && seen.Sub(missed) > grace && (recent.IsZero() || recent.After(seen) || job.Seconds != 0):
			refusal = &Report{Outcome: Missed, Text: "The run of " + job.Clock(missed) + " was missed, and is skipped."}
		default:
			job.Began = s.Now()
		}
		return nil
	})
	switch {
	case err != nil:
	case refusal != nil:
		_, err = s.finish(ctx, job, *refusal, true)
	case !job.Began.IsZero():
		_, err = s.finish(ctx, job, s.perform(ctx, job), true)
	}
	return err
}

// RunNow runs a job, even a paused one, and leaves its next time as it is. The
// caller shows the report, so it waits for a screen only if it needs a person.
func (s *Scheduler) RunNow(ctx context.Context, name string) (Report, error) {
	if _, err := s.Get(ctx, name); err != nil {
		return Report{}, err
	}
	lock, err := s.hold(name)
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()
	if err := s.mourn(ctx, name); err != nil {
		return Report{}, err
	}
	job, err := s.change(ctx, name, func(job *Job) error {
		job.Began = s.Now()
		return nil
	})
	if err != nil {
		return Report{}, err
	}
	return s.finish(ctx, job, s.perform(ctx, job), false)
}

// mourn closes a run whose process died. The caller holds the job's lock.
func (s *Scheduler) mourn(ctx context.Context, name string) error {
	job, err := s.Get(ctx, name)
	if err != nil || job.Began.IsZero() {
		return err
	}
	_, err = s.finish(ctx, job, Report{
		Outcome: event.Failed,
		Text:    "yoke ended during the run of " + job.Clock(job.Began) + ". It may be partly done, so it is not repeated; see `yoke history`.",
	}, true)
	return err
}

// save changes a job unless it has been replaced by another of its name. Stopping a run does not stop it.
func (s *Scheduler) save(ctx context.Context, job Job, change func(*Job)) error {
	_, err := s.change(context.WithoutCancel(ctx), job.Name, func(stored *Job) error {
		if !stored.Added.Equal(job.Added) {
			return fmt.Errorf("%s: %w", job.Name, ErrUnknown)
		}
		change(stored)
		return nil
	})
	return err
}

func (s *Scheduler) perform(ctx context.Context, job Job) Report {
	limited, cancel := context.WithTimeout(ctx, longestRun)
	defer cancel()
	report := s.Perform(limited, job, func(change func(*Job)) error { return s.save(ctx, job, change) })
	if limited.Err() != nil && ctx.Err() == nil && !report.Well() {
		report.Outcome, report.Text = event.Failed, "It was stopped after an hour."
	}
	return report
}

// finish records a report, and passes it on to whoever should hear it.
func (s *Scheduler) finish(ctx context.Context, job Job, report Report, unseen bool) (Report, error) {
	report.Name, report.At, report.Profile = job.Name, s.Now(), job.Profile
	news := true
	err := s.save(ctx, job, func(job *Job) {
		job.Began = time.Time{}
		if report.Well() {
			job.Failures = 0
		} else if report.Outcome != event.Stopped && report.Outcome != Missed {
			job.Failures++
		}
		if job.Watch {
			news = job.afterCheck(&report)
		}
		job.Last = &report
	})
	if err != nil || !news {
		return report, err
	}
	ctx = context.WithoutCancel(ctx)
	if report.Outcome != Watching {
		for _, target := range job.Notify {
			if err := notify(ctx, target, job.Folder, report); err != nil {
				report.Text += "\n(" + err.Error() + ")"
				s.Failed(fmt.Errorf("%s: %w", job.Name, err))
			}
		}
	}
	if unseen || report.Outcome == event.NeedsPerson {
		encoded, _ := json.Marshal(report) //nolint:errchkjson // It is plain data.
		err = s.Store.AddReport(ctx, encoded)
	}
	if unseen {
		s.Told(report)
	}
	return report, err
}

// afterCheck sets a watch's next check, and reports whether this one is news.
func (j *Job) afterCheck(report *Report) (news bool) {
	if !j.Due.IsZero() {
		j.Due, _ = j.Next(report.At) // It was read when the check fell due.
	}
	switch {
	case j.Failures >= mostFailures && !j.Paused:
		j.Paused = true
		report.Text += fmt.Sprintf("\nThe watch has stopped after %d failures in a row. Resume it when the cause is mended.", mostFailures)
		return true
	case report.Outcome == Watching:
		return j.Last == nil
	case report.news:
		return true
	}
	// One failed load is not worth a message, nor is the same wall twice.
	return report.Outcome != event.Stopped && (j.Last == nil || report.Outcome == event.NeedsPerson && j.Failures == 1)
}
