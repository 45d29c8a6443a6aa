package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/internal/config"
	"yoke/internal/mcp"
	"yoke/internal/safetext"
)

// remotes returns the MCP servers in the settings, by name. None is contacted yet.
func remotes(settings config.Config) (all []*mcp.Remote) {
	for _, name := range slices.Sorted(maps.Keys(settings.MCP)) {
		all = append(all, &mcp.Remote{Name: name, Settings: settings.MCP[name], Version: buildVersion()})
	}
	return all
}

func (app *app) remoteTools() (lists []func(context.Context) ([]agent.ExtraTool, error)) {
	for _, remote := range app.remotes {
		lists = append(lists, remote.Tools)
	}
	return lists
}

func remoteCommands(f *flags) []*cobra.Command {
	named := func(use, short string, run func(*cobra.Command, *mcp.Remote) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := f.config()
			if err != nil {
				return err
			}
			for _, remote := range remotes(settings) {
				if remote.Name == args[0] && remote.Settings.URL != "" {
					defer remote.Close()
					return run(cmd, remote)
				}
			}
			return usageErrorf("%s has no [mcp.%s] with a url", configFile(), args[0])
		}}
	}
	return []*cobra.Command{
		{Use: "list", Short: "Try the MCP servers in the settings, and list their tools", Args: cobra.NoArgs, RunE: f.listRemotes},
		named("login NAME", "Sign in to an MCP server with OAuth", func(cmd *cobra.Command, remote *mcp.Remote) error {
			err := remote.Login(cmd.Context(), func(address string) {
				fmt.Fprintf(cmd.OutOrStdout(), "To sign in, open this in a browser on this machine:\n%s\n", safetext.Line(address))
			})
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s lets yoke in.\n", remote.Name)
			}
			return err
		}),
		named("logout NAME", "Forget an MCP server's token", func(_ *cobra.Command, remote *mcp.Remote) error { return remote.Logout() }),
	}
}

func (f *flags) listRemotes(cmd *cobra.Command, _ []string) error {
	settings, err := f.config()
	if err != nil {
		return err
	}
	type report struct {
		Name  string   `json:"name"`
		Tools []string `json:"tools,omitempty"`
		Error string   `json:"error,omitempty"`
	}
	reports, lines, outcome := []report{}, []string{}, error(nil)
	for _, remote := range remotes(settings) {
		offered, err := remote.Tools(cmd.Context())
		remote.Close()
		found := report{Name: remote.Name}
		for _, tool := range offered {
			found.Tools = append(found.Tools, tool.Name)
		}
		if err != nil {
			found.Error, outcome = err.Error(), exitError{code: exitFailed}
		}
		reports, lines = append(reports, found), append(lines, found.Name+": "+found.Error+strings.Join(found.Tools, ", "))
	}
	if len(lines) == 0 {
		lines = append(lines, "No MCP server is set up. Add an [mcp.NAME] table to "+configFile()+".")
	}
	if f.json {
		err = printJSON(cmd.OutOrStdout(), reports)
	} else {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n"))
	}
	if err != nil {
		return err
	}
	return outcome
}
