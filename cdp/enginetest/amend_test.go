package enginetest

import "testing"

func TestAFieldsSpacingIsShown(t *testing.T) {
	d := open(t, "<textarea aria-label=Source>list:\n\n  * one\n\ttwo</textarea><pre>a\n\n  b<b>c</b>\n\n<b>d</b></pre>")
	d.shows(`= "list:\n\n  * one\n\ttwo"`).do("read", args{}).shows("a\n\n  bc\n\nd")
}

func TestPartOfALongTextIsChanged(t *testing.T) {
	d := open(t, `<textarea aria-label=Source id=s></textarea><button onclick="say(s.value === original.replace('line 77:', 'row 77:') + 'end')">Compare</button>
		<script>var original = s.value = Array.from({length: 99}, (_, i) => '  line ' + i + ':\n').join('\n')</script>`)
	source := d.shows("amend{ref}").ref("Source")
	d.do("amend", args{"ref": source}).shows("\n\n  line 98:")
	d.refuses("amend", args{"ref": source, "old": "line 7", "text": "x"}, "11 times")
	d.do("amend", args{"ref": source, "old": "line 77:", "text": "row 77:"}).do("amend", args{"ref": source, "text": "end"})
	d.click("Compare").shows("true;")
}

func TestPartOfARichTextIsChanged(t *testing.T) {
	d := open(t, `<div contenteditable aria-label=Letter id=l><p>Dear <b>Ann</b>,</p><p>See you on Monday.</p></div><button onclick="say(l.innerHTML)">Show</button>`)
	d.do("amend", args{"ref": d.ref("Letter"), "old": "Monday", "text": "Friday"}).click("Show").shows("<b>Ann</b>,</p><p>See you on Friday.</p>")
}

func TestAnEditorGivesUpWhatItDoesNotDraw(t *testing.T) {
	d := open(t, `<div style="position:relative;height:80px"><textarea aria-label=Code id=c style="position:absolute;width:2px;opacity:0"></textarea>
		<div class=gutter aria-hidden=true>4141</div><div id=drawn>first</div></div>
		<script>let text = 'first\n  timeout = 30\nlast';
		drawn.parentElement.onclick = () => c.focus();
		c.oncopy = (e) => { e.clipboardData.setData('text/plain', text); return false };
		c.onpaste = (e) => { say(JSON.stringify(text = e.clipboardData.getData('text/plain')).replaceAll(' ', '_')); return false }</script>`)
	code := d.shows("amend{ref}").hides("\n4141").ref("Code")
	d.do("amend", args{"ref": code}).shows("\n  timeout = 30\n")
	d.do("amend", args{"ref": code, "old": "30", "text": "60"}).shows(`first\n__timeout_=_60\nlast`)
}

func TestASecretIsNotReadByAmending(t *testing.T) {
	d := open(t, `<input type=password aria-label=Password value=otter>`)
	d.refuses("amend", args{"ref": d.ref("Password")}, "secret").hides("otter")
}

func TestADiffShowsItsSigns(t *testing.T) {
	open(t, `<style>[data-sign]::before { content: attr(data-sign) } .faint { color: white }</style>
		<table><tr><td><span data-sign="-"></span><td>limit = 30<tr><td><span data-sign="+"></span><td>limit = 60</table>
		<span class=faint data-sign=unseen></span>`).shows("- | limit = 30", "+ | limit = 60").hides("unseen")
}

func TestALinkThatShowsItsWordsUnderThePointer(t *testing.T) {
	open(t, `<style>a { display: block; width: 30px; height: 30px } a span { display: none } a:hover span { display: inline }</style>
		<a href="#edit" title="Edit this page [e]" onclick="say('editing')"><span>Edit</span></a>`).click("Edit this page [e]").shows("editing")
}
