package agent

import (
	"fmt"
	"slices"
	"strings"

	"yoke/agent/event"
	"yoke/internal/safetext"
	"yoke/internal/tokens"
	"yoke/llm"
)

// What a chat template adds to a message or a call, and what an image costs.
const (
	messageTokens = 8
	callTokens    = 16
	imageTokens   = 1200
)

// mostLogged is how many major steps, and how many others, outlast a compaction.
const mostLogged = 300

// memory is all that the model knows of a conversation. Turns only grows, so
// that a server's prefix cache holds, until compact rewrites it from the rest.
type memory struct {
	ID    int64  `json:"-"` // in the store
	Turns []turn `json:"turns"`

	Task       string     `json:"task"`
	Brief      string     `json:"brief"` // the task as the model was given it
	Said       []string   `json:"said"`  // by the person since
	Plan       event.Plan `json:"plan"`
	Notes      []string   `json:"notes"`
	Log        []entry    `json:"log"`                // the task's steps
	Unlogged   int        `json:"unlogged,omitempty"` // how many of those Log has dropped
	Earlier    []entry    `json:"earlier"`            // the tasks before it, and their answers
	Files      []string   `json:"files"`              // attached or downloaded
	Told       []string   `json:"told"`               // the names of the hints and guidance in Turns
	Unfinished bool       `json:"unfinished"`

	sent int // how many of Turns the last request held
}

type turn struct {
	llm.Message
	View bool `json:"view,omitempty"` // it holds a whole view, which later changes build on
}

// entry is a line that stands in for turns that were dropped.
type entry struct {
	Text  string `json:"text"`
	Major bool   `json:"major,omitempty"` // it is the last to go
}

func (t turn) tokens() int {
	count := messageTokens + tokens.Estimate(t.Text) + tokens.Estimate(t.Thinking) + imageTokens*len(t.Images)
	for _, call := range t.Calls {
		count += callTokens + tokens.Estimate(call.Arguments)
	}
	return count
}

func tokensOf(turns []turn) (count int) {
	for _, t := range turns {
		count += t.tokens()
	}
	return count
}

func (m *memory) tokens() int { return tokensOf(m.Turns) }

func (m *memory) messages() []llm.Message {
	messages := make([]llm.Message, len(m.Turns))
	for i, t := range m.Turns {
		messages[i] = t.Message
	}
	return messages
}

func (m *memory) add(message llm.Message) { m.Turns = append(m.Turns, turn{Message: message}) }

// tell adds text to the turn that is about to be sent, and returns that turn.
// Some templates rewrite the prompt at each user message, so a new one is the last resort.
func (m *memory) tell(text string) *turn {
	if len(m.Turns) <= m.sent || m.Turns[len(m.Turns)-1].Role == llm.Assistant {
		m.add(llm.Message{Role: llm.User})
	}
	last := &m.Turns[len(m.Turns)-1]
	last.Text = strings.TrimSpace(last.Text + "\n" + text)
	return last
}

// firstTime reports whether the model has yet to be told the thing with this name, and notes that it now is.
func (m *memory) firstTime(name string) bool {
	if slices.Contains(m.Told, name) {
		return false
	}
	m.Told = append(m.Told, name)
	return true
}

func (m *memory) answer(call llm.Call, text string) *turn {
	m.add(llm.Message{Role: llm.ToolResult, CallID: call.ID, Tool: call.Name, Text: text})
	return &m.Turns[len(m.Turns)-1]
}

// lastReply returns the index of the model's latest turn, or the length of Turns.
func (m *memory) lastReply() int {
	for i, t := range slices.Backward(m.Turns) {
		if t.Role == llm.Assistant {
			return i
		}
	}
	return len(m.Turns)
}

// unseen returns the size of the model's last calls and their results, if it has yet to be sent them.
func (m *memory) unseen() int {
	if at := m.lastReply(); at < len(m.Turns) && len(m.Turns[at].Calls) > 0 && m.sent <= at+1 {
		return tokensOf(m.Turns[at:])
	}
	return 0
}

// unsent returns the text of the turns that the model has yet to be sent.
func (m *memory) unsent() string {
	var texts []string
	for _, t := range m.Turns[min(m.sent, len(m.Turns)):] {
		texts = append(texts, t.Text)
	}
	return strings.Join(texts, "\n")
}

// answerOpenCalls gives a result to each call that lacks one, as every provider demands.
func (m *memory) answerOpenCalls(text string) {
	if at := m.lastReply(); at < len(m.Turns) {
		calls := m.Turns[at].Calls
		for _, call := range calls[min(len(calls), len(m.Turns)-at-1):] {
			m.answer(call, text)
		}
	}
}

