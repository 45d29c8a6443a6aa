// Manual writes the man pages and shell completions of a release, and its test
// keeps docs/reference.md current. It is no part of the yoke binary.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"yoke/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manual VERSION FOLDER")
	}
	version, dir := os.Args[1], os.Args[2]
	if err := errors.Join(writeManPages(version, filepath.Join(dir, "man")), writeCompletions(filepath.Join(dir, "completions"))); err != nil {
		log.Fatal(err)
	}
}

// commandTable is the table as a person with no settings sees it.
func commandTable() *cobra.Command {
	for _, v := range variables { // Some are the defaults of flags.
		if strings.HasPrefix(v.name, "YOKE_") {
			_ = os.Unsetenv(v.name) // The name is valid.
		}
	}
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

// walk visits cmd and then each listed command beneath it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			walk(sub, visit)
		}
	}
}

func writeManPages(version, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := commandTable()
	root.DisableAutoGenTag = true
	root.Long += "\n\n# ENVIRONMENT\n" + definitions(variables) + "# EXIT STATUS\n" + definitions(exitStatuses)
	return doc.GenManTree(root, &doc.GenManHeader{Source: "yoke " + version, Manual: "yoke manual"}, dir)
}

func definitions(entries []entry) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString("**" + e.name + "**\n: " + e.meaning + "\n\n")
	}
	return text.String()
}

func writeCompletions(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root := commandTable()
	return errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(dir, "yoke.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "_yoke")),
		root.GenFishCompletionFile(filepath.Join(dir, "yoke.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(dir, "yoke.ps1")),
	)
}
