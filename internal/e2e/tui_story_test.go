package e2e

import (
	"bytes"
	"context"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"yoke/internal/testkit"
)

func says(text string) testkit.Step {
	return func(*testkit.Request) testkit.Reply { return testkit.Say(text) }
}

func signs(remark string) testkit.Step {
	return func(r *testkit.Request) testkit.Reply {
		return testkit.Call("type", testkit.Args{"ref": r.Ref("Remark"), "text": remark}).Call("click", testkit.Args{"ref": r.Ref("Save")})
	}
}

func nothingSigned(t *testing.T, site *testkit.Site) {
	t.Helper()
	if signed := site.HitsTo(http.MethodPost, "/signed"); len(signed) > 0 {
		t.Fatalf("the site received %+v", signed)
	}
}

// savedFile has the screen save a file, and reads it.
func savedFile(t *testing.T, s *terminal, home *testkit.Home, command, extension string) []byte {
	t.Helper()
	s.say(command)
	var names []string
	s.await("a ."+extension+" file", func() bool {
		names, _ = filepath.Glob(filepath.Join(home.Dir, "yoke-*."+extension))
		return len(names) == 1 && s.shows(filepath.Base(names[0]))
	})
	data, err := os.ReadFile(names[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestScreenFillsInAFormAndKeepsTheConversation(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	model := testkit.NewModel(t, testkit.Steps(
		func(*testkit.Request) testkit.Reply {
			return testkit.Call("plan", testkit.Args{"steps": []string{"Write the remark", "Save it"}})
		},
		signs("Lovely stay"), says("The remark is **saved**."), says("You wrote about a lovely stay."),
	))
	s := openScreen(t, home, model, "--url", site.URL)
	s.sees("Guest book", "ACT")
	s.say(keptTask)
	s.sees("Write the remark", "Approve?", "Lovely stay", "AGENT")
	nothingSigned(t, site)
	s.answer("y")
	if got := site.Await(t, http.MethodPost, "/signed").Form.Get("remark"); got != "Lovely stay" {
		t.Errorf("the site received %q", got)
	}
	s.sees("The remark is saved.", `click "Save"`, "step 3 sent", "Thanks", "idle")

	if _, err := png.Decode(bytes.NewReader(savedFile(t, s, home, "/screenshot", "png"))); err != nil {
		t.Error(err)
	}
	if pdf := savedFile(t, s, home, "/pdf", "pdf"); !bytes.HasPrefix(pdf, []byte("%PDF")) {
		t.Errorf("the PDF starts with %.20q", pdf)
	}
	if report := string(savedFile(t, s, home, "/export html", "html")); !strings.Contains(report, keptTask) || !strings.Contains(report, "data:image/jpeg;base64,/9j/") {
		t.Errorf("the report lacks the task or a picture:\n%.3000s", report)
	}
	s.quit()
	s.sees("The remark is **saved**.", "yoke --continue")
	if tabs := statusOf(t, home).Tabs; len(tabs) != 1 || tabs[0].Title != "Thanks" || tabs[0].Driver != "" {
		t.Errorf("quitting should leave the tab as it is: %+v", tabs)
	}

	s = openScreen(t, home, model, "--continue")
	s.sees(keptTask, "The remark is saved.")
	s.say("What did I write?")
	s.sees("You wrote about a lovely stay.")
	if shown := model.Await(t, 3).Text(); !strings.Contains(shown, keptTask) {
		t.Errorf("the model was not shown the earlier task:\n%s", shown)
	}
}

func TestScreenInAskRefusesAClick(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	model := testkit.NewModel(t, testkit.Steps(
		func(r *testkit.Request) testkit.Reply {
			return testkit.Call("click", testkit.Args{"ref": r.Ref("Save")})
		},
		says("I can only read."),
	))
	s := openScreen(t, home, model, "--yes", "--url", site.URL)
	s.press(keyShiftTab, keyShiftTab)
	s.sees("ASK")
	s.say("Press Save")
	s.sees("I can only read.", "✗ click")
	if told := model.Await(t, 1).Last(); !strings.Contains(told, "Ask") {
		t.Errorf("the model was told %q", told)
	}
	nothingSigned(t, site)
}

// interrupted is a model whose first reply, which would sign the book, is in flight until late is closed.
func interrupted(t *testing.T, late <-chan struct{}) *testkit.Model {
	return testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if r.N > 0 {
			return testkit.Say("I have looked again.")
		}
		select {
		case <-late:
		case <-ctx.Done():
		}
		return signs("made for the old page")(r)
	})
}

func TestScreenTakesOverByKeyAndDrivesWithoutAWindow(t *testing.T) {
	home, late := testkit.NewHome(t), make(chan struct{})
	site := testkit.NewSite(t, testkit.Pages{
		"/":       guestbookPage + `<form method="post" action="/in"><label>Password <input type="password" name="password"></label></form>`,
		"/in":     "<title>Welcome back</title>",
		"/signed": "Saved.",
	})
	model := interrupted(t, late)
	s := openScreen(t, home, model, "--yes", "--url", site.URL, keptTask)
	password := model.Await(t, 0).Ref("Password")
	s.press(keyCtrlO)
	s.sees("YOU", "You are in control", "No window")
	close(late)

	s.say("/secret " + strconv.Itoa(password))
	s.sees("yoke does not store it")
	s.say("opensesame")
	s.sees("✓ you: type")
	s.say("/press Enter")
	if got := site.Await(t, http.MethodPost, "/in").Form.Get("password"); got != "opensesame" {
		t.Errorf("the site received %q", got)
	}
	s.sees("✓ you: press")
	if asked := len(model.Requests()); asked != 1 {
		t.Errorf("the model was asked %d times before the person had resumed", asked)
	}

	s.press(keyCtrlO)
	s.sees("I have looked again.", "idle")
	nothingSigned(t, site)
	resumed := model.Await(t, 1).Text()
	if !strings.Contains(resumed, "Welcome back") || strings.Contains(resumed+home.Must("history", "show", "1", "--json"), "opensesame") {
		t.Errorf("want a fresh view, and the secret nowhere:\n%s", resumed)
	}
}

func TestScreenYieldsToARealClick(t *testing.T) {
	home, display, late := testkit.NewHome(t), testkit.NewDisplay(t), make(chan struct{})
	home.Set("DISPLAY", display.Name)
	site := testkit.NewSite(t, testkit.Pages{"/signed": "Saved.", "/": guestbookPage + `
		<input type="password" aria-label="Passphrase" style="position:fixed;left:0;top:20vh;width:100vw;height:60vh"
			oninput="fetch('/typed/' + this.value.length)">`})
	model := interrupted(t, late)
	s := openScreen(t, home, model, "--yes", "--url", site.URL, keptTask)
	model.Await(t, 0)

	testkit.Eventually(t, "the window to take a click", func() bool {
		display.Xdotool("mousemove", "400", "450", "click", "1")
		return s.shows("YOU")
	})
	close(late)
	display.Xdotool("type", "opensesame")
	site.Await(t, http.MethodGet, "/typed/10")
	s.sees("You are in control")
	if asked := len(model.Requests()); asked != 1 {
		t.Errorf("the model was asked %d times before the person had resumed", asked)
	}

	s.press(keyCtrlO)
	s.sees("I have looked again.")
	nothingSigned(t, site)
	if told := model.Await(t, 1); !strings.Contains(told.Last(), "typed in") || strings.Contains(told.Text(), "opensesame") {
		t.Errorf("the model should learn what the person did, but not what they typed:\n%s", told.Last())
	}
}

func TestScreenStopsAWaitForTheModelAndContinues(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	model := interrupted(t, nil)
	s := openScreen(t, home, model, "--yes", "--url", site.URL, keptTask)
	model.Await(t, 0)
	s.press(keyEsc)
	s.sees("Stopped", "The run is unfinished.")
	s.say("/continue")
	s.sees("I have looked again.")
	nothingSigned(t, site)
}

func TestScreenResumesACrashedRunWithoutRepeatingItsCommit(t *testing.T) {
	home := testkit.NewHome(t)
	site := testkit.NewSite(t, testkit.Pages{"/": `<form method="post" action="/signed"><button>Place order</button></form>`})
	orders := func(r *testkit.Request) testkit.Reply {
		return testkit.Call("click", testkit.Args{"ref": r.Ref("Place order")})
	}
	site.Handle("POST /signed", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s := openScreen(t, home, testkit.NewModel(t, testkit.Steps(orders)), "--yes", "--url", site.URL, keptTask)
	site.Await(t, http.MethodPost, "/signed")
	if err := s.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-s.drained

	forgetful := testkit.NewModel(t, testkit.Steps(
		func(*testkit.Request) testkit.Reply { return testkit.Call("navigate", testkit.Args{"url": site.URL}) },
		orders, says("It may have been ordered already."),
	))
	s = openScreen(t, home, forgetful, "--yes", "--continue")
	s.sees("This run did not reach its end.", "The run is unfinished.")
	s.press(keyCtrlX, "c")
	s.sees("Approve?", "may already have happened")
	s.answer("n")
	s.sees("It may have been ordered already.")
	if signed := site.HitsTo(http.MethodPost, "/signed"); len(signed) != 1 {
		t.Errorf("the site received %+v", signed)
	}
}

func TestScreenRunsTwoTabsSideBySide(t *testing.T) {
	home, site, secondDone := testkit.NewHome(t), guestbook(t), make(chan struct{})
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if !strings.Contains(r.Text(), "the slow question") {
			return testkit.Say("The quick answer.")
		}
		select {
		case <-secondDone:
		case <-ctx.Done():
		}
		return testkit.Say("The slow answer.")
	})
	s := openScreen(t, home, model, "--mode", "ask", "--url", site.URL, "the slow question")
	model.Await(t, 0)
	s.say("/new " + site.URL + "/signed")
	s.sees("Thanks", "+1 running")
	s.say("the quick question")
	s.sees("The quick answer.")
	close(secondDone)
	s.loses("+1 running")
	s.say("/tabs t1")
	s.sees("The slow answer.")
	s.loses("The quick answer.")
}

