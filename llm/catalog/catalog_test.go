package catalog

import (
	"strings"
	"testing"

	"yoke/llm/wire"
)

func TestEveryProviderIsUsable(t *testing.T) {
	all := All()
	if len(all) < 50 {
		t.Errorf("only %d providers", len(all))
	}
	for _, p := range all {
		if found, _ := Lookup(strings.ToUpper(p.ID)); found != p {
			t.Errorf("%s is hidden by %s", p.ID, found.ID)
		}
		if p.URL != "" && !IsLocal(p.URL) && (!strings.HasPrefix(p.URL, "https://") || p.KeyEnv == "") {
			t.Errorf("%+v needs https and a key", p)
		}
	}
}

func TestAddressesFromTheEnvironment(t *testing.T) {
	bedrock, _ := Lookup("bedrock")
	t.Setenv("AWS_REGION", "")
	if _, err := bedrock.Address(); err == nil || !strings.Contains(err.Error(), "set AWS_REGION") {
		t.Errorf("error = %v", err)
	}
	t.Setenv("AWS_REGION", "eu-west-1")
	if got, _ := bedrock.Address(); got != "https://bedrock-runtime.eu-west-1.amazonaws.com" {
		t.Errorf("address = %s", got)
	}
}

func TestCachePricesInEitherOrder(t *testing.T) {
	claude, _ := Traits("anthropic", "claude-mythos-5")
	if want := (wire.Price{Input: 10, Output: 50, CacheRead: 1, CacheWrite: 12.5}); *claude.Price != want {
		t.Errorf("price = %+v", claude.Price)
	}
	if deepseek, _ := Traits("deepseek", "deepseek-v4-flash"); deepseek.Price.CacheRead != 0.0028 {
		t.Errorf("price = %+v", deepseek.Price)
	}
}

func TestBaseURLAsPeopleTypeIt(t *testing.T) {
	for _, c := range []struct{ protocol, typed, want string }{
		{Chat, "localhost:8080", "http://localhost:8080/v1"},
		{Chat, " HTTP://LocalHost:8080/v1/ ", "http://localhost:8080/v1"},
		{Chat, "http://0.0.0.0:8000/v1/chat/completions", "http://127.0.0.1:8000/v1"},
		{Chat, "[::1]:1234", "http://[::1]:1234/v1"},
		{Chat, "192.168.1.5", "http://192.168.1.5/v1"},
		{Chat, "api.example.com/openai", "https://api.example.com/openai/v1"},
		{Chat, "api.example.com:8443", "https://api.example.com:8443/v1"},
		{Chat, "https://example.com/api/paas/v4/", "https://example.com/api/paas/v4"},
		{Ollama, "gpu-box", "http://gpu-box:11434"},
		{Ollama, ":11500", "http://127.0.0.1:11500"},
		{Ollama, "http://localhost:11434/v1/", "http://localhost:11434"},
		{Ollama, "http://localhost:11434/api/chat", "http://localhost:11434"},
		{Anthropic, "https://example.com/anthropic/v1/messages", "https://example.com/anthropic"},
		{Gemini, "https://example.com/v1beta", "https://example.com"},
		{Azure, "mine.openai.azure.com/", "https://mine.openai.azure.com/openai/v1"},
		{Azure, "https://mine.openai.azure.com/openai/deployments/gpt/chat/completions?api-version=1", "https://mine.openai.azure.com/openai/v1"},
		{Chat, "ftp://example.com", ""},
		{Chat, "http://", ""},
		{Chat, "not a url", ""},
		{Chat, "http://me:secret@example.com", ""},
	} {
		if got, err := BaseURL(c.typed, c.protocol); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("BaseURL(%q, %s) = %q, %v; want %q", c.typed, c.protocol, got, err, c.want)
		}
	}
}

func FuzzBaseURLIsStable(f *testing.F) {
	f.Add("localhost:8080/a%20b/v1/models/")
	f.Fuzz(func(t *testing.T, typed string) {
		for _, protocol := range Protocols() {
			once, err := BaseURL(typed, protocol)
			if twice, _ := BaseURL(once, protocol); err == nil && twice != once {
				t.Errorf("%s: %q became %q, then %q", protocol, typed, once, twice)
			}
		}
	})
}
