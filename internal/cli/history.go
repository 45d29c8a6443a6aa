package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"yoke/internal/config"
	"yoke/internal/paths"
	"yoke/internal/safetext"
	"yoke/internal/store"
)

func (f *flags) openStore(ctx context.Context, settings config.Config) (*store.Store, error) {
	return store.Open(ctx, store.Options{
		Path:    filepath.Join(paths.Data(), "yoke.db"),
		Profile: f.profile,
		Days:    settings.History.KeepDays,
	})
}

type storeRun func(cmd *cobra.Command, args []string, s *store.Store) error

func (f *flags) withStore(run storeRun) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := f.config()
		if err != nil {
			return err
		}
		s, err := f.openStore(cmd.Context(), settings)
		if err != nil {
			return err
		}
		defer s.Close()
		return run(cmd, args, s)
	}
}

func historyCommand(f *flags) *cobra.Command {
	var limit int
	search := f.withStore(func(cmd *cobra.Command, words []string, s *store.Store) error {
		if limit < 1 {
			return usageErrorf("--limit must be at least 1")
		}
		runs, err := s.Search(cmd.Context(), strings.Join(words, " "), limit)
		if err != nil {
			return err
		}
		return f.printRuns(cmd, runs)
	})
	cmd := &cobra.Command{Use: "history", Short: "List, search, show, export and delete past runs", Args: cobra.NoArgs, RunE: search}
	cmd.PersistentFlags().IntVar(&limit, "limit", 20, "list at most `N` runs")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the latest runs", Args: cobra.NoArgs, RunE: search},
		&cobra.Command{Use: "search WORD...", Short: "List the runs whose task, address or answer has every word", Args: cobra.MinimumNArgs(1), RunE: search},
		&cobra.Command{
			Use: "show ID", Short: "Show a run; with --json, its whole trace", Args: cobra.ExactArgs(1),
			RunE: f.withStore(func(cmd *cobra.Command, args []string, s *store.Store) error {
				return f.exportRuns(cmd, s, store.Text, args)
			}),
		},
		historyExportCommand(f),
		historyDeleteCommand(f),
	)
	return cmd
}

func (f *flags) printRuns(cmd *cobra.Command, runs []store.Run) error {
	if f.json {
		var out bytes.Buffer
		if err := printJSON(&out, runs); err != nil {
			return err
		}
		_, err := io.WriteString(cmd.OutOrStdout(), inertJSON(out.Bytes()))
		return err
	}
	if len(runs) == 0 {
		cmd.PrintErrln("No runs found.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTARTED\tOUTCOME\tSTEPS\tTASK")
	for _, run := range runs {
		fmt.Fprintf(table, "%d\t%s\t%s\t%d\t%s\n", run.ID, run.Started.Format("2006-01-02 15:04"), run.Status(), run.Steps,
			safetext.Clip(safetext.Line(run.Task), 70))
	}
	return table.Flush()
}

func historyExportCommand(f *flags) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "export ID...", Short: "Write runs to stdout as Markdown, a JSON trace or an HTML report", Args: cobra.MinimumNArgs(1),
		RunE: f.withStore(func(cmd *cobra.Command, args []string, s *store.Store) error {
			switch chosen := store.Format(strings.ToLower(format)); chosen {
			case store.Markdown, store.JSON, store.HTML:
				return f.exportRuns(cmd, s, chosen, args)
			}
			return usageErrorf("--format must be md, json or html, not %q", format)
		}),
	}
	cmd.Flags().StringVar(&format, "format", string(store.Markdown), "`FORMAT`: md, json or html")
	return cmd
}

func (f *flags) exportRuns(cmd *cobra.Command, s *store.Store, format store.Format, args []string) error {
	ids, err := runIDs(cmd, s, args)
	if err != nil {
		return err
	}
	if f.json {
		format = store.JSON
	}
	var out bytes.Buffer
	if err := s.Export(cmd.Context(), &out, format, ids...); err != nil {
		return err
	}
	text := safetext.Block(out.String())
	if format == store.JSON {
		text = inertJSON(out.Bytes())
	}
	_, err = io.WriteString(cmd.OutOrStdout(), text)
	return err
}

func historyDeleteCommand(f *flags) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "delete (ID... | --all)", Short: "Delete runs; their conversations can no longer be continued",
		RunE: f.withStore(func(cmd *cobra.Command, args []string, s *store.Store) error {
			if all == (len(args) > 0) {
				return usageErrorf("give the ids of the runs to delete, or --all")
			}
			if all {
				return s.DeleteAll(cmd.Context())
			}
			ids, err := runIDs(cmd, s, args)
			for _, id := range ids {
				if err := s.Delete(cmd.Context(), id); err != nil {
					return err
				}
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "delete every run")
	return cmd
}

// runIDs returns the runs that args name, if they all exist.
func runIDs(cmd *cobra.Command, s *store.Store, args []string) (ids []int64, err error) {
	for _, arg := range args {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil {
			return nil, usageErrorf("%q is not the id of a run; `yoke history` lists them", arg)
		}
		if _, err := s.Run(cmd.Context(), id); errors.Is(err, store.ErrNotFound) {
			return nil, fmt.Errorf("there is no run %d; `yoke history` lists them", id)
		} else if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// inertJSON spells out the characters that JSON allows in a string but a terminal would obey.
func inertJSON(encoded []byte) string {
	var out strings.Builder
	for _, r := range string(encoded) {
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
