package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// content is one thing in a pane: a message, a step, an action, a model call.
type content interface {
	// draw returns at least one line. An open entry shows its details.
	draw(p *painter, width int, open bool) []string
	// text is what search reads and copy takes.
	text() string
}

// entry caches a content's lines, so that a frame costs only what is in view.
type entry struct {
	content
	open bool
	live bool // it shows a spinner or a clock, so is drawn afresh for each frame

	cached []string
	drawn  look
}

// look is everything outside an entry that its lines depend on.
type look struct {
	theme   *theme
	width   int
	verbose bool
}

func (e *entry) changed() { e.cached = nil }

// settle gives a live entry its final content.
func (e *entry) settle(final content) { e.content, e.live, e.cached = final, false, nil }

func (e *entry) lines(p *painter, width int) []string {
	if now := (look{p.theme, width, p.verbose}); e.cached == nil || e.live || e.drawn != now {
		e.cached, e.drawn = e.draw(p, width, e.open), now
	}
	return e.cached
}

// position is a line within an entry.
type position struct{ entry, line int }

func (a position) before(b position) bool {
	return a.entry < b.entry || a.entry == b.entry && a.line < b.line
}

// pane is a scrolling list. It follows new output only while at the bottom.
type pane struct {
	entries  []*entry
	scrolled bool
	top      position // while scrolled
	selected int      // counts from 1; 0 is none
	query    string
	found    position
}

func (v *pane) add(c content) *entry {
	e := &entry{content: c}
	v.entries = append(v.entries, e)
	return e
}

func (v *pane) remove(index int) {
	v.entries = slices.Delete(v.entries, index, index+1)
	if v.selected > index {
		v.selected--
	}
	for _, at := range []*position{&v.top, &v.found} {
		if at.entry > index {
			at.entry--
		}
	}
}

// viewport is a pane at one size.
type viewport struct {
	*pane
	painter       *painter
	width, height int
}

func (v viewport) linesOf(index int) []string { return v.entries[index].lines(v.painter, v.width) }

// move returns the position so many lines from at, stopping at either end.
func (v viewport) move(at position, lines int) position {
	at.line += lines
	for at.line < 0 && at.entry > 0 {
		at.entry--
		at.line += len(v.linesOf(at.entry))
	}
	for at.entry < len(v.entries) && at.line >= len(v.linesOf(at.entry)) {
		at.line -= len(v.linesOf(at.entry))
		at.entry++
	}
	if at.line < 0 || at.entry == len(v.entries) {
		at.line = 0
	}
	return at
}

// lastTop is the top line when the pane is at the bottom.
func (v viewport) lastTop() position { return v.move(position{entry: len(v.entries)}, -v.height) }

func (v viewport) first() position {
	last := v.lastTop()
	if v.scrolled && v.top.before(last) {
		return v.move(v.top, 0)
	}
	return last
}

func (v viewport) scrollTo(top position) { v.top, v.scrolled = top, top.before(v.lastTop()) }

func (v viewport) scroll(lines int) { v.scrollTo(v.move(v.first(), lines)) }

// row is a line in view.
type row struct {
	position
	text string
}

func (v viewport) rows() []row {
	var rows []row
	for at := v.first(); at.entry < len(v.entries) && len(rows) < v.height; at = (position{entry: at.entry + 1}) {
		lines := v.linesOf(at.entry)
		for ; at.line < len(lines) && len(rows) < v.height; at.line++ {
			rows = append(rows, row{at, lines[at.line]})
		}
	}
	return rows
}

func (v viewport) draw(focused bool) []string {
	var lines []string
	for _, r := range v.rows() {
		if focused && r.entry == v.selected-1 && r.line == 0 {
			r.text = v.painter.selected.Render(fit("▸"+ansi.TruncateLeft(ansi.Strip(r.text), 1, ""), v.width))
		}
		if v.query != "" {
			r.text = highlight(r.text, v.query, v.painter.match)
		}
		lines = append(lines, r.text)
	}
	return lines
}

// step moves the selection by one entry, first scrolling through a tall one.
func (v viewport) step(by int) {
	rows := v.rows()
	if len(rows) == 0 {
		return
	}
	top, bottom := rows[0], rows[len(rows)-1]
	switch at := v.selected - 1; {
	case at < top.entry || at > bottom.entry:
		v.selected = bottom.entry + 1
	case by < 0 && at == top.entry && top.line > 0,
		by > 0 && at == bottom.entry && bottom.line < len(v.linesOf(at))-1:
		v.scroll(by)
	default:
		at = min(max(at+by, 0), len(v.entries)-1)
		v.selected = at + 1
		if at < top.entry || at > bottom.entry {
			v.scroll(by)
		}
	}
}

// toggle opens or closes the selected entry, keeping its first line in view.
func (v viewport) toggle() {
	if v.selected == 0 {
		return
	}
	top, head := v.first(), position{entry: v.selected - 1}
	e := v.entries[head.entry]
	e.open = !e.open
	e.changed()
	needed := v.move(position{entry: v.selected}, -v.height)
	if top.before(needed) {
		top = needed
	}
	if head.before(top) {
		top = head
	}
	v.scrollTo(top)
}

// search selects the nearest match above the last one, wrapping round, and
// opens its entry. It reports whether there is any.
func (v viewport) search(query string) bool {
	if query != v.query {
		v.query, v.found = query, position{entry: len(v.entries)}
	}
	query = strings.ToLower(query)
	count := len(v.entries)
	for back := 0; count > 0 && back <= count; back++ {
		index := (v.found.entry - back + count) % count
		e := v.entries[index]
		if !strings.Contains(strings.ToLower(e.text()), query) {
			continue
		}
		if !e.open {
			e.open = true
			e.changed()
		}
		lines := v.linesOf(index)
		again := back == 0 && index == v.found.entry
		if again {
			lines = lines[:min(v.found.line, len(lines))]
		}
		line := len(lines) - 1
		for line >= 0 && !strings.Contains(strings.ToLower(ansi.Strip(lines[line])), query) {
			line--
		}
		if line < 0 && again {
			continue
		}
		v.found, v.selected = position{index, max(line, 0)}, index+1
		v.scrollTo(v.move(v.found, -v.height/3))
		return true
	}
	return false
}
