package schedule

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"yoke/internal/paths"
	"yoke/internal/store"
)

// Errors about a job's name or state.
var (
	ErrUnknown = errors.New("there is no such schedule")
	ErrTaken   = errors.New("a schedule has that name already")
	ErrRunning = errors.New("it is running already")
)

// Book is the jobs that all of a person's yoke processes share.
type Book struct {
	Store *store.Store
	Locks string // a folder
	Now   func() time.Time
}

func decode(row store.Schedule) (job Job, err error) {
	if row.Job == nil {
		return job, fmt.Errorf("%s: %w", row.Name, ErrUnknown)
	}
	if err := json.Unmarshal(row.Job, &job); err != nil {
		return job, fmt.Errorf("the schedule %s is damaged; remove it and add it again (%w)", row.Name, err)
	}
	return job, nil
}

func encode(row *store.Schedule, job Job) (err error) {
	// A running job stays due, so that some scheduler notices if its process dies.
	if row.Due = job.Began; row.Due.IsZero() && !job.Paused {
		row.Due = job.Due
	}
	row.Job, err = json.Marshal(job)
	return err
}

// List returns the jobs by name, and what is wrong with any that cannot be read.
func (b Book) List(ctx context.Context) (jobs []Job, damaged []error, err error) {
	rows, err := b.Store.Schedules(ctx)
	jobs = []Job{}
	for _, row := range rows {
		if job, err := decode(row); err != nil {
			damaged = append(damaged, err)
		} else {
			jobs = append(jobs, job)
		}
	}
	return jobs, damaged, err
}

// Get returns one job.
func (b Book) Get(ctx context.Context, name string) (Job, error) {
	rows, err := b.Store.Schedules(ctx)
	if err != nil {
		return Job{}, err
	}
	if i := slices.IndexFunc(rows, func(row store.Schedule) bool { return row.Name == name }); i >= 0 {
		return decode(rows[i])
	}
	return decode(store.Schedule{Name: name})
}

// FreeName makes a name from a task that no job has yet.
func (b Book) FreeName(ctx context.Context, task string) (string, error) {
	rows, err := b.Store.Schedules(ctx)
	name := nameFor(task)
	for n := 2; slices.ContainsFunc(rows, func(row store.Schedule) bool { return row.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", nameFor(task), n)
	}
	return name, err
}

// Add keeps a job that has been prepared.
func (b Book) Add(ctx context.Context, job Job) error {
	return b.Store.ChangeSchedule(ctx, job.Name, func(row *store.Schedule) error {
		if row.Job != nil {
			return fmt.Errorf("%s: %w", job.Name, ErrTaken)
		}
		return encode(row, job)
	})
}

// Remove forgets a job, even a damaged one. A scheduler that is running it stops.
func (b Book) Remove(ctx context.Context, name string) error {
	return b.Store.ChangeSchedule(ctx, name, func(row *store.Schedule) error {
		if _, err := decode(*row); errors.Is(err, ErrUnknown) {
			return err
		}
		row.Job = nil
		return nil
	})
}

// Pause keeps a job from falling due.
func (b Book) Pause(ctx context.Context, name string) (Job, error) {
	return b.change(ctx, name, func(job *Job) error {
		job.Paused = true
		return nil
	})
}

// Resume starts a job again from now. What fell due while it was paused is not made up.
func (b Book) Resume(ctx context.Context, name string) (Job, error) {
	return b.change(ctx, name, func(job *Job) error {
		if !job.Paused && !job.Due.IsZero() {
			return nil
		}
		job.Paused, job.Failures = false, 0
		return job.start(b.Now())
	})
}

func (b Book) change(ctx context.Context, name string, change func(*Job) error) (job Job, err error) {
	err = b.Store.ChangeSchedule(ctx, name, func(row *store.Schedule) (err error) {
		if job, err = decode(*row); err != nil {
			return err
		}
		if err := change(&job); err != nil {
			return err
		}
		return encode(row, job)
	})
	return job, err
}

// TakeReports returns the reports that no screen has shown, oldest first.
func (b Book) TakeReports(ctx context.Context) (reports []Report, err error) {
	for {
		encoded, err := b.Store.TakeReport(ctx)
		if errors.Is(err, store.ErrNotFound) {
			return reports, nil
		}
		var report Report
		if err == nil {
			err = json.Unmarshal(encoded, &report)
		}
		if err != nil {
			return reports, err
		}
		reports = append(reports, report)
	}
}

func (b Book) lock(name string) (*flock.Flock, error) {
	return flock.New(filepath.Join(b.Locks, name+".lock")), paths.MakePrivate(b.Locks)
}

// hold takes a job's lock, which the system frees if this process dies.
func (b Book) hold(name string) (*flock.Flock, error) {
	digest := sha256.Sum256([]byte(name))
	lock, err := b.lock(fmt.Sprintf("%x", digest[:8]))
	if err != nil {
		return nil, err
	}
	if held, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("%s: %w", name, ErrRunning)
	}
	return lock, nil
}

// Every scheduler shares this lock for as long as it runs.
const presence = "schedulers"

// Served reports whether any process is running the jobs as they fall due.
func (b Book) Served() bool {
	lock, err := b.lock(presence)
	if err != nil {
		return false
	}
	defer lock.Close()
	alone, err := lock.TryLock()
	return err == nil && !alone
}
