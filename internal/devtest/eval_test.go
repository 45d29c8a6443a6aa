package devtest

import (
	"fmt"
	"strings"
	"testing"

	"yoke/agent/gate"
	"yoke/internal/testkit"
)

func TestEvalGivesValuesAsTheConsoleWould(t *testing.T) {
	d := visit(t, testkit.NewSite(t, testkit.Pages{"/": `<meta http-equiv="Content-Security-Policy" content="script-src 'unsafe-inline'"><script>let app = {n: 1}</script><p id="a">Hi</p>`}).URL)
	for _, c := range [][2]string{
		{"app.n + 1", "2"},
		{"let x = 1; x", "1"},
		{"let x = 2; x", "2"},
		{"'text'", "text"},
		{"''", `""`},
		{"null", "null"},
		{"void 0", "undefined"},
		{"10n", "10n"},
		{"await Promise.resolve([1, 'a'])", `[1,"a"]`},
		{"new Promise(r => setTimeout(r, 20, {a: true}))", `{"a":true}`},
		{"const y = 3; return y", "3"},
		{"() => app", `{"n":1}`},
		{"document.querySelectorAll('p')", `[<p id="a">]`},
		{"new Map([[1, new Set([2])]])", "Map{1:[2]}"},
		{"const o = {}; o.o = o; o", `{"o":(circular)}`},
		{"new Uint8Array(5e7)", "Uint8Array(50000000 bytes)"},
		{"({get a() { throw 1 }})", `{"a":(unreadable)}`},
	} {
		if got := d.eval(c[0]); got != c[1] {
			t.Errorf("%s gave %q, want %q", c[0], got, c[1])
		}
	}
	for code, want := range map[string]string{"missing()": "ReferenceError: missing", "1 +": "SyntaxError", "Promise.reject(new Error('no'))": "Error: no"} {
		if result := d.try("eval", args{"code": code}); result.Err == nil || !strings.Contains(result.String(), want) {
			t.Errorf("%s gave %q", code, result)
		}
	}
	wantAll(t, d.eval("Array.from({length: 1e5}, (_, i) => i)"), "99900 more")
	wantAll(t, d.eval("'ab '.repeat(2e6)"), "left out")
	wantAll(t, d.eval("window"), "left out")
	wantAll(t, d.eval("location.href = '/?next'"), "?next", "Hi")
}

func TestEvalStopsAnEndlessLoop(t *testing.T) {
	d := visit(t, testkit.NewSite(t, testkit.Pages{"/": `<p>Hi</p>`}).URL)
	for code, want := range map[string]string{
		"for (;;);":                            "was stopped",
		"await 0; for (;;);":                   "was stopped",
		"for (;;) await 0":                     "was stopped",
		"setTimeout(() => { for (;;); }); 1":   "was stopped",
		"({get endless() { for (;;); }})":      "was stopped",
		"await new Promise(() => {}); 'never'": "still waiting",
	} {
		wantAll(t, d.try("eval", args{"code": code, "seconds": 1}).String(), want)
		if got := d.eval("6 * 7"); got != "42" {
			t.Errorf("after %s the page answers %q", code, got)
		}
	}
}

func TestEveryRequestOfAScriptMeetsTheGate(t *testing.T) {
	site, other := testkit.NewSite(t, testkit.Pages{"/": `<p>Hi</p>`}), testkit.NewSite(t, nil)
	d := visit(t, site.URL)
	add := func(html string) string { return "document.body.insertAdjacentHTML('beforeend', `" + html + "`)" }
	for name, code := range map[string]string{
		"fetch":  "await fetch(to, {mode: 'no-cors'})",
		"beacon": "navigator.sendBeacon(to)",
		"image":  "await Object.assign(new Image(), {src: to}).decode()",
		"script": "await import(to)",
		"sheet":  add(`<link rel="stylesheet" href="${to}">`),
		"css":    add(`<p style="background: url(${to})">x</p>`),
		"font":   "await new FontFace('f', `url(${to})`).load()",
		"media":  "await new Promise(r => Object.assign(new Audio(to), {onerror: r}))",
		"frame":  add(`<iframe src="${to}"></iframe>`),
		"events": "await new Promise(r => { const s = new EventSource(to); s.onerror = () => r(s.close()) })",
		"timer":  "setTimeout(() => new Image().src = to, 100)",
		"worker": "await new Promise(r => new Worker(URL.createObjectURL(new Blob([`try { importScripts('${to}') } finally { postMessage(1) }`]))).onmessage = r)",
		"socket": "await new Promise(r => new WebSocket(to.replace('http', 'ws')).onerror = r)",
	} {
		script := func(to string) args {
			return args{"code": fmt.Sprintf("try { const to = %q; %s } catch {}", to+"/"+name, code), "seconds": 30}
		}
		d.must("eval", script(site.URL))
		site.Await(t, map[bool]string{true: "POST", false: "GET"}[name == "beacon"], "/"+name)
		d.try("eval", script(other.URL))
	}
	wantAll(t, d.try("eval", args{"code": fmt.Sprintf("await fetch(%q).catch(() => 1)", other.URL)}).String(), "Error:", gate.Site(other.URL))
	if hits := other.Hits(); len(hits) > 0 {
		t.Errorf("another site was reached: %+v", hits)
	}
}

func TestDevToolsNeedDevMode(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<p>Hi</p>`})
	d := newDeveloper(t, gate.Act, site.URL)
	d.must("navigate", args{"url": site.URL})
	for tool, with := range map[string]args{"console": {}, "network": {}, "eval": {"code": "1"}} {
		wantAll(t, d.try(tool, with).String(), "needs Dev mode")
	}
}
