package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yoke/internal/testkit"
	"yoke/llm"
)

func always(t *testing.T, reply testkit.Reply) *testkit.Model {
	return testkit.NewModel(t, func(context.Context, *testkit.Request) testkit.Reply { return reply })
}

func TestProvidersAsJSON(t *testing.T) {
	var sources []llm.Source
	if err := json.Unmarshal([]byte(testkit.NewHome(t).Must("providers", "--json")), &sources); err != nil || len(sources) < 50 {
		t.Errorf("%d providers, %v", len(sources), err)
	}
}

func TestAModelThatWasChosenOnceIsTheDefault(t *testing.T) {
	home, model := testkit.NewHome(t), always(t, testkit.Say("Hello."))
	home.Must("models", "use", testkit.ModelName, "--base-url", strings.TrimSuffix(strings.TrimPrefix(model.URL, "http://"), "v1"))
	if list := home.Must("models"); !strings.Contains(list, "(default)") {
		t.Errorf("the models are:\n%s", list)
	}
	if answer := home.Must("run", "Say hello"); strings.TrimSpace(answer) != "Hello." {
		t.Errorf("the answer is %q", answer)
	}
}

func TestAWrongSettingNamesItsLine(t *testing.T) {
	home := testkit.NewHome(t)
	home.Configure("[agent]\r\nmax_step = 3\r\n")
	failsPlainly(t, home.Run("run", keptTask), `line 3: unknown key "agent.max_step"`, "max_steps")
}

func TestDoctor(t *testing.T) {
	home := testkit.NewHome(t)
	for name, c := range map[string]struct {
		flags []string
		code  int
		want  string
	}{
		"a model that clicks":     {always(t, testkit.Call("click", testkit.Args{"ref": 7})).Flags(), 0, "ok       tool call"},
		"a model that misses":     {always(t, testkit.Call("click", testkit.Args{"ref": 3})).Flags(), 1, "choose an abler model"},
		"a model that only talks": {always(t, testkit.Say("I would.")).Flags(), 1, `only wrote "I would."`},
		"a server that is not up": {[]string{"--base-url", deadAddress(t), "--model", "m"}, 1, "Start the model server"},
		"no model":                {nil, 1, "yoke models setup"},
	} {
		out := home.Run(append([]string{"doctor"}, c.flags...)...)
		if out.Code != c.code || !strings.Contains(out.Stdout, c.want) || !strings.Contains(out.Stdout, "ok       profile") {
			t.Errorf("with %s, doctor ended with %+v", name, out)
		}
	}
	home.Configure("[roles.judge]\nprovider = 'groq'\nmodel = 'm'")
	if out := home.Run(append([]string{"doctor"}, always(t, testkit.Call("click", testkit.Args{"ref": 7})).Flags()...)...); out.Code != 1 || !strings.Contains(out.Stdout, "GROQ_API_KEY") {
		t.Errorf("with a role that has no key, doctor ended with %+v", out)
	}
	for settings, want := range map[string]string{"[keys]\nquit = 'y'": "cannot have the key", "[sites]\nblock = ['*']": "is not a site"} {
		home.Configure(settings)
		wantIn(t, settings, home.Run("doctor").Stdout, "failed   settings", want)
	}
	if statusOf(t, home).Running {
		t.Error("doctor left the browser running")
	}
}

func TestAKeyIsSentAndNeverShownOrLogged(t *testing.T) {
	const key = "sk-kept-out-of-sight"
	home, site := testkit.NewHome(t), testkit.NewSite(t, nil)
	site.Handle("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, `{"error":"refused `+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
	})
	store := home.Command("providers", "key", "openai-compatible", "--base-url", site.URL)
	store.Stdin = strings.NewReader(key + "\r\n")
	if output, err := store.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	out := home.Run("run", "--base-url", site.URL, "--model", "m", keptTask)
	failsPlainly(t, out, "refused the API key", "yoke providers key openai-compatible --base-url "+site.URL)
	if sent := site.Await(t, http.MethodPost, "/v1/chat/completions").Header.Get("Authorization"); sent != "Bearer "+key {
		t.Errorf("the server was sent %q", sent)
	}
	if shown := out.Stderr + home.Must("history", "show", "1", "--json"); strings.Contains(shown, key) {
		t.Errorf("the key is in:\n%s", shown)
	}
	home.Must("quit")
	if err := filepath.WalkDir(home.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(key)) && entry.Name() != "keys.json" {
			t.Errorf("the key is in %s", path)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func TestTheSpendingCapStopsARun(t *testing.T) {
	home, model := testkit.NewHome(t), always(t, testkit.Call("snapshot", nil))
	home.Configure("spending_cap = 0.00001")
	out := home.Run("run", "--provider", "deepseek", "--model", "deepseek-v4-flash", "--base-url", model.URL, keptTask)
	failsPlainly(t, out, "reaches the spending cap", "spending_cap")
	if asked := len(model.Requests()); asked != 1 {
		t.Errorf("the model was asked %d times", asked)
	}
}
