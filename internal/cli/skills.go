package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"yoke/agent"
	"yoke/internal/paths"
	"yoke/internal/safetext"
	"yoke/skills"
)

func (*flags) skills() *skills.Library { return skills.Open(filepath.Join(paths.Config(), "skills")) }

func skillsCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{Use: "skills", Short: "List, show, add and remove playbooks and site notes", Args: cobra.NoArgs, RunE: f.listSkills}
	var replace bool
	add := &cobra.Command{
		Use: "add PATH", Short: "Copy in a skill's folder, or one Markdown file", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			skill, err := f.skills().Add(args[0], replace)
			if errors.Is(err, skills.ErrExists) {
				return fmt.Errorf("%w; --replace replaces it", err)
			} else if err != nil {
				return err
			}
			cmd.PrintErrf("Added %s in %s. The model will be told:\n\n", skill.Name, skill.Folder)
			return f.printSkill(cmd, skill)
		},
	}
	add.Flags().BoolVar(&replace, "replace", false, "replace your skill of the same name")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the skills, and what is wrong with any of yours", Args: cobra.NoArgs, RunE: f.listSkills},
		&cobra.Command{
			Use: "show NAME", Short: "Show a skill as the model reads it", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				library := f.skills()
				skill, err := library.Find(args[0])
				if err != nil {
					warnOfSkills(cmd, library)
					return fmt.Errorf("%w; `yoke skills` lists them", err)
				}
				return f.printSkill(cmd, skill)
			},
		},
		add,
		&cobra.Command{
			Use: "remove NAME", Short: "Delete one of your skills", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return f.skills().Remove(args[0]) },
		},
	)
	return cmd
}

func skillWarnings(library *skills.Library) (warnings []string) {
	_, problems := library.All()
	for _, problem := range problems {
		warnings = append(warnings, "A skill is left out: "+safetext.Line(problem.Error()))
	}
	return warnings
}

func warnOfSkills(cmd *cobra.Command, library *skills.Library) {
	for _, warning := range skillWarnings(library) {
		cmd.PrintErrln(warning)
	}
}

func (f *flags) listSkills(cmd *cobra.Command, _ []string) error {
	library := f.skills()
	defer warnOfSkills(cmd, library)
	all, _ := library.All()
	if f.json {
		return printJSON(cmd.OutOrStdout(), all)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, skill := range all {
		kind := "playbook"
		if skill.Folder != "" {
			kind = "yours"
		} else if len(skill.URLs) > 0 {
			kind = "site, " + cmp.Or(skill.Tried, "untried")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", skill.Name, kind, safetext.Clip(skill.Description, 70))
	}
	return table.Flush()
}

func (f *flags) printSkill(cmd *cobra.Command, skill *skills.Skill) error {
	if f.json {
		return printJSON(cmd.OutOrStdout(), struct {
			*skills.Skill
			Text string `json:"text"`
		}{skill, skill.Text()})
	}
	fmt.Fprintln(cmd.OutOrStdout(), skill.Text())
	for _, tool := range skill.Tools {
		cmd.PrintErrln(safetext.Line("Its tool " + tool.Name + " sends to " + tool.URL))
	}
	return nil
}

// lendSkills gives an agent the skills that its tasks and pages call for.
func (f *flags) lendSkills(options agent.Options) agent.Options {
	library := f.skills()
	options.Browser.Skills = library
	options.Warnings = func() []string { return skillWarnings(library) }
	options.Guide = func(occasion skills.Occasion, tokens int) (advice []agent.Guidance) {
		for _, skill := range library.Select(occasion, tokens) {
			advice = append(advice, agent.Guidance{Name: skill.Name, Text: skill.Text()})
		}
		return advice
	}
	return options
}
