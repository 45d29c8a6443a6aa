package gate

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"yoke/cdp"
)

// action is one call, from its check until its page settles.
type action struct {
	Intent
	gate    *Gate
	page    place
	form    cdp.Form
	reading reading
	asTyped bool          // it opens an address exactly as the person wrote it
	turn    chan struct{} // held while a request that may need a card is judged
	leaving sync.Mutex    // held from a request's record until it is noted as sent

	// Guarded by gate.mu once the guard is in use.
	cleared  set // the sites that it may reach
	approved *approval
	sent     []string // digests of the commits and POSTs that have left
	withheld set      // digests of the writes that were held for a yes, and have had no answer
	wrote    bool     // a write has left
	loaded   bool     // it has led to another page
	refused  error
}

// approval is a yes to a commit, which covers the rest of its action's requests.
type approval struct {
	site   string
	deed   deed
	digest string
	shown  cdp.Form // the values on the card
}

func newAction(g *Gate, in Intent) *action {
	return &action{Intent: in, gate: g, page: locate(in.Page), form: in.form(), cleared: set{}, withheld: set{}, turn: make(chan struct{}, 1)}
}

// guard decides a request. Its refusal does not say that nothing was sent if an earlier write was.
func (a *action) guard(ctx context.Context, request cdp.Request) error {
	err := a.decide(ctx, request)
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	if refusal, ok := errors.AsType[*Refusal](err); ok && a.wrote {
		partial := *refusal
		partial.Instead = strings.Replace(partial.Instead, nothingSent, partlySent, 1)
		return &partial
	}
	return err
}

func (a *action) decide(ctx context.Context, request cdp.Request) error {
	at := locate(request.URL)
	if at.site == unreadable {
		return never("the page asked for an unreadable address")
	}
	if !at.web() {
		return nil // It does not leave the browser.
	}
	if err := a.gate.offLimits(at); err != nil {
		return err
	}
	if request.Kind != cdp.ScriptRequest && request.Kind != cdp.BeaconRequest {
		if err := a.gate.reachable(at); err != nil {
			return err
		}
	}
	r := readRequest(request, at)
	if a.weigh(r).empty() {
		return a.release(r, need{})
	}

	if r.writes() {
		a.gate.mu.Lock()
		a.withheld[r.digest()] = true
		a.gate.mu.Unlock()
	}

	// One at a time, so that the answer for one request settles those held with it.
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	n := a.weigh(r)
	err := a.obtain(ctx, r, n)
	if err == nil {
		err = a.release(r, n)
	}
	if err != nil && r.writes() {
		a.gate.mu.Lock()
		a.gate.stopped[r.endpoint()] = true
		// A card that got no answer may have lost the socket, and the hold with it.
		if refusal, ok := errors.AsType[*Refusal](err); ok && !refusal.NeedsPerson {
			delete(a.withheld, r.digest())
		}
		a.gate.mu.Unlock()
	}
	return err
}

func (a *action) obtain(ctx context.Context, r held, n need) error {
	g := a.gate
	changes := n.commit != nil || len(n.writes) > 0
	if err := g.reachable(r.at); err != nil {
		return err
	}
	if changes && g.Mode() == Ask {
		return refuseInAsk()
	}
	if lacks, err := g.lacking(n); err != nil || lacks.empty() {
		return err
	}
	if a.refused != nil {
		return a.refused
	}
	n.title = a.describe(cmp.Or(a.page.site, r.at.site))
	if !changes || a.Effect == Open {
		n.title = "Open " + r.at.site
	} else if r.at.site != a.page.site {
		n.title += ", which sends to " + r.at.site
	}
	n.details = append(showAddress(r.Method, r.at, a.form), showValues(r.body, a.form)...)
	if r.RedirectedFrom != "" {
		n.details = append(n.details, Detail{"Redirected from", Site(r.RedirectedFrom)})
	}
	if a.refused = g.obtain(ctx, n); a.refused == nil && changes && g.Mode() == Ask {
		return refuseInAsk()
	}
	return a.refused
}

// weigh works out what a request needs.
func (a *action) weigh(r held) need {
	g := a.gate
	n := need{at: r.at}
	g.mu.Lock()
	cleared, approved := a.cleared[r.at.site], a.approved
	known := g.state.Ledger[r.at.site] || g.state.Scope[r.at.site]
	// What a page sends as it loads or scrolls is its own doing, unless it was refused before.
	fromInput := a.Effect.IsInput() && (!a.loaded || r.Page == a.Page) || g.stopped[r.endpoint()]
	resends := a.Effect == Open && a.Destination == "" && !a.loaded && r.loadsTab() && r.writes()
	unknown := len(g.state.Unknown) > 0 && g.state.Unknown[r.digest()]
	g.mu.Unlock()

	if a.signsIn(r) {
		return n
	}
	if a.steers(r) && !cleared {
		g.reach(&n, r.at, a.Public)
	}
	firstParty := cleared || known || a.steers(r) || r.at.site == Site(r.Page) || r.at.site == Site(r.Frame)
	if !firstParty && (approved != nil || !fromInput || !a.delegates(r)) {
		return n
	}

	does, writes := a.judge(r, fromInput)
	warn := ""
	switch {
	case does == "" && !writes:
		return n
	case unknown:
		does = cmp.Or(does, sending)
	case resends:
		does, warn = cmp.Or(does, sending), "Loading this page sends its form again."
	case approved != nil:
		if warn = approved.excess(r, does); warn == "" {
			return n
		}
		does = cmp.Or(does, approved.deed)
	}
	if does == "" {
		n.writes = []string{r.at.site}
		return n
	}
	n.commit = &commit{deed: does, warn: warn, digest: r.digest()}
	if warn == "" {
		n.commit.form = a.formName(does, r.at)
	}
	return n
}