func TestScreenUsesTheEditorMemoryAndRecorder(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	home.Set("EDITOR", "sed -i s/draft/question/")
	model := testkit.NewModel(t, testkit.Steps(says("A guest book.")))
	s := openScreen(t, home, model, "--mode", "ask", "--url", site.URL)
	s.sees("Guest book")
	s.say("/memory add Give prices in euros")
	s.sees("Remembered")
	s.say("/record")
	s.sees("REC")
	s.press("my draft", keyCtrlX, "e")
	s.sees("❯ my question")
	s.press(keyEnter)
	s.sees("A guest book.")
	if shown := model.Await(t, 0).Text(); !strings.Contains(shown, "my question") || !strings.Contains(shown, "prices in euros") {
		t.Errorf("the model was not shown the edited task and the memory:\n%s", shown)
	}
	if video := savedFile(t, s, home, "/record", "???"); len(video) == 0 {
		t.Error("the video, a GIF or an MP4, is empty")
	}
	if settings := savedFile(t, s, home, "/export config", "toml"); !bytes.Contains(settings, []byte("max_steps")) {
		t.Errorf("the exported settings are:\n%s", settings)
	}
	s.quit()
}

func TestDemoOpensThePracticeSite(t *testing.T) {
	model := testkit.NewModel(t, testkit.Steps(says("A kettle.")))
	s := openScreen(t, testkit.NewHome(t), model, "demo")
	s.sees("Try one", "Welcome")
	s.press("\x1b[A", keyEnter)
	s.sees("A kettle.")
	if shown := model.Await(t, 0).Text(); !strings.Contains(shown, "cheapest thing") || !strings.Contains(shown, "Inbox") {
		t.Errorf("want the first example and the site's view:\n%s", shown)
	}
	s.quit()
}

