package enginetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestFillSetsEveryKindOfField(t *testing.T) {
	d := open(t, `<form onsubmit="say([...new FormData(this).values()].join('|')); return false">
		<label>Name <input name=a value=old></label><label>Notes <textarea name=b>old</textarea></label><label>Day <input name=c type=date></label>
		<label>Level <input name=d type=range></label><label><input name=e type=checkbox> Agree</label><label><input name=f type=checkbox checked> Mail</label>
		<label>Land <select name=g onchange="setTimeout(() => { h.disabled = false; h.add(new Option('Kankan')) }, 80)"><option>None<option>Guinea-Bissau<option>Guinea</select></label>
		<label>Town <select name=h id=h disabled><option>Any</select></label><button>Send</button></form>`)
	var fields []args
	for _, field := range [][2]string{
		{"Name", "𠮷野 한빛 مرحبا 👩‍🚀"}, {"Notes", "one\ntwo"}, {"Day", "2031-03-09"}, {"Level", "7"}, {"Agree", "true"}, {"Mail", "false"}, {"Land", "Guinea"}, {"Town", "Kankan"},
	} {
		fields = append(fields, args{"ref": d.ref(field[0]), "value": field[1]})
	}
	d.do("fill", args{"fields": fields}).click("Send").shows("𠮷野 한빛 مرحبا 👩‍🚀|one two|2031-03-09|7|on|Guinea|Kankan;")
}

// Fields that nobody listens to are set without keys or presses. No listener may be able to tell.
func TestListenersHearRealInput(t *testing.T) {
	for event, count := range map[string]string{"": "0", "input": "3", "change": "3", "beforeinput": "1", "keydown": "2", "click": "1", "pointerdown": "1"} {
		t.Run(event, func(t *testing.T) {
			d := open(t, `<form id=order><label>Name <input name=a value=old></label><label>Size <select name=b><option>S<option>L</select></label>
				<label><input name=c type=checkbox> Gift</label></form><button onclick="say(heard + ' heard: ' + [...new FormData(order).values()])">Tell</button>
				<script>let heard = 0; order.addEventListener('`+event+`', (event) => { heard += event.isTrusted ? 1 : NaN })</script>`)
			fields := []args{{"ref": d.ref("Name"), "value": "Ada"}, {"ref": d.ref("Size"), "value": "L"}, {"ref": d.ref("Gift"), "value": "yes"}}
			d.do("fill", args{"fields": fields}).click("Tell").shows(count + " heard: Ada,L,on;")
		})
	}
}

func TestFillSaysWhereItStopped(t *testing.T) {
	d := open(t, `<input aria-label=First><input aria-label=Second><input aria-label=Locked disabled><input aria-label=Last>
		<input aria-label=Fickle oninput="Promise.resolve().then(() => null).then(() => { this.value = '' })">`)
	entry := func(name string) args { return args{"ref": d.ref(name), "value": "for " + name} }
	d.refuses("fill", args{"fields": []args{entry("First"), entry("Second"), entry("Locked"), entry("Last")}}, "is disabled")
	d.shows("Set the first 2 of 4 fields", "for Second").hides("for Last")
	d.refuses("fill", args{"fields": []args{entry("Fickle"), entry("Last")}}, "did not take the text")
}

func TestFillCountsTheFieldsSetBeforeADialog(t *testing.T) {
	d := open(t, `<input aria-label=First><input aria-label=Second onchange="alert('Checked')"><input aria-label=Third>`)
	d.do("fill", args{"fields": []args{{"ref": d.ref("First"), "value": "a"}, {"ref": d.ref("Second"), "value": "b"}, {"ref": d.ref("Third"), "value": "c"}}})
	d.shows("Set the first 2 of 3 fields", "Checked")
}

func TestNoFieldIsSetAfterAStop(t *testing.T) {
	d := open(t, `<input aria-label=First onblur="const busy = new XMLHttpRequest(); busy.open('GET', '/busy', false); busy.send()"><input aria-label=Second>`)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	d.site.Handle("/busy", func(http.ResponseWriter, *http.Request) {
		stop()
		time.Sleep(100 * time.Millisecond) // A stop may take this long to tell.
	})
	fields := fmt.Sprintf(`{"fields": [{"ref": %d, "value": "early"}, {"ref": %d, "value": "late"}]}`, d.ref("First"), d.ref("Second"))
	if result := d.session.Call(ctx, "fill", []byte(fields)); !errors.Is(result.Err, context.Canceled) {
		t.Fatalf("the stopped call gave: %s", result)
	}
	d.do("snapshot", args{}).shows("early").hides("late")
}

func TestAMaskThatStartsOnFocusGetsKeys(t *testing.T) {
	open(t, `<input aria-label=Phone onfocus="this.onkeydown = (event) => say(event.key)">`).enter("Phone", "12").shows("1;2;")
}

func TestTheBrowserChecksWhatWasFilled(t *testing.T) {
	d := open(t, `<form onsubmit="say('sent'); return false"><input aria-label=Mail type=email><input aria-label=Code minlength=8><button>Go</button></form>`)
	d.do("fill", args{"fields": []args{{"ref": d.ref("Mail"), "value": "nobody"}, {"ref": d.ref("Code"), "value": "abc"}}}).shows(`"nobody" invalid`)
	d.enter("Mail", "ada@example.com").shows(`"abc" invalid`).click("Go").hides("sent;")
}

