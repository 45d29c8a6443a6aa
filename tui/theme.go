package tui

import (
	"charm.land/lipgloss/v2"

	"yoke/agent/gate"
)

// background is what the screen is drawn on, named as in the settings.
type background string

const (
	dark  background = "dark"
	light background = "light"
)

// palette names the colours by their job. Plain text keeps the terminal's own.
type palette struct {
	accent, info, good, warn, bad, muted, border string
	surface, onSurface                           string
}

func paletteFor(ground background) palette {
	switch ground {
	case dark:
		return palette{
			accent: "#AF87FF", info: "#62B6FA", good: "#52D6A0", warn: "#F4BA5E", bad: "#FF7A8C",
			muted: "#8F90A8", border: "#4A4B63", surface: "#2E2F42", onSurface: "#F0F0FA",
		}
	case light:
		return palette{
			accent: "#5B3FD9", info: "#0B66C2", good: "#0A7A4E", warn: "#9A5B00", bad: "#D70000",
			muted: "#66677D", border: "#B4B5C8", surface: "#E6E4F5", onSurface: "#1F1B2E",
		}
	default: // The terminal has not said, and tmux 3.3 never does. Middle tones read on either.
		return palette{
			accent: "#8571F5", info: "#2F86DB", good: "#17965F", warn: "#BA7408", bad: "#E54B63",
			muted: "#7F8098", border: "#6E6F88", surface: "#5B3FD9", onSurface: "#FFFFFF",
		}
	}
}

// theme holds every style on the screen. No meaning rests on colour alone.
type theme struct {
	ground background
	colors palette

	plain, bold, accent, info, good, warn, bad, muted, border lipgloss.Style
	selected, match                                           lipgloss.Style
}

func newTheme(ground background) *theme {
	colors := paletteFor(ground)
	plain := lipgloss.NewStyle()
	ink := func(color string) lipgloss.Style { return plain.Foreground(lipgloss.Color(color)) }
	return &theme{
		ground: ground, colors: colors,
		plain: plain, bold: plain.Bold(true),
		accent: ink(colors.accent), info: ink(colors.info), good: ink(colors.good),
		warn: ink(colors.warn), bad: ink(colors.bad), muted: ink(colors.muted), border: ink(colors.border),
		selected: ink(colors.onSurface).Background(lipgloss.Color(colors.surface)).Bold(true),
		match:    ink(colors.warn).Reverse(true),
	}
}

func (t *theme) mode(mode gate.Mode) lipgloss.Style {
	switch mode {
	case gate.Ask:
		return t.info
	case gate.Dev:
		return t.warn
	default:
		return t.good
	}
}

// badge uses reverse video, which still shows under NO_COLOR.
func badge(style lipgloss.Style, text string) string {
	return style.Reverse(true).Bold(true).Render(" " + text + " ")
}

// hint is a key beside what it does.
func (t *theme) hint(key, does string) string {
	return t.bold.Render(key) + " " + t.muted.Render(does)
}
