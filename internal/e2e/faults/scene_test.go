package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

type args = testkit.Args

// status is what `yoke status --json` says.
type status struct {
	port.Status
	Running bool
	Tabs    []port.Tab
}

func statusOf(t testing.TB, home *testkit.Home) status {
	t.Helper()
	return decode[status](t, home.Must("status", "--json"))
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func wants(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%.3000s", part, text)
		}
	}
}

// backstage is the test's own connection to a home's browser, with which it breaks things.
type backstage struct {
	t    testing.TB
	conn *port.Conn
}

func goBackstage(t testing.TB, home *testkit.Home) backstage {
	t.Helper()
	conn, err := port.Dial(testkit.Context(t), home.DebugPort())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return backstage{t, conn}
}

func must[P, R any](t testing.TB, session port.Session, command cdp.Command[P, R], params P) R {
	t.Helper()
	result, err := port.Call(testkit.Context(t), session, command, params)
	if err != nil {
		t.Fatalf("%s: %v", command.Method, err)
	}
	return result
}

func (b backstage) tabs() []port.Tab {
	return must(b.t, b.conn.Browser(), port.GetTabs, cdp.Empty{}).Tabs
}

// tabAt waits for a tab whose address ends so.
func (b backstage) tabAt(ending string) (id target.ID) {
	b.t.Helper()
	testkit.Eventually(b.t, "a tab at "+ending, func() bool {
		for _, tab := range b.tabs() {
			if strings.HasSuffix(tab.URL, ending) {
				id = tab.TargetID
			}
		}
		return id != ""
	})
	return id
}

func (b backstage) open(address string) target.ID {
	return must(b.t, b.conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: address}).TargetID
}

func (b backstage) enter(id target.ID) port.Session {
	return b.conn.Session(must(b.t, b.conn.Browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: id, Flatten: new(true)}).SessionID)
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list) // Its thread may have ended.
		for word := range strings.FieldsSeq(string(content)) {
			child, _ := strconv.Atoi(word)
			children = append(children, child)
		}
	}
	return children
}

// renderersUnder looks only below pid, so that no other browser's process is found.
func renderersUnder(pid int) (renderers []int) {
	for _, child := range childrenOf(pid) {
		if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child)); strings.Contains(string(command), "--type=renderer") {
			renderers = append(renderers, child)
		}
		renderers = append(renderers, renderersUnder(child)...)
	}
	return renderers
}

func kill(pids ...int) {
	for _, pid := range pids {
		if pid > 1 {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by itself.
		}
	}
}

// kilobytes reads a figure such as VmRSS from a process's status.
func kilobytes(t testing.TB, pid int, name string) (size int) {
	t.Helper()
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if _, rest, _ := strings.Cut(string(content), name+":"); err == nil {
		_, err = fmt.Sscan(rest, &size)
	}
	if err != nil {
		t.Fatal(err)
	}
	return size
}
