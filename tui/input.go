package tui

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"yoke/internal/safetext"
)

// Past these the box would lag, and a file serves better.
const (
	maxDraftBytes = 32 << 10
	maxDraftLines = 1000
)

// input is the box that the person types in.
type input struct {
	area    textarea.Model
	drawn   []string // nil when the box has changed
	history []string
	recall  int // how far back in history the box is; 0 is the draft
	stashed string

	offers  []offer
	offered int
}

func newInput() input {
	area := textarea.New()
	area.ShowLineNumbers = false
	area.DynamicHeight, area.MaxContentHeight = true, maxDraftBytes
	area.KeyMap.Paste.SetEnabled(false) // The terminal pastes.
	area.SetVirtualCursor(false)
	area.SetPromptFunc(2, func(info textarea.PromptInfo) string {
		if info.LineNumber == 0 {
			return "❯ "
		}
		return "  "
	})
	area.Focus()
	return input{area: area}
}

func (in *input) restyle(t *theme) {
	state := textarea.StyleState{Placeholder: t.muted, Prompt: t.accent, Selection: t.plain.Reverse(true)}
	in.area.SetStyles(textarea.Styles{Focused: state, Blurred: state, Cursor: textarea.CursorStyle{Shape: tea.CursorBar, Blink: true}})
	in.drawn = nil
}

func (in *input) resize(width, height int) {
	if height >= framedFrom {
		width -= frameWidth
	}
	in.area.MaxHeight = max(min(maxInputRows, height/4), 1)
	in.area.SetWidth(max(width, 4))
	in.drawn = nil
}

func (in *input) draw(placeholder string) []string {
	if in.drawn == nil || in.area.Placeholder != placeholder {
		in.area.Placeholder = placeholder
		in.drawn = strings.Split(in.area.View(), "\n")
	}
	return in.drawn
}

func (in *input) empty() bool { return in.area.LineCount() == 1 && in.area.Length() == 0 }

func (in *input) update(msg tea.Msg) {
	in.area, _ = in.area.Update(msg) // Its commands serve a drawn cursor, and the terminal's is used.
	in.drawn = nil
}

// insert puts text at the cursor and scrolls there.
func (in *input) insert(text string) { in.update(tea.PasteMsg{Content: text}) }

func (in *input) set(text string) {
	in.area.Reset()
	in.offers = nil
	in.insert(text)
}

func (in *input) remember(text string) {
	if count := len(in.history); count == 0 || in.history[count-1] != text {
		in.history = append(in.history, text)
	}
	in.recall = 0
}

// browse steps through earlier messages if the cursor is at that edge of the box.
func (in *input) browse(back int) bool {
	line := in.area.LineInfo()
	atEdge := in.area.Line() == 0 && line.RowOffset == 0
	if back < 0 {
		atEdge = in.area.Line() == in.area.LineCount()-1 && line.RowOffset >= line.Height-1
	}
	to := in.recall + back
	if !atEdge || to < 0 || to > len(in.history) {
		return false
	}
	if in.recall == 0 {
		in.stashed = in.area.Value()
	}
	in.recall = to
	if to == 0 {
		in.set(in.stashed)
	} else {
		in.set(in.history[len(in.history)-to])
	}
	return true
}

// draftable returns text as the box can hold it, or why it cannot.
func draftable(text string) (string, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if lines := strings.Count(text, "\n") + 1; len(text) > maxDraftBytes || lines > maxDraftLines {
		return "", fmt.Errorf("%d KB in %s is too much for one message (the limit is %d KB or %d lines); save it as a file and name it with @",
			len(text)>>10, plural(lines, "line"), maxDraftBytes>>10, maxDraftLines)
	}
	return safetext.Block(text), nil
}

func (m *model) paste(msg tea.PasteMsg) {
	if m.popup != nil {
		m.popup.update(m, msg)
		return
	}
	m.interruptAnswer()
	if p := m.prompt(); p != nil {
		p.focused = false
	}
	if _, err := draftable(m.input.area.Value() + msg.Content); err != nil {
		m.fail(m.conv, fmt.Errorf("nothing was pasted: %w", err))
		return
	}
	text, _ := draftable(msg.Content) // It is a part of what has just passed.
	m.input.insert(text)
	m.complete()
}

// openEditor hands the draft to the person's editor.
func (m *model) openEditor() error {
	file, err := os.CreateTemp("", "yoke-*.md")
	if err != nil {
		return err
	}
	_, err = file.WriteString(m.input.area.Value())
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	command := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", file.Name())
	if runtime.GOOS == "windows" {
		command = exec.Command("cmd", "/c", cmp.Or(editor, "notepad"), file.Name())
	}
	m.queue(tea.ExecProcess(command, func(err error) tea.Msg {
		return apply(func() {
			if err := cmp.Or(err, m.takeDraft(file.Name())); err != nil {
				m.fail(m.conv, fmt.Errorf("editing %s: %w (set $EDITOR to choose the editor)", file.Name(), err))
			}
		})
	}))
	return nil
}

// takeDraft moves a file's text into the box. A file that does not fit is kept.
func (m *model) takeDraft(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	text, err := draftable(strings.TrimPrefix(string(data), "\uFEFF"))
	if err != nil {
		return err
	}
	m.input.set(strings.TrimRight(text, "\n"))
	return os.Remove(name)
}
