package faults

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/memory"
	script "github.com/chromedp/cdproto/runtime"

	"yoke/internal/cli"
	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/internal/testkit"
)

var soakSteps = flag.Int("steps", 100, "how many steps the soak takes, a multiple of 100; its end is compared with a tenth of the way in")

// vitalsFolder, in the environment, makes the test binary act as yoke and its keeper.
// Each then writes its heap and its goroutines there when it gets SIGUSR1.
const vitalsFolder = "YOKE_TEST_VITALS"

func TestMain(m *testing.M) {
	folder := os.Getenv(vitalsFolder)
	if folder == "" {
		m.Run()
		return
	}
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			runtime.GC()
			runtime.GC() // The second empties the pools.
			var heap runtime.MemStats
			runtime.ReadMemStats(&heap)
			_ = paths.WritePrivate(filepath.Join(folder, fmt.Sprint(os.Getpid())), fmt.Append(nil, heap.HeapAlloc>>10, runtime.NumGoroutine()))
		}
	}()
	os.Exit(cli.Main())
}

// vital is a figure that must stay level: it may rise by slack, and no more.
type vital struct {
	name         string
	value, slack int
}

func (v vital) allows(later vital) bool {
	return later.value <= v.value+v.slack || testkit.Racing && strings.Contains(v.name, "resident")
}

func vitalsOfProcess(t *testing.T, home *testkit.Home, name string, pid int) []vital {
	var heap, goroutines int
	report := filepath.Join(home.Dir, fmt.Sprint(pid))
	_ = os.Remove(report)
	_ = syscall.Kill(pid, syscall.SIGUSR1)
	testkit.Eventually(t, "the figures of "+name, func() bool {
		content, _ := os.ReadFile(report)
		_, err := fmt.Sscan(string(content), &heap, &goroutines)
		return err == nil
	})
	files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	return []vital{
		{name + ": heap, KB", heap, 1 << 10}, {name + ": resident, KB", kilobytes(t, pid, "VmRSS"), 32 << 10},
		{name + ": goroutines", goroutines, 3}, {name + ": open files", len(files), 2},
	}
}

func vitalsOfPage(t *testing.T, home *testkit.Home) []vital {
	b := goBackstage(t, home)
	defer b.conn.Close()
	page := b.enter(b.tabAt("/board"))
	// The browser keeps a node for each of a field's last 1,000 edits, to undo them, until the field is moved.
	must(t, page, script.Evaluate, script.EvaluateParams{Expression: `document.body.prepend(document.querySelector('input'))`})
	// Timers fire in order, so this one outlasts those of the last action; the longest hides the overlay's ring.
	must(t, page, script.Evaluate, script.EvaluateParams{Expression: `new Promise((done) => setTimeout(done, 1500))`, AwaitPromise: new(true)})
	// The overlay is renewed each second, and a count that follows a renewal takes in its garbage.
	nodes, listeners := math.MaxInt, math.MaxInt
	for range 5 {
		must(t, page, heapprofiler.CollectGarbage, cdp.Empty{})
		counted := must(t, page, memory.GetDOMCounters, cdp.Empty{})
		nodes, listeners = min(nodes, int(counted.Nodes)), min(listeners, int(counted.JsEventListeners))
	}
	return []vital{
		// Compiled code and the browser's own performance entries take their time to level off.
		{"page: heap, KB", int(must(t, page, script.GetHeapUsage, cdp.Empty{}).UsedSize) >> 10, 1 << 9},
		{"page: nodes", nodes, 0}, {"page: listeners", listeners, 0},
		{"tabs", len(b.tabs()), 0}, {"keeper: clients", must(t, b.conn.Browser(), port.GetStatus, cdp.Empty{}).Clients, 0},
	}
}

// board is never loaded again, so whatever yoke leaves in it adds up.
const board = `<title>Board</title><input aria-label=Note><select aria-label=Colour><option>Red<option>Blue</select>
<button id=add>Add</button><ul id=list></ul><script>
add.onclick = async () => {
  const row = document.createElement('li'), note = await (await fetch('/note.txt')).text() + document.querySelector('input').value;
  row.innerHTML = '<a href="/other">' + note + '</a> <button>Pin</button>';
  console.log(note);
  list.prepend(row);
  list.children[2]?.remove();
};
</script>`

