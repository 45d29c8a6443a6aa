package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"yoke/agent/event"
	"yoke/internal/port"
	"yoke/internal/safetext"
)

const (
	// clientCheck is how often the tabs are listed while another client is about: one that dies says nothing.
	clientCheck = 2 * time.Second
	// maxClientRows bounds what a busy script adds to the actions of a screen that is open all day.
	maxClientRows = 500
)

// client is another program at work in this browser: a script, an MCP client or `yoke run`.
type client struct {
	name, tab string
	doing     string
	calls     map[int]event.Action // in flight
	held      bool                 // the person has taken its tab over
	heard     time.Time
}

// hearClient takes an event that another client published.
func (m *model) hearClient(name string, e event.Event) {
	i := slices.IndexFunc(m.clients, func(c *client) bool { return c.name == name })
	if i < 0 {
		i, m.clients = len(m.clients), append(m.clients, &client{name: name, calls: map[int]event.Action{}})
	}
	c := m.clients[i]
	c.heard = time.Now()
	switch e := e.(type) {
	case event.Started:
		c.doing = e.Task
	case event.Page:
		c.tab = e.Tab
	case event.Control:
		c.held = e.Person
	case event.Action:
		c.calls[e.ID] = e
	case event.Result:
		row := &action{call: c.calls[e.ID], result: &e, client: name}
		delete(c.calls, e.ID)
		c.doing = cmp.Or(e.Summary, e.Tool)
		m.conv.addClientRow(row)
		m.refreshPicture()
	case event.Ended:
		m.clients = slices.Delete(m.clients, i, i+1)
	}
	m.checkClients()
}

func (c *conversation) addClientRow(row *action) {
	actions := &c.panes[actionsPane]
	actions.add(row)
	if c.clientRows++; c.clientRows <= maxClientRows {
		return
	}
	c.clientRows--
	actions.remove(slices.IndexFunc(actions.entries, func(e *entry) bool {
		other, ok := e.content.(*action)
		return ok && other.client != ""
	}))
}

// checkClients forgets the clients that have gone quiet and drive no tab.
func (m *model) checkClients() {
	if m.checkingClients || len(m.clients) == 0 {
		return
	}
	m.checkingClients = true
	m.after(clientCheck, func() {
		quietly(m, m.options.Browser.Tabs, func(tabs []port.Tab, _ error) { // A browser that cannot answer has no clients.
			m.clients = slices.DeleteFunc(m.clients, func(c *client) bool {
				drives := slices.ContainsFunc(tabs, func(tab port.Tab) bool { return tab.Driver == c.name || tab.ID == c.tab && tab.TakenOver })
				return !drives && time.Since(c.heard) >= clientCheck
			})
			m.checkingClients = false
			m.checkClients()
		})
	})
}

// nearestClient is the one that the take-over key means: one that is held, or else the latest at work.
func (m *model) nearestClient() *client {
	var latest *client
	for _, c := range m.clients {
		switch {
		case c.held:
			return c
		case c.tab != "" && (latest == nil || c.heard.After(latest.heard)):
			latest = c
		}
	}
	return latest
}

// signalClient presses one of the page's own buttons for the person.
func (m *model) signalClient(c *client, button port.Button) {
	tab := c.tab
	m.do("Telling "+c.name, func(ctx context.Context) error { return m.options.Browser.Press(ctx, tab, button) },
		func() { c.held = button != port.Resume })
}

func (m *model) toggleClient(c *client) {
	if c.held {
		m.signalClient(c, port.Resume)
	} else {
		m.signalClient(c, port.TakeOver)
	}
}

func (m *model) showClients(string) error {
	if len(m.clients) == 0 {
		return errors.New("no other program is using this browser")
	}
	list := &picker{title: "Other clients", hints: [][2]string{{"enter", "take over or hand back"}, {"ctrl+s", "stop"}}}
	for _, c := range m.clients {
		list.items = append(list.items, item{c.describe(), c.doing, map[string]func(){
			"enter":  func() { m.toggleClient(c) },
			"ctrl+s": func() { m.signalClient(c, port.Stop) },
		}})
	}
	m.pick(list)
	return nil
}

func (c *client) describe() string {
	if c.held {
		return safetext.Line(fmt.Sprintf("You have taken %s over from %s", c.tab, c.name))
	}
	return safetext.Line(fmt.Sprintf("%s is driving %s", c.name, cmp.Or(c.tab, "a tab")))
}

func (m *model) drawClient(c *client) (left, right string) {
	t, key := m.painter.theme, m.keys.show("takeover")
	if c.held {
		return t.warn.Render("◆ " + c.describe()), t.hint(key, "hand back")
	}
	return t.info.Render("◆ "+c.describe()) + "  " + t.muted.Render(safetext.Line(c.doing)), t.hint(key, "take over")
}
