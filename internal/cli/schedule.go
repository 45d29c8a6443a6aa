package cli

import (
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"yoke/agent/event"
	"yoke/internal/safetext"
	"yoke/internal/schedule"
	"yoke/internal/store"
)

func scheduleCommands(f *flags) []*cobra.Command {
	return []*cobra.Command{skillsCommand(f), scheduleCommand(f), serviceCommand(f)}
}

type bookRun func(cmd *cobra.Command, args []string, s *schedule.Scheduler) error

func (f *flags) withBook(run bookRun) func(*cobra.Command, []string) error {
	return f.withStore(func(cmd *cobra.Command, args []string, s *store.Store) error {
		scheduler := f.scheduler(s)
		scheduler.Failed = func(err error) { cmd.PrintErrln(safetext.Line(err.Error())) }
		err := run(cmd, args, scheduler)
		if errors.Is(err, schedule.ErrUnknown) {
			return fmt.Errorf("%w; `yoke schedule list` shows them", err)
		}
		return err
	})
}

func scheduleCommand(f *flags) *cobra.Command {
	named := func(verb, short string, run bookRun) *cobra.Command {
		return &cobra.Command{Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), RunE: f.withBook(run)}
	}
	var count int
	next := &cobra.Command{
		Use: "next [NAME]", Short: "Show the coming runs, soonest first", Args: cobra.MaximumNArgs(1),
		RunE: f.withBook(func(cmd *cobra.Command, args []string, s *schedule.Scheduler) error {
			return f.printComingRuns(cmd, args, s.Book, count)
		}),
	}
	next.Flags().IntVar(&count, "count", 3, "show `N` runs of each")
	cmd := &cobra.Command{Use: "schedule", Short: "Run tasks, workflows and watches at set times", Args: cobra.NoArgs, RunE: f.withBook(f.listJobs)}
	cmd.AddCommand(
		scheduleAddCommand(f),
		&cobra.Command{Use: "list", Short: "List the schedules and watches", Args: cobra.NoArgs, RunE: cmd.RunE},
		next,
		named("show", "Show one, with its last report", func(cmd *cobra.Command, args []string, s *schedule.Scheduler) error {
			job, err := s.Get(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return f.printJob(cmd, s.Book, "Schedule", job)
		}),
		named("run", "Run one now, as the scheduler would", f.runJobNow),
		named("pause", "Keep one from running", func(cmd *cobra.Command, args []string, s *schedule.Scheduler) error {
			_, err := s.Pause(cmd.Context(), args[0])
			return err
		}),
		named("resume", "Start one again from now", func(cmd *cobra.Command, args []string, s *schedule.Scheduler) error {
			job, err := s.Resume(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return f.printJob(cmd, s.Book, "Resumed", job)
		}),
		named("remove", "Remove one, and stop it if it is running", func(cmd *cobra.Command, args []string, s *schedule.Scheduler) error {
			return s.Remove(cmd.Context(), args[0])
		}),
	)
	return cmd
}

func warnIfUnserved(cmd *cobra.Command, book schedule.Book, jobs ...schedule.Job) {
	if slices.ContainsFunc(jobs, func(job schedule.Job) bool { return !job.Paused && !job.Due.IsZero() }) && !book.Served() {
		cmd.PrintErrln("No scheduler is running. Keep `yoke` or `yoke serve` open, or run `yoke service install`.")
	}
}

func (f *flags) printJob(cmd *cobra.Command, book schedule.Book, verb string, job schedule.Job) error {
	defer warnIfUnserved(cmd, book, job)
	if job.Memory = (schedule.Memory{}); f.json {
		return printJSON(cmd.OutOrStdout(), job)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s\n", verb, job.Name, job.Describe())
	if job.Last != nil {
		fmt.Fprintf(cmd.OutOrStdout(), "\n%s, %s\n", job.Clock(job.Last.At), job.Last)
	}
	return nil
}

func readJobs(cmd *cobra.Command, book schedule.Book) ([]schedule.Job, error) {
	jobs, damaged, err := book.List(cmd.Context())
	for _, problem := range damaged {
		cmd.PrintErrln(safetext.Line(problem.Error()))
	}
	if err == nil && len(jobs) == 0 {
		cmd.PrintErrln("There are no schedules. `yoke schedule add --help` shows how to add one.")
	}
	for i := range jobs {
		jobs[i].Memory = schedule.Memory{}
	}
	return jobs, err
}

func (f *flags) listJobs(cmd *cobra.Command, _ []string, s *schedule.Scheduler) error {
	jobs, err := readJobs(cmd, s.Book)
	if err != nil {
		return err
	}
	defer warnIfUnserved(cmd, s.Book, jobs...)
	if f.json {
		return printJSON(cmd.OutOrStdout(), jobs)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for i, job := range jobs {
		if i == 0 {
			fmt.Fprintln(table, "NAME\tWHEN\tNEXT\tLAST\tWHAT")
		}
		last := "-"
		if job.Last != nil {
			last = job.Last.Status()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", job.Name, job.When, job.Status(), last, safetext.Clip(job.What(), 50))
	}
	return table.Flush()
}

func (f *flags) printComingRuns(cmd *cobra.Command, names []string, book schedule.Book, count int) error {
	const most = 1000
	if count < 1 || count > most {
		return usageErrorf("--count takes 1 to %d", most)
	}
	jobs, err := readJobs(cmd, book)
	if len(names) > 0 {
		jobs = make([]schedule.Job, 1)
		jobs[0], err = book.Get(cmd.Context(), names[0])
	}
	if err != nil {
		return err
	}
	type run struct {
		Name  string    `json:"name"`
		At    time.Time `json:"at"`
		clock string
	}
	runs := []run{}
	for _, job := range jobs {
		times, err := job.Coming(book.Now(), count)
		if err != nil {
			cmd.PrintErrf("%s: %v\n", job.Name, err)
		} else if len(times) == 0 {
			cmd.PrintErrf("%s is %s.\n", job.Name, job.Status())
		}
		for _, at := range times {
			runs = append(runs, run{job.Name, at, job.Clock(at)})
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return a.At.Compare(b.At) })
	defer warnIfUnserved(cmd, book, jobs...)
	if f.json {
		return printJSON(cmd.OutOrStdout(), runs)
	}
	for _, r := range runs {
		fmt.Fprintf(cmd.OutOrStdout(), "%s  %s\n", r.clock, r.Name)
	}
	return nil
}

func (f *flags) runJobNow(cmd *cobra.Command, args []string, s *schedule.Scheduler) error {
	if f.yes || len(f.allow)+len(f.trust) > 0 {
		cmd.PrintErrln("--yes, --allow and --trust are ignored here: a schedule runs with the grants that it was added with.")
	}
	s.Perform = f.performJob(progress(cmd.ErrOrStderr()))
	report, err := s.RunNow(cmd.Context(), args[0])
	switch {
	case err != nil:
		return err
	case f.json:
		err = printJSON(cmd.OutOrStdout(), report)
	case report.Well():
		fmt.Fprintln(cmd.OutOrStdout(), safetext.Block(report.Text))
	default:
		cmd.PrintErrln(report)
	}
	switch {
	case err != nil || report.Well():
		return err
	case report.Outcome == event.NeedsPerson:
		return exitError{code: exitNeedsPerson}
	}
	return exitError{code: exitFailed}
}
