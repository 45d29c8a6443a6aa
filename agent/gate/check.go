package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"yoke/cdp"
)

// Check decides a call, and may wait for a person to do so. The Guard that it
// returns decides each request that is held from the input until the page settles.
func (g *Gate) Check(ctx context.Context, in Intent) (cdp.Guard, error) {
	if err := g.checkMode(in.Effect); err != nil {
		return nil, err
	}
	a := newAction(g, in)
	var err error
	switch in.Effect {
	case None:
	case Read, Inspect, Close:
		a.cleared[a.page.site] = true
		err = g.admit(ctx, a.describe(a.page.site), a.page, a.Public)
	case Open:
		err = a.checkOpen(ctx)
	case Point, Enter, Activate, Upload, Script, PageTool:
		err = a.checkInput(ctx)
	default:
		err = never("the gate does not know what this tool does")
	}
	if err == nil {
		err = g.checkMode(in.Effect) // It may have changed while a card was up.
	}
	if err != nil {
		return nil, err
	}
	return a.guard, nil
}

func (g *Gate) checkMode(effect Effect) error {
	switch mode := g.Mode(); {
	case mode == Dev:
	case effect == Script || effect == Inspect:
		return &Refusal{Reason: "this needs Dev mode", Instead: "Use the other tools, or ask the person to switch to Dev mode."}
	case mode != Act && effect.IsInput():
		return refuseInAsk()
	}
	return nil
}

func refuseInAsk() *Refusal {
	return &Refusal{
		Reason:  "Ask mode sends no input to a page and changes nothing",
		Instead: "Read, scroll or open an address instead, or ask the person to switch to Act mode.",
	}
}

// IsInput reports whether a call with this effect sends something to a page.
func (e Effect) IsInput() bool {
	return e == Point || e == Enter || e == Activate || e == Upload || e == Script || e == PageTool
}

// OutcomeUnknown notes that a write from the latest call got no answer. No flag
// or grant will let that commit, or the same POST, be sent again: only a person can.
func (g *Gate) OutcomeUnknown() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.last != nil {
		for _, sent := range g.last.sent {
			g.state.Unknown[sent] = true
		}
		if yes := g.last.approved; yes != nil {
			g.state.Unknown[yes.digest] = true
		}
	}
}

// HoldLost notes that the browser may have let go of the latest call's held writes, as it
// does when the socket to it drops. As after OutcomeUnknown, only a person can repeat them.
func (g *Gate) HoldLost() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.last != nil {
		maps.Copy(g.state.Unknown, g.last.withheld)
	}
}

func (a *action) checkOpen(ctx context.Context) error {
	a.gate.follow(a)
	if len(a.Targets) > 0 { // The address comes from a link, and so tells of its page.
		if err := a.gate.Reveal(ctx, a.Page, a.Public, a.Targets[0].FrameURL); err != nil {
			return err
		}
	}
	if a.Destination == "" || a.Destination == "about:blank" {
		return nil // Moving through history: its requests are judged as they come.
	}
	to := locate(a.Destination)
	if !to.web() || strings.HasPrefix(strings.TrimSpace(a.Destination), "blob:") {
		return &Refusal{Reason: "only http and https addresses can be opened", Instead: "Give a full address, such as https://example.com/."}
	}
	if err := a.gate.reachable(to); err != nil {
		return err
	}
	if a.asTyped = a.gate.typed(a.Destination); !a.asTyped {
		n := need{title: a.describe(to.site), at: to, details: showAddress("Address", to, cdp.Form{})}
		a.gate.reach(&n, to, a.Public)
		if err := a.gate.obtain(ctx, n); err != nil {
			return err
		}
	}
	a.cleared[to.site] = true
	return nil
}

func (a *action) checkInput(ctx context.Context) error {
	g := a.gate
	if a.ErrorPage {
		return &Refusal{Reason: "only the person acts on the browser's own errors and warnings", Instead: "Navigate to load the page again, or open another."}
	}
	if pastes(a.Key) {
		return &Refusal{Reason: "the clipboard's contents are never given to a page", Instead: "Use type or paste with the text itself."}
	}
	if a.opensUnseen() {
		return &Refusal{Reason: "that key would open a tab whose first request cannot be checked", Instead: "Press it without the modifier, or open the address with tabs."}
	}
	if err := checkCode(a.Code); err != nil {
		return err
	}
	if !g.options.Outside && slices.ContainsFunc(a.Targets, isChallenge) {
		return &Refusal{Reason: "only the person answers a CAPTCHA", Instead: "Call hand_over.", HandOver: true}
	}
	g.noteUnedited(a.Intent)
	n := need{at: a.page, details: a.details()}
	// The page hears of input to its frames, and may hold a frame that has no address of its own.
	places := []place{a.page}
	for _, target := range a.Targets {
		if frame := locate(target.FrameURL); frame.web() {
			places, n.at = append(places, frame), frame
		}
	}
	for _, address := range slices.Concat(a.Frames, a.leadsTo()) {
		if at := locate(address); at.web() {
			if places = append(places, at); a.Code != "" {
				n.at = at // Trusting a page is not trusting its frames.
			}
		}
	}
	for _, at := range places {
		if err := g.reachable(at); err != nil {
			return err
		}
		g.reach(&n, at, a.Public)
		a.cleared[at.site] = true
	}
	if a.page.blank() && !n.at.web() && len(g.State().Ledger) > 0 && (a.Effect != Point || len(a.Targets) > 0) {
		// Any site may have opened and written this page.
		n.at = place{site: "a page without an address", url: a.page.url}
		g.reach(&n, n.at, false)
		n.scope = nil
	}
	n.title = a.describe(cmp.Or(n.at.site, "a blank page"))
	if err := a.checkSecrets(&n); err != nil {
		return err
	}
	files, err := a.checkFiles(&n)
	if err != nil {
		return err
	}

	a.reading = readControls(a.Intent)
	does := a.reading.sure
	switch a.Effect {
	case Script:
		does = scripting
	case PageTool:
		does = calling
	case Upload:
		does = cmp.Or(does, uploading) // It presses the button that it is given.
	default:
	}
	if earlier := g.follow(a); a.confirms(earlier, n.at.site) {
		a.approved = earlier.approved
	} else if does != "" {
		a.approved = &approval{site: n.at.site, deed: does, shown: a.form, digest: digest(n.at.site, a.label(), fmt.Sprint(n.details))}
		if does != uploading || !g.planned(files, n.at.site) {
			n.commit = &commit{deed: does, digest: a.approved.digest, form: a.formName(does, a.formPlace())}
		}
	}
	if err := g.obtain(ctx, n); err != nil {
		g.follow(nil)
		return err
	}
	if a.approved != nil {
		if err := g.announce(a.approved.digest); err != nil {
			g.follow(nil)
			return err
		}
	}
	return a.giveFiles(files, n.at.site)
}

