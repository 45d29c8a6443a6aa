package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/lend"
	"yoke/internal/safetext"
	"yoke/launcher"
)

const agentFlag = "agent"

// verb is one tool as a command. Its required arguments are its words, and the rest are flags.
type verb struct {
	name, tool string
	short      string
	words      []string       // the arguments that are written without a flag, if not the required ones
	given      map[string]any // arguments that are filled in, unless a word gives them
	usage      string         // its words, for the help, if read makes them
	// read turns words into arguments, for a tool whose own shape does not suit a command line.
	read  func(words []string, args map[string]any) error
	saves string // the file that it writes, unless its last word names another
}

// verbs lists every tool, under its own name unless a shorter one is usual.
func verbs() []verb {
	special := []verb{
		{name: "go", tool: "navigate", short: "Open an address, or a link's ref"},
		{name: "back", tool: "navigate", short: "Go back", words: []string{}, given: map[string]any{"url": "back"}},
		{name: "forward", tool: "navigate", short: "Go forward", words: []string{}, given: map[string]any{"url": "forward"}},
		{name: "reload", tool: "navigate", short: "Load the page again", words: []string{}, given: map[string]any{"url": "reload"}},
		{name: "tabs", tool: "tabs", usage: "[list | new [URL] | select TAB | close [TAB]]", words: []string{"action", "url"}, read: readTabs},
		{name: "close", tool: "tabs", short: "Close a tab, or with --all a session's tabs", words: []string{"tab"}, given: map[string]any{"action": "close"}},
		{name: "read", tool: "read", short: "Read the page, or another, as Markdown", words: []string{"url"}},
		{name: "scroll", tool: "scroll", words: []string{"direction", "ref"}, given: map[string]any{"direction": "down"}},
		{name: "type", tool: "type", short: "Replace a field's text; without TEXT, from standard input"},
		{name: "paste", tool: "paste", words: []string{"text"}},
		{name: "fill", tool: "fill", usage: "REF VALUE [REF VALUE]...", read: readFields},
		{name: "dialog", tool: "dialog", usage: "accept|dismiss [TEXT]", words: []string{"accept", "text"}, read: readDialog},
		{name: "network", tool: "network", words: []string{"id"}},
		{name: "console", tool: "console", words: []string{"filter"}},
		{name: "inspect", tool: "inspect", words: []string{"ref"}},
		{name: "source", tool: "source", words: []string{"url"}},
		{name: "page-tools", tool: "page_tools", words: []string{"name"}},
		{name: "shot", tool: "screenshot", short: "Save a picture of the page", saves: "shot.jpg"},
		{name: "pdf", tool: "pdf", short: "Save the page as a PDF", saves: "page.pdf"},
	}
	var all []verb
	for _, tool := range tools.All() {
		before := len(all)
		for _, v := range special {
			if v.tool == tool.Name {
				all = append(all, v)
			}
		}
		if len(all) == before && !tool.AgentOnly {
			all = append(all, verb{name: dashed(tool.Name), tool: tool.Name})
		}
	}
	return all
}

func dashed(name string) string { return strings.ReplaceAll(name, "_", "-") }

func verbCommands(f *flags) []*cobra.Command {
	all := []*cobra.Command{showCommand(f)}
	for _, v := range verbs() {
		all = append(all, v.command(f))
	}
	return all
}

func addVerbFlags(cmd *cobra.Command) {
	cmd.GroupID = VerbGroup
	gated, _ := strconv.ParseBool(os.Getenv("YOKE_AGENT")) // Unset is false.
	cmd.Flags().Bool(agentFlag, gated, "the caller is an agent, so ask the person where the gate says to")
	addLendFlags(cmd, gate.Dev)
}

func (v verb) command(f *flags) *cobra.Command {
	tool := tools.Lookup(v.tool)
	words, options := v.split(tool)
	summary, _, _ := strings.Cut(strings.TrimSuffix(tool.Description, "."), ". ")
	cmd := &cobra.Command{
		Use: v.name + " " + cmp.Or(v.usage, v.describe(words)), Short: cmp.Or(v.short, summary),
		ValidArgsFunction: v.complete(f, words),
		RunE: func(cmd *cobra.Command, typed []string) error {
			result, file := v.run(f, cmd, words, options, typed)
			return f.report(cmd, result, file)
		},
	}
	if v.short == "" {
		cmd.Long = tool.Description
	}
	if v.name == "go" || v.name == "shot" || v.name != tool.Name && v.name == dashed(tool.Name) {
		cmd.Aliases = []string{tool.Name}
	}
	for _, option := range options {
		addOption(cmd, option)
	}
	if v.name == "close" {
		cmd.Flags().Bool("all", false, "close every tab of the --session, and end it")
	}
	cmd.Flags().String("tab", "", "work in the tab with this `ID`, not the current one")
	addVerbFlags(cmd)
	return cmd
}

