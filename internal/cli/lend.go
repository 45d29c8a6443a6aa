package cli

import "github.com/spf13/cobra"

func lendCommands(f *flags) []*cobra.Command { return []*cobra.Command{mcpCommand(f)} }
