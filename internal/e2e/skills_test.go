package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yoke/internal/testkit"
	"yoke/internal/testkit/gitea"
	"yoke/internal/testkit/mcpclient"
)

func addSkill(t *testing.T, home *testkit.Home, text string) testkit.Output {
	file := filepath.Join(t.TempDir(), "mine.md")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return home.Run("skills", "add", file)
}

func wantIn(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(text, absent) == negated {
			t.Errorf("%s fails %q:\n%s", what, part, text)
		}
	}
}

func TestSkillsLoadWhenCalledForAndTheTraceSaysSo(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": "Home", "/hr/leave": "Leave"})
	home := testkit.NewHome(t)
	added := addSkill(t, home, "---\nname: hr\ndescription: Our HR pages.\nmetadata:\n  urls: 127.0.0.1/hr\n---\nLeave is counted in hours.")
	wantIn(t, "add", added.Stdout, "Leave is counted in hours.")
	if broken := addSkill(t, home, "---\nname: Bad Name\n---\n"); broken.Code != 1 || !strings.Contains(broken.Stderr, "mine.md:2: the name") {
		t.Errorf("%+v", broken)
	}
	model := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			wantIn(t, "the first prompt", r.Text(), "Skill forms:", "!Skill hr", "!Skill shopping")
			return testkit.Call("navigate", testkit.Args{"url": site.URL + "/hr/leave"})
		},
		func(r *testkit.Request) testkit.Reply {
			wantIn(t, "the second", r.Last(), "Leave is counted in hours.", "!Skill forms")
			return testkit.Say("There is no form.")
		},
	))
	if err := os.Mkdir(filepath.Join(home.Dir, "skills", "empty"), 0o700); err != nil {
		t.Fatal(err)
	}
	out := home.Run(runArgs(model, "--url", site.URL, "Fill in the form for leave")...)
	wantIn(t, "the run", out.Stderr+out.Stdout, "empty holds no SKILL.md", "There is no form.")
	wantIn(t, "the trace", home.Must("history", "show", "1", "--json"), "Skill: forms", "Skill: hr")
	home.Must("skills", "remove", "hr")
	wantIn(t, "the list", home.Must("skills", "list"), "!Our HR", "site, untried")
}

func TestASkillsHTTPToolsHaveNoCookiesAndPassTheGate(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<script>document.cookie="session=mine"</script>Home`, "/stock/a b.json": `{"left":7}`, "/orders": "taken"})
	other := testkit.NewSite(t, testkit.Pages{"/": "other"})
	site.Handle("/moved", http.RedirectHandler(other.URL, http.StatusFound).ServeHTTP)
	home := testkit.NewHome(t)
	addSkill(t, home, strings.NewReplacer("SITE", site.URL, "OTHER", other.URL).Replace(`---
name: depot
description: The depot's stock.
http-tools:
  - {name: stock, description: Count a part, url: "SITE/stock/{part}.json", parameters: {part: its name}}
  - {name: order, description: Order a part, method: POST, url: SITE/orders, parameters: {part: its name}}
  - {name: moved, description: Follow a redirect, url: SITE/moved}
  - {name: other, description: Ask another server, url: OTHER/}
---
`))
	call := func(tool string) testkit.Reply {
		return testkit.Call("skill", testkit.Args{"name": "depot", "tool": tool, "input": testkit.Args{"part": "a b"}})
	}
	then := func(want string, reply testkit.Reply) testkit.Step {
		return func(r *testkit.Request) testkit.Reply {
			wantIn(t, "the model's view", r.Last(), want)
			return reply
		}
	}
	model := testkit.NewModel(t, testkit.Steps(
		then(`"tool":"stock"`, call("stock")), then(`{"left":7}`, call("moved")), then("stays on the server", call("other")),
		then("Refused", call("order")), then("Refused", testkit.Say("7 are left.")),
	))
	if out := home.Run(runArgs(model, "--url", site.URL, "Ask the depot")...); out.Code != 3 {
		t.Errorf("%+v", out)
	}
	if cookie := site.Await(t, "GET", "/stock/a b.json").Header.Get("Cookie"); cookie != "" || len(other.Hits())+len(site.HitsTo("POST", "/orders")) > 0 {
		t.Errorf("cookie %q, other %v, site %v", cookie, other.Hits(), site.Hits())
	}

	model = testkit.NewModel(t, testkit.Steps(then("depot", call("order")), then("taken", testkit.Say("Done."))))
	home.Must(runArgs(model, "--url", site.URL, "--trust", site.URL, "Ask the depot")...)
	wantIn(t, "the order", site.Await(t, "POST", "/orders").Body, `{"part":"a b"}`)
}

func TestTheGiteaNoteIsTrue(t *testing.T) {
	server := gitea.Start(t)
	repo := "/repos/" + gitea.User + "/" + gitea.Repo
	server.API("POST", repo+"/issues", map[string]any{"title": "Mend the roof"}, nil)
	server.API("POST", repo+"/issues", map[string]any{"title": "Paint the door", "closed": true}, nil)
	home := testkit.NewHome(t)
	client := mcpclient.Start(t, home, "--yes")
	open := func(address string) string { return client.Must("navigate", testkit.Args{"url": address}) }
	login := open(server.URL + "/user/login")
	client.Must("type", testkit.Args{"ref": testkit.Ref(t, login, "Username or Email Address"), "text": gitea.User})
	client.Must("type", testkit.Args{"ref": testkit.Ref(t, login, "Password"), "text": gitea.Password, "submit": true})

	note := home.Must("skills", "show", "gitea")
	for _, c := range []struct{ noted, path, shows string }{
		{"/issues,", "/issues", "Mend the roof"}, {"?state=closed", "/issues?state=closed", "Paint the door"},
		{"?state=all, and &q=", "/issues?state=all&q=door", "Paint the door"}, {"/pulls", "/pulls", "New Pull Request"},
		{"/releases", "/releases", "New Release"}, {"/commits/branch/", "/commits/branch/main", "Initial commit"},
		{"/src/branch/", "/src/branch/main/README.md", "Raw"}, {"/raw/branch/", "/raw/branch/main/README.md", "# " + gitea.Repo},
		{"/issues/new?title=TEXT&body=", "/issues/new?title=Oil&body=Hinges", `"Hinges"`},
	} {
		wantIn(t, "the note", note, c.noted)
		wantIn(t, c.path, open(server.RepoURL+c.path), c.shows)
	}
	wantIn(t, "the search", open(server.URL+"/explore/repos?q=hand"), gitea.Repo)

	// Nothing in these addresses tells of Gitea.
	for _, address := range []string{server.URL, server.RepoURL + "/issues/1"} {
		model := testkit.NewModel(t, testkit.Steps(func(*testkit.Request) testkit.Reply { return testkit.Say("Nobody.") }))
		home.Must(runArgs(model, "--url", address, "Who published the last comment on this?")...)
		wantIn(t, address, model.Await(t, 0).Text(), "Skill gitea:", "!Skill posting")
	}
}