// soakStep is the next call of a round of ten. In each hundred, three open a tab, use it and close it.
func soakStep(r *testkit.Request, site *testkit.Site, view string) testkit.Reply {
	ref := func(name string) int { found, _ := testkit.FindRef(view, name); return found }
	note := fmt.Sprint("note ", r.N)
	if step := r.N % 100; step >= 96 && step < 99 {
		return []testkit.Reply{
			testkit.Call("tabs", args{"action": "new", "url": site.CrossURL + "/other"}),
			testkit.Call("navigate", args{"url": site.CrossURL + "/framed"}),
			testkit.Call("tabs", args{"action": "close"}),
		}[step-96]
	}
	return []testkit.Reply{
		testkit.Call("type", args{"ref": ref("Note"), "text": note}),
		testkit.Call("click", args{"ref": ref("Add")}),
		testkit.Call("select", args{"ref": ref("Colour"), "values": []string{[]string{"Blue", "Red"}[r.N/10%2]}}),
		testkit.Call("find", args{"query": "Pin"}),
		testkit.Call("hover", args{"ref": ref("Add")}),
		testkit.Call("snapshot", nil),
		testkit.Call("press", args{"key": "Tab"}),
		testkit.Call("type", args{"ref": ref("Note"), "text": note}),
		testkit.Call("click", args{"ref": ref("Add")}),
		testkit.Call("read", nil),
	}[r.N%10]
}

func TestSoak(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	home.Set(vitalsFolder, home.Dir)
	site := testkit.NewSite(t, testkit.Pages{"/board": board, "/note.txt": "Saved ", "/other": counter, "/framed": `Framed<iframe src=/other></iframe>`})
	var view string
	reached, measured := make(chan int), make(chan struct{})
	model := testkit.NewModel(t, func(ctx context.Context, r *testkit.Request) testkit.Reply {
		if r.N == 0 {
			view = r.Last()
		} else if strings.Contains(r.Last(), "Error:") {
			t.Errorf("step %d failed: %s", r.N, r.Last())
		}
		if r.N == *soakSteps/10 || r.N == *soakSteps {
			select {
			case reached <- r.N:
				select {
				case <-measured:
				case <-ctx.Done():
				}
			case <-ctx.Done():
			}
		}
		if r.N >= *soakSteps {
			return testkit.Say("Done.")
		}
		return soakStep(r, site, view)
	})
	var said strings.Builder
	run := exec.CommandContext(t.Context(), os.Args[0], append(model.Flags(),
		"run", "--yes", "--context", "8192", "--max-steps", fmt.Sprint(*soakSteps+5), "--url", site.URL+"/board", "Keep the board")...)
	run.Dir, run.Env, run.Stdout, run.Stderr = home.Dir, home.Env, io.Discard, &said
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- run.Wait() }()
	awaitPause := func() {
		began := time.Now()
		select {
		case step := <-reached:
			t.Logf("step %d after another %v", step, time.Since(began).Round(time.Second))
		case err := <-ended:
			t.Fatalf("the run ended early: %v\n%s", err, said.String()[max(0, said.Len()-1000):])
		}
	}
	measure := func() []vital {
		all := vitalsOfProcess(t, home, "yoke", run.Process.Pid)
		return append(append(all, vitalsOfProcess(t, home, "keeper", statusOf(t, home).PID)...), vitalsOfPage(t, home)...)
	}
	awaitPause()
	early := measure()
	measured <- struct{}{}
	awaitPause()
	// What is only slow to be freed comes down in the end, and what has leaked never does.
	late := measure()
	for deadline := time.Now().Add(testkit.Patience); !slices.EqualFunc(early, late, vital.allows) && time.Now().Before(deadline); {
		for i, again := range measure() {
			late[i].value = min(late[i].value, again.value)
		}
	}
	measured <- struct{}{}
	for i, then := range early {
		t.Logf("%-22s %7d %7d", then.name, then.value, late[i].value)
		if !then.allows(late[i]) {
			t.Errorf("%s grew from %d to %d", then.name, then.value, late[i].value)
		}
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
