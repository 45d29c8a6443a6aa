package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/config"
	"yoke/internal/modeltest"
	"yoke/internal/port"
	"yoke/launcher"
	"yoke/llm"
)

// trial is one use of yoke models test.
type trial struct {
	*flags
	seed       uint64
	sample     int
	timeout    time.Duration
	list, show bool

	settings config.Config
	model    *watchedModel
	place    launcher.Options
}

func modelsTestCommand(f *flags) *cobra.Command {
	t := &trial{flags: f}
	cmd := &cobra.Command{
		Use:   "test [TASK...]",
		Short: "Score the model on tasks at the practice site",
		Long: "Score the model on tasks at the practice site, in a browser profile that is thrown away afterwards.\n" +
			"Each task is judged by the site's final state, or by the fact in the answer, and never by a model.",
		Example: "  yoke models test --sample 8\n  yoke models test cart checkout-gift --seed 7",
		RunE:    t.run,
	}
	set := cmd.Flags()
	set.Uint64Var(&t.seed, "seed", 0, "draw the site's data and the tasks' values from this `NUMBER` (default: a new one)")
	set.IntVar(&t.sample, "sample", 0, "try only `N` tasks, from the shortest to the longest")
	set.DurationVar(&t.timeout, "timeout", 10*time.Minute, "give each task this `LONG`")
	set.BoolVar(&t.list, "list", false, "list the tasks, and try none")
	set.BoolVar(&t.show, "show", false, "show the browser's window and each action")
	return cmd
}

func (t *trial) tasks(cmd *cobra.Command, names []string) ([]modeltest.Task, error) {
	switch {
	case t.sample < 0:
		return nil, errors.New("--sample takes a positive number")
	case t.timeout <= 0:
		return nil, errors.New("--timeout takes a positive time, such as 5m")
	case cmd.Flags().Changed("profile") || t.attach != "":
		return nil, errors.New("the test uses a throwaway profile, so it takes neither --profile nor --attach")
	case !cmd.Flags().Changed("seed"):
		t.seed = mathrand.Uint64N(10_000)
	}
	tasks, err := modeltest.Select(modeltest.Tasks(t.seed), names)
	if err != nil {
		return nil, fmt.Errorf("%w; --list shows them", err)
	}
	if t.sample > 0 {
		tasks = modeltest.Sample(tasks, t.sample)
	}
	return tasks, nil
}

func (t *trial) run(cmd *cobra.Command, names []string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	tasks, err := t.tasks(cmd, names)
	switch {
	case err != nil:
		return exitError{exitUsage, err}
	case t.list && t.json:
		return printJSON(out, tasks)
	case t.list:
		for _, task := range tasks {
			fmt.Fprintf(out, "%-20s %s\n", task.Name, task.Prompt)
		}
		return nil
	}
	info, err := t.open(ctx)
	if err != nil {
		return err
	}
	defer t.clearAway(ctx)

	report := modeltest.Report{Provider: info.Provider, Model: info.Model, Context: info.Context, Seed: t.seed}
	cmd.PrintErrf("Trying %s on %d tasks, with seed %d and a context of %d tokens.\n", info.Model, len(tasks), t.seed, info.Context)
	for i, task := range tasks {
		cmd.PrintErrf("[%d/%d] %s\n", i+1, len(tasks), task.Prompt)
		var result modeltest.Result
		if result, err = task.Run(ctx, t.attempt(cmd)); err != nil {
			break
		}
		if report.Add(result); !t.json {
			if i == 0 {
				fmt.Fprintln(out, modeltest.Header)
			}
			fmt.Fprintln(out, result.Row())
		}
	}
	// What was measured before a failure is still worth having.
	if report.Total > 0 && t.json {
		return errors.Join(err, printJSON(out, report))
	} else if report.Total > 0 {
		fmt.Fprint(out, "\n", report.Summary())
	}
	return err
}

func (t *trial) open(ctx context.Context) (info llm.Info, err error) {
	if t.settings, err = t.config(); err != nil {
		return info, err
	}
	model, err := t.openModel(ctx)
	if err != nil {
		return info, err
	}
	t.model = &watchedModel{Model: model}
	t.place = launcher.Options{Profile: "test-" + strings.ToLower(rand.Text()[:6]), Headless: !t.show, IdleLimit: time.Minute}
	return model.Info(ctx)
}

func (t *trial) clearAway(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_ = launcher.Quit(ctx, t.place) // It may never have started.
	_ = launcher.RemoveProfile(t.place.Profile)
}

func (t *trial) attempt(cmd *cobra.Command) modeltest.Attempt {
	return func(ctx context.Context, task modeltest.Task, url string) (event.Ended, error) {
		site, err := gate.ParsePatterns([]string{gate.Site(url)})
		if err != nil {
			return event.Ended{}, err
		}
		options := agent.Options{
			// The model may do anything on the practice site, and nothing elsewhere.
			Gate: gate.Options{Trust: site, Forbidden: t.ownServers(t.settings)}, Browser: t.sessionOptions(t.settings, nil, "yoke models test"),
			MaxSteps: task.StepLimit(), ToolList: t.settings.Agent.ToolList, Budget: llm.Budget(t.settings.SpendingCap),
		}
		options.Browser.Connect = func(ctx context.Context) (*port.Conn, error) {
			conn, _, err := launcher.Connect(ctx, t.place)
			return conn, err
		}
		if t.show {
			options.Emit = progress(cmd.ErrOrStderr())
		}
		a, err := agent.New(ctx, options)
		if err != nil {
			return event.Ended{}, err
		}
		defer a.Close()
		a.SetModel(t.model)
		if err := a.Open(ctx, url); err != nil {
			return event.Ended{}, err
		}
		limited, cancel := context.WithTimeout(ctx, t.timeout)
		defer cancel()
		ended := a.Run(limited, task.Prompt)
		if ended.Outcome == event.Stopped && limited.Err() != nil {
			ended.Message = "It ran out of time."
		}
		if err := errors.Join(ctx.Err(), t.model.outage); err != nil {
			return ended, err
		}
		_, err = a.Call(ctx, "navigate", []byte(`{"url":"about:blank"}`)) // The next task then takes this tab.
		if !errors.Is(err, port.ErrClosed) {
			err = nil
		}
		return ended, err
	}
}

// watchedModel notes a failure that is the server's, and so no part of the model's score.
type watchedModel struct {
	llm.Model
	outage error
}

func (m *watchedModel) Chat(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	reply, err := m.Model.Chat(ctx, request, stream)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		switch failure.Kind {
		case llm.Unreachable, llm.BadKey, llm.UnknownModel, llm.NoCredit, llm.Busy:
			m.outage = err
		default:
		}
	}
	return reply, err
}
