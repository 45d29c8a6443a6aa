package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"yoke/agent/gate"
	"yoke/internal/safetext"
)

const (
	wheelLines = 3
	tabGap     = 2
	titleStart = 3 // the column of a frame's title
)

func (m *model) viewport(id paneID, l layout) viewport {
	inner := l.panes[id].inner()
	return viewport{&m.conv.panes[id], m.painter, max(inner.width, 8), max(inner.height, 1)}
}

// planRows is about how many rows the plan needs beside the chat.
func (m *model) planRows() int {
	rows := 0
	for _, step := range m.conv.plan.Steps {
		rows += 1 + len(step)/max(m.width/3, 1)
	}
	return rows
}

func (m *model) paneTitle(id paneID) string {
	plan := m.conv.plan
	if id == planPane && len(plan.Steps) > 0 {
		return fmt.Sprintf("Plan %d/%d", plan.Done, len(plan.Steps))
	}
	return id.String()
}

func (m *model) drawPane(id paneID, l layout) []string {
	t, at, v := m.painter.theme, l.panes[id], m.viewport(id, l)
	f := frame{edge: t.border, title: t.muted.Render(m.paneTitle(id))}
	if id == m.focus {
		f.title = t.accent.Bold(true).Render(m.paneTitle(id))
		if id != chatPane {
			f.edge = t.accent
		}
	}
	if l.tabbed {
		f.title = m.drawTabs(id, at.width)
	}
	switch usage := m.conv.usage; {
	case m.zoom:
		f.note = t.hint(m.keys.show("zoom"), "unzoom")
	case id == planPane && m.conv.plan.Pinned:
		f.note = t.good.Render("approved")
	case id == tracePane && usage.Input+usage.Output > 0:
		f.note = t.muted.Render(spending(usage))
	}
	if v.first().before(v.lastTop()) {
		f.footer = t.muted.Render("↓ more")
	}
	if v.query != "" {
		f.footer = t.warn.Render("search: " + safetext.Line(v.query))
	}
	return f.draw(m.paneLines(id, v), at.width, at.height)
}

// showsLogs reports whether the console and the network are among the panes.
func (m *model) showsLogs() bool { return m.conv.mode == gate.Dev || m.focus >= consolePane }

func (m *model) offeredPanes() paneID {
	if m.showsLogs() {
		return paneCount
	}
	return consolePane
}

// paneTabs lists the panes whose names head a frame: all of them if they fit.
func (m *model) paneTabs(width int) []paneID {
	var tabs []paneID
	for id := range m.offeredPanes() {
		tabs = append(tabs, id)
		width -= ansi.StringWidth(m.paneTitle(id)) + tabGap
	}
	if width < frameWidth {
		return []paneID{m.focus}
	}
	return tabs
}

func (m *model) drawTabs(front paneID, width int) string {
	t := m.painter.theme
	var tabs []string
	for _, id := range m.paneTabs(width) {
		if id == front {
			tabs = append(tabs, t.accent.Bold(true).Underline(true).Render(m.paneTitle(id)))
		} else {
			tabs = append(tabs, t.muted.Render(m.paneTitle(id)))
		}
	}
	return strings.Join(tabs, strings.Repeat(" ", tabGap))
}

func (m *model) paneLines(id paneID, v viewport) []string {
	t := m.painter.theme
	switch {
	case id == pagePane:
		return m.picture.draw(t, v.width, v.height)
	case id == chatPane && m.conv.runs == 0 && !v.scrolled:
		// The welcome takes the room that the first notes leave.
		notes := v.draw(false)
		welcome := m.drawWelcome(v.width)
		return append(welcome[:min(len(welcome), v.height-len(notes))], notes...)
	case id == chatPane:
		return pinQuestion(v, v.draw(v.selected > 0 && v.query == ""))
	case len(v.entries) == 0:
		return wrap(t.muted, [paneCount]string{
			planPane:    "Long tasks get one, or ask with /plan.",
			actionsPane: "Each click and keystroke will show here.",
			tracePane:   "What the model is sent, and what it replies.",
			consolePane: "What the page logs and throws will show here.",
			networkPane: "The page's requests will show here.",
		}[id], v.width)
	default:
		return v.draw(id == m.focus)
	}
}

// pinQuestion keeps a question in view over an answer that has pushed it out.
func pinQuestion(v viewport, lines []string) []string {
	top := v.first()
	if len(lines) < 4 || top.entry >= len(v.entries) {
		return lines
	}
	if _, isAnswer := v.entries[top.entry].content.(*answer); !isAnswer {
		return lines
	}
	for _, row := range v.rows() {
		if _, isQuestion := v.entries[row.entry].content.(said); isQuestion {
			return lines
		}
	}
	for i := top.entry; i >= 0; i-- {
		if question, ok := v.entries[i].content.(said); ok {
			lines[0] = v.painter.selected.Render(fit("┃ "+safetext.Line(safetext.Clip(question.words, 400)), v.width))
			break
		}
	}
	return lines
}

