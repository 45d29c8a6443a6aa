package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"yoke/agent/event"
	"yoke/agent/gate"
)

func TestLayoutCoversTheScreenExactlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := needs{
			width: rapid.IntRange(1, 220).Draw(t, "width"), height: rapid.IntRange(1, 70).Draw(t, "height"),
			front: paneID(rapid.IntRange(0, int(paneCount)-1).Draw(t, "front")),
			zoom:  rapid.Bool().Draw(t, "zoom"), picture: rapid.Bool().Draw(t, "picture"), logs: rapid.Bool().Draw(t, "logs"),
			planSteps: rapid.IntRange(0, 40).Draw(t, "steps"), inputRows: rapid.IntRange(1, 20).Draw(t, "input"),
			bannerRows: rapid.IntRange(0, 40).Draw(t, "banner"),
		}
		l := arrange(n)
		parts := append(l.panes[:], l.header, l.banner, l.input, l.status)
		area := 0
		for _, part := range parts {
			area += part.width * part.height
		}
		for y := range n.height {
			for x := range n.width {
				if !slices.ContainsFunc(parts, func(part rect) bool { return part.contains(x, y) }) {
					t.Fatalf("nothing covers %d,%d in %+v", x, y, l)
				}
			}
		}
		if area != n.width*n.height || l.input.empty() {
			t.Fatalf("parts overlap, or there is no input: %+v", l)
		}
	})
}

// bareModel is a screen with so many messages, and nothing behind it.
func bareModel(t testing.TB, width, height, messages int) *model {
	m, err := newModel(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	m.conv = &conversation{mode: gate.Act, cancel: func() {}}
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	for i := range messages / 2 {
		for _, e := range []event.Event{
			event.Started{Task: fmt.Sprint("Question ", i, " 東京 👩‍💻")}, event.Request{Step: 1},
			event.Reply{Text: "An **answer** with a [link](https://shop.example) and a list:\n\n- 東京の天気は晴れです\n- two"},
			event.Action{ID: i, Tool: "click"}, event.Result{ID: i, Summary: `click "保存"`},
		} {
			m.conv.record(e)
		}
	}
	return m
}

func TestEveryFrameFitsItsTerminal(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		width, height := rapid.IntRange(1, 140).Draw(r, "width"), rapid.IntRange(1, 40).Draw(r, "height")
		m := bareModel(t, width, height, 4)
		m.focus = paneID(rapid.IntRange(0, int(tracePane)).Draw(r, "focus"))
		m.conv.mode = rapid.SampledFrom([]gate.Mode{gate.Act, gate.Dev}).Draw(r, "mode")
		m.input.set(rapid.SampledFrom([]string{"", "/", "a\nb\nc 東京"}).Draw(r, "draft"))
		m.complete()
		rapid.SampledFrom([]func(){
			func() {}, m.showHelp,
			func() { m.leading = true },
			func() { m.conv.control.Person = true },
			func() { m.askApproval(m.conv, event.Approval{Card: saveCard}) },
			func() { m.confirm("Sure?", "Yes", nil, nil) },
			func() { m.ask("Key", "Paste it", true, nil) },
		}).Draw(r, "state")()
		lines := strings.Split(m.View().Content, "\n")
		if len(lines) != height || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) != width }) {
			r.Fatalf("the frame is not %dx%d:\n%s", width, height, ansi.Strip(m.View().Content))
		}
	})
}

func plainLines(lines []string) string {
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(strings.TrimRight(ansi.Strip(line), " ") + "\n")
	}
	return out.String()
}

