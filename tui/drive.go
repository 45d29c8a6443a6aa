package tui

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"yoke/agent/event"
	"yoke/internal/port"
)

type args map[string]any

// call runs one of the person's own verbs in c's tab, and passes on what the page answered.
func (m *model) call(c *conversation, tool string, arguments args, then func(reply string)) {
	encoded, _ := json.Marshal(arguments) // Strings and numbers always encode.
	var page event.Page
	m.watch(func() {
		work(m, tool, func(ctx context.Context) (string, error) {
			reply, err := c.agent.Call(ctx, tool, encoded)
			if err == nil {
				page, err = c.agent.Page(ctx)
			}
			return reply, err
		}, func(reply string) {
			c.picked = true
			m.receive(c, page)
			then(reply)
		})
	})
}

// drive is call for a verb whose answer the person reads, since it holds the refs.
func (m *model) drive(tool string, arguments args) error {
	c := m.conv
	if c.running() && !c.control.Person {
		return errors.New("the agent is driving; take over first with " + m.keys.show("takeover"))
	}
	m.call(c, tool, arguments, func(reply string) { c.note(output, reply) })
	return nil
}

func parseRef(word string) (int, error) {
	ref, err := strconv.Atoi(strings.Trim(word, "[]"))
	if err != nil {
		return 0, errors.New("name the control by its ref, the number in brackets that /snapshot shows")
	}
	return ref, nil
}

func (m *model) goTo(url string) error     { return m.drive("navigate", args{"url": url}) }
func (m *model) snapshot(string) error     { return m.drive("snapshot", args{}) }
func (m *model) pressKey(key string) error { return m.drive("press", args{"key": key}) }

func (m *model) scrollPage(direction string) error {
	return m.drive("scroll", args{"direction": direction})
}

func (m *model) clickRef(word string) error {
	ref, err := parseRef(word)
	if err != nil {
		return err
	}
	return m.drive("click", args{"ref": ref})
}

func (m *model) typeText(words string) error {
	word, text, _ := strings.Cut(words, " ")
	ref, err := parseRef(word)
	if err != nil {
		return err
	}
	return m.drive("type", args{"ref": ref, "text": text})
}

func (m *model) typeSecret(word string) error {
	ref, err := parseRef(word)
	if err != nil {
		return err
	}
	intro := fmt.Sprintf("This goes into field %d on %s. yoke does not store it.", ref, address(m.conv.page.URL))
	m.ask("Secret", intro, true, func(secret string) {
		if err := m.drive("type", args{"ref": ref, "text": secret}); err != nil {
			m.fail(m.conv, err)
		}
	})
	return nil
}

func (m *model) answerDialog(words string) error {
	answer, text := firstWord(words)
	if answer != "accept" && answer != "dismiss" {
		return errors.New("say /dialog accept or /dialog dismiss; the answer to a prompt follows accept")
	}
	arguments := args{"accept": answer == "accept"}
	if text != "" {
		arguments["text"] = text
	}
	return m.drive("dialog", arguments)
}

// reopen restarts the browser. No run outlives its browser, so one that waits for the person is stopped first.
func (m *model) reopen(string) error {
	c := m.conv
	switch {
	case m.linked && !m.link.Headless:
		return errors.New("the browser already has a window")
	case slices.ContainsFunc(m.conversations, func(other *conversation) bool { return other.running() && (other != c || !c.control.Person) }):
		return m.errBusy()
	case !c.running():
		m.restart(c, "")
	case !m.link.CanReopen:
		return errors.New("this browser cannot have a window here: there is no display, or it is attached; drive it with /snapshot, /click and /type")
	default:
		c.next, c.afterRun = nil, append(c.afterRun, func() {
			m.restart(c, map[bool]string{
				true:  "The window is open. Do your part there, and then /continue carries on.",
				false: "The window is open. Do your part there, and then start the run again.",
			}[c.agent.Unfinished()])
		})
		c.cancel()
	}
	return nil
}

func (m *model) restart(c *conversation, advice string) {
	m.do("Reopening the browser", m.options.Browser.Reopen, func() {
		if m.linkDown(); advice != "" {
			c.note(remark, advice)
		}
		m.watch(func() { work(m, "Opening the page", c.agent.Page, func(page event.Page) { m.receive(c, page) }) })
	})
}

func (m *model) refreshTabs(then func()) {
	if !m.linked {
		return
	}
	quietly(m, m.options.Browser.Tabs, func(tabs []port.Tab, err error) {
		if err == nil { // Completion does without; the picker reports it.
			m.tabs = tabs
			then()
		}
	})
}

