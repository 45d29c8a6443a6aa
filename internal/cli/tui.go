package cli

import "github.com/spf13/cobra"

func rootCommand(*flags) *cobra.Command {
	return &cobra.Command{
		Use:   "yoke",
		Short: "A browser copilot for the terminal",
	}
}
