package gate

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"yoke/cdp"
)

// A card has no room for all of a long text, so it first shows what the agent changed in it.

// unedited is what a page's fields held before the agent's first input there.
type unedited struct {
	page  string
	texts map[string]string // by a field's label, and by its name
	// These may have been changed before their text was seen.
	formless set // the labels of fields that got input without their form
	scripted bool
}

func (g *Gate) noteUnedited(in Intent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	u := &g.unedited
	if u.page != in.Page || u.texts == nil {
		*u = unedited{page: in.Page, texts: map[string]string{}, formless: set{}}
	}
	u.scripted = u.scripted || in.Effect == Script || in.Effect == PageTool
	for _, target := range in.Targets {
		if target.Form != nil {
			u.note(target.Form.Fields)
		} else if target.Editable {
			u.formless[target.Name] = true
		}
	}
}

func (u *unedited) note(fields []cdp.Field) {
	for _, field := range fields {
		if field.Hidden || field.Secret != "" || u.scripted || u.formless[field.Label] {
			continue
		}
		for _, key := range []string{labelOf(field), field.Name} {
			if _, seen := u.texts[key]; !seen && key != "" {
				u.texts[key] = field.Value
			}
		}
	}
}

// changesIn words how a long text differs from what its field held. It is empty if that would be long too.
func changesIn(before, now string) string {
	const context = 40 // bytes to each side
	if len(before) <= longestValue {
		return ""
	}
	before, now = strings.TrimSpace(before), strings.TrimSpace(strings.ReplaceAll(now, "\r\n", "\n")) // As forms send it.
	edits := udiff.Strings(before, now)
	var lines []string
	for i := 0; i < len(edits); {
		start := max(edits[i].Start-context, 0)
		var after strings.Builder
		at := start
		for ; i < len(edits) && edits[i].Start <= at+2*context; i++ {
			after.WriteString(before[at:edits[i].Start] + edits[i].New)
			at = edits[i].End
		}
		end := min(at+context, len(before))
		lines = append(lines, "was "+excerpt(before[start:end]), "now "+excerpt(after.String()+before[at:end]))
	}
	if changes := strings.Join(lines, "\n"); len(changes) <= longestValue {
		return changes
	}
	return ""
}

func excerpt(text string) string {
	return "…" + strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\n", "⏎") + "…"
}