func TestAFieldWhoseRowWasResortedIsLeftAlone(t *testing.T) {
	d := open(t, `<ul id=list><li><span>apple</span> <input value=1><li><span>bean</span> <input value=2><li><span>corn</span> <input value=3></ul>
		<script>list.onchange = () => Promise.resolve().then(() => {
			const rows = [...list.children].map((row) => [row.firstChild.textContent, row.lastChild.value]).sort((a, b) => a[1] - b[1]);
			rows.forEach(([name, count], i) => { list.children[i].firstChild.textContent = name; list.children[i].lastChild.value = count });
		})</script>`)
	d.refuses("fill", args{"fields": []args{{"ref": d.ref("apple"), "value": "9"}, {"ref": d.ref("bean"), "value": "7"}}}, "may now be another item")
	d.do("snapshot", args{}).shows(`"bean" = "2"`, `"corn" = "3"`, `"apple" = "9"`)
}

func TestFillStopsWhenAFieldSendsTheForm(t *testing.T) {
	d := open(t, `<form action=/slow><input type=hidden name=ms value=300><select aria-label=Land onchange="form.submit()"><option>Mali<option>Chad</select><input aria-label=Town></form>`)
	d.refuses("fill", args{"fields": []args{{"ref": d.ref("Land"), "value": "Chad"}, {"ref": d.ref("Town"), "value": "Mao"}}}, "the page was replaced")
	d.shows("Set the first 1 of 2 fields", "late")
}

func TestTypingIsReadBack(t *testing.T) {
	d := open(t, `<input aria-label=Short maxlength=3><input aria-label=Loud oninput="this.value = this.value.toUpperCase()">
		<input aria-label=Locked readonly><input aria-label=Day type=date><select aria-label=Land><option>Mali<option disabled>Chad</select>
		<input aria-label=Masked onkeydown="if (/^\d$/.test(event.key)) { this.value += (this.value.length == 3 ? '-' : '') + event.key; return false }" onbeforeinput="return false">`)
	d.refuses("type", args{"ref": d.ref("Short"), "text": "abcdef"}, `now holds "abc"`)
	d.enter("Loud", "quiet").shows(`now holds "QUIET"`).enter("Masked", "5550100").shows("555-0100")
	d.refuses("type", args{"ref": d.ref("Locked"), "text": "x"}, "read-only")
	d.refuses("type", args{"ref": d.ref("Day"), "text": "soon"}, "takes a value like")
	d.refuses("select", args{"ref": d.ref("Land"), "values": []string{"Chad"}}, "disabled")
}

func TestCodeBoxes(t *testing.T) {
	open(t, `<div id=boxes oninput="event.target.nextSibling?.focus()"><input maxlength=1 size=1 aria-label=First><input maxlength=1 size=1><input maxlength=1 size=1><input maxlength=1 size=1></div>
		<button onclick="say([...boxes.children].map((box) => box.value).join(''))">Check</button>`).enter("First", "4071").click("Check").shows("4071;")
}

func TestEditors(t *testing.T) {
	d := open(t, `<div contenteditable role=textbox aria-label=Letter id=rich><p>old<p>draft</div>
		<div style="height:60px;position:relative" onmousedown="hidden_.focus(); return false"><textarea id=hidden_ aria-label=Code style="position:absolute;width:1px;height:1px;opacity:0"
			oninput="lines.textContent = this.value.replace('{', '{}')" onpaste="lines.textContent = event.clipboardData.getData('text'); return false"></textarea><pre id=lines>old</pre></div>
		<button onclick="say(JSON.stringify([rich.innerText.replace(/\n+/g, '/'), lines.textContent]))">Save</button>`)
	d.enter("Letter", "Dear Ann\nYours").enter("Code", "f() {\n}").click("Save").shows(`["Dear Ann/Yours","f() {\n}"]`)
}

func TestCustomSelect(t *testing.T) {
	d := open(t, `<div role=combobox aria-label=Port aria-expanded=false tabindex=0 id=box onkeydown="show(false)" onclick="setTimeout(show, 60, true)">Choose</div>
		<ul id=list hidden style="position:absolute;background:#fff;margin:0" onclick="say(event.target.textContent)"><li role=option>Oslo<li role=option>Rome</ul>
		<script>const show = (open) => { list.hidden = !open; box.ariaExpanded = open }; list.onmousedown = () => false</script>`)
	d.do("select", args{"ref": d.ref("Port"), "values": []string{"Rome"}}).shows("Rome;").hides("Oslo")
	d.refuses("select", args{"ref": d.ref("Port"), "values": []string{"Bern"}}, "Oslo, Rome")
}

func TestCustomSlider(t *testing.T) {
	open(t, `<div role=slider aria-label=Heat tabindex=0 aria-valuenow=40 style="height:20px"
		onkeydown="this.ariaValueNow = +this.ariaValueNow + ({ArrowUp: 5, ArrowDown: -5}[event.key] ?? 0)"></div>`).enter("Heat", "15").shows(`= "15"`)
}

func TestPasteRowsInACanvasSheet(t *testing.T) {
	d := open(t, `<canvas aria-label=Sheet tabindex=0></canvas><script>document.onpaste = (e) => { say(JSON.stringify(e.clipboardData.getData('text'))); return false }</script>`)
	d.click("Sheet").do("paste", args{"rows": [][]string{{"a", "=1+1"}, {"b", "-2"}}}).shows(`"a\t'=1+1\nb\t-2"`)
}

func TestUpload(t *testing.T) {
	path := filepath.Join(t.TempDir(), "receipt.txt")
	if err := os.WriteFile(path, []byte("paid"), 0o600); err != nil {
		t.Fatal(err)
	}
	d := open(t, `<button id=b>Attach</button><script>b.onclick = () => {
		const input = Object.assign(document.createElement('input'), {type: 'file', onchange: () => input.files[0].text().then(say)}); input.click() }</script>`)
	d.do("upload", args{"ref": d.ref("Attach"), "paths": []string{path}}).shows("paid;")
}
