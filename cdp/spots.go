package cdp

import (
	"context"
	_ "embed"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

//go:embed js/workflow/spots.js
var spotsScript string

// Spot is a control and its surroundings, by which it can be found on another day.
type Spot struct {
	Ref     int    `json:"ref,omitempty"`
	Role    string `json:"role"`
	Name    string `json:"name"`
	Shows   string `json:"shows,omitempty"`   // its drawn text, where that is not its name
	Section string `json:"section,omitempty"` // the heading over it, or the name of its region
	// Row is the other text of the item that it belongs to, if that is one of a list.
	Row []string `json:"row,omitempty"`
	// Leads is a link's address, or the address and name under which a form sends a control.
	Leads   string `json:"leads,omitempty"`
	Frame   string `json:"frame,omitempty"` // the address of its frame; empty in the top document
	Dialog  bool   `json:"dialog,omitempty"`
	Listed  bool   `json:"listed,omitempty"` // it is in a combobox or a listbox
	Secret  string `json:"secret,omitempty"`
	Checked bool   `json:"checked,omitempty"`
	Submits bool   `json:"submits,omitempty"`
	// Twins are the controls of its document with the same role and name. Only an action's own spots have them.
	Twins []Spot `json:"twins,omitempty"`
}

// sendScript runs one function of a script in js/workflow, which no page loads until then.
func (d *document) sendScript(script, function string, args ...any) port.Reply[runtime.CallFunctionOnResult] {
	source := "function(...a){with(workflowKit()){return(()=>{" + script + ";return JSON.stringify({value:" + function + "(...a)})})()}}"
	return port.Send(d.session, runtime.CallFunctionOn, d.invocation(source, args))
}

// Spots describes the controls that refs name, each with its twins.
func (t *Tab) Spots(ctx context.Context, refs ...int) ([]Spot, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	return t.spots(ctx, refs, true)
}

// spots asks each document about its own refs, and keeps their order.
func (t *Tab) spots(ctx context.Context, refs []int, withTwins bool) ([]Spot, error) {
	top, err := t.top(ctx)
	if err != nil {
		return nil, err
	}
	var spots []Spot
	for len(refs) > 0 {
		d, together := t.refOwners[refs[0]], 1
		for together < len(refs) && t.refOwners[refs[together]] == d {
			together++
		}
		if d == nil {
			d = top
		}
		found, err := valueOf[[]Spot](ctx, d.sendScript(spotsScript, "spotsOfRefs", refs[:together], withTwins))
		if ignoreGone(err) != nil {
			return nil, err
		}
		spots, refs = append(spots, found...), refs[together:]
	}
	return spots, nil
}

// Survey describes every control of the page and its frames. Plain text that holds words is listed too.
func (t *Tab) Survey(ctx context.Context, words string) ([]Spot, Sight, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	s, err := t.snapshot(ctx, walkOptions{Full: true, Query: words})
	if err != nil {
		return nil, Sight{}, err
	}
	var refs []int
	for _, l := range s.lines {
		for ref := range refsIn(l.text) {
			refs = append(refs, ref)
		}
	}
	spots, err := t.spots(ctx, refs, false)
	return spots, t.sight(s), err
}

// Complaints returns the error messages that the page and its frames show.
func (t *Tab) Complaints(ctx context.Context) ([]string, error) {
	ctx, done := t.watch(ctx, frameTimeout, false)
	defer done()
	var all []string
	for _, d := range t.allDocuments() {
		found, err := valueOf[[]string](ctx, d.sendScript(spotsScript, "complaints"))
		if err != nil && d.frame == t.mainFrame() && ignoreGone(err) != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// AwaitChange waits until the page changes, for at most limit.
func (t *Tab) AwaitChange(ctx context.Context, limit time.Duration) error {
	ctx, done := t.watch(ctx, limit+lookTimeout, true)
	defer done()
	top, err := t.top(ctx)
	if err != nil {
		return err
	}
	return ignoreGone(run(ctx, top, "nextChange", limit.Milliseconds()))
}
