package devtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/har"

	"yoke/agent/gate"
	"yoke/internal/testkit"
)

// detail returns the detail of the request whose line matches filter.
func (d developer) detail(filter string) string {
	d.t.Helper()
	return d.must("network", args{"id": regexp.MustCompile(`^r\d+`).FindString(d.must("network", args{"filter": filter}))})
}

func TestLogsReachBackAndAcrossFramesAndWorkers(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{
		"/frame":     `<script>console.warn('from the frame'); parent.postMessage(1, '*')</script>`,
		"/worker.js": `console.error('from the worker'); postMessage(1)`,
	})
	site.Handle("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><script>
			for (let i = 0; i < 3; i++) console.log('%%c%%s of %%d', 'color: red', 'one', 2);
			const ready = Promise.all([fetch('/gone'), new Promise(r => onmessage = r), new Promise(r => new Worker('/worker.js').onmessage = r)]);
			ready.then(() => document.body.append('Ready'));
			missing();
		</script><iframe src="%s/frame"></iframe>`, site.CrossURL)
	})
	d := newDeveloper(t, gate.Act, site.URL)
	d.must("navigate", args{"url": site.URL})
	d.must("wait", args{"text": "Ready"})
	d.gate.SetMode(gate.Dev)

	wantAll(t, d.must("console", nil), "Uncaught ReferenceError: missing is not defined", "/:5:4  missing();", "log ×3: one of 2", "warn: from the frame", "error: from the worker", "404")
	wantNone(t, d.must("console", args{"level": "error"}), "one of 2", "from the frame")
	if got := d.must("console", args{"filter": "THE fr.me"}); !strings.HasPrefix(got, "warn: from the frame") || strings.Contains(got, "\n") {
		t.Errorf("the filter gave %q", got)
	}
	wantAll(t, d.must("console", args{"filter": "(["}), "None of")
	wantAll(t, d.must("network", nil), "404 /gone", "reload")
}

func TestFloodsAndGiantsGiveBoundedReplies(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<script>console.error('the first fault')</script>`})
	site.Handle("/giant", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.Repeat([]byte("word "), 10e6)) })
	site.Handle("/long", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.Repeat([]byte("word "), 200e3)) })
	site.Handle("/binary", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte{0, 1, 0xff, 0xfe}) })
	d := visit(t, site.URL)
	d.must("eval", args{"seconds": 60, "code": `for (const path of ['/long', '/binary', '/giant']) await (await fetch(path)).arrayBuffer()`})
	wantAll(t, d.detail("giant"), "50.0MB", "body is left out")
	wantAll(t, d.detail("long"), "word word", "kB left out")
	wantAll(t, d.detail("binary"), "4B of binary data")

	d.must("eval", args{"seconds": 60, "code": `for (let i = 0; i < 1e5; i++) console.log('line', i); const o = {n: 1}; o.self = o; console.log(o); console.log('x'.repeat(9e5))`})
	wantAll(t, d.must("console", nil), "the first fault", "line 99999", `{n: 1, self: Object}`, "kB left out", "more left out", "99002 older")
}

func TestCredentialsAreBlankedEverywhere(t *testing.T) {
	const cookie, bearer, stored, typed, issued, hidden = "c00kie-value-91", "b3arer-value-92", "st0red-value-93", "typed value&94", "1ssued-value-95", "h1dden-value-96"
	site := testkit.NewSite(t, nil)
	site.Handle("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "visit="+cookie+"; HttpOnly")
		fmt.Fprintf(w, `<!doctype html><form><input id="p" type="password" value="%s"><input type="hidden" name="csrf_token" value="%s"></form><script>
			localStorage.accessToken = %q;
			console.log(p.value, localStorage.accessToken);
			fetch('/echo?q=' + encodeURIComponent(p.value), {method: 'POST', headers: {Authorization: 'Bearer %s'}, body: JSON.stringify({x: p.value, plain: 'kept'})})
				.then(r => r.text()).then(text => { console.error(text); document.body.append('Ready') });
		</script>`, typed, hidden, stored, bearer)
	})
	site.Handle("/echo", func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"refresh_token":%q,"saw":[%q,%q]} `, issued, r.Header.Get("Cookie"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		_, _ = io.Copy(w, r.Body)
	})
	d := visit(t, site.URL)
	d.must("wait", args{"text": "Ready"})

	saved := d.must("network", args{"har": true})
	archive, err := os.ReadFile(saved[strings.Index(saved, " to ")+4:])
	if err != nil {
		t.Fatal(err)
	}
	var parsed har.HAR
	if err := json.Unmarshal(archive, &parsed); err != nil || len(parsed.Log.Entries) != 2 || parsed.Log.Entries[1].Response.Status != http.StatusUnauthorized {
		t.Errorf("the archive is not as expected (%v):\n%s", err, archive)
	}
	detail := d.detail("echo")
	wantAll(t, detail, "authorization: Bearer •••", `"plain":"kept"`, "visit=•••", "timing:")
	for _, reply := range []string{
		string(archive), detail, d.must("network", nil), d.must("console", nil), d.detail("document"),
		d.eval("[p.value, btoa(p.value), localStorage, document.forms[0].innerHTML]"),
		d.try("eval", args{"code": "throw new Error(p.value)"}).String(),
		d.eval("const was = p.value; p.remove(); was"),
	} {
		wantAll(t, reply, "•••")
		wantNone(t, reply, "value-9", "typed value", "typed%20", "dHlwZWQ")
	}
	wantAll(t, d.must("console", args{"filter": "st0red"}), "None of")
}