func (m *model) nextPane() {
	m.focus = (m.focus + 1) % m.offeredPanes()
	if m.focus == pagePane && m.layout().panes[pagePane].empty() {
		m.nextPane()
	}
}

// leavePane backs out one level: a search or a selection, the zoom, the pane.
func (m *model) leavePane() {
	switch v := &m.conv.panes[m.focus]; {
	case v.query != "" || m.focus == chatPane && v.selected > 0:
		v.query, v.selected = "", 0
	case m.zoom:
		m.zoom = false
	default:
		m.focus = chatPane
	}
}

// paneKey handles the keys that go to the pane while the box is empty.
func (m *model) paneKey(key string) bool {
	if !slices.Contains([]string{"home", "end", "up", "down", "enter"}, key) {
		return false
	}
	switch v := m.viewport(m.focus, m.layout()); {
	case key == "home":
		v.scrollTo(position{})
	case key == "end":
		v.scrolled = false
	case m.focus == chatPane || m.focus == pagePane:
		return false
	case key == "up":
		v.step(-1)
	case key == "down":
		v.step(1)
	default:
		if v.selected == 0 {
			v.step(0)
		}
		v.toggle()
	}
	return true
}

// scrollPages scrolls the card if there is one, or else the pane.
func (m *model) scrollPages(pages int) {
	l := m.layout()
	if p := m.prompt(); p != nil && len(p.body(m.painter.theme, m.width-frameWidth)) > l.banner.height-minPaneRows {
		p.offset += pages * max(l.banner.height-frameHeight-3, 1)
		return
	}
	v := m.viewport(m.focus, l)
	v.scroll(pages * max(v.height-2, 1))
}

func (m *model) search(text string) error {
	if text == "" {
		m.execute("search", "")
	} else if v := m.viewport(m.focus, m.layout()); !v.search(text) {
		v.query = ""
		m.flash(fmt.Sprintf("%q is not in the %s pane", text, m.focus))
	}
	return nil
}

func (m *model) copyText() {
	v, text := &m.conv.panes[m.focus], m.conv.lastAnswer()
	if v.selected > 0 {
		text = v.entries[v.selected-1].text()
	}
	if text == "" {
		m.flash("There is nothing to copy yet")
		return
	}
	m.queue(tea.SetClipboard(safetext.Block(text)))
	m.flash("Sent " + plural(len([]rune(text)), "character") + " to the terminal's clipboard")
}

func (m *model) wheel(msg tea.MouseWheelMsg) {
	direction := map[tea.MouseButton]int{tea.MouseWheelUp: -1, tea.MouseWheelDown: 1}[msg.Button]
	l := m.layout()
	switch {
	case direction == 0:
	case m.popup != nil:
		m.popup.update(m, tea.KeyPressMsg{Code: map[int]rune{-1: tea.KeyUp, 1: tea.KeyDown}[direction]})
	case m.prompt() != nil && l.banner.contains(msg.X, msg.Y):
		m.prompt().offset += direction
	default:
		for id, at := range l.panes {
			if at.contains(msg.X, msg.Y) {
				m.viewport(paneID(id), l).scroll(direction * wheelLines)
			}
		}
	}
}

func (m *model) click(msg tea.MouseClickMsg) {
	if m.popup != nil || msg.Button != tea.MouseLeft {
		return
	}
	l := m.layout()
	for id := range paneCount {
		switch at := l.panes[id]; {
		case !at.contains(msg.X, msg.Y):
		case l.tabbed && msg.Y == at.y:
			m.clickTab(msg.X - titleStart)
		default:
			m.focus = id
			m.clickRow(id, m.viewport(id, l), msg.Y-at.inner().y)
		}
	}
}

func (m *model) clickTab(x int) {
	for _, id := range m.paneTabs(m.width) {
		if x -= ansi.StringWidth(m.paneTitle(id)) + tabGap; x < 0 {
			m.focus = id
			return
		}
	}
}

func (m *model) clickRow(id paneID, v viewport, y int) {
	rows := v.rows()
	if y < 0 || y >= len(rows) || id == chatPane && m.conv.runs == 0 {
		v.selected = 0
		return
	}
	v.selected = rows[y].entry + 1
	if id != chatPane && rows[y].line == 0 {
		v.toggle()
	}
}
