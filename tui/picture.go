package tui

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"strings"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
	"golang.org/x/image/draw"
)

const (
	// imageID is reused for every frame. Placeholder cells carry it as their
	// colour, so it must survive a 256-colour terminal.
	imageID     = 121
	placeholder = string(kitty.Placeholder)
	cellPixels  = 10 // how much of the page a column gets under Kitty graphics
	maxCells    = 280
)

// picture is the page as the terminal can draw it.
type picture struct {
	wanted       bool // beside the chat; as a tab it is always there
	asked, kitty bool // about the terminal's graphics

	current, loading bool
	subject          subject
	lines            []string
	problem          string
}

// subject is what a picture was made for.
type subject struct {
	tab           string
	width, height int
	kitty         bool
}

func (p *picture) answered(reply uv.KittyGraphicsEvent) {
	p.kitty = p.kitty || reply.Options.ID == imageID && string(reply.Payload) == "OK"
}

func (p *picture) draw(t *theme, width, height int) []string {
	switch {
	case p.problem != "":
		return wrap(t.muted, "No picture: "+p.problem, width)
	case p.subject.width != width || p.subject.height != height || len(p.lines) == 0:
		return []string{t.muted.Render("No picture yet.")}
	}
	margin := strings.Repeat(" ", max(width-ansi.StringWidth(p.lines[0]), 0)/2)
	return hang(margin, margin, p.lines)
}

func (m *model) togglePicture() {
	m.picture.wanted = m.layout().panes[pagePane].empty()
	switch {
	case m.picture.wanted && m.layout().tabbed:
		m.focus = pagePane
	case m.focus == pagePane:
		m.focus = chatPane
	}
	m.refreshPicture()
}

func (m *model) refreshPicture() { m.picture.current = false }

// placePicture takes a new picture if the one in view is out of date, one at a time.
func (m *model) placePicture() {
	p := &m.picture
	if !p.wanted && m.focus != pagePane || p.loading || m.conv.page.Tab == "" {
		return
	}
	at := m.layout().panes[pagePane].inner()
	want := subject{m.conv.page.Tab, at.width, at.height, p.kitty}
	if at.empty() || p.current && p.subject == want {
		return
	}
	if !p.asked {
		p.asked = true
		m.queue(tea.Raw(throughTmux(ansi.KittyGraphics([]byte("AAAA"), fmt.Sprint("i=", imageID), "s=1", "v=1", "a=q", "t=d", "f=24"))))
	}
	p.current, p.loading = true, true
	quietly(m, func(ctx context.Context) (drawing, error) {
		data, err := m.options.Capture.Picture(ctx, want.tab)
		if err != nil {
			return drawing{}, err
		}
		return drawPicture(data, want)
	}, func(d drawing, err error) {
		p.loading, p.subject, p.lines, p.problem = false, want, d.lines, ""
		if err != nil {
			p.problem = err.Error()
		}
		if d.upload != "" {
			m.queue(tea.Raw(d.upload))
		}
	})
}

// drawing is a picture's cells and, under Kitty graphics, the image that they refer to.
type drawing struct {
	lines  []string
	upload string
}

func drawPicture(data []byte, want subject) (drawing, error) {
	page, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return drawing{}, err
	}
	size := page.Bounds().Size()
	columns := max(min(want.width, 2*want.height*size.X/size.Y, maxCells), 1)
	rows := min(max(columns*size.Y/size.X/2, 1), maxCells)
	if !want.kitty {
		return drawing{lines: halfBlocks(scale(page, columns, 2*rows))}, nil
	}
	var upload strings.Builder
	err = kitty.EncodeGraphics(&upload, scale(page, columns*cellPixels, 2*rows*cellPixels), &kitty.Options{
		Action: kitty.TransmitAndPut, Transmission: kitty.Direct, Format: kitty.PNG, ID: imageID, PlacementID: 1, Quiet: 2,
		Columns: columns, Rows: rows, VirtualPlacement: true, Chunk: true, ChunkFormatter: throughTmux,
	})
	lines := make([]string, rows)
	for row := range lines {
		first := placeholder + string(kitty.Diacritic(row)) + string(kitty.Diacritic(0))
		lines[row] = fmt.Sprintf("\x1b[38;5;%dm%s%s\x1b[m", imageID, first, strings.Repeat(placeholder, columns-1))
	}
	return drawing{lines, upload.String()}, err
}

func scale(from image.Image, width, height int) *image.RGBA {
	to := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.BiLinear.Scale(to, to.Bounds(), from, from.Bounds(), draw.Src, nil)
	return to
}

// halfBlocks draws two pixels to a cell, one above the other.
func halfBlocks(pixels *image.RGBA) []string {
	var lines []string
	for y := 0; y < pixels.Rect.Dy(); y += 2 {
		var line strings.Builder
		for x := range pixels.Rect.Dx() {
			line.WriteString(ansi.Style{}.ForegroundColor(pixels.At(x, y)).BackgroundColor(pixels.At(x, y+1)).String() + "▀")
		}
		lines = append(lines, line.String()+ansi.ResetStyle)
	}
	return lines
}
