package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

func commands(f *flags) []*cobra.Command {
	return slices.Concat(runCommands(f), screenCommands(f), lendCommands(f), workflowCommands(f), scheduleCommands(f), []*cobra.Command{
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
	})
}
