package tui

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"yoke/agent/event"
	"yoke/internal/safetext"
)

// said is a message from the person.
type said struct{ words string }

func (s said) text() string { return s.words }

func (s said) draw(p *painter, width int, _ bool) []string {
	bar := p.accent.Render("┃ ")
	return append(hang(bar, bar, wrap(p.bold, s.words, width-2)), "")
}

// answer is the model's text, perhaps still arriving.
type answer struct {
	words, thinking string
	streaming       bool
	partial         streamedMarkdown
}

func (a *answer) text() string { return a.words }

func (a *answer) draw(p *painter, width int, _ bool) []string {
	var lines []string
	if p.verbose && a.thinking != "" {
		lines = wrap(p.muted.Italic(true), a.thinking, width-2)
	}
	if a.streaming {
		lines = joinBlocks(lines, a.partial.render(p, a.words, width-2))
	} else {
		lines = joinBlocks(lines, p.markdown(a.words, width-2))
	}
	return append(hang("  ", "  ", lines), "")
}

// tone is what kind of note one is.
type tone int

const (
	remark tone = iota
	success
	warning
	failure
	output // of a verb that the person typed
	echo   // that verb
)

// note is yoke's own word. Its mark stands in the margin, which a model's text cannot reach.
type note struct {
	tone  tone
	words string
}

func (n note) text() string { return n.words }

func (n note) draw(p *painter, width int, _ bool) []string {
	mark, rest, ink := p.muted.Render("• "), "  ", p.muted
	switch n.tone {
	case success:
		mark = p.good.Render("✓ ")
	case warning:
		mark, ink = p.warn.Render("! "), p.warn
	case failure:
		mark, ink = p.bad.Render("✗ "), p.bad
	case echo:
		return hang(p.accent.Render("❯ "), rest, wrap(p.muted, n.words, width-2))
	case output:
		mark, rest, ink = p.border.Render("│ "), p.border.Render("│ "), p.plain
	}
	return append(hang(mark, rest, wrap(ink, n.words, width-2)), "")
}

// planStep is a line of the plan.
type planStep struct {
	words         string
	done, current bool
}

func (s planStep) text() string { return s.words }

func (s planStep) draw(p *painter, width int, _ bool) []string {
	mark, ink := p.muted.Render("○ "), p.plain
	switch {
	case s.done:
		mark, ink = p.good.Render("✓ "), p.muted
	case s.current:
		mark, ink = p.accent.Render("● "), p.bold
	}
	return hang(mark, "  ", wrap(ink, safetext.Line(s.words), width-2))
}

// action is a tool call, and in time its result.
type action struct {
	call   event.Action
	result *event.Result
	began  time.Time
	client string // the other program that made it, if any

	asked  time.Time     // since when it has been waiting for the person, if it is
	paused time.Duration // how long it waited for them before that
}

func (a *action) waited() time.Duration {
	if a.asked.IsZero() {
		return a.paused
	}
	return a.paused + time.Since(a.asked)
}

func (a *action) summary() string {
	summary := a.call.Tool
	if a.result != nil && a.result.Summary != "" {
		summary = a.result.Summary
	}
	switch {
	case a.client != "":
		summary = a.client + ": " + summary
	case a.call.ByPerson:
		summary = "you: " + summary
	}
	return safetext.Line(summary)
}

func (a *action) details() []section {
	sections := []section{{"Arguments", string(a.call.Args)}}
	if a.result != nil {
		sections = append(sections, section{"Failed", a.result.Error}, section{"Result", a.result.Text})
	}
	return sections
}

func (a *action) text() string { return a.summary() + "\n" + sectionsText(a.details()) }

func (a *action) draw(p *painter, width int, open bool) []string {
	mark, took := p.accent.Render(p.spinner), seconds(time.Since(a.began)-a.waited())
	if !a.asked.IsZero() {
		mark, took = p.warn.Render("?"), "waiting for you"
	}
	failed := a.result != nil && a.result.Error != ""
	if a.result != nil {
		mark, took = p.good.Render("✓"), seconds(a.result.Took)
	}
	if failed {
		mark = p.bad.Render("✗")
	}
	verb, object, _ := strings.Cut(a.summary(), " ")
	lines := []string{spread(mark+" "+p.info.Render(verb)+" "+object, p.muted.Render(took), width)}
	switch {
	case open || p.verbose:
		lines = append(lines, drawSections(p, a.details(), width)...)
	case failed:
		lines = append(lines, fit("  "+p.bad.Render(safetext.Line(a.result.Error)), width))
	}
	return lines
}

