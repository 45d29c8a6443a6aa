package models

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"yoke/internal/config"
	"yoke/llm"
	"yoke/llm/catalog"
	"yoke/llm/keys"
)

// server is an Ollama and an OpenAI-compatible server in one.
type server struct {
	url string

	mu      sync.Mutex
	headers []string
}

func serve(t *testing.T) *server {
	t.Helper()
	s := new(server)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.headers = append(s.headers, fmt.Sprint(r.Header))
		body, _ := io.ReadAll(r.Body)
		model := gjson.GetBytes(body, "model").Str
		switch {
		case r.URL.Path == "/v1/models":
			fmt.Fprint(w, `{"data":[{"id":"served"}]}`)
		case r.URL.Path == "/api/tags":
			fmt.Fprint(w, `{"models":[{"name":"big:cloud"},{"name":"chatty:latest"},{"name":"handy:latest"}]}`)
		case strings.HasPrefix(model, "chatty"):
			fmt.Fprint(w, `{"capabilities":["completion"]}`)
		case strings.HasPrefix(model, "handy"), model == "big:cloud":
			fmt.Fprint(w, `{"capabilities":["completion","tools"]}`)
		default:
			http.Error(w, `{"error":"model not found"}`, http.StatusNotFound)
		}
	}))
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

func (s *server) saw(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(strings.Join(s.headers, ""), text)
}

// open makes a library with no keys but those that the test sets after it.
func open(t *testing.T, settings string, flags llm.Choice) *Library {
	t.Helper()
	for _, p := range catalog.All() {
		for _, name := range []string{p.KeyEnv, p.URLEnv} {
			if name != "" {
				t.Setenv(name, "")
			}
		}
	}
	if !strings.Contains(settings, "discover") {
		settings = "discover = []\n" + settings
	}
	file := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	library, err := New(Options{Config: loaded, ConfigFile: file, Flags: flags, Keys: keys.Store{File: file + ".keys"}})
	if err != nil {
		t.Fatal(err)
	}
	return library
}

func kindOf(err error) llm.Kind {
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure.Kind
	}
	return ""
}

func TestEveryProviderOpens(t *testing.T) {
	library := open(t, "", llm.Choice{})
	for _, source := range library.Sources() {
		if _, err := library.Open(llm.Choice{Provider: source.ID, Model: "m", BaseURL: "localhost:1"}); err != nil {
			t.Errorf("%s: %v", source.ID, err)
		}
	}
}

func TestFirstStartTakesALocalModelThatCallsTools(t *testing.T) {
	library := open(t, `discover = ["ollama"]`, llm.Choice{})
	t.Setenv("OLLAMA_HOST", serve(t).url)
	t.Setenv("OPENAI_API_KEY", "sk-cloud")
	if _, err := library.Default(t.Context()); err != nil || library.Current() != (llm.Choice{Provider: "ollama", Model: "handy:latest"}) {
		t.Errorf("chose %+v, %v", library.Current(), err)
	}
}

func TestAKeyAloneChoosesNoCloudModel(t *testing.T) {
	library := open(t, "", llm.Choice{})
	t.Setenv("OPENAI_API_KEY", "sk-cloud")
	if _, err := library.Default(t.Context()); kindOf(err) != llm.NoModel || !strings.Contains(err.Error(), "--provider openai") {
		t.Errorf("error = %v", err)
	}
	if offers := library.Offers(t.Context()); len(offers) == 0 || offers[0].Provider != "openai" || offers[0].Local {
		t.Errorf("offers = %+v", offers)
	}
}

func TestLookingForServersSendsNoKey(t *testing.T) {
	s := serve(t)
	library := open(t, fmt.Sprintf("discover = ['vllm']\n[providers.vllm]\nbase_url = %q\nheaders = {X-Token = 'secret'}", s.url), llm.Choice{})
	t.Setenv("VLLM_API_KEY", "secret")
	if offers := library.Offers(t.Context()); len(offers) != 1 || s.saw("secret") {
		t.Errorf("offers = %+v, after %q", offers, s.headers)
	}
}

