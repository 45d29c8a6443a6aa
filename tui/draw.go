package tui

import (
	"fmt"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"yoke/internal/safetext"
)

// fit cuts or pads a styled line to exactly width cells.
func fit(line string, width int) string {
	if width <= 0 {
		return ""
	}
	used := ansi.StringWidth(line)
	if used > width {
		line = ansi.Truncate(line, width, "…")
		used = ansi.StringWidth(line)
	}
	return line + strings.Repeat(" ", max(width-used, 0))
}

// spread puts left and right at the ends of a line. Left gives way first.
func spread(left, right string, width int) string {
	room := width - ansi.StringWidth(right)
	if right == "" {
		return fit(left, width)
	}
	if room < 1 {
		return fit(right, width)
	}
	return fit(left, room-1) + " " + right
}

// block makes lines fill a rectangle exactly.
func block(lines []string, width, height int) []string {
	out := make([]string, max(height, 0))
	for i := range out {
		line := ""
		if i < len(lines) {
			line = lines[i]
		}
		out[i] = fit(line, width)
	}
	return out
}

// wrap makes text from anywhere safe, and breaks it into styled lines.
func wrap(style lipgloss.Style, text string, width int) []string {
	text = strings.ReplaceAll(safetext.Block(text), "\t", "    ")
	lines := strings.Split(ansi.Wrap(strings.TrimRight(text, "\n"), max(width, 1), ""), "\n")
	for i, line := range lines {
		lines[i] = style.Render(line)
	}
	return lines
}

// hang puts first before the first line, and rest before the others.
func hang(first, rest string, lines []string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i] = first + line
		first = rest
	}
	return out
}

// frame is a rounded box with labels set into its edges.
type frame struct {
	edge                lipgloss.Style
	title, note, footer string
}

func (f frame) draw(lines []string, width, height int) []string {
	if height < minPaneRows || width <= frameWidth+2 {
		return block(lines, width, height)
	}
	side := f.edge.Render("│")
	out := make([]string, 0, height)
	out = append(out, f.rule("╭", f.title, f.note, "╮", width))
	for _, line := range block(lines, width-frameWidth, height-frameHeight) {
		out = append(out, side+" "+line+" "+side)
	}
	return append(out, f.rule("╰", "", f.footer, "╯", width))
}

func (f frame) rule(opening, left, right, closing string, width int) string {
	room := width - 4
	label := func(text string) string {
		if text == "" || room < 4 {
			return ""
		}
		text = " " + ansi.Truncate(text, room-2, "…") + " "
		room -= ansi.StringWidth(text)
		return text
	}
	left, right = label(left), label(right)
	return f.edge.Render(opening+"─") + left + f.edge.Render(strings.Repeat("─", max(room, 0))) +
		right + f.edge.Render("─"+closing)
}

// overlay draws box over screen with its corner at x, y.
func overlay(screen, box []string, x, y int) {
	for i, line := range box {
		if y+i < 0 || y+i >= len(screen) {
			continue
		}
		under := screen[y+i]
		total, end := ansi.StringWidth(under), x+ansi.StringWidth(line)
		right := ansi.TruncateLeft(under, end, "")
		if ansi.StringWidth(right) > total-end { // The box's edge halves a wide character.
			right = " " + ansi.TruncateLeft(under, end+1, "")
		}
		screen[y+i] = fit(ansi.Truncate(under, x, ""), x) + ansi.ResetStyle + line + right
	}
}

// highlight marks each occurrence of query in a styled line.
func highlight(line, query string, style lipgloss.Style) string {
	plain, query := strings.ToLower(ansi.Strip(line)), strings.ToLower(query)
	var ranges []lipgloss.Range
	for from := 0; ; {
		at := strings.Index(plain[from:], query)
		if at < 0 {
			return lipgloss.StyleRanges(line, ranges...)
		}
		start := ansi.StringWidth(plain[:from+at])
		ranges = append(ranges, lipgloss.NewRange(start, start+ansi.StringWidth(query), style))
		from += at + len(query)
	}
}

func seconds(d time.Duration) string {
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return fmt.Sprintf("%.1fs", d.Seconds())
}

func thousands(n int) string {
	switch {
	case n >= 1_000_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprint(n)
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// meter draws a share between 0 and 1 as a bar.
func (t *theme) meter(style lipgloss.Style, share float64, width int) string {
	full := min(max(int(share*float64(width)+0.5), 0), width)
	return style.Render(strings.Repeat("━", full)) + t.border.Render(strings.Repeat("─", width-full))
}
