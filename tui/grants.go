package tui

import (
	"context"

	"yoke/agent/gate"
)

func (m *model) showGrants() {
	grants := m.options.Grants
	work(m, "Reading the grants", func(context.Context) ([]gate.Grant, error) { return grants.List() }, func(standing []gate.Grant) {
		list := &picker{
			title: "Grants", intro: `What you have answered "always" or "never" to. The config's own lists are under [sites].`,
			empty: "None yet.", hints: [][2]string{{"enter", "revoke"}},
		}
		for _, grant := range standing {
			list.items = append(list.items, choose(grant.String(), string(grant.Kind), func() {
				m.confirm("Revoke this?\n"+grant.String(), "Revoke it", func() {
					m.do("Revoking", func(ctx context.Context) error { return grants.Revoke(ctx, grant) }, m.showGrants)
				}, m.showGrants)
			}))
		}
		m.pick(list)
	})
}