func TestAKeyGoesOnlyWhereItWasGiven(t *testing.T) {
	first, second := serve(t), serve(t)
	library := open(t, "provider = 'openai'\nmodel = 'gpt'", llm.Choice{BaseURL: first.url})
	t.Setenv("OPENAI_API_KEY", "sk-openai")
	if _, err := library.SaveKey(library.Current(), "sk-first"); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*server{first, second} {
		if _, err := library.Models(t.Context(), llm.Choice{BaseURL: s.url}); err != nil {
			t.Fatal(err)
		}
	}
	if !first.saw("Bearer sk-first") || first.saw("sk-openai") || second.saw("sk-") {
		t.Errorf("the first server saw %q, and the second %q", first.headers, second.headers)
	}
}

func TestACloudProviderWithoutItsKey(t *testing.T) {
	library := open(t, "", llm.Choice{Provider: "Anthropic"})
	if _, err := library.Default(t.Context()); kindOf(err) != llm.BadKey || !strings.Contains(err.Error(), "ANTHROPIC_API_KEY") {
		t.Errorf("error = %v", err)
	}
}

func TestBedrockTakesAWSCredentialsForAKey(t *testing.T) {
	library := open(t, "", llm.Choice{Provider: "bedrock"})
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	if _, err := library.Default(t.Context()); err != nil || !strings.HasPrefix(library.Current().Model, "eu.anthropic.") {
		t.Errorf("chose %+v, %v", library.Current(), err)
	}
}

func TestUseSavesOnlyAModelThatAnswers(t *testing.T) {
	s, library := serve(t), open(t, "# mine\n", llm.Choice{})
	good := llm.Choice{Provider: "ollama", Model: "chatty", BaseURL: s.url}
	if _, err := library.Use(t.Context(), good); err != nil {
		t.Fatal(err)
	}
	if _, err := library.Use(t.Context(), library.Parse("absent")); kindOf(err) != llm.UnknownModel {
		t.Errorf("error = %v", err)
	}
	if saved, err := config.Load(library.options.ConfigFile); err != nil || llm.Choice(saved.Choice) != good || library.Current() != good {
		t.Errorf("saved %+v, using %+v, %v", saved.Choice, library.Current(), err)
	}
}

func TestParse(t *testing.T) {
	library := open(t, "provider = 'openrouter'\nmodel = 'old'", llm.Choice{})
	for typed, want := range map[string]llm.Choice{
		"ollama/qwen3.5:9b":           {Provider: "ollama", Model: "qwen3.5:9b"},
		"Kimi":                        {Provider: "moonshot"},
		"meta-llama/llama-4":          {Provider: "openrouter", Model: "meta-llama/llama-4"},
		"openrouter/anthropic/claude": {Provider: "openrouter", Model: "anthropic/claude"},
		"http://box:8080":             {Provider: "openai-compatible", BaseURL: "http://box:8080"},
		"http://box:11434/v1/":        {Provider: "ollama", BaseURL: "http://box:11434/v1/"},
	} {
		if got := library.Parse(typed); got != want {
			t.Errorf("%s is %+v", typed, got)
		}
	}
}

func TestAJobHasItsOwnModelOrNone(t *testing.T) {
	s := serve(t)
	library := open(t, fmt.Sprintf("provider = 'ollama'\nmodel = 'chatty'\nbase_url = %q\n[roles.plan]\nmodel = 'handy'", s.url), llm.Choice{})
	if judge, err := library.ForJob(llm.Judging); judge != nil || err != nil {
		t.Errorf("the judge is %v, %v", judge, err)
	}
	planner, err := library.ForJob(llm.Planning)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := planner.Info(t.Context()); err != nil || info.Model != "handy" {
		t.Errorf("the planner is %+v, %v", info, err)
	}
}

func TestOverridesAreForTheDefaultModelAlone(t *testing.T) {
	s := serve(t)
	library := open(t, fmt.Sprintf("provider = 'vllm'\nmodel = 'blind'\nbase_url = %q\nvision = 'off'\ncontext = 2048\n[roles.vision]\nmodel = 'served'", s.url), llm.Choice{})
	seer, err := library.ForJob(llm.Seeing)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := seer.Info(t.Context()); err != nil || !info.Vision || info.Context != localContext {
		t.Errorf("the model for vision is %+v, %v", info, err)
	}
}
