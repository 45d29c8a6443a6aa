package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/charmbracelet/x/term"
	"github.com/ollama/ollama/format"
	"github.com/spf13/cobra"

	"yoke/internal/models"
	"yoke/internal/safetext"
	"yoke/llm"
)

// withLibrary makes a RunE for a command that works on models.
func (f *flags) withLibrary(run func(*cobra.Command, []string, *models.Library) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		library, err := f.library()
		if err != nil {
			return err
		}
		return run(cmd, args, library)
	}
}

func modelsCommand(f *flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models that are ready, or all of one --provider",
		Args:  cobra.NoArgs,
		RunE:  f.withLibrary(f.listModels),
	}
	cmd.AddCommand(modelsSetupCommand(f), modelsUseCommand(f), modelsTestCommand(f))
	return cmd
}

func (f *flags) listModels(cmd *cobra.Command, _ []string, library *models.Library) (err error) {
	current := library.Current()
	var offers []llm.Offer
	if f.provider == "" && f.baseURL == "" {
		offers = library.Offers(cmd.Context())
	} else if offers, err = library.Models(cmd.Context(), current); err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), append([]llm.Offer{}, offers...))
	}
	if len(offers) == 0 {
		cmd.PrintErrln("No model is ready. `yoke models setup` gets one on this machine; `yoke providers` lists other sources.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROVIDER\tMODEL\tRUNS")
	for _, offer := range offers {
		runs := "elsewhere"
		if offer.Local {
			runs = "on this machine"
		}
		if offer.Provider == current.Provider && strings.TrimSuffix(offer.Model, ":latest") == strings.TrimSuffix(current.Model, ":latest") {
			runs += " (default)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", offer.Provider, safetext.Line(offer.Model), runs)
	}
	return table.Flush()
}

func modelsUseCommand(f *flags) *cobra.Command {
	return &cobra.Command{
		Use:     "use [PROVIDER/]MODEL",
		Short:   "Make a model the default",
		Example: "  yoke models use ollama/qwen3.5:9b\n  yoke models use my-model --base-url localhost:8080",
		Args:    cobra.ExactArgs(1),
		RunE: f.withLibrary(func(cmd *cobra.Command, args []string, library *models.Library) error {
			choice := library.Parse(args[0])
			if f.provider != "" || f.baseURL != "" && !strings.HasPrefix(args[0], choice.Provider+"/") {
				choice = library.Current()
				choice.Model = args[0]
			} else if f.baseURL != "" {
				choice.BaseURL = f.baseURL
			}
			model, err := library.Use(cmd.Context(), choice)
			if err != nil {
				return err
			}
			return f.printDefault(cmd, model)
		}),
	}
}

func modelsSetupCommand(f *flags) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "setup [MODEL]",
		Short: "Install and start Ollama, get a model, and make it the default",
		Long: "Install and start Ollama, get a model, and make it the default.\n\n" +
			"With no MODEL it keeps the model that you have, or else gets one that suits this machine's memory.",
		Example: "  yoke models setup\n  yoke models setup gemma4\n  yoke models setup --from ./weights.gguf",
		Args:    cobra.MaximumNArgs(1),
		RunE: f.withLibrary(func(cmd *cobra.Command, args []string, library *models.Library) error {
			name := strings.Join(args, "")
			if name == "" && from == "" {
				if ready, err := readyModel(cmd, library); err != nil {
					return err
				} else if ready != nil {
					return f.printDefault(cmd, ready)
				}
				cmd.PrintErrln(library.SetupPlan(cmd.Context()))
				cmd.PrintErrln("To use a cloud provider or another server instead, press ctrl+c and run `yoke`.")
			}
			bar := progressBar{out: cmd.ErrOrStderr(), redraws: term.IsTerminal(os.Stderr.Fd())}
			model, err := library.Get(cmd.Context(), name, from, bar.show)
			bar.finish()
			if err != nil {
				return err
			}
			return f.printDefault(cmd, model)
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "import from this `SOURCE`: a Hugging Face OWNER/NAME, a folder or a GGUF file")
	return cmd
}

// readyModel returns the default model if it works, and nil if set-up can mend that.
func readyModel(cmd *cobra.Command, library *models.Library) (llm.Model, error) {
	model, err := library.Default(cmd.Context())
	if err == nil {
		_, err = model.Info(cmd.Context())
	}
	if provider := library.Current().Provider; err != nil && (provider == "" || provider == "ollama") {
		return nil, cmd.Context().Err()
	}
	return model, err
}

func (f *flags) printDefault(cmd *cobra.Command, model llm.Model) error {
	info, err := model.Info(cmd.Context())
	if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), info)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "Using", describeModel(info))
	return err
}

func describeModel(info llm.Info) string {
	traits := []string{fmt.Sprintf("%d tokens", info.Context)}
	for _, trait := range []struct {
		name string
		has  bool
	}{{"tools", info.Tools}, {"vision", info.Vision}, {"thinking", info.Thinking}, {"local", info.Local}} {
		if trait.has {
			traits = append(traits, trait.name)
		}
	}
	return fmt.Sprintf("%s/%s (%s)", info.Provider, safetext.Line(info.Model), strings.Join(traits, ", "))
}

// progressBar redraws one line on a terminal, and elsewhere adds a line for each tenth.
type progressBar struct {
	out     io.Writer
	redraws bool
	step    string
	percent int64
	open    bool // the cursor is at the end of the bar
}

func (b *progressBar) show(progress llm.Progress) {
	const width = 30
	if progress.Step != b.step {
		b.finish()
		b.step, b.percent = progress.Step, 0
		fmt.Fprintln(b.out, safetext.Line(progress.Step))
	}
	if progress.Total == 0 {
		return
	}
	percent := min(100, max(0, 100*progress.Done/progress.Total))
	filled := int(percent) * width / 100
	line := fmt.Sprintf("  %s%s %3d%% of %s", strings.Repeat("█", filled), strings.Repeat("░", width-filled), percent, format.HumanBytes(progress.Total))
	if b.redraws && percent != b.percent {
		fmt.Fprint(b.out, "\r", line, "  ")
		b.open = true
	} else if percent/10 != b.percent/10 {
		fmt.Fprintln(b.out, line)
	}
	b.percent = percent
}

func (b *progressBar) finish() {
	if b.open {
		fmt.Fprintln(b.out)
		b.open = false
	}
}
