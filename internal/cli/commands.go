package cli

import "github.com/spf13/cobra"

func commands(f *flags) []*cobra.Command {
	return []*cobra.Command{
		mcpCommand(f),
		statusCommand(f),
		quitCommand(f),
		profilesCommand(f),
		approveCommand(f),
		grantsCommand(f),
		historyCommand(f),
		memoryCommand(f),
		providersCommand(f),
		modelsCommand(f),
		doctorCommand(f),
	}
}