func TestScreenShowsApprovesAndTakesOverFromAnotherRun(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	s := openScreen(t, home, unaskedModel(t))
	s.sees("t1")
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		switch r.N {
		case 0:
			return signs("from a script")(r)
		case 1:
			<-ctx.Done() // The take-over hangs up.
		}
		return testkit.Say("Handed back.")
	})
	wait := home.Start(runArgs(model, "--url", site.URL, keptTask)...)
	s.sees("Approve for yoke run", "from a script")
	nothingSigned(t, site)
	s.answer("y")
	model.Await(t, 1)
	s.sees(`yoke run: click "Save"`, "yoke run is driving")
	s.press(keyCtrlO)
	s.sees("over from yoke run")
	s.press(keyCtrlO)
	if out := wait(); out.Code != 0 || !strings.Contains(out.Stdout, "Handed back.") || !strings.Contains(model.Await(t, 2).Last(), "took over") {
		t.Errorf("the run ended with %+v", out)
	}
	s.loses("1 client")
}

func TestScreenFollowsThePersonsBrowsing(t *testing.T) {
	home, site, leave := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{
		"/":     `<title>Here</title><script>fetch('/leave').then(() => location = '/away')</script>`,
		"/away": "<title>Elsewhere</title>",
	}), make(chan struct{})
	site.Handle("/leave", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-leave:
		case <-r.Context().Done():
		}
	})
	s := openScreen(t, home, unaskedModel(t), "--url", site.URL)
	s.sees("Here")
	close(leave)
	s.sees("/away")
}
