package cli

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/config"
	"yoke/internal/lend"
	"yoke/internal/port"
	"yoke/launcher"
)

// VerbGroup is the group of the commands that are one step in the browser.
const VerbGroup = "verbs"

func lendCommands(f *flags) []*cobra.Command {
	return slices.Concat(verbCommands(f), []*cobra.Command{mcpCommand(f), serveCommand(f), sessionCommand(f), guideCommand()})
}

// groupCommands keeps the many verbs apart in the help, and lets their flags come before them.
func groupCommands(root *cobra.Command) {
	const others = "others"
	root.AddGroup(&cobra.Group{ID: others, Title: "Commands:"}, &cobra.Group{ID: VerbGroup, Title: "One step in the browser:"})
	for _, cmd := range root.Commands() {
		cmd.GroupID = cmp.Or(cmd.GroupID, others)
	}
	root.SetHelpCommandGroupID(others)
	root.SetCompletionCommandGroupID(others)
	root.Flags().Bool(agentFlag, false, "")
	root.Flags().Lookup(agentFlag).Hidden = true
	_ = root.RegisterFlagCompletionFunc("profile", completeProfiles) // The flag exists.
}

func completeProfiles(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	profiles, _ := launcher.Profiles() // Nothing is offered then.
	var names []cobra.Completion
	for _, profile := range profiles {
		names = append(names, profile.Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// chooseProfile applies the map from site to profile to a command that starts at --url.
func (f *flags) chooseProfile(cmd *cobra.Command) error {
	f.profileNamed = cmd.Flags().Changed("profile")
	start := cmd.Flags().Lookup("url")
	if start == nil || !start.Changed || cmd.GroupID == VerbGroup {
		return nil
	}
	settings, _ := f.config() // The command itself reports settings that it cannot read.
	routes, err := f.routes(settings)
	if profile := routes.For(start.Value.String()); err == nil && profile != "" {
		f.profile, err = profile, launcher.CheckProfile(profile)
	}
	return err
}

func (f *flags) routes(settings config.Config) (lend.Routes, error) {
	if f.profileNamed || f.attach != "" {
		return nil, nil
	}
	routes, err := lend.ParseRoutes(settings.SiteProfiles)
	if err != nil {
		return nil, usageErrorf("%s: site_profiles: %w", configFile(), err)
	}
	return routes, nil
}

// inProfile returns the same flags for another profile.
func (f *flags) inProfile(profile string) *flags {
	other := *f
	other.profile = cmp.Or(profile, f.profile)
	return &other
}

// sessionOptions is what the flags and the settings say about driving the browser.
func (f *flags) sessionOptions(settings config.Config, g *gate.Gate, driver string) tools.Options {
	return tools.Options{
		Connect: f.connect, Gate: g, Driver: driver,
		Timeout: settings.Agent.ActionTimeout.Duration(), SearchURL: settings.Agent.SearchURL, Downloads: xdg.UserDirs.Download,
	}
}

// addLendFlags is for commands that use lendOptions.
func addLendFlags(cmd *cobra.Command, mode gate.Mode) {
	cmd.Flags().String("mode", string(mode), "the most that a caller may do: ask, act or dev")
	cmd.Flags().String("session", os.Getenv("YOKE_SESSION"), "work in the tabs of the session with this `NAME`")
	addWaitApproval(cmd)
}

// lendOptions is what the flags and the settings say about an outside client.
func (f *flags) lendOptions(cmd *cobra.Command, driver string) (options lend.Options, err error) {
	session := cmd.Flag("session").Value.String()
	mode, err := gate.ParseMode(cmd.Flag("mode").Value.String())
	if err = cmp.Or(err, lend.CheckSessionName(session)); err != nil {
		return options, exitError{exitUsage, err}
	}
	settings, err := f.config()
	if err != nil {
		return options, err
	}
	options = lend.Options{
		Connect: func(ctx context.Context, profile string) (*port.Conn, error) {
			return f.inProfile(profile).connect(ctx)
		},
		Default:  lend.Place{Session: session, Profile: f.profile},
		Attached: f.attach != "",
		Tools:    f.sessionOptions(settings, nil, driver),
	}
	if options.Routes, err = f.routes(settings); err != nil {
		return options, err
	}
	options.Gate, err = f.gateOptions(mode, settings)
	options.Gate.Asker = f.lendingAsker(cmd)
	return options, err
}

// lendingAsker posts each card with the browser that it is about. A terminal shows one at a time.
func (f *flags) lendingAsker(cmd *cobra.Command) gate.Asker {
	terminal := make(chan struct{}, 1)
	return gate.AskerFunc(func(ctx context.Context, card gate.Card) (gate.Answer, error) {
		if atTerminal() {
			select {
			case terminal <- struct{}{}:
				defer func() { <-terminal }()
			case <-ctx.Done():
				return gate.Deny, context.Cause(ctx)
			}
		}
		return f.inProfile(lend.ProfileOf(ctx)).asker(cmd).Ask(ctx, card)
	})
}
