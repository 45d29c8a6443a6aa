package cli

import "github.com/spf13/cobra"

func runCommands(f *flags) []*cobra.Command { return nil }
