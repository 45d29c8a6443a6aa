package tui

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"yoke/internal/safetext"
)

// popup is a box over the screen that takes every key but esc.
type popup interface {
	update(m *model, msg tea.Msg)
	// draw fills the width, and at most the height. The cursor is relative to the box.
	draw(p *painter, width, height int) ([]string, *tea.Cursor)
}

const maxFieldLength = 4096

// field is one line of input in a popup.
type field struct{ textinput.Model }

func newField(placeholder string) field {
	line := textinput.New()
	line.Prompt, line.Placeholder, line.CharLimit, line.EchoCharacter = "❯ ", placeholder, maxFieldLength, '•'
	line.KeyMap.Paste.SetEnabled(false)
	line.SetVirtualCursor(false)
	line.Focus()
	return field{line}
}

func (f *field) update(msg tea.Msg) { f.Model, _ = f.Update(msg) }

// draw returns the line, and its cursor given that it is on this row of a frame.
func (f *field) draw(t *theme, width, row int) (string, *tea.Cursor) {
	state := textinput.StyleState{Placeholder: t.muted, Prompt: t.accent}
	f.SetStyles(textinput.Styles{Focused: state, Cursor: textinput.CursorStyle{Shape: tea.CursorBar, Blink: true}})
	f.SetWidth(max(width-3, 1))
	cursor := f.Cursor()
	cursor.X, cursor.Y = cursor.X+frameWidth/2, row+1
	return f.View(), cursor
}

func popupFrame(t *theme, title string, hints ...string) frame {
	return frame{
		edge: t.accent, title: t.accent.Bold(true).Render(safetext.Line(title)),
		footer: strings.Join(append(hints, t.hint("esc", "close")), "  "),
	}
}

func keyOf(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// item is a row of a picker.
type item struct {
	label, about string
	// keys holds what enter, and any other key that the picker names, does with it.
	keys map[string]func()
}

func choose(label, about string, enter func()) item {
	return item{label, about, map[string]func(){"enter": enter}}
}

// picker is a list that narrows as the person types.
type picker struct {
	title, intro, empty string
	hints               [][2]string
	items               []item
	// typed, if set, makes a last item out of the filter itself.
	typed func(text string) item
	// search, if set, replaces filtering: it must put new items in the picker.
	search func(text string)

	filter field
	chosen int
}

func (m *model) pick(p *picker) {
	p.filter = newField("Type to search")
	m.popup = p
}

func (p *picker) matches() []item {
	text := strings.TrimSpace(p.filter.Value())
	if p.search != nil || text == "" {
		return p.items
	}
	var matches []item
next:
	for _, it := range p.items {
		for word := range strings.FieldsSeq(strings.ToLower(text)) {
			if !strings.Contains(strings.ToLower(it.label+" "+it.about), word) {
				continue next
			}
		}
		matches = append(matches, it)
	}
	if p.typed != nil {
		matches = append(matches, p.typed(text))
	}
	return matches
}

func (p *picker) update(m *model, msg tea.Msg) {
	matches, key := p.matches(), keyOf(msg)
	if by, moves := map[string]int{"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1, "tab": 1, "pgup": -10, "pgdown": 10}[key]; moves {
		p.chosen = max(min(p.chosen+by, len(matches)-1), 0)
		return
	}
	if p.chosen < len(matches) && matches[p.chosen].keys[key] != nil {
		m.popup = nil
		matches[p.chosen].keys[key]()
		return
	}
	before := p.filter.Value()
	if p.filter.update(msg); p.filter.Value() != before {
		p.chosen = 0
		if p.search != nil {
			p.search(p.filter.Value())
		}
	}
}

func (p *picker) draw(t *painter, width, height int) ([]string, *tea.Cursor) {
	inner := width - frameWidth
	var lines []string
	if p.intro != "" && height >= framedFrom {
		lines = append(wrap(t.plain, p.intro, inner), "")
	}
	filter, cursor := p.filter.draw(t.theme, inner, len(lines))
	lines = append(lines, filter, t.border.Render(strings.Repeat("─", max(inner, 0))))

	matches := p.matches()
	rows := max(min(len(matches), 14, height-frameHeight-len(lines)), 1)
	first := max(p.chosen-rows+1, 0)
	for i := first; i < min(first+rows, len(matches)); i++ {
		about := t.muted.Render(safetext.Clip(safetext.Line(matches[i].about), max(inner/2, 1)))
		lines = append(lines, t.choice(spread(safetext.Line(matches[i].label), about, inner-2), i == p.chosen, inner))
	}
	switch {
	case len(matches) > 0:
	case p.filter.Value() == "":
		lines = append(lines, wrap(t.muted, p.empty, inner)...)
	default:
		lines = append(lines, t.muted.Render("Nothing matches."))
	}
	var hints []string
	for _, hint := range p.hints {
		hints = append(hints, t.hint(hint[0], hint[1]))
	}
	f := popupFrame(t.theme, p.title, hints...)
	if len(matches) > rows {
		f.note = t.muted.Render(fmt.Sprintf("%d of %d", p.chosen+1, len(matches)))
	}
	return f.draw(lines, width, min(len(lines)+frameHeight, height)), cursor
}

// confirm asks before something that cannot be undone. No is the default.
func (m *model) confirm(question, yes string, then, otherwise func()) {
	m.pick(&picker{
		title: "Are you sure?", intro: question, hints: [][2]string{{"enter", "choose"}},
		items: []item{choose("No", "", otherwise), choose(yes, "", then)},
	})
}

// query asks for one line, which may be a secret.
type query struct {
	title, intro string
	line         field
	then         func(text string)
}

func (m *model) ask(title, intro string, secret bool, then func(text string)) {
	q := &query{title: title, intro: intro, line: newField(""), then: then}
	if secret {
		q.line.EchoMode = textinput.EchoPassword
	}
	m.popup = q
}

func (q *query) update(m *model, msg tea.Msg) {
	if keyOf(msg) != "enter" {
		q.line.update(msg)
	} else if q.line.Value() != "" {
		m.popup = nil
		q.then(q.line.Value())
	}
}

func (q *query) draw(t *painter, width, height int) ([]string, *tea.Cursor) {
	lines := append(wrap(t.plain, q.intro, width-frameWidth), "")
	lines = lines[:max(min(len(lines), height-minPaneRows), 0)]
	line, cursor := q.line.draw(t.theme, width-frameWidth, len(lines))
	return popupFrame(t.theme, q.title, t.hint("enter", "submit")).draw(append(lines, line), width, len(lines)+minPaneRows), cursor
}

// pager shows more than fits.
type pager struct {
	title string
	view  viewport
}

func (m *model) page(title string, v *pane) {
	v.scrolled, v.top = true, position{}
	m.popup = &pager{title, viewport{pane: v, painter: m.painter}}
}

func (p *pager) update(_ *model, msg tea.Msg) {
	page := max(p.view.height-1, 1)
	p.view.scroll(map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page, "space": page}[keyOf(msg)])
}

func (p *pager) draw(t *painter, width, height int) ([]string, *tea.Cursor) {
	p.view.width, p.view.height = max(width-frameWidth, 1), max(height-frameHeight, 1)
	lines := p.view.draw(false)
	return popupFrame(t.theme, p.title, t.hint("↑↓ pgup pgdown", "scroll")).draw(lines, width, min(len(lines)+frameHeight, height)), nil
}
