package faults

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"yoke/internal/testkit"
)

// The caps on a refusal. Time is the processor's, which a loaded machine does not stretch.
const (
	memoryCap = 400 << 10 // kilobytes
	timeCap   = 10 * time.Second
)

func keptWithinCaps(t *testing.T, ended *os.ProcessState) {
	t.Helper()
	memory, took := ended.SysUsage().(*syscall.Rusage).Maxrss, ended.UserTime()+ended.SystemTime()
	t.Logf("%d MB, %v", memory>>10, took.Round(time.Millisecond))
	if !testkit.Racing && (memory > memoryCap || took > timeCap) {
		t.Errorf("the refusal took %d MB and %v", memory>>10, took)
	}
}

func refuses(t *testing.T, home *testkit.Home, input io.Reader, reason string, args ...string) {
	t.Helper()
	cmd := home.Command(args...)
	cmd.Stdin = input
	began := time.Now()
	said, err := cmd.CombinedOutput()
	t.Logf("%s: %v by the clock", reason, time.Since(began).Round(time.Millisecond))
	if wants(t, string(said), reason); err == nil {
		t.Errorf("it reported success: %.500s", said)
	}
	keptWithinCaps(t, cmd.ProcessState)
}

// repeater reads as its text, again and again.
type repeater struct{ text, rest string }

func endless(text string) io.Reader { return &repeater{text: strings.Repeat(text, 1+4096/len(text))} }

func (r *repeater) Read(p []byte) (int, error) {
	r.rest = cmp.Or(r.rest, r.text)
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func TestPagesPastTheLimits(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	site := testkit.NewSite(t, testkit.Pages{
		"/elements": `The top<div hidden id=rest></div><script>rest.innerHTML = '<i></i>'.repeat(500001)</script>`,
		"/text":     `The top<script>for (let i = 0; i < 81; i++) document.write('<p style="white-space:nowrap">' + ('m'.repeat(999) + ' ').repeat(100))</script>`,
		"/deep":     `The top<p style="height:5000px"><script>let el = document.body; for (let i = 0; i < 1000; i++) el = el.appendChild(document.createElement('div')); el.append('deep')</script>`,
	})
	for path, reason := range map[string]string{"/elements": "500000 elements", "/text": "8000000 characters", "/deep": "600 deep"} {
		wants(t, home.Must("go", site.URL+path), "The top")
		refuses(t, home, nil, reason, "read")
	}
}

func TestUploadsPastTheLimits(t *testing.T) {
	t.Parallel()
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": `<input type=file multiple aria-label=Files>`})
	field := fmt.Sprint(testkit.Ref(t, home.Must("go", site.URL), "Files"))
	hollow, err := os.Create(filepath.Join(home.Dir, "film.mp4"))
	if err != nil {
		t.Fatal(err)
	}
	defer hollow.Close()
	if err := hollow.Truncate(2<<30 + 1); err != nil {
		t.Fatal(err)
	}
	refuses(t, home, nil, "up to 2 GB", "upload", field, hollow.Name())
	refuses(t, home, nil, "up to 100 files", append([]string{"upload", field}, slices.Repeat([]string{"a.txt"}, 101)...)...)
}

func TestInputThatNeverEnds(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	refuses(t, home, endless("a"), "over 4 MB", "type", "1")
	refuses(t, home, endless("a"), "more than 4 MB", "run", "--schema", "/dev/stdin", "Look")
	refuses(t, home, io.MultiReader(strings.NewReader(`{"jsonrpc":"2.0","method":"`), io.LimitReader(endless("a"), 1<<30)), "maximum line length", "mcp")

	server := testkit.NewSite(t, nil)
	server.Handle("/v1/chat/completions", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.CopyN(w, endless(`data: {"choices":[{"index":0,"delta":{"content":"`+strings.Repeat("on and ", 1000)+`"}}]}`+"\n\n"), 1<<30)
	})
	refuses(t, home, nil, "32 MB", "run", "--provider", "openai-compatible", "--base-url", server.URL+"/v1", "--model", "any", "--context", "8192", "Look")
}

func TestRequestsPastTheLimits(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	home.Set("YOKE_TOKEN", "the-token")
	server := home.Command("serve", "--listen", "0")
	output, err := server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	testkit.Background(t, server)
	line, _ := bufio.NewReader(output).ReadString('\n')
	wants(t, line, "Listening on ")
	const crowd = 300
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: crowd}}
	defer client.CloseIdleConnections()
	post := func(path, token string, body io.Reader) int {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, strings.Fields(line)[2]+path, body)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		response, err := client.Do(request)
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return response.StatusCode
	}

	for _, path := range []string{"/command", "/tasks", "/mcp"} {
		// The server may hang up before its refusal has been read.
		testkit.Eventually(t, "the refusal of an endless body at "+path, func() bool {
			return post(path, "the-token", endless(" ")) == http.StatusRequestEntityTooLarge
		})
	}
	if got := post("/command", "the-token", strings.NewReader(`{"args":`+strings.Repeat("[", 1<<20))); got != http.StatusBadRequest {
		t.Errorf("deeply nested JSON got %d", got)
	}
	for _, token := range []string{"a-wrong-token", "the-token"} {
		var refused atomic.Bool
		var flood sync.WaitGroup
		for ctx, i := testkit.Context(t), 0; i < crowd; i++ {
			flood.Go(func() {
				for !refused.Load() && ctx.Err() == nil {
					refused.CompareAndSwap(false, post("/nowhere", token, nil) == http.StatusTooManyRequests)
				}
			})
		}
		if flood.Wait(); !refused.Load() {
			t.Errorf("no request with %s was refused", token)
		}
	}
	testkit.Eventually(t, "service to resume", func() bool { return post("/nowhere", "the-token", nil) == http.StatusNotFound })
	_ = server.Process.Signal(syscall.SIGTERM)
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
	keptWithinCaps(t, server.ProcessState)
}
