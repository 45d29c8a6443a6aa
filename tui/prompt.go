package tui

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/internal/port"
	"yoke/internal/safetext"
)

const (
	// armAfter is the pause, since the card came and since the last key, before its keys work.
	armAfter = 425 * time.Millisecond
	// settleAfter tells an answer from the first letter of a word such as "actually".
	settleAfter = 300 * time.Millisecond

	editPlan gate.Answer = "edit"
)

// prompt is something that waits for the person: a card, a plan or a question.
type prompt struct {
	conv    *conversation // nil for another client's card
	id      int
	boardID string
	heading string
	card    gate.Card
	// answer takes a card's answer, and reply the typed text for a question or an edited plan.
	answer func(gate.Answer)
	reply  func(text string)

	shown   time.Time
	focused bool             // tab has moved the keys here from a draft
	pressed *tea.KeyPressMsg // an answer, unless more typing follows at once
	cramped bool             // the terminal is too small to show it, so it takes no answer
	offset  int
}

// prompt is the one that the person is being shown, or nil.
func (m *model) prompt() *prompt {
	if len(m.prompts) == 0 {
		return nil
	}
	return m.prompts[0]
}

func (m *model) addPrompt(p *prompt) {
	p.shown = time.Now()
	m.prompts = append(m.prompts, p)
	if p.conv != nil {
		p.conv.awaitPerson(true)
	}
	m.notify("yoke needs you")
}

func (m *model) dropPrompts(gone func(*prompt) bool) {
	first := m.prompt()
	for _, p := range m.prompts {
		if gone(p) && p.conv != nil {
			p.conv.awaitPerson(false)
		}
	}
	m.prompts = slices.DeleteFunc(m.prompts, gone)
	if next := m.prompt(); next != nil && next != first {
		next.shown = time.Now()
	}
}

func (m *model) dropPrompt(p *prompt) { m.dropPrompts(func(other *prompt) bool { return other == p }) }

func (m *model) askApproval(c *conversation, e event.Approval) {
	p := &prompt{conv: c, id: e.ID, heading: "Approve?", card: e.Card}
	p.answer = func(answer gate.Answer) {
		m.dropPrompt(p)
		c.note(remark, verdict(e.Card, answer))
		c.agent.Answer(e.ID, answer)
	}
	m.addPrompt(p)
}

func verdict(card gate.Card, answer gate.Answer) string {
	words := map[gate.Answer]string{gate.Once: "Approved", gate.Always: "Always allowed", gate.Deny: "Denied", gate.Never: "Blocked"}
	return words[answer] + ": " + card.Title
}

// askForClient shows a card that another yoke process has put on the keeper's board.
func (m *model) askForClient(question port.Question) {
	p := &prompt{boardID: question.ID, heading: "Approve for " + safetext.Line(question.From) + "?"}
	known := slices.ContainsFunc(m.prompts, func(other *prompt) bool { return other.boardID == question.ID })
	if known || json.Unmarshal(question.Card, &p.card) != nil {
		return
	}
	p.answer = func(answer gate.Answer) {
		m.dropPrompt(p)
		m.do("Answering", func(ctx context.Context) error { return m.options.Browser.Answer(ctx, question.ID, answer) },
			func() { m.flash(verdict(p.card, answer)) })
	}
	m.addPrompt(p)
}

func (m *model) askQuestion(c *conversation, e event.Question) {
	p := &prompt{conv: c, id: e.ID, heading: "Question", card: gate.Card{Title: e.Text}}
	for i, option := range e.Options {
		p.card.Details = append(p.card.Details, gate.Detail{Label: strconv.Itoa(i + 1), Value: option})
	}
	p.reply = func(text string) {
		if n, err := strconv.Atoi(text); err == nil && n >= 1 && n <= len(e.Options) {
			text = e.Options[n-1]
		}
		m.dropPrompt(p)
		c.agent.Reply(e.ID, text)
	}
	m.addPrompt(p)
}

func (m *model) askReview(c *conversation, e event.Proposal) {
	p := &prompt{conv: c, id: e.ID, heading: "Plan", card: planCard(e)}
	p.answer = func(answer gate.Answer) {
		switch answer {
		case editPlan:
			m.input.set(strings.Join(e.Steps, "\n"))
			p.card = gate.Card{Title: "Edit the plan below, one step to a line."}
			p.reply = func(text string) {
				e.Steps = nil
				for line := range strings.Lines(text) {
					if step := strings.TrimSpace(line); step != "" {
						e.Steps = append(e.Steps, step)
					}
				}
				p.card, p.reply, p.shown = planCard(e), nil, time.Now()
			}
		case gate.Once:
			m.dropPrompt(p)
			c.agent.Review(e.ID, e.Steps)
		default:
			m.dropPrompt(p)
			c.agent.Review(e.ID, nil)
		}
	}
	m.addPrompt(p)
}

