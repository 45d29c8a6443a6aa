package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/extract"
	"yoke/agent/gate"
	"yoke/internal/store"
	"yoke/internal/textfile"
)

// runFlags are the flags of yoke run.
type runFlags struct {
	*flags
	url, mode, schema string
	csv, carryOn      bool
	maxSteps          int
}

func runCommands(f *flags) []*cobra.Command {
	r := &runFlags{flags: f}
	cmd := &cobra.Command{
		Use:   "run [flags] TASK",
		Short: "Do one task: the answer on stdout, progress on stderr",
		Example: `  yoke run --url example.com --mode ask "What is this site for?"
  yoke run --csv "List the orders on this page" > orders.csv
  yoke run "Fill in the form from @details.txt"`,
		RunE: func(cmd *cobra.Command, words []string) error {
			return r.run(cmd, strings.TrimSpace(strings.Join(words, " ")))
		},
	}
	set := cmd.Flags()
	set.StringVar(&r.url, "url", "", "start at this `URL`, not in the current tab")
	set.StringVar(&r.mode, "mode", string(gate.Act), "what the agent may do: ask, act or dev")
	set.StringVar(&r.schema, "schema", "", "answer in JSON that fits this JSON Schema: a `FILE`, or the schema itself")
	set.BoolVar(&r.csv, "csv", false, "answer with a table, as CSV")
	set.BoolVar(&r.carryOn, "continue", false, "carry on the last conversation: with TASK, or where it stopped")
	set.IntVar(&r.maxSteps, "max-steps", 0, "stop after `N` model calls (default: agent.max_steps)")
	addWaitApproval(cmd)
	return []*cobra.Command{cmd}
}

func (r *runFlags) check(task string) error {
	switch {
	case task == "" && !r.carryOn:
		return errors.New(`give a task, as in: yoke run "Summarise this page"`)
	case task == "" && r.url != "":
		return errors.New("--url needs a task; --continue alone carries on in the current tab")
	case r.maxSteps < 0:
		return errors.New("--max-steps takes a positive number")
	case r.csv && r.json:
		return errors.New("--csv and --json both write to stdout; give one")
	}
	return nil
}

func (r *runFlags) run(cmd *cobra.Command, task string) error {
	ctx := cmd.Context()
	mode, modeErr := gate.ParseMode(r.mode)
	schema, schemaErr := r.answerSchema()
	if err := errors.Join(r.check(task), modeErr, schemaErr); err != nil {
		return exitError{exitUsage, err}
	}
	app, err := r.openApp(ctx, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer app.Close()
	options, err := app.agentOptions(mode, "yoke run")
	if err != nil {
		return err
	}
	r.terminalOptions(cmd, &options)
	if options.Schema = schema; r.maxSteps > 0 {
		options.MaxSteps = r.maxSteps
	}
	if r.carryOn {
		if !cmd.Flags().Changed("mode") {
			options.Gate.Mode = "" // A conversation begun in Ask must not go on in Act.
		}
		if options.Resume, err = app.latestConversation(ctx); err != nil {
			return err
		}
	}
	a, err := agent.New(ctx, options)
	if err != nil {
		return err
	}
	defer a.Close()

	var ended event.Ended
	if task == "" {
		ended = a.Continue(ctx)
	} else {
		ended = a.RunAt(ctx, r.url, task)
	}
	if r.csv && ended.Answer != "" && ended.Outcome != event.Failed {
		var table strings.Builder
		if err := extract.WriteCSV(&table, ended.Answer); err != nil {
			return fmt.Errorf("%w; `yoke history` has it", err)
		}
		ended.Answer = strings.TrimSuffix(table.String(), "\n")
	}
	return r.finish(cmd, ended)
}

func (r *runFlags) answerSchema() (*extract.Schema, error) {
	text := strings.TrimSpace(r.schema)
	switch {
	case text == "" && !r.csv:
		return nil, nil //nolint:nilnil // Any answer will do.
	case text == "":
		text = extract.Rows
	case !strings.HasPrefix(text, "{"):
		var err error
		if text, _, err = textfile.Read(r.schema); err != nil {
			return nil, fmt.Errorf("--schema: %w", err)
		}
	}
	schema, err := extract.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("--schema: %w", err)
	}
	return schema, nil
}

func (app *app) latestConversation(ctx context.Context) (int64, error) {
	if app.store == nil {
		return 0, app.storeErr
	}
	conversation, err := app.store.Latest(ctx)
	if errors.Is(err, store.ErrNotFound) {
		err = errors.New("this profile has no conversation to continue; give a task without --continue")
	}
	return conversation, err
}
