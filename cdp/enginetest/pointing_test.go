package enginetest

import (
	"net/http"
	"testing"

	"yoke/internal/testkit"
)

func TestTargetsAreCheckedFirst(t *testing.T) {
	d := open(t, `<button disabled onclick="say('wrong')">Off</button><div inert><button onclick="say('wrong')">Inert</button></div>
		<div style="position:relative;width:300px"><button style="width:200px" onclick="say('half')">Half</button><div style="position:absolute;inset:0 130px 0 0;background:#ccc">Badge</div></div>
		<style>@keyframes in { from { margin-left: 500px } }</style><button style="animation:in 1s linear" onclick="say(event.isTrusted)">Moving</button>
		<button onclick="wall.hidden = false">Wall</button><button onclick="say('wrong')">Behind</button>
		<div id=wall hidden style="position:fixed;inset:0;background:#0008">Cookies, anyone?</div>`)
	d.click("Moving").shows("true;").click("Half").shows("half;")
	d.refuses("click", args{"ref": d.ref("Off")}, "disabled").refuses("click", args{"ref": d.ref("Inert")}, "disabled")
	d.click("Wall").refuses("click", args{"ref": d.ref("Behind")}, `covered by "Cookies, anyone?"`).hides("wrong")
}

func TestStickyBarsAreScrolledClearOf(t *testing.T) {
	open(t, `<div style="position:fixed;inset:0 0 40% 0;background:#eee" onclick="say('wrong')"></div>
		<button style="margin:2000px 0" onclick="this.after('reached')">Far</button>`).click("Far").shows("reached")
}

func TestAnOldRefNeverReachesAnotherItem(t *testing.T) {
	d := open(t, `<ul id=list><li><span>payroll</span> <button>Remove</button><li><span>scratch</span> <button>Remove</button></ul>
		<button onclick="const [a, b] = list.querySelectorAll('span'); [a.textContent, b.textContent] = [b.textContent, a.textContent]">Swap</button>
		<button onclick="list.innerHTML += ''">Rebuild</button>
		<script>list.onclick = (e) => say('removed ' + e.target.parentNode.firstChild.textContent)</script>`)
	reused := d.refOn("scratch", "Remove")
	d.click("Swap").refuses("click", args{"ref": reused}, "has changed").hides("removed")
	rebuilt := d.refOn("scratch", "Remove")
	d.click("Rebuild").refuses("click", args{"ref": rebuilt}, "has left the page").hides("removed")
	last := d.refOn("scratch", "Remove")
	d.do("click", args{"ref": last}).shows("removed scratch;")
	d.do("navigate", args{"url": "reload"}).refuses("click", args{"ref": last}, "not on this page")
}

func TestHoverMenus(t *testing.T) {
	d := open(t, `<style>.row button { display: none } .row:hover button { display: inline }</style>
		<div class=row>Invoice 7 <button onclick="say('voided')">Void</button></div>`)
	d.do("hover", args{"ref": d.ref("Invoice 7")}).shows(`button "Void"`).click("Void").shows("voided")
}

func TestBothKindsOfDrag(t *testing.T) {
	d := open(t, `<style>div { width: 150px; padding: 15px; margin: 15px; border: 1px solid }</style>
		<div draggable=true ondragstart="event.dataTransfer.setData('text', 'file')">File</div>
		<div ondragover="return false" ondrop="say(event.dataTransfer.getData('text') + ' dropped'); return false">Folder</div>
		<div>Crate</div><div>Bay</div>
		<script>let held, moves = 0; onpointerdown = (e) => { held = e.target.textContent; moves = 0 }; onpointermove = () => moves++;
		onpointerup = (e) => moves > 2 && say(held + ' on ' + e.target.textContent)</script>`)
	d.do("drag", args{"ref": d.ref("File"), "to": d.ref("Folder")}).shows("file dropped;")
	d.do("drag", args{"ref": d.ref("Crate"), "to": d.ref("Bay")}).shows("Crate on Bay;")
}

func TestFrames(t *testing.T) {
	d := openSite(t, testkit.Pages{
		"/":       `<div style="height:900px"></div><iframe src="{{cross}}/middle" width=600 height=400 style="transform:scale(.7) rotate(3deg);border:9px solid;padding:7px"></iframe><iframe sandbox srcdoc="Sandboxed words"></iframe>`,
		"/middle": `<div style="height:500px"></div><iframe src=/inner width=400 height=200></iframe>`,
		"/inner":  `<div style="height:300px"></div><input aria-label=Seat id=s><button onclick="this.after('wrong')">No</button><button onclick="this.after('took ' + s.value)">Take</button>`,
	})
	d.do("wait", args{"text": "Take", "seconds": 20})
	d.enter("Seat", "B4").click("Take").shows("took B4").hides("wrong")
	d.do("read", args{}).shows("Sandboxed words")
}

