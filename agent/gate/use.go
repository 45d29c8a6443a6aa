package gate

import (
	"cmp"
	"context"
	"net/url"
	"syscall"
)

// toolServer starts the name of an MCP server, as a source and as a destination.
const toolServer = "the MCP server "

// Use is a call to a tool of an MCP server that the person has set up.
type Use struct {
	Tool, Server string
	Arguments    string
	ReadOnly     bool // the person says that it changes nothing
}

// Use decides such a call, and adds the server to the ledger.
func (g *Gate) Use(ctx context.Context, use Use) error {
	at := place{site: toolServer + use.Server, url: new(url.URL)}
	n := need{title: "Call " + use.Tool + " on " + at.site, at: at, details: []Detail{{"Arguments", use.Arguments}}}
	g.reach(&n, at, false)
	n.scope = nil
	effect := Read
	if !use.ReadOnly {
		effect, n.commit = Activate, &commit{deed: calling, digest: digest(at.site, use.Tool, use.Arguments)}
	}
	if err := g.checkMode(effect); err != nil {
		return err
	}
	if err := cmp.Or(g.obtain(ctx, n), g.checkMode(effect)); err != nil {
		return err
	}
	g.noteRead(at.site)
	return nil
}

// Dialable is a net.Dialer's Control. It applies the never list to the address that a name resolved to.
func (g *Gate) Dialable(_, address string, _ syscall.RawConn) error {
	return g.offLimits(locate("http://" + address))
}
