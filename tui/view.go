package tui

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/safetext"
	"yoke/llm"
)

const maxPopupWidth = 92

func (m *model) layout() layout { return m.layoutWith(m.drawBanner()) }

func (m *model) layoutWith(banner []string) layout {
	return arrange(needs{
		width: m.width, height: m.height, front: m.focus, zoom: m.zoom, picture: m.picture.wanted, logs: m.showsLogs(),
		planSteps: m.planRows(), inputRows: m.input.area.Height(), bannerRows: len(banner),
	})
}

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true, WindowTitle: "yoke"}
	if m.mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if m.width <= 0 || m.height <= 0 {
		return view
	}
	banner := m.drawBanner()
	l := m.layoutWith(banner)
	screen := make([]string, m.height)
	place := func(at rect, lines []string) {
		for i := range min(at.height, len(lines)) {
			screen[at.y+i] += lines[i]
		}
	}
	place(l.header, []string{m.drawHeader()})
	for id, at := range l.panes {
		if !at.empty() {
			place(at, m.drawPane(paneID(id), l))
		}
	}
	place(l.banner, banner)
	input, cursor := m.drawInput(l)
	place(l.input, input)
	place(l.status, []string{m.drawStatus()})

	switch {
	case m.popup != nil:
		width := min(max(m.width-4, min(m.width, 40)), maxPopupWidth)
		var box []string
		box, cursor = m.popup.draw(m.painter, width, max(m.height-2, min(m.height, framedFrom)))
		x, y := (m.width-width)/2, min(m.height/6, (m.height-len(box))/2)
		for i := 1; i < m.height-1; i++ {
			screen[i] = m.painter.border.Render(strings.ReplaceAll(ansi.Strip(screen[i]), placeholder, " "))
		}
		overlay(screen, box, x, y)
		if cursor != nil {
			cursor.X, cursor.Y = cursor.X+x, cursor.Y+y
		}
	case m.leading:
		box := m.drawLeaderHelp()
		overlay(screen, box, 0, l.input.y-len(box))
	case len(m.input.offers) > 0 && l.input.y > minPaneRows:
		box := m.drawOffers(l.input.y - 1)
		overlay(screen, box, 0, l.input.y-len(box))
	}
	view.Content, view.Cursor = strings.Join(screen, "\n"), cursor
	return view
}

// address is a page's address as the header shows it: the true host first.
func address(raw string) string {
	if u, err := url.Parse(raw); err == nil && u.Host != "" {
		return u.Host + strings.TrimSuffix(u.EscapedPath(), "/")
	}
	return safetext.Clip(safetext.Line(raw), 80)
}

func (m *model) drawHeader() string {
	t, c := m.painter.theme, m.conv
	driver := t.muted.Render("○ idle")
	switch {
	case c.control.Person:
		driver = badge(t.warn, "YOU")
	case c.running():
		driver = badge(t.accent, "AGENT")
	}
	var marks string
	if m.recording != nil {
		marks += t.bad.Render("● REC") + "  "
	}
	others := 0
	for _, other := range m.conversations {
		if other != c && other.running() {
			others++
		}
	}
	if others > 0 {
		marks += t.info.Render(fmt.Sprintf("+%d running", others)) + "  "
	}
	if len(m.clients) > 0 {
		marks += t.info.Render("◆ "+plural(len(m.clients), "client")) + "  "
	}
	left := " "
	if m.width >= 60 {
		left = " " + t.accent.Bold(true).Render("yoke") + "  "
		marks += t.muted.Render(safetext.Line(c.page.Tab)) + "  "
	}
	host, path, hasPath := strings.Cut(address(c.page.URL), "/")
	right := marks + driver + " "
	// The end of a host says whose it is, so a long one loses its start.
	if over := ansi.StringWidth(left+host+right) + 2 - m.width; over > 0 {
		host = ansi.TruncateLeft(host, over+1, "…")
	}
	left += t.bold.Render(host)
	if hasPath {
		left += "/" + safetext.Clip(path, 48)
	}
	switch title := safetext.Line(c.page.Title); {
	case !m.linked && host == "":
		left += t.muted.Render("no browser")
	case c.page.Tab == "":
		left += t.muted.Render("no tab")
	case title != "" && title != host:
		left += t.muted.Render("  " + title)
	}
	return spread(left, right, m.width)
}

// drawBanner is what stands between the panes and the box: a card, or a word on the run.
func (m *model) drawBanner() []string {
	t, c := m.painter.theme, m.conv
	line := func(left, right string) []string { return []string{spread(" "+left, right+" ", m.width)} }
	spinner := t.accent.Render(m.painter.spinner) + " "
	switch p := m.prompt(); {
	case p != nil:
		room := m.height - 2 - m.input.area.Height()
		if m.height >= framedFrom {
			room = max(room-frameHeight-minPaneRows, room/2)
		}
		return m.drawPrompt(p, room)
	case len(m.chores) > 0:
		chore := m.chores[0]
		right := t.muted.Render(seconds(time.Since(chore.began)))
		if chore.total > 0 {
			share := float64(chore.done) / float64(chore.total)
			right = t.meter(t.accent, share, m.width/4) + fmt.Sprintf(" %.0f%% of %d MB", 100*share, chore.total/1e6)
		}
		return line(spinner+safetext.Line(chore.label), right)
	case c.control.Person:
		return m.drawControl()
	case c.running():
		words := t.muted.Render(c.doing())
		if plan := c.plan; plan.Done < len(plan.Steps) {
			words = fmt.Sprintf("Step %d/%d: %s  %s", plan.Done+1, len(plan.Steps), safetext.Line(plan.Steps[plan.Done]), words)
		}
		return line(spinner+words, t.muted.Render(seconds(time.Since(c.began))))
	case m.nearestClient() != nil:
		return line(m.drawClient(m.nearestClient()))
	case c.runs > 0 && c.ended.Outcome != event.Success && c.agent.Unfinished():
		return line(t.warn.Render("The run is unfinished.")+"  "+t.hint(m.keys.show("continue"), "Continue"), "")
	}
	return nil
}