// section is a labelled part of an open row.
type section struct{ label, body string }

func sectionsText(sections []section) string {
	var out strings.Builder
	for _, s := range sections {
		if s.body != "" {
			fmt.Fprintf(&out, "%s:\n%s\n", s.label, s.body)
		}
	}
	return out.String()
}

func drawSections(p *painter, sections []section, width int) []string {
	var lines []string
	bar := p.border.Render("  │ ")
	for _, s := range sections {
		if s.body != "" {
			lines = append(lines, "  "+p.muted.Bold(true).Render(safetext.Line(s.label)))
			lines = append(lines, hang(bar, bar, wrap(p.plain, s.body, width-4))...)
		}
	}
	return lines
}

// sent is a prompt: what it adds to the one before.
type sent struct{ event.Request }

func (s sent) details() []section {
	sections := []section{{"System", s.System}}
	for _, tool := range s.Tools {
		sections = append(sections, section{"Tool " + tool.Name, tool.Description + "\n" + string(tool.Schema)})
	}
	if s.Kept > 0 {
		sections = append(sections, section{"Unchanged", "the first " + plural(s.Kept, "message") + " of the last prompt"})
	}
	for _, message := range s.Messages {
		label := strings.TrimSpace(string(message.Role) + " " + message.Tool)
		sections = append(sections, section{label + " thinking", message.Thinking}, section{label, message.Text})
		for _, call := range message.Calls {
			sections = append(sections, section{label + " call", call.Name + " " + call.Arguments})
		}
		if len(message.Images) > 0 {
			sections = append(sections, section{label, plural(len(message.Images), "image")})
		}
	}
	return sections
}

func (s sent) text() string { return sectionsText(s.details()) }

func (s sent) draw(p *painter, width int, open bool) []string {
	head := fmt.Sprintf("%s step %d sent", p.muted.Render("↑"), s.Step)
	lines := []string{spread(head, p.muted.Render("~"+thousands(s.Tokens)+" tokens"), width)}
	if open {
		lines = append(lines, drawSections(p, s.details(), width)...)
	}
	return lines
}

// received is a reply, from the moment that it is awaited.
type received struct {
	reply      event.Reply
	began      time.Time
	whole, cut bool
}

func (r *received) details() []section {
	sections := []section{{"Thinking", r.reply.Thinking}, {"Text", r.reply.Text}}
	for _, call := range r.reply.Calls {
		sections = append(sections, section{"Call", call.Name + " " + call.Arguments})
	}
	if r.whole {
		usage, _ := json.Marshal(r.reply.Usage) // Plain numbers always encode.
		sections = append(sections, section{"Usage", string(usage)})
	}
	return sections
}

func (r *received) text() string { return sectionsText(r.details()) }

func (r *received) gist(p *painter) (string, lipgloss.Style) {
	var calls []string
	for _, call := range r.reply.Calls {
		calls = append(calls, call.Name)
	}
	switch {
	case r.cut:
		return "no reply", p.muted
	case len(calls) > 0:
		return strings.Join(calls, ", "), p.info
	case r.reply.Text != "":
		return safetext.Clip(r.reply.Text, 200), p.plain
	case r.reply.Thinking != "":
		return "thinking", p.muted
	default:
		return "waiting for the model", p.muted
	}
}

func (r *received) draw(p *painter, width int, open bool) []string {
	mark, took := p.accent.Render("↓"), r.reply.Took
	inFlight := !r.whole && !r.cut
	if inFlight {
		mark, took = p.accent.Render(p.spinner), time.Since(r.began)
	}
	gist, ink := r.gist(p)
	lines := []string{spread(mark+" "+ink.Render(safetext.Line(gist)), p.muted.Render(seconds(took)), width)}
	switch thinking := r.reply.Thinking; {
	case open || p.verbose:
		lines = append(lines, drawSections(p, r.details(), width)...)
	case inFlight && thinking != "":
		latest := wrap(p.muted.Italic(true), strings.ToValidUTF8(thinking[max(len(thinking)-4*width, 0):], ""), width-2)
		lines = append(lines, hang("  ", "  ", latest[max(len(latest)-2, 0):])...)
	}
	return lines
}

// aside is a remark in the trace.
type aside struct{ words string }

func (a aside) text() string { return a.words }

func (a aside) draw(p *painter, width int, open bool) []string {
	if open || p.verbose {
		return hang(p.muted.Render("• "), "  ", wrap(p.muted, a.words, width-2))
	}
	return []string{fit(p.muted.Render("• "+safetext.Line(a.words)), width)}
}
