package enginetest

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/launcher"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// preamble gives each page say(), which writes what happened where the reply must show it.
const preamble = `<!doctype html><meta charset=utf-8><title>Case</title><script src=/say.js></script><body><p id=said></p>`

type args = map[string]any

// driver works one tab of the shared browser.
type driver struct {
	t       testing.TB
	site    *testkit.Site
	session *tools.Session
	reply   string
}

func open(t testing.TB, body string) *driver { return openSite(t, testkit.Pages{"/": body}) }

// openSite serves pages, in which {{cross}} stands for another site, and opens the first.
func openSite(t testing.TB, bodies testkit.Pages) *driver {
	t.Helper()
	return openAsking(t, nil, bodies)
}

// openAsking is openSite with a person to ask. Without one, the answer is always yes.
func openAsking(t testing.TB, person gate.Asker, bodies testkit.Pages) *driver {
	t.Helper()
	d := newDriver(t, testkit.SharedBrowser(t), person, bodies)
	d.do("tabs", args{"action": "new", "url": d.site.URL})
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), testkit.Patience)
		defer cancel()
		d.session.CallAsPerson(ctx, "tabs", json.RawMessage(`{"action":"close"}`))
	})
	return d
}

func newDriver(t testing.TB, browser launcher.Options, person gate.Asker, bodies testkit.Pages) *driver {
	site := testkit.NewSite(t, testkit.Pages{"/say.js": `const say = (words) => void said.append(words + ';');`})
	for path, body := range bodies {
		if path == "/" {
			path = "/{$}"
		}
		site.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write([]byte(preamble + strings.ReplaceAll(body, "{{cross}}", site.CrossURL)))
		})
	}
	site.Handle("/slow", func(w http.ResponseWriter, r *http.Request) {
		delay, _ := strconv.Atoi(r.FormValue("ms"))
		select {
		case <-time.After(time.Duration(delay) * time.Millisecond):
		case <-r.Context().Done():
		}
		_, _ = w.Write([]byte("late"))
	})
	session := tools.NewSession(tools.Options{
		Gate: gate.New(gate.Options{Yes: person == nil, Asker: person, Outside: true, UploadFolders: []string{os.TempDir()}}), Downloads: t.TempDir(),
		Connect: func(ctx context.Context) (*port.Conn, error) {
			conn, _, err := launcher.Connect(ctx, browser)
			return conn, err
		},
	})
	t.Cleanup(session.Close)
	return &driver{t: t, site: site, session: session}
}

func (d *driver) call(tool string, arguments args) tools.Result {
	d.t.Helper()
	raw, err := json.Marshal(arguments)
	if err != nil {
		d.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(d.t.Context(), testkit.Patience)
	defer cancel()
	return d.session.Call(ctx, tool, raw)
}

// do makes a call that must succeed.
func (d *driver) do(tool string, arguments args) *driver {
	d.t.Helper()
	result := d.call(tool, arguments)
	if d.reply = result.String(); result.Err != nil {
		d.t.Fatalf("%s %v: %s", tool, arguments, d.reply)
	}
	return d
}

// refuses makes a call that must fail, and say why.
func (d *driver) refuses(tool string, arguments args, why string) *driver {
	d.t.Helper()
	result := d.call(tool, arguments)
	if d.reply = result.String(); result.Err == nil || !strings.Contains(result.Err.Error(), why) {
		d.t.Fatalf("%s %v: want a refusal saying %q, got: %s", tool, arguments, why, d.reply)
	}
	return d
}

func (d *driver) full() string { return d.call("snapshot", args{"full": true}).String() }

func (d *driver) ref(name string) int {
	d.t.Helper()
	return testkit.Ref(d.t, d.full(), name)
}

// refOn returns the ref of a control on the line that holds text.
func (d *driver) refOn(text, name string) int {
	d.t.Helper()
	_, rest, _ := strings.Cut(d.full(), text)
	line, _, _ := strings.Cut(rest, "\n")
	return testkit.Ref(d.t, line, name)
}

func (d *driver) click(name string) *driver {
	d.t.Helper()
	return d.do("click", args{"ref": d.ref(name)})
}

func (d *driver) enter(name, text string) *driver {
	d.t.Helper()
	return d.do("type", args{"ref": d.ref(name), "text": text})
}

// shows checks the last reply: one call is one step, with no second look.
func (d *driver) shows(texts ...string) *driver {
	d.t.Helper()
	for _, text := range texts {
		if !strings.Contains(d.reply, text) {
			d.t.Fatalf("the reply lacks %q:\n%s", text, d.reply)
		}
	}
	return d
}

// hides checks every way of seeing the page.
func (d *driver) hides(text string) *driver {
	d.t.Helper()
	for _, seen := range []string{d.reply, d.call("snapshot", args{}).String(), d.full(), d.call("read", args{}).String(), d.call("find", args{"query": text}).String()} {
		if strings.Contains(seen, text) {
			d.t.Fatalf("%q is shown in:\n%s", text, seen)
		}
	}
	return d
}
