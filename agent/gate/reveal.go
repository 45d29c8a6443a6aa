package gate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
)

// Reveal must be called before anything from a page reaches a model. It enforces
// scope and adds the page to the ledger. frames are the documents that it embeds.
func (g *Gate) Reveal(ctx context.Context, pageURL string, public bool, frames ...string) error {
	page := locate(pageURL)
	if err := g.admit(ctx, "Read "+page.site, page, public); err != nil {
		return err
	}
	var sources []string
	if page.source(public) {
		sources = append(sources, page.site)
	}
	standing, _ := g.standing() // admit has reported any error.
	for _, address := range frames {
		frame := locate(address)
		if frame.site == page.site || !frame.web() && frame.url.Scheme != "file" {
			continue
		}
		if err := g.reachable(frame); err != nil {
			return &Refusal{Reason: "this page embeds " + frame.site + ", which may not be read", Instead: "Reload the page, which leaves that frame out."}
		}
		g.mu.Lock()
		// Other frames count as part of their page, or every video and advert would raise a card.
		if frame.private() || !public && g.inScope(frame.site, standing) {
			sources = append(sources, frame.site)
		}
		g.mu.Unlock()
	}
	g.noteRead(sources...)
	return nil
}

// admit brings a page into scope.
func (g *Gate) admit(ctx context.Context, title string, page place, public bool) error {
	if err := g.reachable(page); err != nil || !page.source(public) {
		return err
	}
	n := need{title: title, at: page, scope: []string{page.site}}
	g.mu.Lock()
	signingIn := g.state.SignIns[page.site]
	g.mu.Unlock()
	if lacks, err := g.lacking(n); signingIn && err == nil && !lacks.empty() {
		// The redirect was free, so what it shows, such as the person's accounts, must stay unread.
		return &Refusal{
			Reason:   "the site wants the person to sign in at " + page.site,
			Instead:  "Hand over, or tell them, and go on once they are back on the site.",
			HandOver: true,
		}
	}
	return g.obtain(ctx, n)
}

func (g *Gate) noteRead(sources ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, source := range sources {
		g.state.Ledger[source] = true
	}
}

// Downloaded notes where a file came from, so that reading it counts as reading that site.
func (g *Gate) Downloaded(path, address string, public bool) {
	file, ok := resolveFile(path)
	from := locate(address)
	if !ok || !from.web() {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.state.Origins[file] = publicWeb; from.source(public) {
		g.state.Origins[file] = from.site
	}
}

// RevealFile must be called before an attached or downloaded file reaches a
// model. It adds the file, or the site that it came from, to the ledger.
func (g *Gate) RevealFile(path string) error {
	file, ok := resolveFile(path)
	if !ok {
		return fmt.Errorf("%s is not a file", path)
	}
	if g.ownData(file) {
		return never("that file is part of yoke's own data")
	}
	if source := cmp.Or(g.State().Origins[file], fileSource+filepath.ToSlash(file)); source != publicWeb {
		g.noteRead(source)
	}
	return nil
}

// InScope reports whether a tab's title and address may be listed. It asks nothing.
// They are private too, so that takes a site that is in the ledger, or one in
// scope that can join it without raising a card on the sites in use.
func (g *Gate) InScope(address string) bool {
	at := locate(address)
	if g.reachable(at) != nil {
		return false
	}
	state := g.State()
	if at.blank() || state.Ledger[at.site] {
		return true
	}
	n := need{scope: []string{at.site}}
	for _, site := range slices.Concat(state.Ledger.sorted(), []string{state.Start}) {
		if site != "" && at.site != state.Start {
			n.flows = append(n.flows, flow{at.site, site})
		}
	}
	if lacks, err := g.lacking(n); err != nil || !lacks.empty() {
		return false
	}
	g.noteRead(at.site)
	return true
}
