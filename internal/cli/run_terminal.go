package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/muesli/cancelreader"
	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/safetext"
)

// terminalOptions has an agent report to a command's output, and ask at its terminal if it has one.
func (f *flags) terminalOptions(cmd *cobra.Command, options *agent.Options) {
	options.Gate.Asker, options.Emit = f.asker(cmd), progress(cmd.ErrOrStderr())
	if f.json {
		options.Emit = func(e event.Event) {
			if line, err := event.Marshal(e); err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s\n", line)
			}
		}
	}
	if atTerminal() {
		options.Ask = askQuestion
	}
}

// progress writes a line for each thing that a run does.
func progress(w io.Writer) func(event.Event) {
	var plan []string
	say := func(indent, text string) { fmt.Fprintln(w, indent+safetext.Clip(safetext.Line(text), 300)) }
	return func(e event.Event) {
		switch e := e.(type) {
		case event.Plan:
			if strings.Join(e.Steps, "\n") != strings.Join(plan, "\n") {
				plan = e.Steps
				for i, step := range plan {
					say("", fmt.Sprintf("%d. %s", i+1, step))
				}
			}
		case event.Result:
			if e.Error != "" {
				say("✗ ", e.Summary+": "+e.Error)
			} else if e.Tool != "plan" && e.Tool != "done" {
				say("· ", e.Summary)
			}
		case event.Control:
			say("", controlWords(e))
		case event.Notice:
			if e.Warning {
				say("! ", e.Text)
			}
		}
	}
}

func controlWords(control event.Control) string {
	switch {
	case !control.Person:
		return "Resumed."
	case control.Ready:
		return "The way looks clear. Press Resume in the page."
	case control.HandOver:
		return "Over to you: " + control.Reason + " Then press Resume in the page."
	}
	return "You have taken over. " + control.Reason + " Press Resume in the page to go on, or ctrl+c here to stop."
}

// askQuestion reads one line. A number picks that option.
func askQuestion(ctx context.Context, question string, options []string) (string, error) {
	fmt.Fprintln(os.Stderr, safetext.Block(question))
	for i, option := range options {
		fmt.Fprintf(os.Stderr, "  %d) %s\n", i+1, option)
	}
	fmt.Fprint(os.Stderr, "> ")
	input, err := cancelreader.NewReader(os.Stdin)
	if err != nil {
		return "", err
	}
	defer input.Close()
	defer context.AfterFunc(ctx, func() { input.Cancel() })()
	line, err := bufio.NewReader(input).ReadString('\n')
	if err != nil {
		return "", errors.Join(ctx.Err(), gate.ErrNobody)
	}
	line = strings.TrimSpace(line)
	if n, err := strconv.Atoi(line); err == nil && n >= 1 && n <= len(options) {
		return options[n-1], nil
	}
	return line, nil
}

// finish prints a run's answer, and returns the error that gives its exit status.
func (f *flags) finish(cmd *cobra.Command, ended event.Ended) error {
	if !f.json && ended.Answer != "" {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), safetext.Block(ended.Answer)); err != nil {
			return err
		}
		if term.IsTerminal(os.Stderr.Fd()) && len(ended.Sources) > 1 {
			const mostShown = 8
			cmd.PrintErrln("Pages seen:", safetext.Line(strings.Join(ended.Sources[max(0, len(ended.Sources)-mostShown):], " ")))
		}
	}
	if ended.Outcome == event.Unconfirmed {
		cmd.PrintErrln("yoke:", safetext.Block(ended.Message))
	}
	return exitFor(ended)
}

func exitFor(ended event.Ended) error {
	exit := exitError{code: exitFailed}
	switch ended.Outcome {
	case event.Success, event.Unconfirmed:
		return nil
	case event.NeedsPerson:
		exit.code = exitNeedsPerson
	case event.Partial:
		exit.err = errors.New("the task was only partly done")
	default:
		exit.err = errors.New("the task was not done")
	}
	if ended.Message != "" {
		exit.err = errors.New(safetext.Block(ended.Message))
	}
	return exit
}
