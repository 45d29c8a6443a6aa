package gate

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Plan asks once for a plan's sites, the flows among them both ways, the writes
// on them and the files that the person named. A plan that needs no new site
// and no new flow asks nothing. Entries that name no site are passed over.
func (g *Gate) Plan(ctx context.Context, steps, sites []string) error {
	n := need{title: "Follow this plan", plan: true}
	for _, text := range sites {
		at := locateTyped(strings.TrimSpace(text))
		if !at.web() || !strings.ContainsAny(text, ".:") {
			continue
		}
		if err := g.reachable(at); err != nil {
			return err
		}
		g.reach(&n, at, false)
	}
	for _, from := range n.scope {
		for _, to := range n.scope {
			if from != to && !slices.Contains(n.flows, flow{from, to}) {
				n.flows = append(n.flows, flow{from, to})
			}
		}
	}
	n.details = []Detail{{"Sites", strings.Join(n.scope, ", ")}}
	if g.Mode() != Ask {
		n.writes = n.scope
		for _, file := range g.State().Files.sorted() {
			n.details = append(n.details, Detail{"May upload", file})
			for _, site := range n.scope {
				n.uploads = append(n.uploads, uploadKey(file, site))
			}
		}
	}
	for i, step := range steps {
		n.details = append(n.details, Detail{"Step " + strconv.Itoa(i+1), step})
	}
	return g.obtain(ctx, n)
}
