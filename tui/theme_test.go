package tui

import (
	"math"
	"testing"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// contrast is the ratio that the accessibility guidelines define.
func contrast(a, b string) float64 {
	luminance := func(hex string) float64 {
		linear := func(channel uint32) float64 { return math.Pow((float64(channel)/0xffff+0.055)/1.055, 2.4) }
		red, green, blue, _ := lipgloss.Color(hex).RGBA()
		return 0.2126*linear(red) + 0.7152*linear(green) + 0.0722*linear(blue) + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestEveryPaletteCanBeRead(t *testing.T) {
	const charcoal, white = "#1E1E1E", "#FFFFFF"
	for _, c := range []struct {
		ground background
		on     string
		least  float64
	}{{dark, charcoal, 4.5}, {light, white, 4.5}, {"auto", charcoal, 3.5}, {"auto", white, 3.5}} {
		p := paletteFor(c.ground)
		for _, ink := range []string{p.accent, p.info, p.good, p.warn, p.bad, p.muted} {
			if got := contrast(ink, c.on); got < c.least {
				t.Errorf("%s: %s on %s has a contrast of %.1f", c.ground, ink, c.on, got)
			}
		}
		if got := contrast(p.onSurface, p.surface); got < 4.5 {
			t.Errorf("%s: the chosen row has a contrast of %.1f", c.ground, got)
		}
	}
}

func TestNoColourTurnsGreyOnATerminalOf256(t *testing.T) {
	const firstGrey = 232
	for _, ground := range []background{dark, light, "auto"} {
		p := paletteFor(ground)
		for _, ink := range []string{p.accent, p.info, p.good, p.warn, p.bad} {
			if ansi.Convert256(lipgloss.Color(ink)) >= firstGrey {
				t.Errorf("%s: %s turns grey", ground, ink)
			}
		}
	}
}
