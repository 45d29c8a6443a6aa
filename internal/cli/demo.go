package cli

import "github.com/spf13/cobra"

func screenCommands(f *flags) []*cobra.Command { return nil }
