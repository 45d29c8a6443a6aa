package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"yoke/agent/gate"
)

func grantsCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "grants",
		Short: "List what you answered always or never to",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			grants, err := standingGrants().List()
			if err != nil {
				return err
			}
			if f.json {
				return printJSON(out, append([]gate.Grant{}, grants...))
			}
			settings, err := f.config()
			if err != nil {
				return err
			}
			if len(grants) == 0 {
				fmt.Fprintln(out, "No standing grants. Answering always or never on a card makes one.")
			}
			for i, grant := range grants {
				fmt.Fprintf(out, "%d  %s\n", i+1, grant)
			}
			for i, sites := range [][]string{settings.Sites.Allow, settings.Sites.Trust, settings.Sites.Block} {
				if len(sites) > 0 {
					fmt.Fprintf(out, "%s in %s: %q\n", []string{"Allowed", "Trusted", "Blocked"}[i], configFile(), sites)
				}
			}
			return nil
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "revoke NUMBER|SITE|all...",
		Short: "Take standing grants back, in running conversations too",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file := standingGrants()
			grants, err := file.List()
			if err != nil {
				return err
			}
			chosen, err := chooseGrants(grants, args)
			if err == nil {
				err = file.Revoke(cmd.Context(), chosen...)
			}
			if err != nil {
				return err
			}
			if f.json {
				return printJSON(cmd.OutOrStdout(), chosen)
			}
			for _, grant := range chosen {
				fmt.Fprintln(cmd.OutOrStdout(), "Revoked:", grant)
			}
			return nil
		},
	})
	return cmd
}

func chooseGrants(grants []gate.Grant, names []string) ([]gate.Grant, error) {
	chosen := []gate.Grant{}
	for _, name := range names {
		before := len(chosen)
		for i, grant := range grants {
			if name == "all" || name == strconv.Itoa(i+1) || name == grant.Site || name != "" && name == grant.From {
				chosen = append(chosen, grant)
			}
		}
		if len(chosen) == before && name != "all" {
			return nil, fmt.Errorf("no standing grant has the number or site %q; `yoke grants` lists them", name)
		}
	}
	return chosen, nil
}
