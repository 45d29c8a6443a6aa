package faults

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"yoke/internal/paths"
	"yoke/internal/testkit"
)

func answering(t *testing.T, answer string) *testkit.Model {
	return testkit.NewModel(t, func(context.Context, *testkit.Request) testkit.Reply { return testkit.Say(answer) })
}

// underLimit has the shell's ulimit set these limits on a command.
func underLimit(t *testing.T, cmd *exec.Cmd, limits string) *exec.Cmd {
	cmd.Path, cmd.Args = testkit.Program(t, "sh"), append([]string{"sh", "-c", "ulimit " + limits + `; exec "$@"`, "sh"}, cmd.Args...)
	return cmd
}

func TestADiskThatTakesNothingMore(t *testing.T) {
	t.Parallel()
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": counter})
	run := append(answering(t, "A counter.").Flags(), "run", "--url", site.URL)
	home.Must(append(run, "The first task")...)

	said, err := underLimit(t, home.Command(append(run, "The second task")...), "-f 0").CombinedOutput()
	if wants(t, string(said), "A counter.", "saved"); err != nil {
		t.Errorf("the run failed: %v\n%s", err, said)
	}
	wants(t, home.Must("history"), "The first task")

	picture := filepath.Join(home.Dir, "page.jpg")
	home.Must("shot", picture)
	before, _ := os.ReadFile(picture)
	said, err = underLimit(t, home.Command("shot", picture), "-f 0").CombinedOutput()
	if after, _ := os.ReadFile(picture); err == nil || len(after) == 0 || len(after) != len(before) {
		t.Errorf("a picture of %d bytes now has %d: %v\n%s", len(before), len(after), err, said)
	}

	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	for _, command := range [][]string{append(run, "Again"), append(run, "--json", "Again"), {"read"}, {"history"}, {"history", "export", "1"}, {"status", "--json"}} {
		cmd := home.Command(command...)
		if cmd.Stdout = full; cmd.Run() == nil {
			t.Errorf("yoke %v lost its output, and reported success", command)
		}
	}
}

func TestACommitThatCannotBeRecordedIsNotSent(t *testing.T) {
	t.Parallel()
	for name, label := range map[string]string{"known by its control": "Pay now", "known by its request": "Close"} {
		t.Run(name, func(t *testing.T) {
			home := testkit.NewHome(t)
			site := testkit.NewSite(t, testkit.Pages{
				"/":    `<button onclick="fetch('/pay', {method: 'POST'}).then(() => document.body.append('Paid'))">` + label + `</button>`,
				"/pay": "ok",
			})
			home.Must("go", site.URL)
			started := make(chan int, 1)
			model := testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
				if strings.Contains(r.Last(), "Paid") || strings.Contains(r.Last(), "Refused") {
					return testkit.Say("That is all.")
				}
				if r.N == 0 {
					return testkit.Call("snapshot", nil) // So that there is something to continue from.
				}
				if r.N == 1 {
					if err := unix.Prlimit(<-started, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil); err != nil {
						t.Error(err)
					}
				}
				return testkit.Call("click", args{"ref": testkit.Ref(t, r.Text(), label)})
			})
			var said strings.Builder
			run := home.Command(append(model.Flags(), "run", "--yes", "Pay")...)
			run.Stderr = &said
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			started <- run.Process.Pid
			_ = run.Wait() // Its status is checked.
			if sent := len(site.HitsTo(http.MethodPost, "/pay")); sent > 0 || run.ProcessState.ExitCode() != 3 {
				t.Fatalf("it was sent %d times, and the status is %d:\n%s", sent, run.ProcessState.ExitCode(), &said)
			}
			wants(t, said.String(), "cannot record", "yoke.db")
			home.Must(append(model.Flags(), "run", "--yes", "--continue")...)
			if sent := len(site.HitsTo(http.MethodPost, "/pay")); sent != 1 {
				t.Errorf("with room again, it was sent %d times", sent)
			}
		})
	}
}

func TestAReadOnlyHome(t *testing.T) {
	t.Parallel()
	home, model := testkit.NewHome(t), answering(t, "Unasked.")
	binary := filepath.Join(home.Dir, "yoke") // Where another user can reach it.
	if said, err := exec.Command("cp", testkit.Binary(t), binary).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	for path, mode := range map[string]os.FileMode{binary: 0o555, filepath.Join(home.Dir, "config.toml"): 0o444, home.Dir: 0o555} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { _ = os.Chmod(home.Dir, 0o700) })
	for _, command := range [][]string{{"go", "about:blank"}, append(model.Flags(), "run", "Look"), {"history"}, {"serve", "--listen", "0"}} {
		cmd := home.Command(command...)
		if cmd.Path = binary; os.Geteuid() == 0 { // Root may write anywhere.
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		}
		said, _ := cmd.CombinedOutput()
		if text := string(said); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(text, home.Dir) || !strings.Contains(text, "YOKE_HOME") {
			t.Errorf("yoke %v exited with %d:\n%s", command, cmd.ProcessState.ExitCode(), said)
		}
	}
}

func TestPathsWithSpacesAndOtherScripts(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	folder := filepath.Join(home.Dir, "Мои 文件 é 100% #1?")
	browser, file := filepath.Join(folder, "мой chrome"), filepath.Join(home.Dir, "عقد 契約.txt")
	if err := paths.WritePrivate(filepath.Join(folder, "config.toml"), []byte("discover = []")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(testkit.Chromium(t), browser); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte("Signed in Київ"), 0o600); err != nil {
		t.Fatal(err)
	}
	home.Set("YOKE_HOME", folder)
	home.Set("YOKE_CHROME", browser)
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<input type=file aria-label=Contract onchange="fetch('/sent?' + new URLSearchParams({name: files[0].name}), {method: 'PUT', body: files[0]})">`,
	})
	yoke := func(args ...string) string { return home.Must(append([]string{"--profile", "仕事 用"}, args...)...) }
	yoke("upload", fmt.Sprint(testkit.Ref(t, yoke("go", site.URL), "Contract")), file)
	if sent := site.Await(t, http.MethodPut, "/sent"); sent.Body != "Signed in Київ" || sent.Form.Get("name") != filepath.Base(file) {
		t.Errorf("the site got %+v", sent)
	}
	yoke(append(answering(t, "Готово.").Flags(), "run", "これは何ですか")...)
	wants(t, yoke("history", "show", "1"), "これは何ですか", "Готово.")
	wants(t, yoke("shot", filepath.Join(folder, "图 1.png")), "图 1.png")
}
