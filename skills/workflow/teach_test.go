package workflow_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/agent"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/internal/testkit/gitea"
	"yoke/launcher"
	"yoke/skills/workflow"
)

// person works a browser's window through the X server. The debug port only tells them where to point.
type person struct {
	*rig
	browser  launcher.Options
	display  *testkit.Display
	teaching bool // they wait for the page to say that it is being recorded
	eyes     *port.Conn
}

func newPerson(t *testing.T, start string) *person {
	t.Helper()
	p := &person{display: testkit.NewDisplay(t)}
	t.Setenv("DISPLAY", p.display.Name)
	p.browser = testkit.Browser(t)
	p.browser.Headless = false
	p.eyes, p.rig = testkit.Connect(t, p.browser), rigOn(t, p.browser, func(o *agent.Options) { o.Attended = true })
	p.must(p.agent.Open(testkit.Context(t), start))
	return p
}

// look evaluates an expression in the tab whose address ends so, and returns nil while it cannot.
func (p *person) look(page, expression string) (numbers []float64) {
	ctx := testkit.Context(p.T)
	open, err := port.Call(ctx, p.eyes.Browser(), port.GetTabs, protocol.Empty{})
	p.must(err)
	i := slices.IndexFunc(open.Tabs, func(tab port.Tab) bool { return strings.HasSuffix(tab.URL, page) })
	if i < 0 {
		return nil
	}
	attached, err := port.Call(ctx, p.eyes.Browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: open.Tabs[i].TargetID, Flatten: new(true)})
	p.must(err)
	defer port.Send(p.eyes.Browser(), target.DetachFromTarget, target.DetachFromTargetParams{SessionID: attached.SessionID})
	seen, err := port.Call(ctx, p.eyes.Session(attached.SessionID), runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true), AwaitPromise: new(true)})
	if err != nil || seen.ExceptionDetails != nil || json.Unmarshal(seen.Result.Value, &numbers) != nil {
		return nil
	}
	return numbers
}

// sees waits for an element, and returns its middle on the screen.
func (p *person) sees(page, selector string) (at []float64) {
	p.Helper()
	testkit.Eventually(p.T, selector+" on "+page, func() bool {
		at = p.look(page, fmt.Sprintf(`(async () => {
			const el = [...document.querySelectorAll(%q)].find((el) => el.checkVisibility());
			const recording = getComputedStyle(document.documentElement, '::after').content.includes('recording');
			if (document.readyState !== 'complete' || recording !== %t) return null;
			el.scrollIntoView({block: 'nearest'});
			await Promise.allSettled(document.getAnimations().filter((a) => a.effect.getTiming().iterations === 1).map((a) => a.finished));
			await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
			const box = el.getBoundingClientRect(), edge = (outerWidth - innerWidth) / 2;
			return [screenX + edge + box.left + box.width / 2, screenY + outerHeight - innerHeight - edge + box.top + box.height / 2];
		})()`, selector, p.teaching))
		return at != nil
	})
	return at
}

func (p *person) click(page, selector string) {
	p.Helper()
	p.clickAt(p.sees(page, selector))
}

func (p *person) clickAt(at []float64) {
	p.display.Xdotool("mousemove", strconv.Itoa(int(at[0])), strconv.Itoa(int(at[1])), "click", "1")
}

func (p *person) write(page, selector, text string) {
	p.Helper()
	p.click(page, selector)
	p.display.Xdotool("type", text)
}

func (p *person) teach(name string, do func()) *workflow.Workflow {
	p.Helper()
	lesson, err := cdp.BeginLesson(testkit.Context(p.T), testkit.Connect(p.T, p.browser))
	p.must(err)
	p.teaching = true
	do()
	p.teaching = false
	draft, err := workflow.FromLesson(lesson.End())
	p.must(err)
	return p.save(name, draft)
}

