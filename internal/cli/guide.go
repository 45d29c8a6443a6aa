package cli

import (
	_ "embed"
	"io"

	"github.com/spf13/cobra"
)

//go:embed SKILL.md
var agentGuide string

func guideCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "guide",
		Short:   "Print the SKILL.md that teaches a coding agent to use yoke",
		Example: "  mkdir -p ~/.claude/skills/yoke && yoke guide > ~/.claude/skills/yoke/SKILL.md",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), agentGuide)
			return err
		},
	}
}
