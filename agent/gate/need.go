package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoke/internal/safetext"
)

// publicWeb stands for every site visited without cookies.
const publicWeb = "the public web"

// flow lets what was read at one source reach a site.
type flow struct{ from, to string }

func (f flow) key() string  { return f.from + " → " + f.to }
func (f flow) grant() Grant { return Grant{Kind: FlowGrant, From: f.from, Site: f.to} }

func uploadKey(file, site string) string { return file + " → " + site }

// need is everything that one step needs permission for, so that one card can ask.
type need struct {
	title   string
	at      place
	details []Detail

	scope   []string
	flows   []flow
	writes  []string
	uploads []string // see uploadKey
	commit  *commit
	secret  bool
	plan    bool
}

// commit is something that cannot be taken back.
type commit struct {
	deed   deed
	form   string // what a standing grant would name; empty if none may
	digest string // the same for a second attempt at the same thing
	again  bool   // an earlier attempt got no answer
	warn   string
}

func (n need) empty() bool {
	return len(n.scope)+len(n.flows)+len(n.writes) == 0 && n.commit == nil && !n.secret
}

// reach adds what it takes to open or operate a page.
func (g *Gate) reach(n *need, at place, public bool) {
	if at.blank() {
		return
	}
	to := at.site
	if public && !at.private() {
		to = publicWeb
	} else if !slices.Contains(n.scope, to) {
		n.scope = append(n.scope, to)
	}
	standing, _ := g.standing() // lacking reports any error.
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, from := range g.state.Ledger.sorted() {
		if from != at.site && !g.mayFlow(flow{from, at.site}, standing) && !slices.Contains(n.flows, flow{from, to}) {
			n.flows = append(n.flows, flow{from, to})
		}
	}
}

// standing returns the standing grants that count for this conversation.
func (g *Gate) standing() ([]Grant, error) {
	grants, err := g.options.Grants.List()
	if err != nil {
		return nil, &Refusal{Reason: err.Error(), Instead: "Tell the person."}
	}
	if g.options.Unattended {
		grants = without(grants, func(grant Grant) bool { return grant.Kind != BlockGrant })
	}
	return grants, nil
}

// The caller holds g.mu.
func (g *Gate) mayFlow(f flow, standing []Grant) bool {
	return g.state.Flows[f.key()] || g.listed(f.from) && g.listed(f.to) || slices.Contains(standing, f.grant()) ||
		strings.HasPrefix(f.from, fileSource) && anyNames(g.options.Trust, f.to)
}

// The caller holds g.mu.
func (g *Gate) inScope(site string, standing []Grant) bool {
	return g.state.Scope[site] || g.listed(site) || anyNames(g.options.Scope, site) ||
		slices.Contains(standing, Grant{Kind: SiteGrant, Site: site})
}

func (g *Gate) listed(site string) bool {
	return anyNames(g.options.Allow, site) || anyNames(g.options.Trust, site)
}

func (g *Gate) trusted(at place) bool {
	return slices.ContainsFunc(g.options.Trust, func(p Pattern) bool { return p.namesHost(at) })
}

// lacking returns the part of n that nothing has granted yet.
func (g *Gate) lacking(n need) (need, error) {
	standing, err := g.standing()
	if err != nil {
		return n, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if n.commit != nil && g.state.Unknown[n.commit.digest] {
		again := *n.commit
		again.again, again.form = true, ""
		again.warn = "This was sent before and got no answer, so it may already have happened."
		n.commit = &again
		return n, nil
	}
	if g.options.Yes {
		return need{}, nil
	}
	n.scope = without(n.scope, func(site string) bool { return g.inScope(site, standing) })
	n.flows = without(n.flows, func(f flow) bool { return g.mayFlow(f, standing) })
	n.writes = without(n.writes, func(site string) bool {
		return g.state.Writes[site] || site == n.at.site && g.trusted(n.at) || slices.Contains(standing, Grant{Kind: WriteGrant, Site: site})
	})
	if n.commit != nil && (g.trusted(n.at) || n.commit.form != "" && slices.Contains(standing, n.formGrant())) {
		n.commit = nil
	}
	if n.plan && len(n.scope)+len(n.flows) == 0 {
		return need{}, nil // A plan that may only read is not worth a card; its first write will ask.
	}
	return n, nil
}

func without[T any](items []T, granted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), granted)
}

