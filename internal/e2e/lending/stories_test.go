// Package lending tests the verbs, MCP and HTTP through the built binary.
package lending

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"yoke/internal/testkit"
)

const formPage = `<title>Guest book</title>
<form method="post" action="/signed">
<label>Remark <input id="remark" name="remark"></label> <label>Password <input id="secret" type="password"></label>
<label><input id="public" type="checkbox" name="public"> Public</label>
<select id="mood" name="mood" aria-label="Mood"><option>Calm<option>Glad</select> <button id="save">Save</button></form>
<input id="file" type="file" aria-label="Photo">
<button id="ask" onclick="answer.textContent = 'Hello ' + prompt('Name?')">Ask</button> <p id="answer"></p>
<a id="other" href="/other" target="_blank">Other</a>
<script>console.log('book ready')</script>`

const cookieValue = "c00kie-value"

func newSite(t testing.TB) *testkit.Site {
	site := testkit.NewSite(t, testkit.Pages{
		"/": formPage, "/signed": "<title>Thanks</title><p>Your remark was saved.", "/other": "<title>Other</title><h1>Another page</h1>",
	})
	site.Handle("/login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "id", Value: cookieValue, HttpOnly: true})
		http.SetCookie(w, &http.Cookie{Name: "lasting", Value: cookieValue, MaxAge: 3600})
		fmt.Fprint(w, `<html><script>localStorage.theme = "plum"</script>Welcome`)
	})
	site.Handle("/me", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<html><p>%d cookies</p><script>document.write("theme " + localStorage.theme)</script>`, len(r.Cookies()))
	})
	return site
}

// Each story has a home and a site of its own. `status N ARGS` runs yoke and wants that exit status.
func TestStories(t *testing.T) {
	stories, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(stories) == 0 {
		t.Fatal("no stories: ", err)
	}
	for _, story := range stories {
		t.Run(filepath.Base(story), func(t *testing.T) {
			home, site := testkit.NewHome(t), newSite(t)
			home.Must("status", "--profile", "work") // So that the home closes this one too.
			home.Set("PATH", filepath.Dir(testkit.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
			testscript.Run(t, testscript.Params{
				Files: []string{story},
				Setup: func(env *testscript.Env) error {
					env.Vars = append(append(env.Vars, home.Env...), "SITE="+site.URL, "CROSS="+site.CrossURL)
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"status": exitsWith,
					"posts": func(ts *testscript.TestScript, _ bool, args []string) {
						var bodies []string
						for _, hit := range site.HitsTo(http.MethodPost, "/signed") {
							bodies = append(bodies, hit.Body)
						}
						if got := strings.Join(bodies, " "); got != strings.Join(args, " ") {
							ts.Fatalf("the site received %q", got)
						}
					},
					"cut": func(ts *testscript.TestScript, _ bool, args []string) {
						whole := ts.ReadFile(args[0])
						ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(whole[:len(whole)-1]), 0o600))
					},
				},
			})
		})
	}
}

func exitsWith(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit, ok := ts.Exec("yoke", args[1:]...).(interface{ ExitCode() int }); ok {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("it exited with %d", got)
	}
}