// excess says how a request goes beyond a yes, if it does.
func (yes *approval) excess(r held, does deed) string {
	switch {
	case yes.site != r.at.site && Site(yes.shown.Action) != r.at.site:
		return "It goes to another site than the one approved."
	case departs(r.values(), yes.shown):
		return "Its values are not those that were approved."
	case does == yes.deed, yes.deed.openEnded():
	case does == paying, does == deleting, yes.deed == uploading && r.sure() != "":
		return "What was approved was " + yes.deed.noun() + "."
	}
	return ""
}

// delegates tells a page's use of a back end on another domain from its reports to third parties.
func (a *action) delegates(r held) bool {
	if !r.writes() || r.Kind == cdp.BeaconRequest || r.onlyAsks() {
		return false
	}
	does := r.sure()
	return does == paying || does == deleting || a.Effect == Activate && r.carriesTyped(a.form)
}

// judge says whether a first-party request is a commit, or else a write.
func (a *action) judge(r held, fromInput bool) (does deed, writes bool) {
	if a.asTyped && !r.writes() {
		return "", false
	}
	does = r.sure()
	isForm := r.Kind != cdp.ScriptRequest && r.Kind != cdp.BeaconRequest
	switch {
	case does != "":
		return does, r.writes()
	case !r.writes(), r.Kind == cdp.BeaconRequest, !fromInput && !isForm:
		return "", false
	case a.reading.likely != "" && isForm:
		return cmp.Or(r.likely(), a.reading.likely), true
	case r.onlyAsks():
		return "", false
	}
	if a.Effect != Enter || a.pressesEnter() || isForm {
		does = r.likely()
	}
	if a.reading.looking && r.Method == http.MethodPost && !slices.ContainsFunc(r.graphQL(), mutates) && (does == "" || r.lists()) {
		return "", false
	}
	if a.carriesNewFile(r) {
		does = cmp.Or(does, uploading)
	}
	if r.harmless() && (a.reading.likely == deleting || requestWords().has("harmless", r.action)) {
		return does, true
	}
	return cmp.Or(does, a.reading.likely), true
}

func (a *action) carriesNewFile(r held) bool {
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	return slices.ContainsFunc(r.body, func(v value) bool {
		return v.file && v.text != "blob" && !a.gate.state.Uploads[uploadKey(v.text, r.at.site)]
	})
}

// steers reports whether the model may have chosen where a request goes.
func (a *action) steers(r held) bool {
	if r.loadsTab() || a.Effect == Script {
		return true
	}
	if r.Kind != cdp.FrameRequest {
		return false
	}
	aimed := func(address string) bool {
		site := Site(address)
		return address != "" && (site == Site(a.form.Action) ||
			slices.ContainsFunc(a.Targets, func(target cdp.Control) bool { return site == Site(target.Href) }))
	}
	return a.Effect.IsInput() && (aimed(r.URL) || aimed(r.RedirectedFrom))
}

// signsIn reports whether a site is sending the browser through a listed sign-in host.
func (a *action) signsIn(r held) bool {
	if !r.at.signIn() || r.RedirectedFrom == "" || r.writes() {
		return false
	}
	from := locate(r.RedirectedFrom)
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	return a.cleared[from.site] || a.gate.state.SignIns[from.site]
}

// release lets a request go. If it must not be repeated, all that the action has sent is first put on record.
func (a *action) release(r held, n need) error {
	a.leaving.Lock()
	defer a.leaving.Unlock()
	sent, changes := a.sentWith(r, n)
	if changes {
		if err := a.gate.announce(sent...); err != nil {
			return err
		}
	}
	a.pass(r, n)
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	a.sent, a.wrote = sent, a.wrote || changes
	return nil
}

// sentWith returns what the action will have sent once a request has left, and whether that request changes anything.
func (a *action) sentWith(r held, n need) (sent []string, changes bool) {
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	switch sent = slices.Clip(a.sent); {
	case n.commit != nil:
		sent = append(sent, n.commit.digest)
	case !r.writes() || r.Kind == cdp.BeaconRequest || r.onlyAsks():
		return sent, false
	case a.approved != nil:
		sent = append(sent, a.approved.digest)
	}
	if r.Method == http.MethodPost && (n.commit != nil || a.approved != nil || len(n.writes) > 0) { // The other methods can be repeated safely.
		sent = append(sent, r.digest())
	}
	return sent, true
}

// pass notes where a request that is leaving takes the action.
func (a *action) pass(r held, n need) {
	signsIn := a.signsIn(r)
	g := a.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case signsIn && !g.state.Scope[r.at.site]:
		g.state.SignIns[r.at.site] = true
	case a.steers(r):
		a.cleared[r.at.site] = true
	}
	if r.writes() {
		delete(a.withheld, r.digest())
	}
	if r.loadsTab() {
		a.loaded = true
	}
	if n.commit != nil {
		a.approved = &approval{site: r.at.site, deed: n.commit.deed, digest: n.commit.digest}
	}
}
