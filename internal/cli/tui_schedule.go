package cli

import (
	"context"
	"sync"

	"yoke/internal/schedule"
	"yoke/tui"
)

type screenSchedules struct {
	flags *flags
	open  func() (*schedule.Scheduler, error)
}

// screenSchedules leaves its store to the process's exit, since runs record their end after ctx's.
func (f *flags) screenSchedules(ctx context.Context) tui.Schedules {
	return screenSchedules{f, sync.OnceValues(func() (*schedule.Scheduler, error) {
		settings, err := f.config()
		if err != nil {
			return nil, err
		}
		s, err := f.openStore(ctx, settings)
		if err != nil {
			return nil, err
		}
		return f.scheduler(s), nil
	})}
}

func (s screenSchedules) Scheduler() (*schedule.Scheduler, error) { return s.open() }

func (s screenSchedules) Setting(chosen bool) (schedule.Setting, error) {
	f := *s.flags
	if f.trust = nil; chosen { // The screen has saved its choice as the default.
		f.provider, f.model, f.baseURL = "", "", ""
	}
	return f.setting()
}

func (s screenSchedules) Check(ctx context.Context, job schedule.Job) error {
	return s.flags.checkJob(ctx, job)
}
