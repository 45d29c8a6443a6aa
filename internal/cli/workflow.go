package cli

import "github.com/spf13/cobra"

func workflowCommands(f *flags) []*cobra.Command { return nil }
