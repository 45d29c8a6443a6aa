package gate

import (
	"context"
	"fmt"
	"maps"

	"yoke/internal/safetext"
)

// Borrow asks whether borrower may work in a tab that it did not open. A yes puts the tab's site in scope.
func (g *Gate) Borrow(ctx context.Context, borrower, tab, address string) error {
	page := locate(address)
	if err := g.reachable(page); err != nil {
		return err
	}
	if g.options.Yes {
		return nil
	}
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	g.mu.Lock()
	asker := g.asker
	g.mu.Unlock()
	answer, err := Deny, ErrNobody
	if asker != nil {
		answer, err = asker.Ask(ctx, Card{
			Kind: ScopeCard, Site: page.site,
			Title:   safetext.Line(fmt.Sprintf("Lend tab %s to %s", tab, borrower)),
			Details: []Detail{{"Site", safetext.Line(page.site)}},
			Reason:  "It can then read that tab and work in it.",
			Choices: []Choice{{Once, "y", "lend it"}, {Deny, "n", "deny"}},
		})
	}
	const instead = "Open the address in a new tab instead."
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return &Refusal{Reason: fmt.Sprintf("tab %s is not yours, so it needs the person's approval, and %v", tab, err), Instead: instead, NeedsPerson: true}
	case answer != Once:
		return &Refusal{Reason: "the person said no to lending tab " + tab, Instead: instead}
	}
	if !page.blank() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.state.Scope[page.site] = true
	}
	return nil
}

// Merge adds what another part of the same conversation has read and been granted.
func (g *Gate) Merge(other State) {
	g.mu.Lock()
	defer g.mu.Unlock()
	theirs := other.sets()
	for i, ours := range g.state.sets() {
		maps.Copy(*ours, *theirs[i])
	}
}

// Outside reports whether the caller is another program, and not yoke's own agent.
func (g *Gate) Outside() bool { return g.options.Outside }

// Covers reports whether an address, as a person would type it, is on the pattern's host or below it.
func (p Pattern) Covers(address string) bool {
	at := locateTyped(address)
	return at.web() && p.blocks(at)
}
