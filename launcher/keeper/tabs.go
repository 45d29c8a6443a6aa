package keeper

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

var errNoTab = errors.New("that tab is not open")

type tab struct {
	id, target string
	url, title string
	context    string

	holder *client
	driver string
	queue  []func() // leases that wait for a brief holder

	borrower string
	takenBy  *client // the screen from which the person took it over

	observer  *session                // the keeper's own session, once attached
	attaching []func(*session, error) // who waits for it
	dialog    *port.Dialog
	witnesses []*session // the sessions that saw the dialog open; only they can answer it
	log       *tabLog    // nil until watched
}

// tabList is the open tabs, oldest first.
type tabList struct {
	open           []*tab
	opened         int
	current        map[string]string // by session name
	owners         map[string]string // by target
	defaultContext string
	onFirst        func(*tab)
}

func (l *tabList) find(target string) *tab {
	for _, t := range l.open {
		if t.target == target {
			return t
		}
	}
	return nil
}

// update adds or refreshes the tab that a TargetInfo describes, if it is a tab.
func (l *tabList) update(info gjson.Result) {
	url := info.Get("url").String()
	if info.Get("type").String() != "page" || info.Get("subtype").String() != "" || strings.HasPrefix(url, "devtools://") {
		return
	}
	id := info.Get("targetId").String()
	t := l.find(id)
	if t == nil {
		l.opened++
		t = &tab{id: "t" + strconv.Itoa(l.opened), target: id, context: info.Get("browserContextId").String()}
		l.open = append(l.open, t)
		if owner := l.owners[info.Get("openerId").String()]; owner != "" {
			l.owners[id] = owner
		}
	}
	t.url, t.title = url, info.Get("title").String()
	if l.defaultContext == "" { // Older browsers do not name it.
		l.defaultContext = t.context
	}
	if first := l.onFirst; first != nil {
		l.onFirst = nil
		first(t)
	}
}

// whenAny calls then with the oldest tab, as soon as there is one.
func (l *tabList) whenAny(then func(*tab)) {
	if len(l.open) > 0 {
		then(l.open[0])
		return
	}
	l.onFirst = then
}

func (l *tabList) remove(target string) {
	if t := l.find(target); t != nil {
		l.open = slices.DeleteFunc(l.open, func(other *tab) bool { return other == t })
		t.release(t.holder) // Whoever waits for it must hear that it has gone.
	}
	delete(l.owners, target)
	maps.DeleteFunc(l.current, func(_, current string) bool { return current == target })
}

func (l *tabList) leasedBy(target string, c *client) bool {
	t := l.find(target)
	return t != nil && t.holder == c
}

// driversIn lists the clients that lease a tab in a browser context.
func (l *tabList) driversIn(context string) (drivers []*client) {
	for _, t := range l.open {
		if t.holder != nil && t.context == context && !slices.Contains(drivers, t.holder) {
			drivers = append(drivers, t.holder)
		}
	}
	return drivers
}

func (l *tabList) releaseAll(c *client) {
	for _, t := range l.open {
		if t.takenBy == c {
			t.takenBy = nil
		}
		t.release(c)
	}
}

func (t *tab) release(c *client) {
	if t.holder == c {
		waiting := t.queue
		t.holder, t.driver, t.queue = nil, "", nil
		for _, retry := range waiting {
			retry()
		}
	}
}

func (l *tabList) describe(t *tab) port.Tab {
	described := port.Tab{ID: t.id, TargetID: target.ID(t.target), URL: t.url, Title: t.title, Driver: t.driver, Dialog: t.dialog}
	described.Owner, described.Borrower, described.TakenOver = l.owners[t.target], t.borrower, t.takenBy != nil
	if t.context != l.defaultContext {
		described.Context = t.context
	}
	return described
}

// refresh asks the browser, which does not announce every change of title.
func (k *keeper) refresh(then func(error)) {
	k.call(k.root, "Target.getTargets", nil, func(result gjson.Result, err error) {
		for _, info := range result.Get("targetInfos").Array() {
			k.tabs.update(info)
		}
		then(err)
	})
}

// withTab runs use on a tab, even one too new to have been announced, or fails the command.
func withTab[R any](k *keeper, id target.ID, reply func(R, error), use func(*tab)) {
	if t := k.tabs.find(string(id)); t != nil {
		use(t)
		return
	}
	k.refresh(func(error) {
		if t := k.tabs.find(string(id)); t != nil {
			use(t)
			return
		}
		var none R
		reply(none, errNoTab)
	})
}

func (k *keeper) getTabs(c *client, _ cdp.Empty, reply func(port.Tabs, error)) {
	k.refresh(func(err error) {
		tabs := port.Tabs{Current: target.ID(k.tabs.current[c.Session])}
		for _, t := range k.tabs.open {
			tabs.Tabs = append(tabs.Tabs, k.tabs.describe(t))
		}
		reply(tabs, err)
	})
}

func (k *keeper) lease(c *client, p port.LeaseParams, reply func(port.Tab, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		if c.departed {
			return
		}
		former := t.holder
		contested := former != nil && former != c
		switch {
		case t.takenBy != nil && c.Outside:
			reply(port.Tab{}, fmt.Errorf("%s tab %s", port.TakenOver, t.id))
			return
		case contested && !p.Steal && former.Brief:
			t.queue = append(t.queue, func() { k.lease(c, p, reply) })
			return
		case contested && !p.Steal:
			reply(port.Tab{}, fmt.Errorf("tab %s is being driven by %s", t.id, t.driver))
			return
		}
		t.holder, t.driver = c, p.Driver
		k.holdWorkers()
		if contested {
			k.notify(former, port.LeaseLost.Method, k.tabs.describe(t))
		}
		// The reply goes at once, but the client's next command waits until the
		// keeper would see a dialog that it opens. That takes no work from the page.
		observed := make(chan struct{})
		c.mayGoOn = observed
		k.observe(t, func(*session, error) { close(observed) })
		reply(k.tabs.describe(t), nil)
	})
}

func (k *keeper) release(c *client, p port.TabParams) (cdp.Empty, error) {
	if t := k.tabs.find(string(p.TargetID)); t != nil {
		t.release(c)
	}
	return cdp.Empty{}, nil
}

func (k *keeper) setCurrent(c *client, p port.TabParams, reply func(cdp.Empty, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		k.tabs.current[c.Session] = t.target
		reply(cdp.Empty{}, nil)
	})
}
