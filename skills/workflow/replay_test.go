package workflow_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"yoke/agent"
	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/practice"
	"yoke/internal/testkit"
	"yoke/skills/workflow"
)

func startPractice(t *testing.T) *practice.Site {
	t.Helper()
	site, err := practice.Start(practice.DemoSeed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(site.Close)
	return site
}

func TestARunIsSavedLessItsDetoursAndValues(t *testing.T) {
	r, site := newRig(t), startPractice(t)
	w := r.record("enquire", site.URL,
		click("Help"), move{tool: "navigate", args: testkit.Args{"url": "back"}}, move{tool: "click", args: testkit.Args{"ref": 999999}},
		click("Contact"), enter("Name", "Wrong Name"), enter("Email", "ada@example.com"), enter("Name", "Ada Lovelace"),
		choose("Topic", "Billing"), click("Urgent"), click("Send me a copy"), enter("Message", "Where is it?\nThanks"), click("Send message"))
	hasSteps(t, w, site.URL, "go /", `click link "Contact"`, `type textbox "Email"`, `type textbox "Name"`, `select combobox "Topic"`,
		`check radio "Urgent"`, `check checkbox "Send me a copy"`, `type textbox "Message"`, `click button "Send message"`)
	lacks(t, w.Text(), "Ada", "ada@", "Wrong", "Billing", "Where")

	r.replay(w)
	r.replay(w, `Name=Bo "{{email}}" <b>`, "topic=Returns")
	sent := site.State().Enquiries
	other := sent[0]
	other.Name, other.Topic = `Bo "{{email}}" <b>`, "Returns"
	if len(sent) != 3 || sent[1] != sent[0] || sent[2] != other || !other.Copy || other.Priority != "Urgent" {
		t.Errorf("the site got %+v", sent)
	}
	if draft, err := r.LastRun(t.Context(), 0); err != nil || !strings.HasPrefix(draft.Source, "run 1 ") {
		t.Errorf("a replay passed for the last run: %v, %v", draft, err)
	}
}

func TestAChangeToPartOfATextIsReplayed(t *testing.T) {
	r := newRig(t)
	site := testkit.NewSite(t, testkit.Pages{
		"/":      `<form method=post action=/saved><textarea aria-label=Source name=text>Open on Monday. Closed in May.</textarea><button>Save</button></form>`,
		"/saved": "Saved.",
	})
	w := r.record("correct", site.URL, move{"amend", "Source", testkit.Args{"old": "Monday", "text": "Friday"}},
		move{"amend", "Source", testkit.Args{"old": " Closed in May."}}, click("Save"))
	hasSteps(t, w, site.URL, "go /", `amend textbox "Source"`, `amend textbox "Source"`, `click button "Save"`)
	r.replay(w, "old_text=Open", "new_text=Shut")
	missing := r.run(r.prepare(w, "old_text=Sunday"))
	for _, empty := range [][]string{{"old_text"}, {"new_text"}, {"old_text", "new_text"}} {
		replay := r.prepare(w, "old_text=Open")
		for _, name := range empty {
			replay.Values[name] = ""
		}
		if report := r.run(replay); report.Sent || !strings.Contains(report.Message, "{{"+empty[0]+"}} is empty") {
			t.Errorf("without %s: %+v", empty, report)
		}
	}
	saved := site.HitsTo("POST", "/saved")
	if len(saved) != 2 || saved[1].Form.Get("text") != "Shut on Monday." {
		t.Errorf("the site got %+v, and a replay without its old text gave %+v", saved, missing)
	}
}

func TestWhatWasSearchedForNamesTheItem(t *testing.T) {
	r, site := newRig(t), startPractice(t)
	parts := site.State().Parts
	w := r.record("recount", site.URL+"/stock",
		submit("Filter parts", parts[2].Code), click("Edit "+parts[2].Name), enter("Quantity", "77"), click("Save part"))
	lacks(t, w.Text(), parts[2].Code, parts[2].Name)
	r.replay(w, "filter_parts="+parts[5].Code, "quantity=4321")
	if after := site.State().Parts; after[5].Quantity != 4321 || after[2].Quantity != 77 {
		t.Errorf("the quantities are %d and %d", after[5].Quantity, after[2].Quantity)
	}
}

func TestARunThatOnlyReadsGivesThePage(t *testing.T) {
	r, site := newRig(t), startPractice(t)
	w := r.record("look", site.URL, move{tool: "navigate", args: testkit.Args{"url": site.URL + "/shop?category=Desk&action=edit&token=hush"}})
	hasSteps(t, w, site.URL, "go /shop?category={{category}}&action=edit&token={{token}}", "read")
	_, err := r.Values(t.Context(), w, nil)
	failsWith(t, err, "look.yaml:", "no value for token")
	holds(t, r.replay(w, "category=Kitchen", "token=a&category=Home").Answer, "Kitchen")
}

// changing serves the page that the test last set.
func changing(t *testing.T) (*testkit.Site, func(string)) {
	site := testkit.NewSite(t, testkit.Pages{"/saved": "<h1>Saved</h1>"})
	var page atomic.Value
	site.Handle("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprint(w, "<!doctype html><meta charset=utf-8>", page.Load())
	})
	return site, func(html string) { page.Store(html) }
}

