package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const sample = `# Café settings
provider = "ollama"
model = "qwen3.5:9b"
vision = "Off"

[agent]
max_steps = 5
`

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMissingFileGivesDefaults(t *testing.T) {
	got, err := Load(filepath.Join(t.TempDir(), "absent.toml"))
	if err != nil || !reflect.DeepEqual(got, Default()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadsFilesAsEditorsSaveThem(t *testing.T) {
	want := Default()
	want.Provider, want.Model, want.Vision, want.Agent.MaxSteps = "ollama", "qwen3.5:9b", Off, 5
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, content := range map[string]string{
		"plain": sample, "BOM": "\ufeff" + sample, "UTF-16": wide,
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "Windows-1252": strings.ReplaceAll(sample, "é", "\xe9"),
	} {
		if got, err := Load(fileOf(t, content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"\nmdoel = 'x'":                              `line 2: unknown key "mdoel"; the keys here are provider, model,`,
		"[agent]\n\nsteps = 1":                       `line 3: unknown key "agent.steps"; the keys here are max_steps,`,
		"\n[agents]\nmax_steps = 1":                  `line 2: unknown key "agents"`,
		"\ncontext = 'big'":                          "line 2: context must be a whole number",
		"\nvision = true":                            `line 2: vision must be "auto", "on" or "off"`,
		"[sites]\nallow = 'a.test'":                  "line 2: sites.allow must be a list",
		"[agent]\naction_timeout = '5s'":             "line 2: agent.action_timeout must be a whole number of seconds",
		"\n\nmodel = qwen":                           "line 3: this is not valid TOML (text goes in quotes",
		"model = 'a'\nmodel = 'b'":                   "line 2: this is not valid TOML",
		"model = “qwen”":                             "line 1: this is not valid TOML (it has curly quotes",
		"model =\u00a0'qwen'":                        "no-break space",
		`model = "C:\models\q.gguf"`:                 "single quotes",
		"\napi_key = 'sk-1'":                         "line 2: an API key does not go in this file",
		"[providers.openai]\nkey_env = 'sk-1'":       "line 2: providers.openai.key_env must be the name",
		"\n[mcp.notes]\nargs = []":                   "line 2: mcp.notes needs either",
		"\n\nvision = 'maybe'":                       "line 3: vision must be one of",
		"\nspending_cap = nan":                       "line 2: spending_cap must be",
		"\nprovider = 'opneai'":                      `line 2: provider names "opneai"`,
		"\nbase_url = 'ftp://x'":                     "line 2: base_url must be",
		"[agent]\n# note\nmax_steps = 0":             "line 3: agent.max_steps must be from 1",
		"\nagent = { max_steps = -1 }":               "line 2: agent.max_steps",
		"\n[roles.cook]\nmodel = 'x'":                "line 2: roles.cook is not a role",
		"\n[providers.mine]\nkey_env = 'K'":          "line 2: providers.mine needs a base_url",
		"[providers.'llama.cpp']\n\nprotocol = 'xx'": "line 3: providers.llama.cpp.protocol must be one of",
	} {
		if _, err := Load(fileOf(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", content, err, want)
		}
	}
}

func TestAProvidersTableMayBeSpelledAnyWay(t *testing.T) {
	got, err := Load(fileOf(t, "[providers.LM-Studio]\nbase_url = 'box:1234'"))
	if want := map[string]Provider{"lmstudio": {BaseURL: "box:1234"}}; err != nil || !reflect.DeepEqual(got.Providers, want) {
		t.Errorf("got %+v, %v", got.Providers, err)
	}
}

func TestTheManualNamesEveryKey(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "config.md"))
	if err != nil {
		t.Fatal(err)
	}
	var visit func(reflect.Type)
	visit = func(table reflect.Type) {
		if table.Kind() == reflect.Map {
			table = table.Elem()
		}
		if table.Kind() != reflect.Struct {
			return
		}
		for field := range table.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if key != "" && !strings.Contains(string(manual), "`"+key+"`") && !strings.Contains(string(manual), "`["+key) {
				t.Errorf("docs/config.md lacks %s", key)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[Config]())
}

func TestWithChoiceKeepsTheRest(t *testing.T) {
	const rest = "\n[roles.plan]\nmodel = 'big'\n"
	path := fileOf(t, "# mine\nprovider = 'vllm'\n  model = '''\nold'''\nbase_url = 'box:1' # the box\ncontext = 4096\n"+rest)
	rapid.Check(t, func(t *rapid.T) {
		choice := Choice{Provider: "ollama", Model: rapid.String().Draw(t, "model")}
		text, err := WithChoice(path, choice)
		if err != nil {
			t.Fatal(err)
		}
		got, err := parse(text)
		if err != nil || got.Choice != choice || got.Context != 4096 || !strings.HasPrefix(string(text), "# mine\n") || !strings.HasSuffix(string(text), rest) {
			t.Fatalf("%v in\n%s", err, text)
		}
	})
}

func TestTheManualsExamplesLoad(t *testing.T) {
	for _, page := range []string{"config.md", "models.md"} {
		manual, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
		examples := strings.Split(string(manual), "```toml\n")[1:]
		if err != nil || len(examples) == 0 {
			t.Fatalf("%s has no examples: %v", page, err)
		}
		for _, example := range examples {
			example, _, _ = strings.Cut(example, "```")
			if _, err := parse([]byte(example)); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("[[providers.a.headers]]\nb = [{c = 1}]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parse([]byte(text)); err != nil && !strings.HasPrefix(err.Error(), "line ") {
			t.Errorf("no line in %q", err)
		}
	})
}