func planCard(e event.Proposal) gate.Card {
	card := gate.Card{Title: "Run this plan?", Choices: []gate.Choice{
		{Answer: gate.Once, Key: "y", Label: "run it"},
		{Answer: editPlan, Key: "e", Label: "edit"},
		{Answer: gate.Deny, Key: "n", Label: "reject"},
	}}
	for i, step := range e.Steps {
		card.Details = append(card.Details, gate.Detail{Label: strconv.Itoa(i + 1), Value: step})
	}
	if len(e.Sites) > 0 {
		card.Details = append(card.Details, gate.Detail{Label: "Sites", Value: strings.Join(e.Sites, ", ")})
	}
	return card
}

// interruptAnswer turns an answer that has not settled back into typing.
func (m *model) interruptAnswer() {
	if p := m.prompt(); p != nil && p.pressed != nil {
		m.input.update(*p.pressed)
		p.pressed = nil
	}
}

// answerKey gives a key to the card if it is meant for it.
func (m *model) answerKey(key tea.KeyPressMsg, sinceLastKey time.Duration) bool {
	p := m.prompt()
	if p == nil || len(p.card.Choices) == 0 {
		return false
	}
	if p.pressed != nil {
		if key.Code == tea.KeyEnter { // "y, enter" is a habit, not a word.
			return true
		}
		m.interruptAnswer()
		return false
	}
	if key.String() == "tab" && !m.input.empty() && len(m.input.offers) == 0 {
		p.focused = !p.focused
		return true
	}
	answer, offered := p.card.AnswerFor(key.Text)
	focused := p.focused
	if key.Text != "" {
		p.focused = false
	}
	if !offered || p.cramped || time.Since(p.shown) < armAfter || !focused && (!m.input.empty() || sinceLastKey < armAfter) {
		return focused && key.Code == tea.KeyEnter
	}
	p.pressed = &key
	m.after(settleAfter, func() {
		if m.prompt() == p && p.pressed == &key {
			p.pressed = nil
			p.answer(answer)
		}
	})
	return true
}

// body is all that the card says.
func (p *prompt) body(t *theme, width int) []string {
	lines := wrap(t.bold, p.card.Title, width)
	labels := 0
	for _, detail := range p.card.Details {
		labels = max(labels, ansi.StringWidth(safetext.Line(detail.Label)))
	}
	labels = min(labels, width/3)
	for _, detail := range p.card.Details {
		// Labels and values keep to their own columns, so neither can pass for the other.
		names, values := wrap(t.muted, detail.Label, labels), wrap(t.plain, detail.Value, width-labels-3)
		rows := max(len(names), len(values))
		names, values = block(names, labels, rows), block(values, width-labels-3, rows)
		for i := range rows {
			lines = append(lines, names[i]+t.border.Render(" │ ")+values[i])
		}
	}
	if p.card.Reason != "" {
		lines = append(lines, wrap(t.muted, p.card.Reason, width)...)
	}
	return lines
}

// choices is the lines that say how to answer.
func (m *model) choices(p *prompt, width int) []string {
	t := m.painter.theme
	switch {
	case len(p.card.Choices) == 0:
		return []string{t.muted.Render("Type below, then press enter.")}
	case !m.input.empty() && !p.focused:
		return []string{t.hint("tab", "to answer; your typing stays in the box below")}
	}
	lines := []string{""}
	for _, choice := range p.card.Choices {
		ink := t.accent
		if p.pressed != nil && strings.EqualFold(p.pressed.Text, choice.Key) {
			ink = t.good
		}
		button := badge(ink, safetext.Line(choice.Key)) + " " + safetext.Line(choice.Label) + "   "
		if last := lines[len(lines)-1]; last != "" && ansi.StringWidth(last+button)-3 > width {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += button
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// drawPrompt draws the card in at most maxRows rows, scrolling its body if need be.
func (m *model) drawPrompt(p *prompt, maxRows int) []string {
	t, width := m.painter.theme, m.width-frameWidth
	body, choices := p.body(t, width), m.choices(p, width)
	room := maxRows - frameHeight - len(choices)
	if p.cramped = room < 1; p.cramped {
		return block([]string{t.warn.Render("Enlarge to answer: ") + body[0]}, m.width, 1)
	}
	f := frame{edge: t.warn, title: t.warn.Bold(true).Render(p.heading)}
	if p.conv != nil && p.conv != m.conv {
		f.title += t.warn.Render(" in tab " + safetext.Line(p.conv.page.Tab))
	}
	if len(m.prompts) > 1 {
		f.note = t.muted.Render(fmt.Sprintf("%d more waiting", len(m.prompts)-1))
	}
	if hidden := len(body) - room; hidden > 0 {
		p.offset = min(max(p.offset, 0), hidden)
		body = body[p.offset : p.offset+room]
		f.footer = t.warn.Render(fmt.Sprintf("%d above, %d below · pgup pgdown", p.offset, hidden-p.offset))
	} else if hidden < 0 {
		body = append(body, "")
	}
	return f.draw(append(body, choices...), m.width, len(body)+len(choices)+frameHeight)
}