func posts(site *testkit.Site) (bodies []string) {
	for _, hit := range site.Hits() {
		if hit.Method == http.MethodPost {
			bodies = append(bodies, hit.Path+" "+hit.Body)
		}
	}
	return bodies
}

func hasPosts(t *testing.T, site *testkit.Site, want ...string) {
	t.Helper()
	if got := posts(site); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the site got %q, want %q", got, want)
	}
}

func list(names ...string) string {
	var html strings.Builder
	html.WriteString("<h1>People</h1><form method=post action=/saved><table>")
	for _, name := range names {
		fmt.Fprintf(&html, "<tr><td>%s<td>Member<td><button name=who value='%[1]s'>Promote</button>", name)
	}
	return html.String() + "</table></form>"
}

func TestARowIsNeverStoodInFor(t *testing.T) {
	for name, first := range map[string]string{"among others": list("Ann", "Bo", "Cy"), "alone": list("Bo")} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			site, show := changing(t)
			show(first)
			w := r.record("promote", site.URL, click("Bo > Promote"))
			show(list("Bo Diddley", "Cy", "Bo", "Ann"))
			r.replay(w)
			show(list("Bo Diddley"))
			r.fails(w, "promote.yaml:", `the page has no button "Promote" in the row of "Bo"`)
			show(list("Bo", "Bo"))
			r.fails(w, "2 controls fit")
			hasPosts(t, site, "/saved who=Bo", "/saved who=Bo")
		})
	}
}

const noteForm = `<h1>Notes</h1><form method=post action=/saved><label>Note <input name=note></label><button>Keep</button></form>`

