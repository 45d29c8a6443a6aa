package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"yoke/internal/store"
)

func memoryCommand(f *flags) *cobra.Command {
	list := f.withStore(f.listMemories)
	cmd := &cobra.Command{
		Use: "memory", Short: "List, add and remove the preferences that every run is told", Args: cobra.NoArgs, RunE: list,
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the memories", Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "add TEXT", Short: "Remember a preference; the model sees it, so give no secret",
			Example: `  yoke memory add "Give prices in euros"`, Args: cobra.MinimumNArgs(1), RunE: f.withStore(f.addMemory),
		},
		&cobra.Command{Use: "remove ID", Short: "Forget a memory", Args: cobra.ExactArgs(1), RunE: f.withStore(removeMemory)},
	)
	return cmd
}

func (f *flags) listMemories(cmd *cobra.Command, _ []string, s *store.Store) error {
	memories, err := s.Memories(cmd.Context())
	switch {
	case err != nil:
		return err
	case f.json:
		return printJSON(cmd.OutOrStdout(), memories)
	case len(memories) == 0:
		cmd.PrintErrln("Nothing is remembered. `yoke memory add TEXT` adds a preference.")
	}
	for _, memory := range memories {
		fmt.Fprintf(cmd.OutOrStdout(), "%d  %s\n", memory.ID, memory.Text)
	}
	return nil
}

func (f *flags) addMemory(cmd *cobra.Command, words []string, s *store.Store) error {
	memory, err := s.Remember(cmd.Context(), strings.Join(words, " "))
	if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), memory)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%d  %s\n", memory.ID, memory.Text)
	return err
}

func removeMemory(cmd *cobra.Command, args []string, s *store.Store) error {
	id, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return usageErrorf("%q is not the id of a memory; `yoke memory` lists them", args[0])
	}
	if err = s.Forget(cmd.Context(), id); errors.Is(err, store.ErrNotFound) {
		return fmt.Errorf("there is no memory %d; `yoke memory` lists them", id)
	}
	return err
}