func (n need) formGrant() Grant { return Grant{Kind: FormGrant, Site: n.at.site, Form: n.commit.form} }

// obtain returns nil once all of n is granted, asking the person for what is not.
func (g *Gate) obtain(ctx context.Context, n need) error {
	lacks, err := g.lacking(n)
	if err != nil || lacks.empty() {
		return err
	}
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	// The card that was up meanwhile may have settled it.
	if lacks, err = g.lacking(n); err != nil || lacks.empty() {
		return err
	}
	answer, err := g.ask(ctx, lacks)
	if err != nil {
		return err
	}
	return g.record(ctx, lacks, answer)
}

func (g *Gate) ask(ctx context.Context, n need) (Answer, error) {
	g.mu.Lock()
	asker, denied := g.asker, g.denied[n.digest()]
	card := n.card(g.options.Grants != nil && !g.options.Unattended, g.secrets.sorted(), g.unedited.texts)
	g.cardsShown++
	g.mu.Unlock()
	if denied {
		return Deny, nil
	}
	answer, err := Deny, ErrNobody
	if asker != nil {
		answer, err = asker.Ask(ctx, card)
	}
	switch {
	case ctx.Err() != nil:
		return Deny, context.Cause(ctx)
	case err != nil:
		g.mu.Lock()
		g.neededPerson = true
		g.mu.Unlock()
		if !errors.Is(err, ErrNobody) {
			err = fmt.Errorf("asking failed (%w)", err)
		}
		reason := safetext.Line(fmt.Sprintf("%s needs the person's approval, and %v", n.summary(), err))
		return Deny, &Refusal{Reason: reason, Instead: n.instead() + n.flagHint(), NeedsPerson: true}
	case !card.Offers(answer):
		return Deny, nil
	}
	return answer, nil
}

func (g *Gate) record(ctx context.Context, n need, answer Answer) error {
	if answer == Always || answer == Never {
		grants := n.standing()
		if answer == Never {
			grants = []Grant{{Kind: BlockGrant, Site: n.scope[0]}}
		}
		if err := g.options.Grants.Add(ctx, grants...); err != nil {
			return &Refusal{Reason: "the person's answer could not be saved: " + err.Error(), Instead: "Tell them."}
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if answer == Deny || answer == Never {
		// An outside client brings no next message that would clear it.
		if !g.options.Outside {
			g.denied[n.digest()] = true
		}
		return &Refusal{Reason: safetext.Line("the person said no to " + n.summary()), Instead: "Do not try it another way. " + n.instead()}
	}
	if n.commit != nil {
		delete(g.state.Unknown, n.commit.digest)
	} else if answer == Always {
		return nil // Only the file holds it, so that revoking it there is enough.
	}
	for _, site := range n.scope {
		g.state.Scope[site] = true
	}
	for _, f := range n.flows {
		g.state.Flows[f.key()] = true
	}
	for _, site := range n.writes {
		g.state.Writes[site] = true
	}
	for _, key := range n.uploads {
		g.state.Uploads[key] = true
	}
	return nil
}

// standing returns what "always" would keep, or nothing if it may not be offered.
func (n need) standing() (grants []Grant) {
	switch {
	case n.secret || n.plan || n.commit != nil && n.commit.form == "":
		return nil
	case n.commit != nil:
		return []Grant{n.formGrant()}
	}
	for _, site := range n.scope {
		grants = append(grants, Grant{Kind: SiteGrant, Site: site})
	}
	for _, f := range n.flows {
		grants = append(grants, f.grant())
	}
	for _, site := range n.writes {
		grants = append(grants, Grant{Kind: WriteGrant, Site: site})
	}
	return grants
}

// digest tells needs apart, so that a model cannot wear a person down by asking again.
func (n need) digest() string {
	if n.commit != nil {
		return n.commit.digest
	}
	return digest(fmt.Sprint(n.scope, n.flows, n.writes, n.secret, n.plan))
}

func (n need) sources() string {
	sources := set{}
	for _, f := range n.flows {
		sources[f.from] = true
	}
	return strings.Join(sources.sorted(), ", ")
}