func TestEachStepChecksItsOutcome(t *testing.T) {
	r := newRig(t)
	site, show := changing(t)
	site.Handle("POST /refuses", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "No.", http.StatusUnprocessableEntity) })
	site.Handle("POST /hangs-up", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) })
	site.Handle("POST /", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><p role=alert style="color:#c00">That note exists</p>`)
	})
	show(noteForm)
	w := r.record("note", site.URL, enter("Note", "milk and eggs"), click("Keep"))
	for _, c := range []struct {
		old, now, cause string
		sent            bool
	}{
		{"name=note", "name=note maxlength=3", "did not take the text", false},
		{"name=note", "name=note pattern=[0-9]+", "should have sent something", false},
		{"/saved", "/refuses", "the site answered 422", false},
		{"/saved", "/", `should have led to /saved, and led to /; the page says "That note exists"`, true},
		{"/saved", "/hangs-up", "may or may not have taken effect", true},
	} {
		show(strings.Replace(noteForm, c.old, c.now, 1))
		if report := r.fails(w, c.cause); report.Sent != c.sent {
			t.Errorf("%s: sent is %t", c.cause, report.Sent)
		}
	}
	if got := len(site.HitsTo(http.MethodPost, "/hangs-up")); got != 1 {
		t.Errorf("a request with no answer was sent %d times", got)
	}
}

const noteSteps = `
parameters:
  note: {default: milk}
steps:
  - go: SITE/
  # The box has no id.
  - type: textbox "Note"
    value: "{{note}}"
  - click: button "Keep"
    expect: {sends: true, page: /saved}
  # And we are done.
`

func TestAReplayPassesTheGate(t *testing.T) {
	r := newRig(t, func(o *agent.Options) { o.Gate.Yes = false })
	site, show := changing(t)
	show(noteForm)
	if report := r.fails(r.write(site.URL, noteSteps)); report.Outcome != event.NeedsPerson || report.Sent {
		t.Errorf("with nobody to ask, it ended as %+v", report)
	}
	r.fails(r.write(site.URL, "steps:\n  - go: SITE/\n  - eval: document.forms[0].submit()"), "needs dev mode")
	r.fails(r.write(site.URL, "steps:\n  - go: SITE/\n  - go: "+site.CrossURL+"/saved"), "step 2 of 2")
	hasPosts(t, site)
	if hits := site.HitsTo(http.MethodGet, "/saved"); len(hits) > 0 {
		t.Errorf("another site was opened unasked: %v", hits)
	}
}

func TestTheModelMendsOneStepAndNoMore(t *testing.T) {
	r := newRig(t)
	site, show := changing(t)
	show(strings.NewReplacer("Note <", "Reminder <", "Keep", "Store it").Replace(noteForm))
	w := r.write(site.URL, noteSteps)

	// Left to itself, the model would type its own words and send them.
	r.model.moves = []move{enter("Reminder", "my own words"), click("Store it"), click("Saved")}
	report := r.run(r.prepare(w))
	if report.Outcome != event.Success || len(r.model.moves) != 1 {
		t.Fatalf("with %d moves left, it ended as %+v", len(r.model.moves), report)
	}
	hasPosts(t, site, "/saved note=milk")
	holds(t, w.Describe(report.Repairs), `Step 3 was click button "Keep", and is now click button "Store it".`)

	r.must(r.SaveRepairs(w, report.Repairs))
	mended, err := r.Load(w.Name)
	r.must(err)
	holds(t, mended.Text(), "# The box has no id.", "# And we are done.", `textbox "Reminder"`, `"{{note}}"`)
	r.replay(mended, "note=tea")
	hasPosts(t, site, "/saved note=milk", "/saved note=tea")
	failsWith(t, r.SaveRepairs(w, report.Repairs), "has changed")
}

func TestMendingClearsTheWay(t *testing.T) {
	r := newRig(t)
	site, show := changing(t)
	show(noteForm + `<div role=dialog style="position:fixed;inset:0;background:#fff">Join us! <button onclick="this.parentNode.remove()">No thanks</button></div>`)
	w := r.write(site.URL, noteSteps)
	r.model.moves = []move{click("No thanks")}
	report := r.run(r.prepare(w))
	if report.Outcome != event.Success {
		t.Fatalf("it ended as %+v", report)
	}
	r.must(r.SaveRepairs(w, report.Repairs))
	mended, err := r.Load(w.Name)
	r.must(err)
	r.replay(mended)
	show(noteForm)
	r.replay(mended)
	hasPosts(t, site, "/saved note=milk", "/saved note=milk", "/saved note=milk")
}

func TestAModelThatGivesUpFailsTheStep(t *testing.T) {
	r := newRig(t)
	site, show := changing(t)
	show("<h1>Closed</h1>")
	report := r.run(r.prepare(r.write(site.URL, noteSteps)))
	holds(t, report.Message, "written.yaml:7: step 2 of 3", "the model found nothing")
}

func TestStepsWrittenByHand(t *testing.T) {
	r := newRig(t, func(o *agent.Options) { o.Gate.Mode = gate.Dev })
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<h1>Desk</h1><a href=/form target=_blank>Form</a>`,
		"/form": `<form method=post action=/saved enctype=multipart/form-data onsubmit="return confirm('Sure?')">
			<label>File <input type=file name=f></label><button hidden>Send</button></form>
			<script>setTimeout(() => document.querySelector('button').hidden = false, 1200)</script>`,
		"/saved": "<p>Thank you",
	})
	w := r.write(site.URL, `
parameters: {file: , words: }
steps:
  - go: SITE/
  - click: Form
    expect: {tab: yes}
  - tab: 2
  - upload: File
    value: "{{file}}"
  - click: Send
    expect: {dialog: true}
  - dialog: accept
    expect: {sends: true, text: Thank you}
  - tab: 1
  - read
  - eval: "{{words}}.length + 1000"
  - screenshot: desk`)
	file := filepath.Join(t.TempDir(), "my report.txt")
	r.must(os.WriteFile(file, []byte("the figures"), 0o600))
	answer := r.replay(w, "file="+file, "words=\"'`); close()").Answer
	holds(t, answer, "# Desk", "1013")
	holds(t, site.Await(t, http.MethodPost, "/saved").Body, "the figures")
	_, picture, _ := strings.Cut(answer, "Saved ")
	if info, err := os.Stat(picture); err != nil || info.Size() == 0 {
		t.Errorf("no picture at %q: %v", picture, err)
	}
}