func TestTeachingAcrossPagesAndFrames(t *testing.T) {
	const fills = `<style>body{margin:0}input{width:100vw;height:100vh}</style>`
	site := testkit.NewSite(t, testkit.Pages{
		"/":      `<h1>Desk</h1><p>Nothing here</p><a id=detour href=/help>Help</a> <div id=start style="cursor:pointer;width:9em" onclick="location='/order'">New order</div>`,
		"/help":  `<h1>Help</h1><a href=/>Desk</a>`,
		"/near":  fills + `<input aria-label=Recipient oninput="parent.document.forms[0].to.value=value">`,
		"/far":   fills + `<form method=post action=/noted><input name=note aria-label="Gift note"></form>`,
		"/noted": `<script>parent.postMessage('', '*')</script>Noted`,
		"/done":  `<h1>Done</h1>`,
	})
	site.Handle("GET /order", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><h1>Order</h1><iframe id=near src=/near></iframe><iframe id=far src=%s/far></iframe>
			<script>onmessage = () => document.body.className = 'noted'</script>
			<form method=post action=/done><input type=hidden name=to>
			<label>Size <select name=size><option>Small<option>Medium<option>Large</select></label>
			<label id=rush><input type=checkbox name=rush> Rush</label>
			<label>Password <input type=password id=secret></label><button>Order</button></form>`, site.CrossURL)
	})
	p := newPerson(t, site.URL)
	w := p.teach("order", func() {
		p.click("/", "p")
		p.click("/", "#detour")
		p.click("/help", "a")
		p.click("/", "#start")
		p.write("/order", "#near", "Adaa\b Lovelace")
		p.write("/order", "#far", "Many happy returns\n")
		p.sees("/order", ".noted")
		p.click("/order", "#rush")
		p.display.Xdotool("key", "shift+Tab", "Down", "Down")
		p.write("/order", "#secret", "hunter2hunter2")
		p.click("/order", "button")
		p.sees("/done", "h1")
	})
	hasSteps(t, w, site.URL, "go /", `click clickable "New order"`, `type textbox "Recipient"`, `type textbox "Gift note"`,
		`check checkbox "Rush"`, `select combobox "Size"`, `type textbox "Password"`, `click button "Order"`)
	lacks(t, w.Text(), "Ada", "happy", "hunter2", "Large")
	defaults, err := p.Defaults(t.Context(), w)
	if want := "map[gift_note:Many happy returns recipient:Ada Lovelace size:Large]"; err != nil || fmt.Sprint(defaults) != want {
		t.Errorf("the store keeps %v (%v), want %s", defaults, err, want)
	}

	// The replay stops for the password, which the person types again.
	ended := make(chan workflow.Report)
	replay := p.prepare(w, "recipient=Bo", "gift_note=Congratulations", "size=Medium")
	replay.Patience = testkit.Patience
	go func() { ended <- p.run(replay) }()
	testkit.Eventually(t, "the hand-over", func() bool { return p.look("/order", `document.title.includes('paused') ? [1] : null`) != nil })
	p.write("/order", "#secret", "hunter2hunter2\n")
	p.sees("/done", "h1")
	p.agent.Resume()
	holds(t, (<-ended).Answer, "order is done")
	hasPosts(t, site, "/noted note=Many+happy+returns", "/done to=Ada+Lovelace&size=Large&rush=on", "/noted note=Congratulations", "/done to=Bo&size=Medium&rush=on")
}

func TestTeachingFollowsTabsDialogsAndTheAddressBar(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{
		"/":     `<h1>Start</h1>`,
		"/desk": `<a href=/bin target=_blank>Bin</a>`,
		"/bin":  `<form method=post action=/done onsubmit="document.activeElement.blur(); return confirm('Sure?')"><button>Empty</button></form>`,
		"/done": `<h1>Done</h1>`,
	})
	p := newPerson(t, site.URL)
	w := p.teach("empty", func() {
		p.click("/", "h1")
		addressBar := p.look("/", "[screenX + outerWidth / 2, screenY + 62]")
		p.clickAt(addressBar)
		p.display.Xdotool("type", site.URL+"/desk\n")
		p.click("/desk", "a")
		p.click("/bin", "button")
		testkit.Eventually(t, "the dialog's answer", func() bool {
			p.display.Xdotool("key", "Return")
			return len(site.HitsTo(http.MethodPost, "/done")) > 0
		})
		p.sees("/done", "h1")
	})
	w.Steps = slices.DeleteFunc(w.Steps, func(s workflow.Step) bool { return s.Verb == "press" }) // A key may come after the dialog has gone.
	hasSteps(t, w, site.URL, "go /desk", `click link "Bin"`, "tab 2", `click button "Empty"`, "dialog accept")
	p.replay(w)
	if got := len(site.HitsTo(http.MethodPost, "/done")); got != 2 {
		t.Errorf("the bin was emptied %d times", got)
	}
}

func TestAWorkflowTaughtOnGiteaReplaysWithOtherValues(t *testing.T) {
	server, repo := giteaWithLabels(t)
	p := newPerson(t, server.URL+"/user/login?redirect_to="+repo)
	// A typed password brings up Chrome's offer to save it, which covers the issue's sidebar.
	p.sees(repo, "#password")
	p.look(repo, fmt.Sprintf(`(async () => {
		const body = new URLSearchParams(new FormData(document.querySelector('#password').form));
		body.set('user_name', %q), body.set('password', %q);
		await fetch('/user/login', {method: 'POST', body});
		location = %q;
	})()`, gitea.User, gitea.Password, repo))
	p.sees(repo, "#readme")

	w := p.teach("issue", func() {
		p.click(repo, `a.item[href$="`+repo+`/issues"]`)
		p.click("/issues", ".issue-list-new")
		p.write("/issues/new", "#issue_title", "Water the plants")
		p.write("/issues/new", "textarea[name=content]", "They look dry.")
		p.click("/issues/new", ".issue-sidebar-combo:has([name=label_ids]) .dropdown")
		p.click("/issues/new", ".menu.visible .item:has(.label)")
		p.click("/issues/new", "#issue_title")
		p.click("/issues/new", "#new-issue button.primary")
		p.write("/issues/1", "#comment-form textarea", "I am on it")
		p.click("/issues/1", "#comment-button")
		p.sees("", ".timeline-item.comment[id^=issuecomment]")
	})
	lacks(t, w.Text(), "Water", "dry", "on it")
	p.replay(w, "title=Pay the rent", "leave_a_comment=Before Friday,\nplease.", "labels=money", "leave_a_comment_2=Paid.")

	var issue, comment struct {
		Title, Body string
		Labels      []struct{ Name string }
	}
	var comments []json.RawMessage
	server.API(http.MethodGet, "/repos"+repo+"/issues/2", nil, &issue)
	server.API(http.MethodGet, "/repos"+repo+"/issues/2/comments", nil, &comments)
	if len(comments) != 1 || json.Unmarshal(comments[0], &comment) != nil || comment.Body != "Paid." ||
		issue.Title != "Pay the rent" || fmt.Sprint(issue.Labels) != "[{money}]" || strings.ReplaceAll(issue.Body, "\r", "") != "Before Friday,\nplease." {
		t.Errorf("Gitea has %+v, with %s", issue, comments)
	}
}

// giteaWithLabels also returns its repository's path.
func giteaWithLabels(t *testing.T) (server *gitea.Server, repo string) {
	server, repo = gitea.Start(t), "/"+gitea.User+"/"+gitea.Repo
	for name, about := range map[string]string{"chore": "", "money": "Costs something"} {
		server.API(http.MethodPost, "/repos"+repo+"/labels", map[string]any{"name": name, "description": about, "color": "#cccccc"}, nil)
	}
	return server, repo
}

func TestALabelPickedInARunOnGiteaIsAParameter(t *testing.T) {
	server, repo := giteaWithLabels(t)
	server.API(http.MethodPost, "/repos"+repo+"/issues", map[string]any{"title": "First"}, nil)
	r := newRig(t)
	r.must(r.agent.Open(testkit.Context(t), server.URL+"/user/login"))
	for _, field := range []string{`{"ref":"#user_name","text":"` + gitea.User + `"}`, `{"ref":"#password","text":"` + gitea.Password + `","submit":true}`} {
		_, err := r.agent.Call(testkit.Context(t), "type", []byte(field))
		r.must(err)
	}
	// The count in the link's name has changed by the time of the replay.
	w := r.record("issue", server.URL+repo, click("Issues 1"), click("New Issue"), enter("Title", "Sweep up"),
		click("Labels"), click("chore"), click("Labels"), click("Create Issue"))
	hasSteps(t, w, server.URL, "go "+repo, `click link "Issues 1"`, `click link "New Issue"`, `type textbox "Title"`, `select combobox "Labels"`, `click button "Create Issue"`)
	for i, role := range []string{"combobox", "clickable"} { // It is the second until the page's script has run.
		w.Steps[4].Target.Role = role
		r.replay(w, "title=Bank it", "labels=money")
		var issue struct {
			Title  string
			Labels []struct{ Name string }
		}
		server.API(http.MethodGet, fmt.Sprintf("/repos%s/issues/%d", repo, 3+i), nil, &issue)
		if fmt.Sprint(issue) != "{Bank it [{money}]}" {
			t.Errorf("after a replay with a %s, Gitea has %+v", role, issue)
		}
	}
}