// followTabs keeps each conversation's address true while the person, not the agent, is browsing.
func (m *model) followTabs() {
	const loading = 300 * time.Millisecond // The title comes a little after the address.
	if m.checkingTabs {
		return
	}
	m.checkingTabs = true
	m.after(loading, func() {
		m.checkingTabs = false
		before := map[*conversation]event.Page{}
		for _, c := range m.conversations {
			before[c] = c.page
		}
		m.refreshTabs(func() {
			for c, page := range before {
				if c.page == page && !m.working(c) {
					m.placeInTabs(c)
				}
			}
		})
	})
}

func (m *model) placeInTabs(c *conversation) {
	var page event.Page
	if i := slices.IndexFunc(m.tabs, func(tab port.Tab) bool { return tab.ID == c.page.Tab }); i >= 0 {
		page = event.Page{Tab: m.tabs[i].ID, URL: m.tabs[i].URL, Title: m.tabs[i].Title}
	}
	if page != c.page {
		c.page = page
		m.refreshPicture()
	}
}

// nameTabs spells out each @t2 for the model. Only the host is added: the
// message speaks with the person's authority, and a title is the page's words.
func (m *model) nameTabs(text string) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		name := strings.TrimRight(word, ".,;:?!\n")
		for _, tab := range m.tabs {
			if u, err := url.Parse(tab.URL); err == nil && name == "@"+tab.ID {
				words[i] = fmt.Sprintf("tab %s (%s)%s", tab.ID, u.Host, word[len(name):])
			}
		}
	}
	return strings.Join(words, " ")
}

// enterTab brings a tab's conversation into view. A tab without one gets a new
// one, unless the conversation in view has not begun.
func (m *model) enterTab(tab string, then func(*conversation)) {
	c, err := m.conversationFor(tab)
	if err != nil {
		m.fail(m.conv, err)
		return
	}
	m.conv = c
	if c.page.Tab == tab || c.running() {
		then(c)
		return
	}
	m.call(c, "tabs", args{"action": "select", "tab": tab}, func(string) { then(c) })
}

func (m *model) conversationFor(tab string) (*conversation, error) {
	if c := m.owners[tab]; c != nil {
		return c, nil
	}
	c := m.conv
	if c.runs > 0 && c.page.Tab != "" || c.running() {
		return m.startConversation(0)
	}
	delete(m.owners, c.page.Tab)
	return c, nil
}

// followPerson finds the conversation for a new task: that of the tab which
// the person has turned to since the last one, unless they have just picked a tab here.
func (m *model) followPerson(then func(*conversation)) {
	work(m, "Starting", m.options.Browser.Front, func(front string) {
		run := func(c *conversation) {
			c.picked = false
			then(c)
		}
		turned := front != "" && front != m.front
		m.front = front
		if !turned || m.conv.picked {
			run(m.conv)
			return
		}
		m.enterTab(front, run)
	})
}

func (m *model) chooseTab(name string) error {
	enter := func(tab string) { m.enterTab(tab, func(c *conversation) { c.picked = true }) }
	m.watch(func() {
		work(m, "Listing tabs", m.options.Browser.Tabs, func(tabs []port.Tab) {
			m.tabs = tabs
			if slices.ContainsFunc(tabs, func(tab port.Tab) bool { return tab.ID == name }) {
				enter(name)
				return
			}
			list := &picker{title: "Tabs", hints: [][2]string{{"enter", "work there"}}}
			for _, tab := range tabs {
				if tab.ID == m.conv.page.Tab {
					list.chosen = len(list.items)
				}
				list.items = append(list.items, choose(tab.ID+"  "+tab.Title, m.describeTab(tab), func() { enter(tab.ID) }))
			}
			list.items = append(list.items, choose("+   A new tab", "", func() { m.execute("new", "") }))
			m.pick(list)
			list.filter.SetValue(name)
		})
	})
	return nil
}

func (m *model) describeTab(tab port.Tab) string {
	switch c := m.owners[tab.ID]; {
	case c != nil && c.running():
		return "running · " + address(tab.URL)
	case tab.Driver != "":
		return tab.Driver + " is driving · " + address(tab.URL)
	case c != nil && c.runs > 0:
		return plural(c.runs, "run") + " · " + address(tab.URL)
	default:
		return address(tab.URL)
	}
}

func (m *model) newTab(url string) error {
	c, err := m.startConversation(0)
	if err != nil {
		return err
	}
	arguments := args{"action": "new"}
	if url != "" {
		arguments["url"] = url
	}
	m.call(c, "tabs", arguments, func(string) {})
	return nil
}
