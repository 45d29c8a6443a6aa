package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"yoke/internal/safetext"
)

const (
	maxOffersShown = 8
	maxFileOffers  = 200
)

// offer is a way to finish the last word in the box.
type offer struct {
	word, usage, about string
	whole              bool // a space follows it
}

func lastWord(text string) string { return text[strings.LastIndexAny(text, " \n")+1:] }

// complete finds the offers for what has been typed.
func (m *model) complete() {
	text := m.input.area.Value()
	word := lastWord(text)
	m.input.offers, m.input.offered = nil, 0
	switch {
	case word == text && strings.HasPrefix(word, "/"):
		for _, c := range commands() {
			if strings.HasPrefix("/"+c.name, word) {
				m.input.offers = append(m.input.offers, offer{"/" + c.name, c.args, c.about, true})
			}
		}
		m.input.offered = max(slices.IndexFunc(m.input.offers, func(o offer) bool { return o.word == word }), 0)
	case strings.HasPrefix(word, "@"):
		m.input.offers = append(m.tabOffers(word[1:]), fileOffers(word[1:])...)
		if word == "@" {
			m.refreshTabs(func() {
				if strings.HasSuffix(m.input.area.Value(), "@") {
					m.input.offers = append(m.tabOffers(""), fileOffers("")...)
				}
			})
		}
	}
}

func (m *model) tabOffers(typed string) []offer {
	var offers []offer
	for _, tab := range m.tabs {
		if strings.HasPrefix(tab.ID, typed) || strings.Contains(strings.ToLower(tab.Title), strings.ToLower(typed)) {
			offers = append(offers, offer{word: "@" + tab.ID, about: tab.Title + " · " + address(tab.URL), whole: true})
		}
	}
	return offers
}

func fileOffers(typed string) []offer {
	folder, prefix := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(folder)) // A folder that cannot be read offers nothing.
	var offers []offer
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix)) || name[0] == '.' || len(offers) == maxFileOffers {
			continue
		}
		switch {
		case entry.IsDir():
			offers = append(offers, offer{word: "@" + folder + name + "/", about: "folder"})
		case strings.Contains(folder+name, " "):
			offers = append(offers, offer{word: `@"` + folder + name + `"`, about: "file", whole: true})
		default:
			offers = append(offers, offer{word: "@" + folder + name, about: "file", whole: true})
		}
	}
	return offers
}

// acceptOffer puts the chosen offer in place of the last word.
func (m *model) acceptOffer() {
	text, chosen := m.input.area.Value(), m.input.offers[m.input.offered]
	text = strings.TrimSuffix(text, lastWord(text)) + safetext.Block(chosen.word)
	if chosen.whole {
		text += " "
	}
	m.input.set(text)
	m.complete()
}

// offerKey handles the keys of the list of offers.
func (m *model) offerKey(key string) bool {
	count := len(m.input.offers)
	if count == 0 {
		return false
	}
	switch chosen := m.input.offers[m.input.offered]; key {
	case "up", "ctrl+p":
		m.input.offered = (m.input.offered + count - 1) % count
	case "down", "ctrl+n":
		m.input.offered = (m.input.offered + 1) % count
	case "tab":
		m.acceptOffer()
	case "enter":
		typedInFull := chosen.word == lastWord(m.input.area.Value())
		m.acceptOffer()
		needsMore := chosen.word[0] == '@' || chosen.usage != "" && chosen.usage[0] != '['
		return needsMore && !typedInFull
	case "esc":
		m.input.offers = nil
	default:
		return false
	}
	return true
}

func (m *model) drawOffers(maxRows int) []string {
	t, offers := m.painter.theme, m.input.offers
	width := min(m.width, 88)
	rows := min(len(offers), maxOffersShown, maxRows-frameHeight)
	first := max(m.input.offered-rows+1, 0)
	column := 0
	for _, o := range offers {
		column = max(column, min(ansi.StringWidth(o.word+" "+o.usage), 32))
	}
	var lines []string
	for i := first; i < first+rows; i++ {
		o := offers[i]
		name := fit(t.accent.Render(safetext.Line(o.word))+" "+t.muted.Render(o.usage), column)
		lines = append(lines, t.choice(name+"  "+safetext.Line(o.about), i == m.input.offered, width-frameWidth))
	}
	f := frame{edge: t.border, footer: t.hint("↑↓", "choose") + "  " + t.hint("tab", "complete")}
	return f.draw(lines, width, len(lines)+frameHeight)
}

// choice draws a row of a list.
func (t *theme) choice(line string, chosen bool, width int) string {
	if chosen {
		return t.selected.Render(fit("▸ "+ansi.Strip(line), width))
	}
	return "  " + line
}

// nearest is the name that is fewest edits away from typed.
func nearest(typed string, names []string) string {
	typed = safetext.Clip(typed, 40)
	return slices.MinFunc(names, func(a, b string) int { return edits(typed, a) - edits(typed, b) })
}

// edits counts insertions, deletions, changes and swaps of neighbours.
func edits(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			switch {
			case i == 0 || j == 0:
				cost[i][j] = i + j
			case a[i-1] == b[j-1]:
				cost[i][j] = cost[i-1][j-1]
			default:
				cost[i][j] = 1 + min(cost[i-1][j], cost[i][j-1], cost[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					cost[i][j] = min(cost[i][j], 1+cost[i-2][j-2])
				}
			}
		}
	}
	return cost[len(a)][len(b)]
}
