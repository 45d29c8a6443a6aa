package tools

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/safetext"
)

const (
	defaultSearchURL = "https://html.duckduckgo.com/html/?q=%s"
	longestAddress   = 32 << 10
)

func movingTools() []*Tool {
	return []*Tool{
		define(Tool{
			Name: "navigate", Effect: gate.Open, Core: true,
			Description: "Open a url, or back, forward, reload, or a link's ref. public: without cookies.",
		}, navigate),
		define(Tool{Name: "search", Effect: gate.Open, Description: "Search the web, without cookies."}, search),
		define(Tool{Name: "tabs", Effect: gate.Open, Description: "List, open, select or close tabs."}, tabs),
		define(Tool{Name: "scroll", Effect: gate.Read, Core: true, Description: "Scroll the page, or the box around ref."}, scroll),
	}
}

type navigateArgs struct {
	URL    Text `json:"url"`
	Public bool `json:"public,omitempty"`
}

func navigate(_ *Session, args navigateArgs) (step, error) {
	address := strings.TrimSpace(string(args.URL))
	var link Ref
	switch word := strings.ToLower(address); {
	case word == "" || len(word) > longestAddress:
		return step{}, usagef("give an address of at most %d characters, such as https://example.com/", longestAddress)
	case word == "back":
		return revisit(word, -1), nil
	case word == "forward":
		return revisit(word, +1), nil
	case word == "reload":
		return step{summary: word, act: func(ctx context.Context, a *cdp.Action, _ *call) error { return a.Reload(ctx) }, look: view}, nil
	case link.UnmarshalJSON([]byte(word)) == nil && link.Number != 0:
		return follow(link), nil
	}
	st := open(address)
	st.tab.public, st.tab.private = args.Public, !args.Public
	return st, nil
}

// open is the step that loads an address, as a person would type it, in the current tab.
func open(address string) step {
	address = gate.WithScheme(strings.TrimSpace(address))
	st := step{
		summary: "open " + safetext.Clip(strings.TrimPrefix(address, "https://"), 80),
		tab:     tabChoice{keep: true},
		intent:  gate.Intent{Effect: gate.Open, Destination: address},
		act:     func(ctx context.Context, a *cdp.Action, c *call) error { return a.Navigate(ctx, c.intent.Destination) },
		look:    view,
	}
	if strings.HasPrefix(address, "/") {
		st.refine = func(_ context.Context, c *call) error {
			if base, err := url.Parse(c.intent.Page); err == nil && base.Host != "" {
				c.intent.Destination = base.Scheme + "://" + base.Host + address
			}
			return nil
		}
	}
	return st
}

// follow opens a link's address without pressing it, which is how Ask mode follows one.
func follow(link Ref) step {
	st := open("")
	st.summary, st.refs = "", []Ref{link}
	st.refine = func(_ context.Context, c *call) error {
		if c.intent.Destination = c.intent.Targets[0].Href; c.intent.Destination == "" {
			return usagef("[%d] is not a link with an address", link.Number)
		}
		return nil
	}
	return st
}

func revisit(summary string, offset int) step {
	var entry cdp.HistoryEntry
	return step{
		summary: summary,
		refine: func(ctx context.Context, c *call) (err error) {
			entry, err = c.on.History(ctx, offset)
			return err
		},
		act:  func(ctx context.Context, a *cdp.Action, _ *call) error { return a.Revisit(ctx, entry) },
		look: view,
	}
}

type searchArgs struct {
	Query Text `json:"query"`
}

func search(s *Session, args searchArgs) (step, error) {
	if strings.TrimSpace(string(args.Query)) == "" {
		return step{}, usagef("give words to search for")
	}
	st := open(strings.ReplaceAll(cmp.Or(s.options.SearchURL, defaultSearchURL), "%s", url.QueryEscape(string(args.Query))))
	st.summary, st.tab.public = "search for "+safetext.Clip(string(args.Query), 60), true
	return st, nil
}

type tabsArgs struct {
	Action string `json:"action" enum:"list new select close"`
	Tab    Text   `json:"tab,omitempty"`
	URL    string `json:"url,omitempty"`
	Public bool   `json:"public,omitempty"`
}

func tabs(_ *Session, args tabsArgs) (step, error) {
	switch args.Action {
	case "new":
		st := open(cmp.Or(args.URL, "about:blank"))
		if st.tab.fresh, st.tab.public = true, args.Public; args.URL == "" {
			st.summary, st.act = "open a tab", nil
		}
		return st, nil
	case "select":
		if args.Tab == "" {
			return step{}, usagef("say which tab to select, such as t2")
		}
		return step{
			summary: "select tab " + safetext.Clip(string(args.Tab), 10), tab: tabChoice{keep: true}, intent: gate.Intent{Effect: gate.Read},
			act: func(_ context.Context, a *cdp.Action, _ *call) error {
				a.AwaitLoad()
				return nil
			},
			look: view,
		}, nil
	case "close":
		return step{summary: "close a tab", tab: tabChoice{close: true}, intent: gate.Intent{Effect: gate.Close}}, nil
	}
	return step{summary: "list tabs", plain: listTabs}, nil
}

// listTabs touches no tab. Of a site that is out of scope it gives only the name.
func listTabs(ctx context.Context, c *call) (string, error) {
	s := c.session
	b, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	list, err := s.Tabs(ctx)
	var lines []string
	for _, tab := range list.Tabs {
		line := tab.ID + " " + cmp.Or(gate.Site(tab.URL), "a page of the browser's")
		if c.byPerson || b.IsPublic(tab) || s.options.Gate.InScope(tab.URL) {
			line = cdp.Page{Tab: tab.ID, URL: tab.URL, Title: tab.Title}.Heading()
		}
		switch {
		case tab.TargetID == list.Current:
			line += " (current)"
		case tab.Driver != "" && tab.Driver != s.options.Driver:
			line += " (driven by " + safetext.Line(tab.Driver) + ")"
		}
		if tab.Owner != "" {
			line += " (session " + safetext.Line(tab.Owner) + ")"
		}
		if b.IsPublic(tab) {
			line += " (public)"
		}
		lines = append(lines, line)
	}
	return cmp.Or(strings.Join(lines, "\n"), "No tab is open."), err
}

type scrollArgs struct {
	Direction string `json:"direction" enum:"down up left right top bottom"`
	Ref       Ref    `json:"ref,omitzero"`
}

func scroll(_ *Session, args scrollArgs) (step, error) {
	st := step{summary: "scroll " + args.Direction}
	if args.Ref.given() {
		st.refs = []Ref{args.Ref}
	}
	st.act = func(ctx context.Context, a *cdp.Action, c *call) error {
		moved, err := a.Scroll(ctx, args.Direction, cmp.Or(c.numbers...))
		if err == nil && !moved {
			c.say("It scrolls no further that way.")
		}
		return err
	}
	return st, nil
}