// announce tells OnCommit's listener that these are about to leave, and refuses them if it cannot record that.
func (g *Gate) announce(digests ...string) error {
	g.mu.Lock()
	notify := g.onCommit
	g.mu.Unlock()
	if notify == nil || len(digests) == 0 {
		return nil
	}
	ifLost := g.State()
	for _, sent := range digests {
		ifLost.Unknown[sent] = true
	}
	err := notify(ifLost)
	if err == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.neededPerson = true
	return &Refusal{
		Reason:      "yoke cannot record that this is being sent, so a continued run could send it twice: " + err.Error(),
		Instead:     nothingSent + " Tell the person.",
		NeedsPerson: true,
	}
}

// follow makes a the latest call that could change a page, and returns the one before.
func (g *Gate) follow(a *action) *action {
	g.mu.Lock()
	defer g.mu.Unlock()
	earlier := g.last
	g.last = a
	return earlier
}

// confirms reports whether a answers the "Are you sure?" box of an approved
// commit that has sent nothing yet, so that the same yes covers it. A box with
// values of its own is a new form.
func (a *action) confirms(earlier *action, site string) bool {
	inBox := func(a *action) bool {
		return a.Dialog != "" || len(a.Targets) == 1 && a.Targets[0].InDialog
	}
	if earlier == nil || a.Effect != Activate || earlier.Effect != Activate || len(a.Values) > 0 || !inBox(a) || inBox(earlier) {
		return false
	}
	a.gate.mu.Lock()
	defer a.gate.mu.Unlock()
	yes := earlier.approved
	return yes != nil && len(earlier.sent) == 0 && yes.site == site && earlier.Page == a.Page &&
		cmp.Or(a.reading.sure, yes.deed) == yes.deed &&
		!slices.ContainsFunc(a.form.Fields, func(field cdp.Field) bool {
			return field.Value != "" && !field.Hidden && !slices.Contains(earlier.form.Fields, field)
		})
}

func (a *action) checkSecrets(n *need) error {
	typesKey := utf8.RuneCountInString(a.lastKey()) == 1
	for i, target := range a.Targets {
		if target.Secret == "" || a.Effect != Enter && len(a.Values) == 0 && !typesKey {
			continue
		}
		if !a.gate.options.Outside {
			return &Refusal{
				Reason:   "only the person types passwords, card numbers, one-time codes and ids",
				Instead:  "Fill in the other fields, then call hand_over so that they can enter it.",
				HandOver: true,
			}
		}
		n.secret = true
		const shortestSecret = 3 // Hiding every "1" would spoil the cards.
		if i < len(a.Values) && len(a.Values[i]) >= shortestSecret {
			a.gate.mu.Lock()
			a.gate.secrets[a.Values[i]] = true
			a.gate.mu.Unlock()
		}
	}
	return nil
}

func (a *action) checkFiles(n *need) ([]upload, error) {
	files := make([]upload, len(a.Files))
	for i, path := range a.Files {
		file, err := a.gate.uploadable(path)
		if err != nil {
			return nil, err
		}
		files[i] = file
		n.details = slices.Insert(n.details, i, Detail{"File", fmt.Sprintf("%s (%d bytes)", file.path, file.size)})
	}
	return files, nil
}

// planned reports whether an approved plan covers giving all these files to site.
func (g *Gate) planned(files []upload, site string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(files) > 0 && !slices.ContainsFunc(files, func(file upload) bool { return !g.state.Uploads[uploadKey(file.path, site)] })
}

// giveFiles checks that the files are still those on the card, and lets a later submit carry them.
func (a *action) giveFiles(files []upload, site string) error {
	for i, shown := range files {
		if now, err := a.gate.uploadable(a.Files[i]); err != nil || now != shown {
			return &Refusal{Reason: shown.name + " changed after it was approved", Instead: "Upload it again."}
		}
		a.gate.mu.Lock()
		a.gate.state.Uploads[uploadKey(shown.name, site)] = true
		a.gate.mu.Unlock()
	}
	return nil
}

// formPlace is where the form goes or, for one that a script sends, where it is.
func (a *action) formPlace() place { return locate(cmp.Or(a.form.Action, a.Page)) }

// formName is what a standing grant for this form is called. Only sending can have one.
func (a *action) formName(does deed, at place) string {
	if does != sending || a.label() == "" || len(a.Files) > 0 {
		return ""
	}
	return fmt.Sprintf("%q at %s", a.label(), shape(at.url.Path))
}