func (m *memory) withoutImages() memory {
	bare := *m
	bare.Turns = slices.Clone(m.Turns)
	for i := range bare.Turns {
		bare.Turns[i].Images = nil
	}
	return bare
}

// compact replaces the turns with a digest, and the newest whole exchanges that
// fit in recent tokens. Each list in the digest takes at most share tokens.
func (m *memory) compact(share, recent int) {
	from, size := len(m.Turns), 0
	for i, t := range slices.Backward(m.Turns) {
		if size += t.tokens(); size > recent {
			break
		}
		if t.Role == llm.Assistant {
			from = i
		}
	}
	kept := slices.Clone(m.Turns[from:])
	m.Turns, m.Told, m.sent = nil, nil, 0
	m.trimLog()
	m.add(llm.Message{Role: llm.User, Text: m.digest(share)})
	m.Turns = append(m.Turns, kept...)
}

// trimLog keeps a long run's checkpoints from growing.
func (m *memory) trimLog() {
	var kept []entry
	counts := map[bool]int{}
	for _, e := range slices.Backward(m.Log) {
		if counts[e.Major]++; counts[e.Major] <= mostLogged {
			kept = append(kept, e)
		}
	}
	slices.Reverse(kept)
	m.Log, m.Unlogged = kept, m.Unlogged+len(m.Log)-len(kept)
}

// steps returns the lines of the log that fit a budget.
func (m *memory) steps(budget int) []string { return newestOf(m.Log, len(m.Log)+m.Unlogged, budget) }

func (m *memory) digest(share int) string {
	var parts []string
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, heading+"\n"+strings.Join(lines, "\n"))
		}
	}
	section("Earlier tasks:", newest(m.Earlier, share*3/4))
	parts = append(parts, m.Brief)
	said := make([]entry, len(m.Said))
	for i, text := range m.Said {
		said[i].Text = clipTokens(text, share/2)
	}
	section("The person has added:", newest(said, share))
	files := make([]entry, len(m.Files))
	for i, path := range m.Files {
		files[i].Text = safetext.Defuse(path)
	}
	section("Files that attachments can read:", newest(files, share/4))
	section("Your plan:", planLines(m.Plan))
	section("Your notes:", m.Notes)
	section("Steps taken so far (their results are dropped to save room):", m.steps(share*3/4))
	return strings.Join(parts, "\n\n")
}

func planLines(plan event.Plan) []string {
	lines := make([]string, len(plan.Steps))
	for i, step := range plan.Steps {
		if lines[i] = fmt.Sprintf("%d. %s", i+1, step); i < plan.Done {
			lines[i] += " (done)"
		}
	}
	return lines
}

// newest returns the entries that fit a budget, in order: the last few, then the major ones, then the rest.
func newest(entries []entry, budget int) []string { return newestOf(entries, len(entries), budget) }

// newestOf is newest for entries that are what remains of a total.
func newestOf(entries []entry, total, budget int) []string {
	const lastFew = 3
	keep := make([]bool, len(entries))
	for _, wanted := range []func(int) bool{
		func(i int) bool { return i >= len(entries)-lastFew },
		func(i int) bool { return entries[i].Major },
		func(int) bool { return true },
	} {
		for i, e := range slices.Backward(entries) {
			if keep[i] || !wanted(i) {
				continue
			}
			cost := tokens.Estimate(e.Text) + 1
			if cost > budget {
				break
			}
			keep[i], budget = true, budget-cost
		}
	}
	var lines []string
	for i, e := range entries {
		if keep[i] {
			lines = append(lines, e.Text)
		}
	}
	if left := total - len(lines); left > 0 {
		lines = slices.Insert(lines, 0, fmt.Sprintf("(%d older lines are left out.)", left))
	}
	return lines
}

// squeeze cuts the newest results until all the turns fit a budget, and reports whether they do.
func (m *memory) squeeze(budget int) bool {
	const cutNotice = "\n(The rest is cut for lack of room. Ask for less at once, or use find.)"
	for i := len(m.Turns) - 1; i >= 0 && m.tokens() > budget; i-- {
		t := &m.Turns[i]
		if t.Images = nil; t.Role != llm.ToolResult {
			continue
		}
		if over, size := m.tokens()-budget, tokens.Estimate(t.Text)-tokens.Estimate(cutNotice); over > 0 && size > 0 {
			head, _ := tokens.Split(t.Text, size-over-1)
			t.Text = head + cutNotice
		}
	}
	return m.tokens() <= budget
}

func clipTokens(text string, limit int) string {
	head, rest := tokens.Split(text, limit)
	if rest != "" {
		head += "…"
	}
	return head
}
