package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/capture"
	"yoke/internal/lookout"
	"yoke/llm"
	"yoke/tui"
)

// screenDriver is the screen's name in the overlay and to other clients.
const screenDriver = "yoke"

// screenFlags say how the screen starts.
type screenFlags struct {
	url, mode string
	resume    bool
	fleeting  bool
	examples  []string
}

func (s *screenFlags) addMode(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.mode, "mode", string(gate.Act), "start in this `MODE`: ask, act or dev")
}

func rootCommand(f *flags) *cobra.Command {
	var start screenFlags
	cmd := &cobra.Command{
		Use:   "yoke [TASK]",
		Short: "A browser copilot for the terminal",
		Long:  "A browser copilot for the terminal.\n\nWith no command, yoke opens its screen: say what you want done, and watch the browser do it.",
		Example: `  yoke demo
  yoke --url example.com --mode ask "What does this page offer?"
  yoke --continue`,
		Args:                       notAMistypedCommand,
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, words []string) error { return f.showScreen(cmd, start, words) },
	}
	start.addMode(cmd)
	cmd.Flags().StringVar(&start.url, "url", "", "open this `URL` first")
	cmd.Flags().BoolVar(&start.resume, "continue", false, "pick up the last conversation")
	return cmd
}

// notAMistypedCommand keeps `yoke stauts` and `yoke clik 3` from becoming a task for the agent.
func notAMistypedCommand(cmd *cobra.Command, words []string) error {
	if len(words) == 0 || cmd.ArgsLenAtDash() == 0 || words[0] == "" || strings.ContainsAny(words[0], " \n") {
		return nil
	}
	near := cmd.SuggestionsFor(words[0])
	if len(words) > 1 {
		near = slices.DeleteFunc(near, func(name string) bool { return !readsAsCommand(cmd, name, words) })
	}
	if len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s? If it is a task, put -- before it", words[0], strings.Join(near, " or "))
	}
	return nil
}

// readsAsCommand tells `yoke clik 3` and `yoke scedule list` from a task without quotes, such as `yoke buy 3 mugs`.
func readsAsCommand(root *cobra.Command, name string, words []string) bool {
	if _, rest, err := root.Find([]string{name, words[1]}); err == nil && len(rest) == 0 {
		return true
	}
	isArgument := strings.Trim(words[1], "[]t0123456789") == "" || strings.ContainsAny(strings.Trim(words[1], ".:"), "./:")
	letters := func(word string) []rune { return slices.Sorted(slices.Values([]rune(word))) }
	const shortest = 3
	strict := cobra.Command{SuggestionsMinimumDistance: 1}
	strict.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	isSlip := len(strict.SuggestionsFor(words[0])) > 0 || slices.Equal(letters(name), letters(words[0]))
	return isArgument && isSlip && len(words[0]) >= shortest
}

func (f *flags) showScreen(cmd *cobra.Command, start screenFlags, words []string) error {
	mode, err := gate.ParseMode(start.mode)
	if err != nil {
		return exitError{exitUsage, err}
	}
	if f.json || !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) {
		return usageErrorf("the screen needs a terminal, and prints no JSON; `yoke run TASK` works without one, and `yoke --help` lists the commands")
	}
	app, err := f.openApp(cmd.Context(), io.Discard) // The screen reports a damaged store itself.
	if err != nil {
		return err
	}
	defer app.Close()
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	watcher := lookout.New(f.browser())
	defer watcher.Close()

	options := app.screenOptions(watcher)
	options.Mode, options.URL, options.Task, options.Examples = mode, start.url, strings.TrimSpace(strings.Join(words, " ")), start.examples
	options.ModelName, options.Fleeting = cmp.Or(f.model, app.settings.Model), start.fleeting
	options.Dev, options.Workflows, options.Schedules = f.screenDev(ctx), f.screenWorkflows(ctx), f.screenSchedules(ctx)
	if options.Folder, err = os.Getwd(); err != nil {
		return err
	}
	if start.resume {
		if options.Resume, err = app.latestConversation(ctx); err != nil {
			return err
		}
	}
	summary, err := tui.Run(ctx, options)
	if err != nil {
		return err
	}
	_, err = io.WriteString(cmd.OutOrStdout(), summary)
	return err
}

func (app *app) screenOptions(watcher *lookout.Lookout) tui.Options {
	ui := app.settings.UI
	return tui.Options{
		Theme: ui.Theme, Mouse: ui.Mouse, Notify: ui.Notify, Keys: app.settings.Keys,
		NewAgent: app.newScreenAgent,
		Browser:  watcher,
		Capture:  capture.Camera{Conn: watcher.Conn},
		Models:   screenModels{app.library, app},
		Grants:   standingGrants(),
		Config:   app.settings.WithoutSecrets,
		History: func() (tui.History, error) {
			if app.store == nil {
				return nil, app.storeErr
			}
			return app.store, nil
		},
		Hear: func(ctx context.Context, stop <-chan struct{}) (string, error) {
			wav, err := capture.Listen(ctx, stop)
			if err != nil {
				return "", err
			}
			return app.library.Transcribe(ctx, wav)
		},
	}
}

func (app *app) newScreenAgent(ctx context.Context, mode gate.Mode, resume int64, emit func(event.Event)) (tui.Agent, error) {
	options, err := app.agentOptions(mode, screenDriver)
	if err != nil {
		return nil, err
	}
	options.Emit, options.Attended, options.Resume = emit, true, resume
	return agent.New(ctx, options)
}

// screenModels starts the screen on the model that a run would use.
type screenModels struct {
	llm.Chooser
	app *app
}

func (s screenModels) Default(ctx context.Context) (llm.Model, error) { return s.app.actingModel(ctx) }
