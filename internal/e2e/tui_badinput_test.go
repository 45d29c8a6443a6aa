package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"yoke/internal/testkit"
)

// explains checks that the chat gives a cause once with its next step, and still holds the task.
func (s *terminal) explains(cause, nextStep string) {
	s.t.Helper()
	s.sees(cause, nextStep, keptTask, "idle")
	s.loses("esc stop")
	if chat := s.chat(); strings.Count(chat, cause) != 1 || strings.Contains(chat, "dial tcp") || strings.Contains(chat, "context canceled") {
		s.t.Errorf("want %q once, in plain words:\n%s", cause, s.screen())
	}
	s.quit()
}

func TestScreenWithNoBrowserInstalled(t *testing.T) {
	home := testkit.NewHome(t)
	home.Set("YOKE_CHROME", "")
	home.Set("PATH", home.Dir)
	openScreen(t, home, unaskedModel(t), keptTask).explains("no browser was found", "YOKE_CHROME")
}

func TestScreenAttachedToADeadAddress(t *testing.T) {
	openScreen(t, testkit.NewHome(t), unaskedModel(t), "--attach", "http://"+deadAddress(t), keptTask).explains("cannot attach", "--remote-debugging-port")
}

func TestScreenOnAProfileThatAnotherBrowserHolds(t *testing.T) {
	home := testkit.NewHome(t)
	holdProfile(t, home)
	openScreen(t, home, unaskedModel(t), keptTask).explains("is in use by another browser", "--profile")
}

func TestScreenWithTheModelServerDown(t *testing.T) {
	address := deadAddress(t)
	openTerminal(t, testkit.NewHome(t), 120, 36, "--provider", "ollama", "--base-url", address, "--model", "any", keptTask).explains(address, "Start")
}

func TestScreenWithNoModelOffersOneAndStillDrives(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	s := openTerminal(t, home, 80, 24, keptTask)
	s.sees("Choose a model", "Give a server's URL")
	s.press(keyCtrlC)
	s.sees("❯ " + keptTask)
	s.loses("esc stop")
	s.press(keyCtrlC)
	s.say("/go " + site.URL)
	s.sees(`button "Save"`)
	s.quit()
}

func TestScreenWhoseBrowserIsClosedMidRun(t *testing.T) {
	home, site, closed := testkit.NewHome(t), guestbook(t), make(chan struct{})
	model := interrupted(t, closed)
	s := openScreen(t, home, model, "--yes", "--url", site.URL, keptTask)
	model.Await(t, 0)
	home.Must("quit")
	close(closed)
	s.sees("browser was closed", "no browser", "idle")
	s.say("Where were we?")
	s.sees("I have looked again.")
	if shown := model.Await(t, 1).Text(); !strings.Contains(shown, keptTask) {
		t.Errorf("the conversation was lost:\n%s", shown)
	}
	s.quit()
}

func TestScreenWhoseSocketsDropMidRunGoesOn(t *testing.T) {
	home, site, dropped := testkit.NewHome(t), guestbook(t), make(chan struct{})
	home.Must("go", "about:blank")
	sockets := home.RelayDebugPort()
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if r.N > 0 {
			return testkit.Say("It is still there.")
		}
		select {
		case <-dropped:
		case <-ctx.Done():
		}
		return testkit.Call("snapshot", nil)
	})
	s := openScreen(t, home, model, "--yes", "--url", site.URL, keptTask)
	model.Await(t, 0)
	sockets.Cut()
	close(dropped)
	s.sees("It is still there.")
	testkit.Eventually(t, "the screen to answer cards again", func() bool { return strings.Contains(home.Must("status", "--json"), `"answerers": 1`) })
	if s.shows("no browser") {
		t.Errorf("the screen has lost its browser:\n%s", s.screen())
	}
	s.quit()
}

func TestScreenSurvivesAHugePasteATinyTerminalAndAnUnknownCommand(t *testing.T) {
	home, site, resized := testkit.NewHome(t), guestbook(t), make(chan struct{})
	model := testkit.NewModel(t, func(ctx context.Context, _ *testkit.Request) testkit.Reply {
		select {
		case <-resized:
		case <-ctx.Done():
		}
		return testkit.Say(strings.Repeat("A long answer streams in. ", 400) + "\n\nThe end.")
	})
	s := openScreen(t, home, model, "--mode", "ask", "--url", site.URL)
	s.press("\x1b[200~", strings.Repeat("0123456789abcde\r", 1<<16), "\x1b[201~")
	s.sees("nothing was pasted")
	s.say("/histroy")
	s.sees("did you mean /history?")
	s.press("\x15") // ctrl+u empties the box
	s.say("Describe the page")
	model.Await(t, 0)
	s.resize(20, 5)
	s.sees("AGENT", "ASK")
	close(resized)
	s.resize(80, 24)
	s.sees("The end.", "Describe the page", "idle")
	s.quit()
}

func TestScreenWithADamagedStoreSaysSoAndLeavesIt(t *testing.T) {
	home, junk := testkit.NewHome(t), strings.Repeat("not a database\n", 500)
	file := filepath.Join(home.Dir, "yoke.db")
	if err := os.WriteFile(file, []byte(junk), 0o600); err != nil {
		t.Fatal(err)
	}
	s := openScreen(t, home, testkit.NewModel(t, testkit.Steps(says("Still working."))), "--mode", "ask", keptTask)
	s.sees("Still working.")
	s.explains("is damaged", "move it away")
	if after, err := os.ReadFile(file); err != nil || string(after) != junk {
		t.Errorf("the file was changed: %v", err)
	}
}

func TestScreenGivesTheTerminalBackWhenTerminated(t *testing.T) {
	home, site := testkit.NewHome(t), guestbook(t)
	model := interrupted(t, nil)
	s := openScreen(t, home, model, "--url", site.URL, keptTask)
	model.Await(t, 0)
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.exits(0)
	taskIsKept(t, home)
}

func TestScreenRefusesWrongUsage(t *testing.T) {
	home := testkit.NewHome(t)
	for want, args := range map[string][]string{
		"did you mean status":   {"stauts"},
		"did you mean click":    {"clik", "3"},
		"did you mean schedule": {"scedule", "list"},
		"ask, act or dev":       {"--mode", "fast"},
		"needs a terminal":      {"buy", "3", "mugs"},
		"yoke run":              {"with no terminal"},
	} {
		if out := home.Run(args...); out.Code != 2 || !strings.Contains(out.Stderr, want) {
			t.Errorf("yoke %v: want status 2 and %q, got %+v", args, want, out)
		}
	}
	s := openTerminal(t, home, 120, 36, "--continue")
	s.exits(1)
	s.sees("no conversation to continue")
}

// BenchmarkFirstFrame times the binary from its start to its first whole frame, with neither a browser nor a model ready.
func BenchmarkFirstFrame(b *testing.B) {
	home := testkit.NewHome(b)
	home.Set("YOKE_CHROME", filepath.Join(home.Dir, "no-such-browser"))
	model := testkit.NewModel(b, testkit.Steps())
	for b.Loop() {
		s := openScreen(b, home, model)
		b.StopTimer()
		s.quit()
		b.StartTimer()
	}
}