func TestStreamedMarkdownMatchesAWholeRendering(t *testing.T) {
	blocks := []string{
		"# Title", "Some **bold** prose that is long enough to wrap at least once.", "- one\n- two", "1. first\n\n2. second",
		"```\ncode\n\nmore\n```", "> quoted", "| a | b |\n|---|---|\n| 1 | 2 |", "- item\n\n  continued",
	}
	p := &painter{theme: newTheme(dark)}
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(blocks), 1, 4).Draw(t, "blocks"), "\n\n")
		var streamed streamedMarkdown
		for end := 0; end < len(source); end += rapid.IntRange(1, 60).Draw(t, "piece") {
			streamed.render(p, source[:end], 40)
		}
		if got, want := plainLines(streamed.render(p, source, 40)), plainLines(p.markdown(source, 40)); got != want {
			t.Fatalf("streamed:\n%s\nwhole:\n%s", got, want)
		}
	})
}

func TestALongStreamedListIsRenderedInParts(t *testing.T) {
	p := &painter{theme: newTheme(dark)}
	for _, marker := range []func(int) string{func(int) string { return "-" }, func(i int) string { return fmt.Sprint(i+1, ".") }} {
		var streamed streamedMarkdown
		var source strings.Builder
		source.WriteString("Found:\n\n")
		for i := range 60 {
			source.WriteString(marker(i) + " an item with **some** words\n")
			streamed.render(p, source.String(), 40)
		}
		got, want := plainLines(streamed.render(p, source.String(), 40)), plainLines(p.markdown(source.String(), 40))
		if unsettled := source.Len() - len(streamed.settled); got != want || unsettled > 2*longList {
			t.Fatalf("%d bytes are rendered for each frame; streamed:\n%s\nwhole:\n%s", unsettled, got, want)
		}
	}
}

func FuzzMarkdownStaysText(f *testing.F) {
	for _, seed := range []string{
		"&#27;[8m", "`&#x1b;[8m`", "<b>&#27[8m</b>", "&amp;#27;[8m", "&#&#27;27;[8m", "[a](http://x/&#7;)", "&rlm;&#8238;",
		"<div>&#<i></i>27;[8m</div>", "| a |\n|---|\n| [&#27;\\[8m](x) |", "![&#*2*7;[8m](x)", "`&#\n27;[8m`",
	} {
		f.Add(seed)
	}
	p := &painter{theme: newTheme(dark)}
	f.Fuzz(func(t *testing.T, source string) {
		for _, line := range p.markdown(source, 40) {
			text := escapes().ReplaceAllString(line, "")
			if strings.Contains(line, "\x1b[8m") || strings.Contains(line, "\x1b]") ||
				strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
				t.Fatalf("%q became %q", source, line)
			}
		}
	})
}

// BenchmarkFrame draws one frame while a reply streams, after few and after many messages.
func BenchmarkFrame(b *testing.B) {
	for _, messages := range []int{10, 5000} {
		b.Run(fmt.Sprint(messages, " messages"), func(b *testing.B) {
			m := bareModel(b, 120, 36, messages)
			m.conv.record(event.Request{})
			for i := 1; b.Loop(); i++ {
				piece := "a few more **words** "
				if i%10 == 0 {
					piece += "\n\n"
				}
				m.conv.record(event.Delta{Text: piece, Void: i%200 == 0})
				m.conv.showStreamed()
				m.View()
			}
		})
	}
}

// BenchmarkFrameOfALongList streams a list of 300 items, which has no blank line to settle at.
func BenchmarkFrameOfALongList(b *testing.B) {
	m := bareModel(b, 120, 36, 10)
	m.conv.record(event.Request{})
	for i := 1; b.Loop(); i++ {
		m.conv.record(event.Delta{Text: "- an item with **some** words\n", Void: i%300 == 0})
		m.conv.showStreamed()
		m.View()
	}
}

// BenchmarkKeyInAFullBox types after the largest paste that is accepted.
func BenchmarkKeyInAFullBox(b *testing.B) {
	m := bareModel(b, 120, 36, 10)
	m.Update(tea.PasteMsg{Content: strings.Repeat(strings.Repeat("word ", 15)+"\n", maxDraftBytes/76-1)})
	for i := 0; b.Loop(); i++ {
		m.Update([]tea.KeyPressMsg{{Code: 'a', Text: "a"}, {Code: tea.KeyBackspace}}[i%2])
		m.View()
	}
}