func TestAFrameWithoutScriptsIsOperated(t *testing.T) {
	d := openSite(t, testkit.Pages{
		"/":     `<iframe sandbox=allow-forms src=/mail width=500 height=200></iframe>`,
		"/mail": `<div style="height:400px"></div><form action=/sent><input name=q aria-label=Reason><label><input type=checkbox name=sure>Sure</label><button>Leave</button></form>`,
		"/sent": `You have left`,
	})
	d.do("wait", args{"text": "Leave", "seconds": 20})
	d.enter("Reason", "noise").click("Sure").shows("checked").click("Leave").shows("You have left")
}

func TestASandboxedPageIsRead(t *testing.T) {
	d := open(t, `<a href=/raw>Raw file</a>`)
	d.site.Handle("/raw", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		_, _ = w.Write([]byte(`<!doctype html><p>Inert words<div style="height:2000px"></div><a href=/>Back home</a>`))
	})
	d.click("Raw file").shows("Inert words").refuses("wait", args{"text": "never", "seconds": 1}, "still not on the page").click("Back home").shows("Raw file")
}

func TestAListThatIgnoresEscapeIsClosed(t *testing.T) {
	d := open(t, `<div id=box role=combobox tabindex=0 aria-label=Labels onclick="list.hidden = false" onblur="list.hidden = true; say('applied ' + this.dataset.chosen)">Labels</div>
		<div id=list role=listbox hidden style="position:absolute" onmousedown="return false"><div role=option onclick="box.dataset.chosen = 'bug'">bug</div></div>`)
	d.do("select", args{"ref": d.ref("Labels"), "values": []string{"bug"}}).shows("applied bug;")
}

func TestMenusWithFilterBoxesAreFilled(t *testing.T) {
	menu := func(name string) string {
		return `<div role=combobox tabindex=0 aria-label=` + name + ` style="display:inline-block;width:200px;position:relative"
			onclick="event.target === this && (lastElementChild.hidden = !lastElementChild.hidden)">` + name + `
			<div hidden style="position:absolute;top:100%"><input><p onclick="say('` + name + ` one')">one<p onclick="say('` + name + ` two')">two</div></div>`
	}
	d := open(t, menu("Labels")+menu("Owner"))
	labels, owner := d.ref("Labels"), d.ref("Owner")
	d.do("fill", args{"fields": []args{{"ref": labels, "value": "one"}, {"ref": owner, "value": "two"}}}).shows("Labels one;Owner two;").hides("textbox")
	d.refuses("fill", args{"fields": []args{{"ref": labels, "value": "two"}, {"ref": owner, "value": "three"}}}, "no single option")
}

func TestATargetThatSlipsFromThePressIsClickedOnce(t *testing.T) {
	open(t, `<button id=b onclick="say('liked')">Like</button><script>const sheet = new CSSStyleSheet(); document.adoptedStyleSheets = [sheet];
		b.onpointerdown = () => sheet.replaceSync('button { margin-left: 300px }')</script>`).click("Like").shows("liked;").hides("liked;liked")
}

func TestAVirtualListIsScrolled(t *testing.T) {
	d := open(t, `<div id=box style="height:300px;overflow:auto"><div style="height:30000px;position:relative" id=rows></div></div>
		<script>(box.onscroll = () => { const first = Math.floor(box.scrollTop / 30);
			rows.innerHTML = Array.from({length: 11}, (_, i) => '<div style="position:absolute;top:' + (first + i) * 30 + 'px">Parcel ' + (first + i) + '.</div>').join('') })()</script>`)
	d.shows("Parcel 9.", "more screens below").do("scroll", args{"direction": "down"}).shows("Parcel 11.", "Parcel 17.")
}

func TestAFieldKeepsItsRefWhenAnEditorWrapsIt(t *testing.T) {
	d := open(t, `<main><h1>Editing</h1><textarea aria-label=Source id=source></textarea></main>
		<button onclick="for (let i = 0; i < 9; i++) { const box = document.createElement('div'); source.before(box); box.append(source) }">Wrap</button>`)
	source := d.ref("Source")
	d.click("Wrap").do("type", args{"ref": source, "text": "kept"}).shows(`= "kept"`)
}
