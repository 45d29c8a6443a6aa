package enginetest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

const namedControls = `
<a href=/>Plain link</a> <a href=/><img alt="Pictured link" width=20 height=20></a> <a href=/ aria-label="Stated link">→</a>
<a href=/>Two<b>joined</b> <span style="display:none">gone</span><span aria-hidden=true>*</span></a> <a href=/><div>Two</div><div>blocks</div></a>
<button>Plain</button> <button title="Titled" style="padding:9px"></button> <button aria-labelledby="one two">x</button> <i id=one>First</i><i id=two hidden>Second</i>
<button>Edit <span style="position:absolute;clip:rect(0 0 0 0)">invoice 7</span></button> <button><svg width=16 height=16 role=img aria-label=Drawn></svg></button>
<input type=submit> <input type=reset> <input type=button value=Valued> <div role=button tabindex=0>Cast</div>
<label>Wrapped <input></label> <label for=f>Tied</label><input id=f> <input placeholder=Hinted> <input title=Tipped> <input type=search aria-label=Look>
<label for=g>Both</label><label for=g>labels</label><input id=g type=email> <label>Count <input type=number></label> <label>Level <input type=range></label>
<label><input type=checkbox> Ticked</label> <label><input type=radio> Dialled</label> <span role=switch aria-checked=true tabindex=0>Switched</span>
<label>Notes <textarea></textarea></label> <label for=s>Choice</label><select id=s><option>A</select> <div role=textbox contenteditable aria-label=Rich>text</div>
<div role=tablist><span role=tab>Tabbed</span></div> <div role=menu><div role=menuitem>Listed</div></div> <div role=tree><div role=treeitem>Branch</div></div>`

func TestNamesAndRolesMatchTheAccessibilityTree(t *testing.T) {
	d := open(t, namedControls)
	var ours []string
	for _, found := range regexp.MustCompile(`\[\d+\] (\w+ "[^"]*")`).FindAllStringSubmatch(d.full(), -1) {
		ours = append(ours, found[1])
	}

	ctx, conn := testkit.Context(t), testkit.Connect(t, testkit.SharedBrowser(t))
	attached, err := port.Call(ctx, conn.Browser(), target.AttachToTarget, target.AttachToTargetParams{TargetID: d.target(conn), Flatten: new(true)})
	if err != nil {
		t.Fatal(err)
	}
	tree, err := port.Call(ctx, conn.Session(attached.SessionID), accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil {
		t.Fatal(err)
	}
	controls := strings.Fields("link button textbox searchbox spinbutton slider checkbox radio switch combobox tab menuitem treeitem")
	var chromes []string
	for _, node := range tree.Nodes {
		var role, name string
		if !node.Ignored && json.Unmarshal(node.Role.Value, &role) == nil && slices.Contains(controls, role) && json.Unmarshal(node.Name.Value, &name) == nil {
			chromes = append(chromes, fmt.Sprintf("%s %q", role, strings.TrimSpace(name)))
		}
	}
	slices.Sort(ours)
	slices.Sort(chromes)
	if len(ours) < 30 || !slices.Equal(ours, chromes) {
		t.Errorf("yoke has\n%q\nand Chromium has\n%q", ours, chromes)
	}
}

// target returns the browser's id for the driver's tab.
func (d *driver) target(conn *port.Conn) target.ID {
	d.t.Helper()
	list, err := port.Call(d.t.Context(), conn.Browser(), port.GetTabs, struct{}{})
	i := slices.IndexFunc(list.Tabs, func(tab port.Tab) bool { return strings.HasPrefix(tab.URL, d.site.URL) })
	if err != nil || i < 0 {
		d.t.Fatalf("no tab shows %s: %v", d.site.URL, err)
	}
	return list.Tabs[i].TargetID
}

func TestAControlThatComesBackAfterManyOthersWorks(t *testing.T) {
	d := open(t, `<button id=kept onclick="say('pressed')">Kept</button><button onclick="swap()">Swap</button><div id=many></div><script>
		const held = kept, swap = () => {
			many.innerHTML = held.isConnected ? '<button>x</button>'.repeat(400) : '';
			held.isConnected ? held.remove() : said.after(held);
		}</script>`)
	swap := args{"ref": d.ref("Swap")}
	d.do("click", swap).full()
	d.do("click", swap).click("Kept").shows("pressed;")
}
