package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"yoke/internal/paths"
	"yoke/internal/safetext"
	"yoke/skills/workflow"
)

func (app *app) workflows() workflow.Library {
	return workflow.Library{Dir: filepath.Join(paths.Config(), "workflows"), Store: app.store}
}

func (f *flags) withWorkflows(run func(cmd *cobra.Command, args []string, app *app) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		app, err := f.openApp(cmd.Context(), cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		defer app.Close()
		return run(cmd, args, app)
	}
}

func workflowCommands(f *flags) []*cobra.Command {
	list := f.withWorkflows(listWorkflows)
	cmd := &cobra.Command{Use: "workflow", Short: "Save a task once, and replay it with no model", Args: cobra.NoArgs, RunE: list}
	cmd.AddCommand(
		saveWorkflowCommand(f), teachWorkflowCommand(f), runWorkflowCommand(f),
		&cobra.Command{Use: "list", Short: "List the workflows", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{Use: "show NAME", Short: "Check a workflow, and print its file", Args: cobra.ExactArgs(1), RunE: f.withWorkflows(showWorkflow)},
		&cobra.Command{
			Use: "remove NAME", Short: "Delete a workflow, and your values for it", Args: cobra.ExactArgs(1),
			RunE: f.withWorkflows(func(cmd *cobra.Command, args []string, app *app) error {
				return app.workflows().Remove(cmd.Context(), args[0])
			}),
		},
	)
	return []*cobra.Command{cmd}
}

func listWorkflows(cmd *cobra.Command, _ []string, app *app) error {
	all, faults := app.workflows().List()
	for _, fault := range faults {
		cmd.PrintErrln("yoke:", safetext.Line(fault.Error()))
	}
	if app.flags.json {
		return printJSON(cmd.OutOrStdout(), append([]*workflow.Workflow{}, all...))
	}
	if len(all) == 0 {
		cmd.PrintErrln("No workflows yet. After a run that went well: yoke workflow save NAME")
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, w := range all {
		fmt.Fprintf(table, "%s\t%s\n", w.Name, w.Summary())
	}
	return table.Flush()
}

func showWorkflow(cmd *cobra.Command, args []string, app *app) error {
	w, err := app.workflows().Load(args[0])
	if err != nil {
		return err
	}
	if app.flags.json {
		return printJSON(cmd.OutOrStdout(), w)
	}
	cmd.PrintErrln("#", safetext.Line(w.Path))
	_, err = io.WriteString(cmd.OutOrStdout(), safetext.Block(w.Text()))
	return err
}

// savingCommand keeps what draft makes under the name that it is given.
func savingCommand(f *flags, cmd *cobra.Command, draft func(*cobra.Command, *app) (*workflow.Draft, error)) *cobra.Command {
	replace := cmd.Flags().Bool("force", false, "replace a workflow of that name")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = f.withWorkflows(func(cmd *cobra.Command, args []string, app *app) error {
		library, name := app.workflows(), args[0]
		if err := workflow.CheckName(name); err != nil {
			return exitError{exitUsage, err}
		}
		if library.Has(name) && !*replace {
			return fmt.Errorf("there is a workflow called %s already; choose another name, or replace it with --force", name)
		}
		made, err := draft(cmd, app)
		if err != nil {
			return err
		}
		w, err := library.Save(context.WithoutCancel(cmd.Context()), name, made, *replace)
		if err != nil {
			return err
		}
		if f.json {
			return printJSON(cmd.OutOrStdout(), w)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nReplay it with: yoke workflow run %s\n", safetext.Block(made.Receipt(w)), name)
		return err
	})
	return cmd
}

func saveWorkflowCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{Use: "save NAME", Short: "Make a workflow of the last successful run"}
	id := cmd.Flags().Int64("run", 0, "save the run with this `ID` in the history instead")
	return savingCommand(f, cmd, func(cmd *cobra.Command, app *app) (*workflow.Draft, error) {
		if *id == 0 || app.store == nil {
			return app.workflows().LastRun(cmd.Context(), 0)
		}
		run, err := app.store.Run(cmd.Context(), *id)
		if err != nil {
			return nil, fmt.Errorf("run %d: %w; `yoke history` lists the runs", *id, err)
		}
		return workflow.FromRun(cmd.Context(), app.store, run)
	})
}

func teachWorkflowCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{Use: "teach NAME", Short: "Make a workflow of what you do in the browser, until you press Enter here"}
	return savingCommand(f, cmd, func(cmd *cobra.Command, _ *app) (*workflow.Draft, error) {
		lesson, err := f.beginLesson(cmd.Context())
		if err != nil {
			return nil, err
		}
		cmd.PrintErrln("Recording. Do the task in the browser, then press Enter here to save it, or ctrl+c to throw it away.")
		entered := make(chan struct{})
		go func() { // It ends with the process.
			_, _ = bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // The end of the input ends the lesson too.
			close(entered)
		}()
		select {
		case <-entered:
			return workflow.FromLesson(lesson.End())
		case <-cmd.Context().Done():
			lesson.End()
			return nil, errors.New("stopped; nothing was saved")
		}
	})
}
