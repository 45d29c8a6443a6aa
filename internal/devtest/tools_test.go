package devtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yoke/agent/gate"
	"yoke/internal/testkit"
)

func TestInspectSourceAndStorage(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{
		"/a.css": "p { color: red; margin: 4px }\n@media (min-width: 1px) {\n#a { color: blue; colour: red; margin-top: 0 } }",
		"/a.js":  "document.cookie = 'flavour=oatmeal'; localStorage.draft = 'private words';\na.addEventListener('click', function greet() {}); document.body.onkeydown = () => {}",
		"/frame": `<b id="inner">In</b>`,
	})
	site.Handle("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><link rel="stylesheet" href="/a.css"><p id="a" style="color: green">Hi</p><div hidden><p>No</p></div>
			<input type="password" value="hunter2-long"><iframe src="%s/frame"></iframe><script src="/a.js"></script>`, site.CrossURL)
	})
	d := visit(t, site.URL)
	wantAll(t, d.must("inspect", args{"ref": "p", "highlight": true}),
		"p#a (the first of 2)", "margin 0px 4px 4px", "color: rgb(0, 128, 0)", "style attribute { color: green }",
		"/a.css:3 @media (min-width: 1px) #a { color: blue (overridden); colour: red (invalid); margin-top: 0 }", "/a.css:1 p { color: red (overridden); margin: 4px }",
		"on click: /a.js:2:", "function greet", "keydown on body")
	wantAll(t, d.must("inspect", args{"ref": "div p"}), "hidden by display: none on body > div")
	wantAll(t, d.must("inspect", args{"ref": "#inner", "styles": "font-weight"}), "computed: font-weight: 700")
	wantAll(t, d.must("inspect", args{"ref": "input"}), `value="•••"`)
	for with, want := range map[string]string{"#none": "no element matches", "p[[": "neither a ref nor", "999": "not on this page", "": "give a ref"} {
		wantAll(t, d.try("inspect", args{"ref": with}).String(), want)
	}
	wantAll(t, d.try("inspect", args{"pick": true}).String(), "no window")

	wantAll(t, d.must("source", nil), "/a.css", "/a.js", "/frame")
	wantAll(t, d.must("source", args{"url": "a.css"}), "2 @media")
	wantAll(t, d.must("source", args{"url": "/"}), `1 <!doctype html>`, `value="•••"`)
	wantAll(t, d.must("source", args{"find": "greet()"}), "/a.js:2 ")
	wantAll(t, d.must("source", args{"find": "hunter2"}), "Nothing in")
	wantAll(t, d.try("source", args{"url": "a.js", "line": 99}).String(), "only 2 lines")

	stored := d.must("storage", nil)
	wantAll(t, stored, "cookie flavour", "localStorage draft")
	wantNone(t, stored, "oatmeal", "private words")
}

func TestEachEmulationReplacesTheLast(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<meta name="viewport" content="width=device-width"><p>Hi</p>`})
	d := visit(t, site.URL)
	const state = `[innerWidth, navigator.maxTouchPoints > 0, /Mobile/.test(navigator.userAgent), matchMedia('(prefers-color-scheme: dark)').matches, await fetch('/').then(() => 'on', () => 'off')]`
	plain := d.eval(state)
	d.must("emulate", args{"device": "phone", "network": "offline", "scheme": "dark", "cpu": 2})
	wantAll(t, d.eval(state), `[393,true,true,true,"off"]`)
	wantAll(t, d.must("emulate", args{"width": 500, "network": "3g"}), "emulates a width of 500, a 3g network")
	wantAll(t, d.eval(state), `[500,false,false,false,"on"]`)
	wantAll(t, d.eval(`const t = performance.now(); await fetch('/?new'); performance.now() - t > 350`), "true")
	d.must("emulate", nil)
	wantAll(t, d.eval(state), plain)
	wantAll(t, d.try("emulate", args{"width": 1e6}).String(), "go up to")
}

const editable = `<!doctype html><style>p { color: red }</style><main id="e0" class="a" title="t" style="color:  blue" data-x="1">
	<p id="e1" title="u" class="b">One <b id="e2" hidden lang="en">two</b><!-- three --></p><input id="e3" value="v" disabled class="c">
	<svg id="e4" viewBox="0 0 1 1" class="d"></svg><i id="e5"></i></main>
	<script>
		const nodes = () => { const walk = document.createNodeIterator(document.body), all = []; for (let n; n = walk.nextNode();) all.push(n); return all };
		const first = nodes();
		const state = () => [document.querySelector('main').outerHTML, nodes().every((n, i) => n === first[i]), document.adoptedStyleSheets.length, getComputedStyle(e1).color];
	</script>`

