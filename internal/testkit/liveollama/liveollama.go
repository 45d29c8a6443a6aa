// Package liveollama gives tests with the build tag "live" a real Ollama and a trained model.
package liveollama

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"yoke/internal/testkit"
	"yoke/llm"
	"yoke/llm/ollama"
	"yoke/llm/setup"
	"yoke/llm/wire"
)

// Model is the smallest that calls tools with some reliability.
const Model = "smollm2-1.7b-instruct"

// Start sets up an Ollama of the test's own, as yoke would for a person, and
// returns its base URL. The program and the weights are kept for the next run:
// in the cache folder, or the weights in OLLAMA_MODELS if that is set.
func Start(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cache, err := os.UserCacheDir()
	must(err)
	dir := filepath.Join(cache, "yoke-test", "ollama")
	if os.Getenv("OLLAMA_MODELS") == "" {
		t.Setenv("OLLAMA_MODELS", filepath.Join(dir, "models"))
	}
	t.Setenv("OLLAMA_NO_CLOUD", "1")
	t.Setenv("OLLAMA_NOPRUNE", "1")
	endpoint := wire.Endpoint{Provider: "ollama", BaseURL: fmt.Sprint("http://127.0.0.1:", testkit.FreePort(t)), Local: true}
	server, err := setup.New(endpoint, dir)
	must(err)
	t.Cleanup(server.Stop)
	must(server.Ensure(t.Context(), func(llm.Progress) {}))

	adapter, err := ollama.New(endpoint)
	must(err)
	installed, err := adapter.Models(t.Context())
	must(err)
	if !slices.Contains(installed, Model+":latest") {
		_, err = server.Import(t.Context(), "HuggingFaceTB/SmolLM2-1.7B-Instruct", Model, func(llm.Progress) {})
		must(err)
	}
	return endpoint.BaseURL
}