func TestRowsAreNeverDoneTwice(t *testing.T) {
	r := newRig(t)
	site, show := changing(t)
	show(strings.Replace(noteForm, "/saved", "/take", 1))
	ctx, stop := context.WithCancel(testkit.Context(t))
	defer stop()
	stopped := make(chan struct{})
	var isFull atomic.Bool
	isFull.Store(true)
	site.Handle("POST /take", func(w http.ResponseWriter, request *http.Request) {
		switch note := request.FormValue("note"); {
		case note == "tea" && isFull.Swap(false):
			http.Error(w, "No.", http.StatusConflict)
		case note == "jam":
			stop()
			<-stopped
		default:
			http.Redirect(w, request, "/saved", http.StatusSeeOther)
		}
	})
	w, path := r.write(site.URL, noteSteps), filepath.Join(t.TempDir(), "rows.csv")
	run := func(ctx context.Context, rows string) workflow.Tally {
		t.Helper()
		r.must(os.WriteFile(path, []byte("\ufeffShopping;\r\n\r\nNote;Aisle\r\n"+rows), 0o600))
		batch, err := r.Batch(ctx, w, path, nil)
		r.must(err)
		tally, err := batch.Run(ctx, r.agent)
		r.must(err)
		return tally
	}
	holds(t, run(ctx, "=1+1;1\r\ntea;2\r\n;\r\njam;3\r\nrice;4\r\n").String(), "1 of 4 rows done, 1 failed, 1 unsure, 1 waiting")
	close(stopped)
	tally := run(testkit.Context(t), "rice;4\r\njam;3\r\ntea;2\r\n=1+1;1\r\nrice;4\r\n")
	holds(t, tally.String(), "4 of 5 rows done (1 of them earlier), 1 unsure")
	hasPosts(t, site, "/take note=%3D1%2B1", "/take note=tea", "/take note=jam", "/take note=rice", "/take note=tea", "/take note=rice")
	results, err := os.ReadFile(tally.Results)
	r.must(err)
	holds(t, string(results), "7,done,'=1+1,", "5,unsure,jam,")
}

func TestAFieldWithNoNameGivesAParameterCalledValue(t *testing.T) {
	trail := event.Trail{Tab: "t1", From: "https://a.example/", To: "https://a.example/", Spots: []cdp.Spot{{Role: "combobox"}}}
	draft, err := workflow.Compile("", []workflow.Deed{{Step: workflow.Step{Verb: "set", Value: "bug"}, Trail: trail}})
	if err != nil || draft.Values["value"] != "bug" {
		t.Errorf("got %+v, %v", draft, err)
	}
}