func (m *model) drawControl() []string {
	t, control := m.painter.theme, m.conv.control
	edge, title, width := t.warn, "You are in control", m.width-frameWidth
	if m.height < tallFrom {
		return []string{fit(" "+t.hint(m.keys.show("takeover"), "resume")+"  "+safetext.Line(control.Reason), m.width)}
	}
	switch {
	case control.Ready:
		edge, title = t.good, "Ready to resume"
	case control.HandOver:
		title = "Your turn"
	}
	lines := wrap(t.plain, safetext.Clip(safetext.Line(cmp.Or(control.Reason, "The agent waits until you hand back.")), 2*max(width, 1)), width)
	if m.link.Headless {
		advice := "No window: drive with /snapshot, /click, /type, /secret and /press."
		if m.link.CanReopen {
			advice = "/window opens a window. Or use /snapshot, /click, /type, /secret, /press."
		}
		lines = append(lines, t.muted.Render(advice))
	}
	f := frame{edge: edge, title: edge.Bold(true).Render(title), footer: t.hint(m.keys.show("takeover"), "Resume")}
	return f.draw(lines, m.width, len(lines)+frameHeight)
}

func (m *model) drawInput(l layout) ([]string, *tea.Cursor) {
	t, c := m.painter.theme, m.conv
	placeholder := map[gate.Mode]string{
		gate.Ask: "Ask about the page", gate.Act: "What should the browser do?", gate.Dev: "Debug or change the page",
	}[c.mode]
	p := m.prompt()
	switch {
	case p != nil && p.reply != nil:
		placeholder = "Your answer"
	case c.running():
		placeholder = "Steer the run"
	}
	lines, at := m.input.draw(placeholder), l.input
	if l.framedInput {
		lines, at = frame{edge: t.mode(c.mode)}.draw(lines, at.width, at.height), at.inner()
	} else {
		lines = block(lines, at.width, at.height)
	}
	cursor := m.input.area.Cursor()
	if p != nil && p.focused {
		return lines, nil
	}
	cursor.X, cursor.Y = cursor.X+at.x, cursor.Y+at.y
	return lines, cursor
}

func spending(usage llm.Usage) string {
	words := thousands(usage.Input+usage.Output) + " tokens"
	if usage.Cached > 0 && usage.Input > 0 {
		words += fmt.Sprintf(" · %d%% cached", 100*usage.Cached/usage.Input)
	}
	if usage.Cost > 0 {
		words += fmt.Sprintf(" · $%.3f", usage.Cost)
	}
	return words
}

// hints are the keys that matter now, the most useful first.
func (m *model) hints() [][2]string {
	var hints [][2]string
	add := func(name, does string) { hints = append(hints, [2]string{m.keys.show(name), does}) }
	switch c := m.conv; {
	case c.control.Person:
		add("takeover", "resume")
		add("stop", "stop")
	case c.running():
		add("stop", "stop")
		add("takeover", "take over")
	case len(m.chores) > 0:
		add("stop", "stop")
	}
	switch {
	case m.conv.panes[m.focus].query != "":
		add("again", "next match")
	case m.focus >= actionsPane && m.focus != pagePane:
		hints = append(hints, [2]string{"↑↓ enter", "open"})
		add("zoom", "zoom")
		add("copy", "copy")
	}
	add("help", "help")
	add("mode", "mode")
	add("next", "panes")
	add(leader, "more")
	return hints
}

func (m *model) drawStatus() string {
	t, c := m.painter.theme, m.conv
	left := badge(t.mode(c.mode), strings.ToUpper(string(c.mode))) + " "
	if m.flashText != "" {
		return fit(left+safetext.Line(m.flashText), m.width)
	}
	left += safetext.Clip(safetext.Line(cmp.Or(m.modelName, "no model")), max(m.width/4, 1))
	if c.window > 0 {
		share, ink := float64(c.tokens)/float64(c.window), t.accent
		if share > 0.8 {
			ink = t.warn
		}
		left += "  "
		if m.width >= wideFrom {
			left += t.meter(ink, share, 8) + " "
		}
		left += t.muted.Render(fmt.Sprintf("%.0f%% context", 100*share))
	}
	var right string
	for _, hint := range m.hints() {
		longer := right + " " + t.hint(hint[0], hint[1]) + " "
		if ansi.StringWidth(left+longer) >= m.width {
			break
		}
		right = longer
	}
	return spread(left, right, m.width)
}
