package cli

import (
	"github.com/spf13/cobra"

	"yoke/internal/practice"
)

func screenCommands(f *flags) []*cobra.Command {
	var start screenFlags
	demo := &cobra.Command{
		Use:   "demo [TASK]",
		Short: "Open the screen on a practice site, where nothing is real",
		RunE: func(cmd *cobra.Command, words []string) error {
			site, err := practice.Start(practice.DemoSeed)
			if err != nil {
				return err
			}
			defer site.Close()
			start.url, start.examples, start.fleeting = site.URL, site.Suggestions(), true
			return f.showScreen(cmd, start, words)
		},
	}
	start.addMode(demo)
	return []*cobra.Command{demo}
}
