package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/safetext"
	"yoke/skills/workflow"
)

// replayFlags are the flags of yoke workflow run.
type replayFlags struct {
	*flags
	set                 []string
	each                string
	noMend, saveRepairs bool
}

func runWorkflowCommand(f *flags) *cobra.Command {
	r := &replayFlags{flags: f}
	cmd := &cobra.Command{
		Use: "run NAME", Short: "Replay a workflow, or the file at a path", Args: cobra.ExactArgs(1), RunE: f.withWorkflows(r.run),
		Example: `  yoke workflow run invite --set recipient=ann@example.com
  yoke workflow run invite --each guests.csv --trust mail.example.com`,
	}
	set := cmd.Flags()
	set.StringArrayVar(&r.set, "set", nil, "give a parameter a value, as `KEY=VALUE` (repeatable)")
	set.StringVar(&r.each, "each", "", "replay once for each row of this CSV `FILE`, less those already done")
	set.BoolVar(&r.noMend, "no-mend", false, "fail at a lost step, and never call the model")
	set.BoolVar(&r.saveRepairs, "save-repairs", false, "write mended steps to the file without asking")
	addWaitApproval(cmd)
	return cmd
}

// parseSet reads the values of --set. Its error holds none of them, since one may be a secret.
func parseSet(pairs []string) (map[string]string, error) {
	set := map[string]string{}
	for _, pair := range pairs {
		key, value, isPair := strings.Cut(pair, "=")
		if !isPair || strings.TrimSpace(key) == "" {
			return nil, errors.New("--set takes KEY=VALUE")
		}
		set[key] = value
	}
	return set, nil
}

// prepare checks everything that can be checked before the browser is touched.
func (r *replayFlags) prepare(ctx context.Context, library workflow.Library, name string) (batch workflow.Batch, err error) {
	w, err := library.Load(name)
	if err != nil {
		return batch, err
	}
	set, err := parseSet(r.set)
	switch {
	case err != nil:
	case r.each != "":
		batch, err = library.Batch(ctx, w, r.each, set)
	default:
		batch.Workflow = w
		batch.Values, err = library.Values(ctx, w, set)
	}
	if err != nil {
		return batch, exitError{exitUsage, err}
	}
	batch.Mend, batch.Raise = !r.noMend, true
	batch.Folder, err = os.Getwd()
	return batch, err
}

func (r *replayFlags) run(cmd *cobra.Command, args []string, app *app) error {
	ctx := cmd.Context()
	batch, err := r.prepare(ctx, app.workflows(), args[0])
	if err != nil {
		return err
	}
	options, err := app.agentOptions(replayMode(batch.Workflow), "yoke workflow")
	if err != nil {
		return err
	}
	r.terminalOptions(cmd, &options)
	// A secret that the person gives is typed as an outside client's is, after a yes. No model takes part then.
	if options.Gate.Outside = batch.GivesSecret(); batch.Table != nil && !r.json {
		report := options.Emit
		options.Emit = func(e event.Event) {
			if _, isStep := e.(event.Result); !isStep {
				report(e)
			}
		}
	}
	a, err := agent.New(ctx, options)
	if err != nil {
		return err
	}
	defer a.Close()
	if batch.Table != nil {
		return r.runRows(cmd, app, a, batch)
	}
	report := batch.Replay.Run(ctx, a)
	if err := r.finish(cmd, report.Ended); err != nil {
		return err
	}
	return r.offerRepairs(cmd, app, batch.Workflow, report.Repairs)
}

// replayMode leaves room to mend a workflow that only reads.
func replayMode(w *workflow.Workflow) gate.Mode {
	if w.Mode() == gate.Dev {
		return gate.Dev
	}
	return gate.Act
}

func (r *replayFlags) runRows(cmd *cobra.Command, app *app, a *agent.Agent, batch workflow.Batch) error {
	batch.Progress = func(number int, row workflow.RowResult) {
		line := fmt.Sprintf("Row %d of %d (line %d): %s", number, len(batch.Table.Rows), row.Line, row.Status)
		if row.Status != workflow.Done {
			line += ": " + safetext.Line(row.Detail)
		}
		cmd.PrintErrln(line)
	}
	if lines := batch.Table.LeftOut(); lines != "" {
		cmd.PrintErrln(lines)
	}
	tally, err := batch.Run(cmd.Context(), a)
	if err != nil {
		return err
	}
	if r.json {
		cmd.PrintErrln(safetext.Block(tally.String()))
	} else {
		fmt.Fprintln(cmd.OutOrStdout(), safetext.Block(tally.String()))
	}
	switch err := r.offerRepairs(cmd, app, batch.Workflow, tally.Repairs); {
	case err != nil || tally.Complete():
		return err
	case tally.Stop.Outcome == event.NeedsPerson:
		return exitError{code: exitNeedsPerson}
	}
	return exitError{code: exitFailed}
}

func (r *replayFlags) offerRepairs(cmd *cobra.Command, app *app, w *workflow.Workflow, repairs []workflow.Repair) error {
	if len(repairs) == 0 {
		return nil
	}
	cmd.PrintErrln(safetext.Block(w.Describe(repairs)))
	save := r.saveRepairs
	if !save && atTerminal() {
		answer, _ := askQuestion(cmd.Context(), "Save the repair? [y/N]", nil) // No answer is a no.
		save = strings.HasPrefix(strings.ToLower(answer), "y")
	}
	if !save {
		cmd.PrintErrln("The repair was not saved. To save it next time, add --save-repairs.")
		return nil
	}
	if err := app.workflows().SaveRepairs(w, repairs); err != nil {
		return err
	}
	cmd.PrintErrln("Saved the repair in", safetext.Line(w.Path))
	return nil
}

// scheduledReplay prepares a workflow for a run that nobody attends.
func (app *app) scheduledReplay(ctx context.Context, name string, set map[string]string) (workflow.Replay, error) {
	library := app.workflows()
	w, err := library.Load(name)
	if err != nil {
		return workflow.Replay{}, err
	}
	values, err := library.Values(ctx, w, set)
	replay := workflow.Replay{Workflow: w, Values: values, Folder: xdg.UserDirs.Download, Mend: true}
	if err == nil && replay.GivesSecret() {
		err = errors.New("a schedule cannot keep a secret; sign in once in the browser, and leave those steps out of the workflow")
	}
	return replay, err
}

// checkWorkflow says why a workflow could not be replayed with these values, if it could not.
func (f *flags) checkWorkflow(ctx context.Context, name string, set map[string]string) error {
	app, err := f.openApp(ctx, io.Discard)
	if err != nil {
		return err
	}
	defer app.Close()
	_, err = app.scheduledReplay(ctx, name, set)
	return err
}

// replayWorkflow replays in a's tab, if that is blank. A workflow that cannot be read is a failed run in the history.
func (app *app) replayWorkflow(ctx context.Context, a *agent.Agent, name string, set map[string]string) event.Ended {
	replay, err := app.scheduledReplay(ctx, name, set)
	if err != nil {
		title := (&workflow.Workflow{Name: name}).Title()
		return a.Replay(ctx, title, func(context.Context, *agent.Script) (string, error) { return "", err })
	}
	a.SetMode(replayMode(replay.Workflow))
	return replay.Run(ctx, a).Ended
}
