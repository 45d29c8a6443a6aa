package setup

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/format"
	"github.com/ollama/ollama/types/model"

	"yoke/llm"
)

// chatML is a template with tool calls. Ollama cannot run the Jinja template
// that comes with a model, and the one it substitutes for ChatML has none.
//
//go:embed chatml.tmpl
var chatML string

// importedTemperature replaces Ollama's 0.8, which suits prose and not tool calls.
const importedTemperature = 0.2

// Import makes an Ollama model from a Hugging Face repository, a folder of
// safetensors or a GGUF file. It returns the model's name: the given one, or
// else one made from the source.
func (o *Ollama) Import(ctx context.Context, source, name string, report func(llm.Progress)) (string, error) {
	if name == "" {
		name = strings.TrimSuffix(strings.ToLower(path.Base(filepath.ToSlash(source))), ".gguf")
		name = strings.Join(strings.Fields(name), "-")
	}
	if !model.ParseName(name).IsValid() {
		return "", fmt.Errorf("%q cannot name an Ollama model; give one of letters, digits and dashes: `yoke models setup NAME --from SOURCE`", name)
	}
	if err := o.create(ctx, source, name, report); ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", fmt.Errorf("cannot import %s: %w", source, reason(err))
	}
	return name, nil
}

func (o *Ollama) create(ctx context.Context, source, name string, report func(llm.Progress)) error {
	report(llm.Progress{Step: "Reading " + source})
	files, err := modelFiles(ctx, source)
	if err != nil {
		return err
	}
	request := &api.CreateRequest{Model: name, Files: map[string]string{}, Parameters: map[string]any{"temperature": importedTemperature}}
	progress := llm.Progress{Step: "Fetching " + source}
	for _, file := range files {
		progress.Total += file.size
		if strings.Contains(file.text, "<|im_start|>") && strings.Contains(file.text, "add_generation_prompt") {
			request.Template, request.Parameters["stop"] = chatML, []string{"<|im_end|>", "<|im_start|>"}
		}
	}
	for _, file := range files {
		request.Files[file.name] = file.digest
		if err := o.upload(ctx, file, &progress, report); err != nil {
			return fmt.Errorf("%s: %w", file.name, reason(err))
		}
	}
	if !isGGUF(files[0].name) {
		request.Quantize = quantization(progress.Total)
	}
	follow := follower{step: "Converting " + name, report: report}
	report(llm.Progress{Step: follow.step})
	return follow.outcome(o.client.Create(ctx, request, follow.update))
}

// quantization spares small models, which lose the most at four bits.
func quantization(size int64) string {
	if size <= 4*format.GigaByte {
		return "q8_0"
	}
	return "q4_K_M"
}

// upload streams a file to Ollama, which checks it against its digest. A file
// from an earlier try is not fetched again.
func (o *Ollama) upload(ctx context.Context, file file, progress *llm.Progress, report func(llm.Progress)) error {
	if present, _ := o.client.HeadBlob(ctx, file.digest); present { // any failure shows below
		progress.Done += file.size
		report(*progress)
		return nil
	}
	content, err := file.open()
	if err != nil {
		return err
	}
	defer content.Close()
	return o.client.CreateBlob(ctx, file.digest, &meter{content, progress, report})
}

// meter reports each megabyte that is read.
type meter struct {
	source   io.Reader
	progress *llm.Progress
	report   func(llm.Progress)
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	before := m.progress.Done
	m.progress.Done += int64(n)
	if before/format.MegaByte != m.progress.Done/format.MegaByte || n > 0 && m.progress.Done == m.progress.Total {
		m.report(*m.progress)
	}
	return n, err
}
