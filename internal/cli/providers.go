package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"yoke/internal/models"
)

func providersCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "providers",
		Short: "List the model providers, and the key that each takes",
		Args:  cobra.NoArgs,
		RunE: f.withLibrary(func(cmd *cobra.Command, _ []string, library *models.Library) error {
			if f.json {
				return printJSON(cmd.OutOrStdout(), library.Sources())
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "PROVIDER\tKEY\tADDRESS")
			for _, source := range library.Sources() {
				key := "-"
				if source.HasKey {
					key = "set"
				} else if source.NeedsKey {
					key = source.KeyEnv
				}
				fmt.Fprintf(table, "%s\t%s\t%s\n", source.ID, key, cmp.Or(source.BaseURL, "(give --base-url)"))
			}
			return table.Flush()
		}),
	}
	cmd.AddCommand(providerKeyCommand(f))
	return cmd
}

func providerKeyCommand(f *flags) *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "key PROVIDER",
		Short: "Store a provider's API key, read from the terminal or standard input",
		Args:  cobra.ExactArgs(1),
		RunE: f.withLibrary(func(cmd *cobra.Command, args []string, library *models.Library) error {
			at, err := library.At(args[0], f.baseURL)
			if err != nil {
				return exitError{exitUsage, err}
			}
			if remove {
				return library.ForgetKey(at)
			}
			key, err := readKey(cmd)
			if err != nil {
				return err
			}
			place, err := library.SaveKey(at, key)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Stored the key in %s.\n", place)
			return err
		}),
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "forget the stored key")
	return cmd
}

// readKey reads a key without showing it, and gives the terminal back if stopped.
func readKey(cmd *cobra.Command) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(cmd.InOrStdin(), 1<<16)) }
	if state, err := term.GetState(os.Stdin.Fd()); err == nil {
		cmd.PrintErr("Paste the key (it will not show), then press enter: ")
		defer cmd.PrintErrln()
		defer term.Restore(os.Stdin.Fd(), state) //nolint:errcheck // there is nothing more to try
		read = func() ([]byte, error) { return term.ReadPassword(os.Stdin.Fd()) }
	}
	var key []byte
	done := make(chan error, 1)
	go func() {
		var err error
		key, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(key), err
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}
