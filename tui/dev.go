package tui

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/cdp/devlog"
)

// Dev reads a tab's console and requests without driving it. It returns nil if they are as it last gave them.
type Dev func(ctx context.Context, tab string, last *cdp.Diary) (*cdp.Diary, error)

const logInterval = 500 * time.Millisecond

func devCommands() []command {
	tool := func(name string) func(*model, string) error {
		return func(m *model, _ string) error { return m.drive(name, args{}) }
	}
	return []command{
		{"console", "", "Go to the page's console", showing(consolePane)},
		{"network", "[ID|har]", "Go to the requests; show one, or save all", (*model).network},
		echoed(command{"inspect", "[REF|SELECTOR]", "Explain an element; alone, point at one", (*model).inspect}),
		echoed(command{"source", "[FILE]", "List or read the page's files", func(m *model, file string) error { return m.drive("source", args{"url": file}) }}),
		echoed(command{"storage", "", "List storage keys and cookie names", tool("storage")}),
		echoed(command{"perf", "", "Report on the page's load", tool("perf")}),
		echoed(command{"emulate", "[WHAT…]", "phone, tablet, 800x600, 3g, 4g, offline, dark, 4x", (*model).emulate}),
		echoed(command{"eval", "CODE", "Run JavaScript in the page", func(m *model, code string) error { return m.drive("eval", args{"code": code}) }}),
		echoed(command{"css", "RULES", "Add CSS to the page", func(m *model, rules string) error { return m.drive("edit", args{"css": rules}) }}),
		echoed(command{"patches", "", "Show the edits to the page as a diff", tool("patches")}),
		echoed(command{"undo", "[ID|all]", "Take back an edit to the page", (*model).undo}),
	}
}

// echoed has a command show itself above its result, which alone says little about where it came from.
func echoed(c command) command {
	run := c.run
	c.run = func(m *model, words string) error {
		m.echo(c.name, words)
		return run(m, words)
	}
	return c
}

func (m *model) echo(name, words string) { m.conv.note(echo, strings.TrimSpace("/"+name+" "+words)) }

func (m *model) network(which string) error {
	if which == "" {
		m.focus = networkPane
		return nil
	}
	if m.echo("network", which); which == "har" {
		return m.drive("network", args{"har": true})
	}
	return m.drive("network", args{"id": which})
}

func (m *model) undo(which string) error {
	if which == "" {
		which = "last"
	}
	return m.drive("patches", args{"revert": which})
}

// inspect without a target lets the person point, and starts their question about what they chose.
func (m *model) inspect(target string) error {
	c := m.conv
	if target != "" {
		return m.drive("inspect", args{"ref": target, "highlight": true})
	}
	if c.running() {
		return m.errBusy()
	}
	m.flash("Click an element in the browser")
	m.call(c, "inspect", args{"pick": true}, func(reply string) {
		c.note(output, reply)
		if selector, _, _ := strings.Cut(reply, "\n"); m.conv == c {
			m.setMode(gate.Dev)
			m.input.insert("About `" + selector + "`: ")
		}
	})
	return nil
}

func (m *model) emulate(words string) error {
	wanted := args{}
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		left, right, _ := strings.Cut(word, "x")
		first, firstErr := strconv.Atoi(left)
		second, secondErr := strconv.Atoi(right)
		switch {
		case word == "off":
		case word == "phone" || word == "tablet":
			wanted["device"] = word
		case word == "offline" || word == "3g" || word == "4g":
			wanted["network"] = word
		case word == "dark" || word == "light":
			wanted["scheme"] = word
		case firstErr == nil && secondErr == nil:
			wanted["width"], wanted["height"] = first, second
		case firstErr == nil && word == left+"x":
			wanted["cpu"] = first
		default:
			return errors.New("emulate takes phone, tablet, a size such as 800x600, 3g, 4g, offline, dark, light, a slowdown such as 4x, or off")
		}
	}
	return m.drive("emulate", wanted)
}

type devState struct {
	reading bool // a read, or the pause after one, is under way
	conv    *conversation
	tab     string
	diary   *cdp.Diary // what conv's panes show
}

// followDev keeps the console and network panes up to date while they are offered.
func (m *model) followDev() {
	read, c := m.options.Dev, m.conv
	if read == nil || m.dev.reading || !m.linked || !m.showsLogs() || c.page.Tab == "" {
		return
	}
	if m.dev.conv != c || m.dev.tab != c.page.Tab {
		m.dev = devState{conv: c, tab: c.page.Tab}
	}
	m.dev.reading = true
	state := m.dev
	quietly(m, func(ctx context.Context) (*cdp.Diary, error) { return read(ctx, state.tab, state.diary) }, func(diary *cdp.Diary, err error) {
		if err == nil && diary != nil { // A page that cannot answer keeps its last lines.
			m.dev.diary = diary
			showDiary(c, diary)
		}
		m.after(logInterval, func() { m.dev.reading = false })
	})
}

func showDiary(c *conversation, diary *cdp.Diary) {
	var messages, requests []content
	for _, message := range diary.Messages {
		messages = append(messages, logged{diary.Words, message})
	}
	for _, request := range diary.Requests {
		requests = append(requests, requested{diary.Words, request})
	}
	c.panes[consolePane].replace(messages)
	c.panes[networkPane].replace(requests)
}

// replace gives a pane new rows, and keeps the person's place unless the list has begun again.
func (v *pane) replace(rows []content) {
	earlier := v.entries
	v.entries = nil
	for i, row := range rows {
		v.add(row).open = i < len(earlier) && earlier[i].open && len(rows) >= len(earlier)
	}
	if len(rows) < len(earlier) {
		v.scrolled, v.selected, v.top, v.found = false, 0, position{}, position{}
	}
}

// logged is a row of the console.
type logged struct {
	words   devlog.Words
	message devlog.Message
}

func (l logged) text() string { return l.words.Message(l.message) }

func (l logged) draw(p *painter, width int, open bool) []string {
	return drawLogRow(p, []tone{remark, warning, failure}[l.message.Level], l.text(), width, open)
}

// requested is a row of the network pane.
type requested struct {
	words   devlog.Words
	request *devlog.Request
}

func (r requested) text() string { return r.words.Detail(r.request) }

func (r requested) draw(p *painter, width int, open bool) []string {
	if r.request.Failed() {
		return drawLogRow(p, failure, r.text(), width, open)
	}
	return drawLogRow(p, remark, r.text(), width, open)
}

// drawLogRow draws the first line of text, or all of it when open.
func drawLogRow(p *painter, kind tone, text string, width int, open bool) []string {
	mark, ink := "  ", p.plain
	switch kind {
	case failure:
		mark, ink = p.bad.Render("✗ "), p.bad
	case warning:
		mark, ink = p.warn.Render("! "), p.warn
	default:
	}
	first, rest, more := strings.Cut(text, "\n")
	if !open {
		return []string{fit(mark+ink.Render(first), width)}
	}
	lines := wrap(ink, first, width-2)
	if more {
		lines = append(lines, wrap(p.muted, rest, width-2)...)
	}
	return hang(mark, "  ", lines)
}
