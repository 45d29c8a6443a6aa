package cli

import "github.com/spf13/cobra"

func scheduleCommands(f *flags) []*cobra.Command { return nil }
