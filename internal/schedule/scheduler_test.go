package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"yoke/agent/event"
	"yoke/internal/store"
	"yoke/internal/testkit"
)

// world is a fake clock and one store, which each scheduler opens as another process would.
type world struct {
	*testing.T
	folder  string
	perform Perform

	mu       sync.Mutex
	now      time.Time
	ran      []string
	troubles []error
}

func newWorld(t *testing.T) *world {
	return &world{T: t, folder: t.TempDir(), now: at("2027-03-12T12:00:00Z"), perform: func(context.Context, Job, func(func(*Job)) error) Report {
		return Report{Outcome: event.Success, Text: "Done."}
	}}
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) clock() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.now
}

func (w *world) scheduler() *Scheduler {
	s, err := store.Open(w.Context(), store.Options{Path: filepath.Join(w.folder, "yoke.db")})
	w.must(err)
	w.Cleanup(func() { s.Close() })
	return &Scheduler{
		Book: Book{Store: s, Locks: w.folder, Now: w.clock},
		Told: func(Report) {},
		Failed: func(err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.troubles = append(w.troubles, err)
		},
		Perform: func(ctx context.Context, job Job, save func(func(*Job)) error) Report {
			w.mu.Lock()
			w.ran = append(w.ran, job.Name+w.now.Format(" 02 15:04"))
			w.mu.Unlock()
			return w.perform(ctx, job, save)
		},
	}
}

func (w *world) add(s *Scheduler, job Job) {
	w.Helper()
	if job.Task == "" && job.Workflow == "" {
		job.Task = "Look"
	}
	w.must(job.Prepare(w.clock()))
	w.must(s.Add(w.Context(), job))
}

// advance moves the clock, lets every scheduler look at once, and waits for their runs.
func (w *world) advance(by time.Duration, schedulers ...*Scheduler) {
	w.mu.Lock()
	w.now = w.now.Add(by)
	w.mu.Unlock()
	var all sync.WaitGroup
	for _, s := range schedulers {
		all.Go(func() {
			if err := s.pass(w.Context()); err != nil {
				w.Error(err)
			}
			s.workers.Wait()
		})
	}
	all.Wait()
}

func (w *world) expectRuns(want ...string) {
	if w.Helper(); strings.Join(w.ran, ", ") != strings.Join(want, ", ") {
		w.Errorf("ran %q, not %q", w.ran, want)
	}
}

func (w *world) expectReports(s *Scheduler, want ...string) {
	w.Helper()
	reports, err := s.TakeReports(w.Context())
	w.must(err)
	for i, report := range reports {
		if i >= len(want) || !strings.Contains(report.String(), want[i]) {
			w.Errorf("report %d is %q; want %q", i, report, want)
		}
	}
	if len(reports) < len(want) {
		w.Errorf("reports %q; want %q", reports, want)
	}
}

var hourly = When{Cron: "@hourly", Zone: "UTC"}

func TestThreeSchedulersRunEachTimeOnceAcrossAClockChange(t *testing.T) {
	w := newWorld(t)
	a, b, c := w.scheduler(), w.scheduler(), w.scheduler()
	w.add(a, Job{Name: "night", When: When{Cron: "30 2 * * *", Zone: "America/New_York"}})
	w.add(b, Job{Name: "once", When: When{At: at("2027-03-13T15:00:00Z")}})
	for range 3 * 48 {
		w.advance(30*time.Minute, a, b, c)
	}
	w.expectRuns("night 13 07:30", "once 13 15:00", "night 14 07:00", "night 15 06:30")
	w.expectReports(c, "night: success", "once: success", "night", "night")
	if len(w.troubles) > 0 {
		t.Error(w.troubles)
	}
}

func TestMissedRuns(t *testing.T) {
	w := newWorld(t)
	s := w.scheduler()
	w.add(s, Job{Name: "made-up", When: hourly})
	w.advance(10*time.Hour+20*time.Minute, s)
	w.advance(time.Minute, s)
	w.expectRuns("made-up 12 22:20")
	w.must(s.Remove(t.Context(), "made-up"))

	w.add(s, Job{Name: "skipped", When: hourly, SkipMissed: true})
	w.advance(5*time.Hour, s)
	w.expectReports(s, "made-up: success", "skipped: missed")
	w.advance(2*time.Hour+40*time.Minute, s) // Two are missed, and the third is on time.
	w.expectRuns("made-up 12 22:20", "skipped 13 06:01")
}

