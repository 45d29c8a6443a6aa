// Package cli is the command line: flags, commands and exit statuses.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"yoke/launcher"
)

// version is set by the linker in a release.
var version string

// flags holds the flags that every command takes.
type flags struct {
	profile  string
	attach   string
	headless bool
	provider string
	model    string
	baseURL  string
	context  int
	allow    []string
	trust    []string
	yes      bool
	json     bool

	attachHeaders []string
	profileNamed  bool // --profile was given, so the map from site to profile does not apply
}

func (f *flags) validate() error {
	if f.context < 0 {
		return errors.New("--context takes a positive number of tokens")
	}
	return f.browser().Validate()
}

// Main runs the command line and returns its exit status.
func Main() int {
	if launcher.IsKeeper() {
		return launcher.KeeperMain()
	}
	time.AfterFunc(time.Second, launcher.ShedStartUp)
	log.SetOutput(io.Discard) // Gemini's SDK logs each stopped stream, which would tear the screen.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	return execute(ctx, Root(), os.Args[1:])
}

// Root returns the table of commands, from which the manual is also made.
func Root() *cobra.Command {
	f := new(flags)
	root := rootCommand(f)
	root.Version = buildVersion()
	root.SetVersionTemplate("yoke {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := f.validate(); err != nil {
			return err
		}
		return f.chooseProfile(cmd)
	}

	set := root.PersistentFlags()
	set.StringVar(&f.profile, "profile", launcher.DefaultProfile, "use the browser profile with this `NAME`")
	set.StringVar(&f.attach, "attach", "", "use the browser whose debug port is at this `URL`, or auto for your everyday Chrome")
	set.StringArrayVar(&f.attachHeaders, "attach-header", nil, "send this `HEADER`, as 'Name: value', when attaching; $NAME is read from the environment")
	set.BoolVar(&f.headless, "headless", false, "start the browser without a window (automatic with no display)")
	set.StringVar(&f.provider, "provider", "", "model provider's `NAME`, such as ollama or openai-compatible")
	set.StringVar(&f.model, "model", "", "model's `NAME`")
	set.StringVar(&f.baseURL, "base-url", "", "model server's `URL`")
	set.IntVar(&f.context, "context", 0, "size of the model's context, in `TOKENS`")
	set.StringArrayVar(&f.allow, "allow", nil, "let the agent use this `SITE` (repeatable)")
	set.StringArrayVar(&f.trust, "trust", nil, "let the agent make changes on this `SITE` without asking (repeatable)")
	set.BoolVar(&f.yes, "yes", false, "approve what can be approved in advance")
	set.BoolVar(&f.json, "json", false, "print JSON")

	root.AddCommand(commands(f)...)
	groupCommands(root)
	return root
}

// execute runs root. An error from before a command's RunE is wrong usage.
func execute(ctx context.Context, root *cobra.Command, args []string) int {
	ran := false
	markRuns(root, &ran)
	root.SetArgs(args)
	out := &output{Writer: root.OutOrStdout()}
	root.SetOut(out)
	cmd, err := root.ExecuteContextC(ctx)
	if failed := out.failure.Load(); err == nil && failed != nil {
		err = *failed
	}
	if err == nil {
		return exitDone
	}
	exit := exitError{exitFailed, err}
	switch {
	case errors.As(err, &exit):
	case !ran:
		exit = exitError{exitUsage, fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())}
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))):
		exit.err = errors.New("stopped")
	}
	if exit.err != nil {
		root.PrintErrln("yoke:", exit.err)
	}
	return exit.code
}

// output remembers a failed write, so that no command whose output was lost reports success.
type output struct {
	io.Writer
	failure atomic.Pointer[error]
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.Writer.Write(p)
	if err != nil {
		o.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

func markRuns(cmd *cobra.Command, ran *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*ran = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		markRuns(sub, ran)
	}
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// printJSON writes what --json asks for.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