func (v verb) run(f *flags, cmd *cobra.Command, words, options []tools.Argument, typed []string) (result tools.Result, file string) {
	if v.saves != "" && len(typed) > len(words) {
		file, typed = typed[len(typed)-1], typed[:len(typed)-1]
	}
	args, err := v.arguments(cmd, words, options, typed)
	if err != nil {
		return tools.Result{Err: lend.Usagef("%w (usage: yoke %s)", err, strings.TrimSpace(cmd.Use))}, ""
	}
	err = f.withClient(cmd, v.name == "go" || v.name == "tabs", func(client *lend.Client, gated bool) error {
		if all, _ := cmd.Flags().GetBool("all"); all && v.name == "close" {
			closed, err := client.End(cmd.Context(), lend.Place{})
			result.Text = fmt.Sprintf("Closed %d of the session's tabs.", closed)
			return err
		}
		if gated && file != "" {
			if file, err = client.Writable(file); err != nil {
				return err
			}
		}
		if result = client.Call(cmd.Context(), lend.Place{}, v.tool, args); result.Err != nil || v.saves == "" {
			return result.Err
		}
		if file == "-" {
			_, err = cmd.OutOrStdout().Write(slices.Concat(result.Image, result.PDF))
			result.Text = ""
			return err
		}
		if file, err = lend.Save(result, file, v.saves); err == nil {
			result.Text = "Saved " + file
		}
		return err
	})
	result.Err = err
	return result, file
}

// withClient runs one command's work on the browser, as the person or, with --agent, through the gate.
func (f *flags) withClient(cmd *cobra.Command, mayMakeProfile bool, work func(client *lend.Client, gated bool) error) error {
	gated, _ := cmd.Flags().GetBool(agentFlag) // Every verb has it.
	options, err := f.lendOptions(cmd, "yoke "+cmd.Name())
	if err != nil {
		return err
	}
	if f.profile != launcher.DefaultProfile && f.attach == "" && (gated || !mayMakeProfile) {
		if err := launcher.CheckProfile(f.profile); err != nil {
			return exitError{exitUsage, err}
		}
	}
	options.Person, options.Brief, options.Tools.Resume, options.Tools.ReturnsPDF = !gated, true, true, true
	if gated {
		options.Tools.Driver = "yoke --agent"
	}
	return lend.Remembering(cmd.Context(), options, func(client *lend.Client) error { return work(client, gated) })
}

// verbReply is what a verb prints with --json.
type verbReply struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	Text  string `json:"text"`
	Tab   string `json:"tab,omitempty"`
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	Path  string `json:"path,omitempty"`
}

func (f *flags) report(cmd *cobra.Command, result tools.Result, file string) error {
	exit := exitError{exitFailed, result.Err}
	switch {
	case errors.As(result.Err, &exit):
	case errors.Is(result.Err, tools.ErrUsage):
		exit.code = exitUsage
	case lend.NeedsPerson(result.Err):
		exit.code = exitNeedsPerson
	}
	var err error
	if f.json && file != "-" {
		reply := verbReply{OK: true, Text: result.Text, Tab: result.Page.Tab, URL: result.Page.URL, Title: result.Page.Title, Path: file}
		if result.Err != nil {
			reply.OK, reply.Error, reply.Path = false, result.Err.Error(), ""
		}
		err = printJSON(cmd.OutOrStdout(), reply)
	} else if result.Text != "" {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), safetext.Block(result.Text))
	}
	if result.Err == nil {
		return err
	}
	exit.err = errors.New(safetext.Line(result.Err.Error()))
	return exit
}

func showCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [TAB]",
		Short: "Bring the current tab, or another, to the front",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return f.completeTabs(cmd), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, typed []string) error {
			var result tools.Result
			result.Err = f.withClient(cmd, true, func(client *lend.Client, _ bool) (err error) {
				if len(typed) > 0 {
					args, _ := json.Marshal(map[string]string{"action": "select", "tab": typed[0]}) //nolint:errchkjson // They are strings.
					if err := client.Call(cmd.Context(), lend.Place{}, "tabs", args).Err; err != nil {
						return err
					}
				}
				result.Text, err = client.Show(cmd.Context(), lend.Place{})
				return err
			})
			return f.report(cmd, result, "")
		},
	}
	addVerbFlags(cmd)
	return cmd
}