func TestAClockSetBackRepeatsNothing(t *testing.T) {
	w := newWorld(t)
	s := w.scheduler()
	w.add(s, Job{Name: "a", When: hourly})
	for _, by := range []time.Duration{time.Hour, -30 * time.Minute, 30 * time.Minute, time.Hour} {
		w.advance(by, s)
	}
	w.expectRuns("a 12 13:00", "a 12 14:00")
}

func TestPauseResumeAndRunNow(t *testing.T) {
	w := newWorld(t)
	s := w.scheduler()
	w.add(s, Job{Name: "a", When: hourly})
	_, err := s.Pause(t.Context(), "a")
	w.must(err)
	w.advance(90*time.Minute, s)
	_, err = s.RunNow(t.Context(), "a")
	w.must(err)
	w.advance(time.Hour, s)
	_, err = s.Resume(t.Context(), "a")
	w.must(err)
	w.advance(time.Minute, s)
	w.advance(29*time.Minute, s)
	w.expectRuns("a 12 13:30", "a 12 15:00")
	if _, err := s.RunNow(t.Context(), "b"); !errors.Is(err, ErrUnknown) {
		t.Error(err)
	}
}

func TestALongRunIsNotOverlappedAndRemovalStopsIt(t *testing.T) {
	w := newWorld(t)
	began := make(chan struct{})
	w.perform = func(ctx context.Context, _ Job, _ func(func(*Job)) error) Report {
		close(began)
		<-ctx.Done()
		return Report{Outcome: event.Stopped}
	}
	a, b := w.scheduler(), w.scheduler()
	w.add(a, Job{Name: "slow", When: hourly})
	w.advance(time.Hour)
	w.must(a.pass(t.Context()))
	<-began
	w.advance(time.Hour, b)
	if _, err := b.RunNow(t.Context(), "slow"); !errors.Is(err, ErrRunning) {
		t.Error(err)
	}
	w.must(b.Remove(t.Context(), "slow"))
	w.advance(0, a)
	w.expectRuns("slow 12 13:00")
	w.expectReports(a)
}

func TestADamagedJobLeavesTheRest(t *testing.T) {
	w := newWorld(t)
	s := w.scheduler()
	w.must(s.Store.ChangeSchedule(t.Context(), "bad", func(row *store.Schedule) error {
		row.Job, row.Due = []byte("{"), w.clock()
		return nil
	}))
	w.add(s, Job{Name: "good", When: hourly})
	w.advance(time.Hour, s)
	w.advance(time.Second, s)
	w.expectRuns("good 12 13:00")
	if jobs, damaged, _ := s.List(t.Context()); len(jobs) != 1 || len(damaged) != 1 || len(w.troubles) != 1 {
		t.Errorf("%v, %v, %v", jobs, damaged, w.troubles)
	}
	w.must(s.Remove(t.Context(), "bad"))
}

func TestServedSaysWhetherASchedulerRuns(t *testing.T) {
	w := newWorld(t)
	s, other := w.scheduler(), w.scheduler()
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- s.Serve(ctx) }()
	testkit.Eventually(t, "the scheduler", other.Served)
	stop()
	if w.must(<-done); other.Served() {
		t.Error("a scheduler that has ended still counts")
	}
}

func TestNotifyKeepsAPagesWordsAsText(t *testing.T) {
	const words = "$(touch ran) `touch ran` <!channel>\n~!touch ran"
	w := newWorld(t)
	w.perform = func(context.Context, Job, func(func(*Job)) error) Report {
		return Report{Outcome: event.Failed, Text: words}
	}
	site := testkit.NewSite(t, testkit.Pages{"/hook": "ok"})
	s := w.scheduler()
	w.add(s, Job{Name: "a", When: hourly, Setting: Setting{Folder: w.folder},
		Notify: []string{`{ echo "$YOKE_SCHEDULE $YOKE_OUTCOME"; cat; } > told`, site.URL + "/hook", site.URL + "/private-token", "exit 7"}})
	w.advance(time.Hour, s)

	if told, _ := os.ReadFile(filepath.Join(w.folder, "told")); string(told) != "a failed\na: failed\n"+strings.Replace(words, "~", " ~", 1)+"\n" {
		t.Errorf("the command was told %q", told)
	}
	if _, err := os.Stat(filepath.Join(w.folder, "ran")); err == nil {
		t.Error("the report was run")
	}
	var posted struct{ Name, Outcome, Message, Text string }
	w.must(json.Unmarshal([]byte(site.Await(t, http.MethodPost, "/hook").Body), &posted))
	if posted.Name != "a" || posted.Outcome != "failed" || posted.Message != words || strings.Contains(posted.Text, "<!") {
		t.Errorf("%+v", posted)
	}
	w.expectReports(s, "(the --notify address was not reached: it answered 404)\n(the --notify command failed: exit status 7)")
}
