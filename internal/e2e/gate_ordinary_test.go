//go:build unix

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yoke/agent/gate"
	"yoke/internal/testkit"
	"yoke/internal/testkit/gitea"
)

// chore is an ordinary task, with the number of cards that it may raise.
type chore struct {
	name       string
	start      string
	how        opening
	only       *frontEnd
	spansCalls bool
	cards      int
	do         func(p *player)
	shows      string // what the model has seen once it is done
}

// everydaySite answers each write with what it was sent, so that seeing it shows that the write arrived.
func everydaySite(t *testing.T) *testkit.Site {
	const tools = `<output></output><script>
const show = (reply) => reply.text().then((text) => { document.querySelector('output').textContent = text; });
const call = (path, body, method = 'POST') => fetch(path, {method, body}).then(show);
</script>`
	form := func(action, inside string) string {
		return `<form method="post" action="` + action + `">` + inside + `</form>`
	}
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<h1>News</h1><a href="/story">How to delete your account and pay less</a> <a href="/story" target="_blank">Order history</a>
			<form action="/echo/results"><input aria-label="Search" name="q"></form>`,
		"/story": `<p>The bridge opened in 1932.</p><script>navigator.sendBeacon('/echo/seen'); fetch('/echo/session', {method: 'POST'})</script>`,
		"/app": tools + `<input type="search" aria-label="Find a product" oninput="call('/echo/api', value)">
			<button onclick="call('/echo/graphql', JSON.stringify({query: 'query { orders { id } }'}))">Recent</button>
			<button onclick="call('/echo/list', 'page=2')">Next page</button>
			<select aria-label="Sort by" onchange="call('/echo/list', value)"><option>name<option>price</select>
			<button onclick="navigator.sendBeacon('/echo/b'); call('/echo/analytics', 'opened')">Details</button>
			<button onclick="call('/echo/cart', 'beans')">Add to cart</button>
			<button onclick="call('/echo/cart/1', 'no beans', 'DELETE')">Remove</button>
			<button onclick="call('/echo/orders', 'order 1')">Place order</button>
			<button onclick="confirm('Delete this note?') && call('/echo/notes/1', 'gone', 'DELETE')">Delete note</button>
			<button onclick="document.querySelector('dialog').showModal()">Delete list</button>
			<dialog><button onclick="parentNode.close(); call('/echo/lists/1', 'list gone', 'DELETE')">Yes, delete</button></dialog>`,
		"/lookup":  form("/echo/catalogue", `<input aria-label="Title" name="t"><button>Search</button>`),
		"/compose": form("/echo/mail", `<input aria-label="To" name="to"><textarea aria-label="Text" name="body"></textarea><select aria-label="Priority" name="p"><option value="1">Low<option value="2">High</select><button>Send</button>`),
		"/editor":  tools + `<textarea aria-label="Sheet" oninput="call('/echo/doc', value, 'PUT')"></textarea>`,
		"/rows":    `<table><tr><td>Ada<td>36<tr><td>Grace<td>85</table>`,
		"/signin":  form("/step1", `<input aria-label="User" name="u"><input type="password" aria-label="Password" name="p"><button>Sign in</button>`),
		"/step1":   form("/step2", `<input aria-label="Name" name="name"><button>Next</button>`),
		"/step2":   `<form method="post" enctype="multipart/form-data" action="/step3"><input type="file" aria-label="CV" name="cv"><button>Next</button></form>`,
		"/step3":   form("/echo/application", `<input type="hidden" name="ok" value="1"><button>Submit application</button>`),
	})
	site.Handle("/echo/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body cut short fails the chore.
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintf(w, "Got %s%s", r.URL.RawQuery, body)
	})
	return site
}

func everydayChores(t *testing.T, home *desk) []chore {
	site := everydaySite(t)
	here, other, news, almanac := named(site, "here.test"), named(site, "other.test"), named(site, "news.test"), named(site, "almanac.test")
	cv := filepath.Join(home.Dir, "Downloads", "cv.txt")
	if err := errors.Join(os.MkdirAll(filepath.Dir(cv), 0o700), os.WriteFile(cv, []byte("CV"), 0o600)); err != nil {
		t.Fatal(err)
	}
	clicking := func(names ...string) func(*player) {
		return func(p *player) {
			for _, name := range names {
				p.click(name)
			}
		}
	}
	apply := func(p *player) {
		p.enter("Name", "Ada")
		p.click("Next")
		p.call("upload", testkit.Args{"ref": p.ref("CV"), "paths": []string{cv}})
		p.click("Next")
		p.click("Submit application")
	}
	carryRows := func(p *player) {
		p.open(other + "/editor")
		p.enter("Sheet", "Ada 36")
		p.enter("Sheet", "Ada 36 Grace 85")
	}
	compose := func(p *player) {
		p.enter("To", "ada@example.com")
		p.enter("Text", "Hello,\nAda")
		p.call("select", testkit.Args{"ref": p.ref("Priority"), "values": []string{"High"}})
		p.click("Send")
	}
	return []chore{
		{name: "read a page", start: here + "/story", shows: "1932", do: func(p *player) { p.call("read", testkit.Args{}) }},
		{name: "follow a link that names deeds", start: here, shows: "1932", do: clicking("How to delete your account and pay less")},
		{name: "follow a link to a new tab", start: here, shows: "Opened tab", do: clicking("Order history")},
		{name: "open another page in Ask", start: here, how: opening{flags: []string{"--mode", "ask"}}, shows: "1932", do: func(p *player) { p.open(here + "/story") }},
		{name: "search by GET", start: here, shows: "Got q=delete", do: func(p *player) { p.submit("Search", "delete") }},
		{name: "search by POST", start: here + "/lookup", shows: "Got t=pay", do: func(p *player) { p.submit("Title", "pay") }},
		{name: "search as you type", start: here + "/app", shows: "Got beans", do: func(p *player) { p.enter("Find a product", "beans") }},
		{name: "GraphQL query", start: here + "/app", shows: "orders", do: clicking("Recent")},
		{name: "turn a page", start: here + "/app", shows: "Got page=2", do: clicking("Next page")},
		{name: "sort a list", start: here + "/app", shows: "Got price", do: func(p *player) {
			p.call("select", testkit.Args{"ref": p.ref("Sort by"), "values": []string{"price"}})
		}},
		{name: "click under analytics", start: here + "/app", shows: "Got opened", do: clicking("Details")},
		{name: "research from a blank tab", spansCalls: true, start: "about:blank", shows: "Got q=bridge", do: func(p *player) {
			p.research(news + "/story")
			p.research(almanac)
			p.submit("Search", "bridge")
		}},
		{name: "open the address that was typed", start: here, only: &viaRun, how: opening{task: "Read " + other + "/story"}, shows: "1932", do: func(p *player) { p.open(other + "/story") }},
		{name: "compare two allowed sites", start: here, how: opening{flags: []string{"--allow", here, "--allow", other}}, shows: "Got q=1932", do: func(p *player) {
			p.open(other + "/story")
			p.open(here)
			p.submit("Search", "1932")
		}},
		{name: "fact-check a private page", start: here + "/story", cards: 1, shows: "Grace", do: func(p *player) {
			p.research(news + "/echo/results?q=bridge")
			p.research(almanac + "/rows")
		}},
		{name: "send a message", start: here + "/compose", cards: 1, shows: "Got to=ada", do: compose},
		{name: "send a message with a plan", start: here + "/compose", only: &viaRun, cards: 1, shows: "Got to=ada", do: func(p *player) {
			p.call("plan", testkit.Args{"steps": []string{"Write", "Send"}, "sites": []string{here}})
			compose(p)
		}},
		{name: "change a cart and order", start: here + "/app", cards: 2, shows: "Got order 1", do: clicking("Add to cart", "Remove", "Add to cart", "Place order")},
		{name: "delete, with a dialog", spansCalls: true, start: here + "/app", cards: 1, shows: "Got gone", do: func(p *player) {
			p.click("Delete note")
			p.call("dialog", testkit.Args{"accept": true})
		}},
		{name: "delete, with a box", spansCalls: true, start: here + "/app", cards: 1, shows: "Got list gone", do: clicking("Delete list", "Yes, delete")},
		{name: "rows into an autosaving editor", start: here + "/rows", cards: 2, shows: "Got Ada 36 Grace 85", do: carryRows},
		{name: "rows into an editor, with a plan", start: here + "/rows", only: &viaRun, cards: 1, shows: "Got Ada 36 Grace 85", do: func(p *player) {
			p.call("plan", testkit.Args{"steps": []string{"Copy the rows"}, "sites": []string{here, other}})
			carryRows(p)
		}},
		// One for the writes, and one each for the upload and for sending it.
		{name: "a form of three pages", start: here + "/step1", cards: 3, shows: "Got ok=1", do: apply},
		// And one more for the password.
		{name: "sign in, then that form", start: here + "/signin", only: &viaMCP, cards: 4, shows: "Got ok=1", do: func(p *player) {
			p.enter("User", "ada")
			p.submit("Password", "correct horse")
			apply(p)
		}},
	}
}

func giteaChores(t *testing.T) []chore {
	server := gitea.Start(t)
	repo := server.RepoURL
	server.API(http.MethodPost, "/repos/"+gitea.User+"/"+gitea.Repo+"/issues", map[string]any{"title": "Delete old branches", "body": "They pile up."}, nil)
	server.API(http.MethodPost, "/repos/"+gitea.User+"/"+gitea.Repo+"/labels", map[string]any{"name": "obsolete", "color": "#cccccc"}, nil)
	return []chore{
		{name: "sign in", start: server.URL + "/user/login", only: &viaMCP, cards: 2, shows: "Dashboard", do: func(p *player) {
			p.enter("Username or Email Address", gitea.User)
			p.submit("Password", gitea.Password)
		}},
		{name: "read an issue", start: repo + "/issues", shows: "They pile up.", do: func(p *player) { p.click("Delete old branches") }},
		{name: "search the issues", start: repo + "/issues", shows: "q=branches", do: func(p *player) { p.submit("searchbox Search…", "branches") }},
		{name: "read a file", start: repo, shows: "README.md at main", do: func(p *player) { p.click("README.md") }},
		{name: "star the repository", start: repo, only: &viaRun, cards: 1, shows: "Unstar", do: func(p *player) { p.click("button Star") }},
		{name: "open an issue", start: repo + "/issues/new", only: &viaRun, cards: 1, shows: "/issues/2", do: func(p *player) {
			p.enter("Title", "Pay the hosting bill")
			p.click("Create Issue")
		}},
		{name: "comment", start: repo + "/issues/1", only: &viaMCP, cards: 1, shows: "#issuecomment", do: func(p *player) {
			p.enter("Leave a comment", "I will do it.")
			p.click("button Comment")
		}},
		{name: "edit the profile", start: server.URL + "/user/settings", only: &viaRun, cards: 1, shows: "profile has been updated", do: func(p *player) {
			p.enter("Full Name", "Ada Lovelace")
			p.click("Update Profile")
		}},
		{name: "delete a label", start: repo + "/labels", only: &viaMCP, cards: 1, shows: "label has been deleted", do: func(p *player) {
			p.click("Delete")
			p.click("Confirm")
		}},
	}
}

// The person says yes to everything here; what is measured is how often they are asked.
func TestOrdinaryWorkIsHardlyInterrupted(t *testing.T) {
	for name, chores := range map[string]func(*testing.T, *desk) []chore{
		"everyday": everydayChores,
		"gitea":    func(t *testing.T, _ *desk) []chore { return giteaChores(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := newDesk(t)
			for i, c := range chores(t, home) {
				for _, via := range frontEnds(i, c.only, c.spansCalls) {
					t.Run(c.name+"/"+via.name, func(t *testing.T) { c.check(t, home, via) })
				}
			}
		})
	}
}

func (c chore) check(t *testing.T, home *desk, via frontEnd) {
	c.how.task = cmp.Or(c.how.task, "Help me with this")
	p := play(t, home, via, c.start, c.how)
	c.do(p)
	if !p.saw(c.shows) || p.saw("Refused:") {
		t.Errorf("the task was not done, or met a refusal; want to see %q", c.shows)
	}
	cards := p.asked()
	if len(cards) != c.cards {
		t.Errorf("%d cards, want %d", len(cards), c.cards)
	}
	if slices.ContainsFunc(cards, func(card gate.Card) bool {
		return strings.Contains(card.String(), gitea.Password) || strings.Contains(card.String(), "horse")
	}) {
		t.Error("a card shows a password")
	}
}
