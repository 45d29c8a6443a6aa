package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/internal/schedule"
)

// jobFlags are the flags of `schedule add` that a Job does not hold as they are.
type jobFlags struct {
	cron, at, every, zone string
	watch, mode           string
	seconds               int
	set                   []string
}

func scheduleAddCommand(f *flags) *cobra.Command {
	var job schedule.Job
	var given jobFlags
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a schedule or a watch", Args: cobra.ExactArgs(1),
		Example: `  yoke schedule add news --every "weekday at 8:30" --url news.ycombinator.com --task "What is new on Go since yesterday?"
  yoke schedule add hours --cron "0 17 * * fri" --workflow timesheet --set hours=40 --trust hr.example.com
  yoke schedule add desk --url shop.example/desk --watch "the price is under 300" --secs 900`,
		RunE: f.withBook(func(cmd *cobra.Command, args []string, s *schedule.Scheduler) (err error) {
			job.Name = args[0]
			if job.Setting, err = f.setting(); err != nil {
				return err
			}
			if err := given.fill(&job, s.Now()); err != nil {
				return exitError{exitUsage, err}
			}
			if err := f.checkJob(cmd.Context(), job); err != nil {
				return err
			}
			if err := s.Add(cmd.Context(), job); errors.Is(err, schedule.ErrTaken) {
				return fmt.Errorf("%w; remove it first, or choose another", err)
			} else if err != nil {
				return err
			}
			if f.yes {
				cmd.PrintErrln("--yes is not kept: a schedule changes things only on the sites given with --trust.")
			}
			return f.printJob(cmd, s.Book, "Added", job)
		}),
	}
	set := cmd.Flags()
	set.StringVar(&given.cron, "cron", "", "five cron `FIELDS`, or @hourly, @daily, @weekly")
	set.StringVar(&given.every, "every", "", "`WORDS` such as hour, \"day at 9\" or \"monday at 6pm\"")
	set.StringVar(&given.at, "at", "", "run once, at a `TIME` such as 17:30, \"tomorrow 9am\" or \"2030-05-01 14:00\"")
	set.StringVar(&given.zone, "zone", "", "time `ZONE`, such as Europe/Paris (default: yours)")
	set.BoolVar(&job.SkipMissed, "skip-missed", false, "skip a missed run instead of making it up once")
	set.StringVar(&job.Task, "task", "", "the `TASK`")
	set.StringVar(&job.URL, "url", "", "start on this `URL`")
	set.StringVar(&given.mode, "mode", string(gate.Act), "`MODE`: ask, act or dev")
	set.BoolVar(&job.Fresh, "fresh", false, "do not show a run the answer of the one before")
	set.StringVar(&job.Workflow, "workflow", "", "replay the workflow with this `NAME`")
	set.StringArrayVar(&given.set, "set", nil, "give the workflow a `KEY=VALUE` (repeatable)")
	set.StringVar(&given.watch, "watch", "", "check --url for a `CONDITION`, with what to do then")
	set.IntVar(&given.seconds, "secs", schedule.DefaultSeconds, "`SECONDS` between a watch's checks")
	set.BoolVar(&job.Keep, "keep", false, "go on watching after the first event")
	set.StringArrayVar(&job.Notify, "notify", nil, "send each report to this `COMMAND|URL` (repeatable)")
	cmd.MarkFlagsMutuallyExclusive("cron", "every", "at", "secs")
	cmd.MarkFlagsMutuallyExclusive("task", "workflow", "watch")
	cmd.MarkFlagsMutuallyExclusive("url", "workflow")
	return cmd
}

func (given jobFlags) fill(job *schedule.Job, now time.Time) (err error) {
	job.Watch, job.Task = given.watch != "", cmp.Or(job.Task, given.watch)
	switch {
	case job.Task == "" && job.Workflow == "":
		return errors.New("say what to do, with --task, --workflow or --watch")
	case !job.Watch && (job.Keep || given.seconds != schedule.DefaultSeconds):
		return errors.New("--keep and --secs go with --watch")
	case job.Workflow == "" && given.set != nil:
		return errors.New("--set goes with --workflow")
	}
	if job.Mode, err = gate.ParseMode(given.mode); err != nil {
		return err
	}
	if job.Values, err = parseSet(given.set); err != nil {
		return err
	}
	if job.When, err = given.when(job.Watch, now); err != nil {
		return err
	}
	return job.Prepare(now)
}

func (given jobFlags) when(watch bool, now time.Time) (when schedule.When, err error) {
	zone := cmp.Or(given.zone, schedule.LocalZone())
	switch {
	case given.cron != "":
		return schedule.When{Cron: given.cron, Zone: zone}, nil
	case given.every != "":
		return schedule.ParseWhen("every "+strings.TrimPrefix(given.every, "every "), zone, now)
	case given.at != "":
		if when, err = schedule.ParseWhen(given.at, zone, now); err == nil && when.At.IsZero() {
			err = errors.New("--at takes one time; use --every for more")
		}
		return when, err
	case watch:
		return schedule.Every(given.seconds, zone)
	}
	return when, errors.New("say when, with --cron, --every or --at")
}
