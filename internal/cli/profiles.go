package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"yoke/internal/logins"
	"yoke/launcher"
)

type profileReport struct {
	launcher.Profile
	HasLogins bool     `json:"has_logins"`
	Logins    []string `json:"logins,omitempty"`
}

func profileReports(ctx context.Context) ([]profileReport, error) {
	profiles, err := launcher.Profiles()
	reports := make([]profileReport, len(profiles))
	for i, profile := range profiles {
		sites, _ := logins.Held(ctx, profile) // A cookie file that cannot be read signs nobody in.
		reports[i] = profileReport{profile, len(sites) > 0, sites}
	}
	return reports, err
}

// logins lists the sites that the chosen browser may be signed in to.
func (f *flags) logins(ctx context.Context) ([]string, error) {
	conn, err := launcher.Join(ctx, f.browser())
	if err == nil {
		defer conn.Close()
		return logins.HeldBy(ctx, conn)
	} else if !errors.Is(err, launcher.ErrNotRunning) {
		return nil, err
	}
	reports, err := profileReports(ctx)
	for _, report := range reports {
		if report.Name == f.profile && f.attach == "" && report.HasLogins {
			return report.Logins, err
		}
	}
	return []string{}, err
}

func describeLogins(sites []string) string {
	const shown = 4
	switch {
	case len(sites) == 0:
		return "none"
	case len(sites) > shown:
		return fmt.Sprintf("likely on %s and %d more", strings.Join(sites[:shown], ", "), len(sites)-shown)
	}
	return "likely on " + strings.Join(sites, ", ")
}

func profilesCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profiles",
		Short: "List the browser profiles, or add one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			profiles, err := profileReports(cmd.Context())
			if err != nil {
				return err
			}
			if f.json {
				return printJSON(cmd.OutOrStdout(), profiles)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			if len(profiles) == 0 {
				fmt.Fprintln(table, "No profiles yet. The default one is made when it is first used, and `yoke profiles add NAME` makes another.")
			}
			for _, profile := range profiles {
				state := "closed"
				if profile.Running {
					state = "running"
				}
				fmt.Fprintf(table, "%s\t%s\t%s\tlogins: %s\n", profile.Name, state, profile.Dir, describeLogins(profile.Logins))
			}
			return table.Flush()
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "add NAME",
		Short: "Make a profile, with a browser and logins of its own",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := (launcher.Options{Profile: args[0]}).Validate(); err != nil {
				return exitError{exitUsage, err}
			}
			if err := launcher.AddProfile(args[0]); err != nil {
				return err
			}
			if f.json {
				return printJSON(cmd.OutOrStdout(), map[string]string{"name": args[0]})
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "The profile is ready. Sign in to its sites with `yoke go --profile %q URL`.\n", args[0])
			return err
		},
	})
	return cmd
}
