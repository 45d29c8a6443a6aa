package setup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/format"
	"github.com/pbnjay/memory"

	"yoke/llm"
)

// fallbackSource is small, openly licensed, calls tools, and is of an
// architecture that Ollama can convert.
const fallbackSource = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

// recommend returns the ablest model that leaves room for a browser, and its download size.
func recommend(totalMemory uint64) (name, size string) {
	switch { // a machine reports a little less than it was sold with
	case totalMemory >= 15*format.GibiByte:
		return "qwen3.5:9b", "6.6 GB"
	case totalMemory >= 7*format.GibiByte:
		return "qwen3.5:4b", "3.4 GB"
	}
	return "qwen3.5:0.8b", "1 GB"
}

// Plan says what Ensure and GetRecommended would download.
func (o *Ollama) Plan(ctx context.Context) string {
	name, size := recommend(memory.TotalMemory())
	model := fmt.Sprintf("%s (about %s)", name, size)
	if o.heartbeat(ctx) == nil {
		return "Download " + model + " into Ollama."
	}
	if ways := o.installers(); o.program() == "" && len(ways) > 0 {
		return fmt.Sprintf("Install Ollama from %s (about %s), and download %s.", ways[0].from, ways[0].size, model)
	}
	return "Start Ollama and, if it has no model, download " + model + "."
}

// GetRecommended pulls a model that suits this machine's memory, and returns its
// name. Where Ollama's registry is out of reach, it imports one from Hugging Face.
func (o *Ollama) GetRecommended(ctx context.Context, report func(llm.Progress)) (string, error) {
	name, _ := recommend(memory.TotalMemory())
	begun := false
	pullErr := o.Pull(ctx, name, func(progress llm.Progress) {
		begun = begun || progress.Done > 0
		report(progress)
	})
	if pullErr == nil || begun || ctx.Err() != nil { // a pull that began can be resumed
		return name, pullErr
	}
	report(llm.Progress{Step: fmt.Sprintf("Cannot get %s from Ollama's registry, so using the much weaker %s from Hugging Face", name, fallbackSource)})
	name, err := o.Import(ctx, fallbackSource, "", report)
	if err != nil {
		return "", errors.Join(pullErr, err)
	}
	return name, nil
}

// Pull downloads a model from Ollama's registry.
func (o *Ollama) Pull(ctx context.Context, name string, report func(llm.Progress)) error {
	follow := follower{step: "Downloading " + name, report: report}
	report(llm.Progress{Step: follow.step})
	err := follow.outcome(o.client.Pull(ctx, &api.PullRequest{Model: name}, follow.update))
	switch {
	case err == nil, ctx.Err() != nil:
		return ctx.Err()
	case strings.Contains(err.Error(), "file does not exist"):
		return fmt.Errorf("there is no model %q in Ollama's registry; the names are at https://ollama.com/search", name)
	}
	return fmt.Errorf("cannot download %s (%w); try again, or import a model with `yoke models setup --from FOLDER`", name, err)
}

// follower sums Ollama's progress, which comes a layer at a time.
type follower struct {
	step      string
	report    func(llm.Progress)
	layers    map[string]api.ProgressResponse
	succeeded bool
}

func (f *follower) update(update api.ProgressResponse) error {
	f.succeeded = update.Status == "success"
	if update.Total == 0 {
		return nil
	}
	if f.layers == nil {
		f.layers = map[string]api.ProgressResponse{}
	}
	f.layers[update.Digest] = update
	sum := llm.Progress{Step: f.step}
	for _, layer := range f.layers {
		sum.Done += layer.Completed
		sum.Total += layer.Total
	}
	f.report(sum)
	return nil
}

func (f *follower) outcome(err error) error {
	if err == nil && !f.succeeded {
		return errors.New("the connection to Ollama was cut")
	}
	return reason(err)
}