func TestAnyRunOfEditsRevertsToTheOriginal(t *testing.T) {
	d := visit(t, testkit.NewSite(t, testkit.Pages{"/": editable}).URL)
	original := d.eval("state()")
	words := rapid.SampledFrom([]string{"", "x", `<b>"&`, "color: green"})
	edits := rapid.Custom(func(r *rapid.T) args {
		if rapid.IntRange(0, 5).Draw(r, "kind") == 0 {
			return args{"css": "p { color: green !important }"}
		}
		with := args{"ref": fmt.Sprintf("#e%d", rapid.IntRange(0, 5).Draw(r, "element"))}
		for _, part := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 3).Draw(r, "parts") {
			switch part {
			case 0:
				with["text"] = words.Draw(r, "text")
			case 1:
				with["style"] = rapid.SampledFrom([]string{"color: teal", "margin: 1px !important", "nonsense"}).Draw(r, "style")
			default:
				names := rapid.SampledFrom([]string{"class", "title", "style", "hidden", "value", "disabled", "viewBox", "NEW", "bad name"})
				with["attributes"] = rapid.MapOfN(names, rapid.Ptr(words, true), 1, 3).Draw(r, "attributes")
			}
		}
		return with
	})
	for seed := range 12 {
		run := rapid.SliceOfN(edits, 3, 7).Example(seed)
		var ids []string
		for _, with := range run {
			if rest, applied := strings.CutPrefix(d.try("edit", with).Text, "Applied as "); applied {
				id, _, _ := strings.Cut(rest, ".")
				ids = append(ids, id)
			}
		}
		if len(ids) == 0 {
			t.Errorf("seed %d made no edit", seed)
			continue
		}
		for _, id := range rapid.Permutation(slices.Clone(ids)).Example(seed) {
			d.must("patches", args{"revert": id})
		}
		if got := d.eval("state()"); got != original {
			t.Fatalf("seed %d left\n%s\nwant\n%s", seed, got, original)
		}
	}
}

func TestEditsShowAsADiffAndMeetTheGate(t *testing.T) {
	other := testkit.NewSite(t, nil)
	d := visit(t, testkit.NewSite(t, testkit.Pages{"/": `<meta http-equiv="Content-Security-Policy" content="style-src 'none'"><h1 class="a">Old</h1>`}).URL)
	wantAll(t, d.must("edit", args{"ref": "h1", "text": "New", "attributes": args{"class": nil}}), "p1", "New")
	d.must("edit", args{"css": "h1 {\n  color: blue\n}"})
	d.must("edit", args{"ref": "h1", "style": "font-size: 9px"})
	wantAll(t, d.must("inspect", args{"ref": "h1"}), "color: rgb(0, 0, 255)", "font-size: 9px")
	wantAll(t, d.must("patches", nil), "@@ p1 h1.a\n- <h1 class=\"a\">Old</h1>\n+ <h1>New</h1>\n@@ p2 css\n+ h1 {\n+   color: blue\n+ }\n@@ p3")
	wantAll(t, d.must("patches", args{"revert": "last"}), "Reverted p3")
	d.must("patches", args{"revert": "p1"})
	wantAll(t, d.must("inspect", args{"ref": "h1"}), `<h1 class="a">Old</h1>`, "color: rgb(0, 0, 255)")
	d.must("patches", args{"revert": "all"})

	wantAll(t, d.try("edit", args{"css": "h1 { background: url(" + other.URL + "/x) }"}).String(), "Refused", "taken back")
	wantAll(t, d.try("edit", args{"css": "color: red"}).String(), "no valid rule")
	wantAll(t, d.try("edit", args{"ref": "h1"}).String(), "give either")
	wantAll(t, d.try("patches", args{"revert": "last"}).String(), "no such edit")
	wantAll(t, d.must("patches", nil), "No edits")
	if hits := other.Hits(); len(hits) > 0 {
		t.Errorf("another site was reached: %+v", hits)
	}
}

func TestPageToolsAreListedInAskAndCalledInAct(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<p id="out">Empty</p><script>
		const tools = document.modelContext ?? navigator.modelContext;
		tools.registerTool({name: 'add', description: 'Add an item', inputSchema: {type: 'object', properties: {item: {type: 'string'}}},
			execute: ({item}) => { out.textContent = 'Holds ' + item; return 'added' }});
		tools.registerTool({name: 'fail', description: 'Break', execute() { throw new Error('jammed') }});
	</script>`})
	d := newDeveloper(t, gate.Ask, site.URL)
	d.must("navigate", args{"url": site.URL})
	wantAll(t, d.must("page_tools", nil), "add: Add an item", `"item"`, "fail: Break")
	add := args{"name": "add", "input": args{"item": "tea"}}
	wantAll(t, d.try("page_tools", add).String(), "Ask mode")
	d.gate.SetMode(gate.Act)
	wantAll(t, d.must("page_tools", add), "added", "Holds tea")
	wantAll(t, d.try("page_tools", args{"name": "fail"}).String(), "Error:", "jammed")
	wantAll(t, d.try("page_tools", args{"name": "other"}).String(), "no tool of that name")
}
