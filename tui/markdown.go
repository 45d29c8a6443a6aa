package tui

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"charm.land/glamour/v2"
	styling "charm.land/glamour/v2/ansi"
	"charm.land/glamour/v2/styles"
	"github.com/charmbracelet/x/ansi"

	"yoke/internal/safetext"
)

// painter is what an entry needs to draw itself.
type painter struct {
	*theme
	verbose bool
	spinner string

	renderer      *glamour.TermRenderer
	rendererWidth int
}

func markdownStyle(t *theme) styling.StyleConfig {
	style, c := styles.DarkStyleConfig, t.colors // for its layout; every colour is replaced
	style.CodeBlock.Chroma, style.CodeBlock.Color = nil, &c.info
	heading := styling.StyleBlock{StylePrimitive: styling.StylePrimitive{Color: &c.accent, Bold: new(true)}}
	style.Document = styling.StyleBlock{}
	style.Heading.Color = &c.accent
	style.H1, style.H2, style.H3, style.H4, style.H5, style.H6 = heading, heading, heading, heading, heading, heading
	style.Link = styling.StylePrimitive{Color: &c.info, Underline: new(true)}
	style.LinkText = styling.StylePrimitive{Bold: new(true)}
	style.Image, style.ImageText.Color = style.Link, &c.muted
	style.Code.StylePrimitive = styling.StylePrimitive{Color: &c.warn}
	style.HorizontalRule.Color = &c.border
	return style
}

// markdown renders a model's text. Links are followed by their address, and
// images are only named.
func (p *painter) markdown(source string, width int) []string {
	if p.renderer == nil || p.rendererWidth != width {
		renderer, err := glamour.NewTermRenderer(glamour.WithStyles(markdownStyle(p.theme)),
			glamour.WithWordWrap(width), glamour.WithInlineTableLinks(true), glamour.WithPreservedNewLines())
		if err != nil {
			return wrap(p.plain, source, width)
		}
		p.renderer, p.rendererWidth = renderer, width
	}
	rendered, err := p.renderer.Render(defuseEntities(safetext.Block(source)))
	if err != nil {
		return wrap(p.plain, source, width)
	}
	var lines []string
	for line := range strings.SplitSeq(rendered, "\n") {
		line = onlyStyles(strings.ReplaceAll(line, "\t", "    "))
		if strings.TrimSpace(ansi.Strip(line)) == "" {
			if len(lines) > 0 && lines[len(lines)-1] != "" {
				lines = append(lines, "")
			}
			continue
		}
		lines = append(lines, strings.Split(ansi.Hardwrap(line, width, true), "\n")...)
	}
	if len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

var (
	entity = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&#?[0-9A-Za-z]+;?`) })
	// escapes matches what Glamour writes: styles, and links that a terminal would hide behind their text.
	escapes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;[^\a\x1b]*(?:\a|\x1b\\)`)
	})
)

// defuseEntities replaces the HTML entities that Glamour would decode to control characters.
func defuseEntities(source string) string {
	return entity().ReplaceAllStringFunc(source, func(written string) string {
		if decoded := html.UnescapeString(written); safetext.Block(decoded) != decoded {
			return "\uFFFD"
		}
		return written
	})
}

// onlyStyles keeps a rendered line's colours, and makes all the rest safe.
func onlyStyles(line string) string {
	var out strings.Builder
	from := 0
	for _, at := range escapes().FindAllStringIndex(line, -1) {
		out.WriteString(safetext.Block(line[from:at[0]]))
		if line[at[0]+1] == '[' {
			out.WriteString(line[at[0]:at[1]])
		}
		from = at[1]
	}
	return out.String() + safetext.Block(line[from:])
}

// streamedMarkdown renders a growing text without rendering its finished blocks again.
type streamedMarkdown struct {
	theme   *theme
	width   int
	settled string
	inList  bool // what is settled ends between two items
	lines   []string
}

func (s *streamedMarkdown) render(p *painter, source string, width int) []string {
	if s.theme != p.theme || s.width != width || !strings.HasPrefix(source, s.settled) {
		*s = streamedMarkdown{theme: p.theme, width: width}
	}
	tail := source[len(s.settled):]
	cut, inList := lastBreak(tail)
	if cut > 0 {
		s.lines, s.inList = s.followedBy(p.markdown(tail[:cut], width)), inList
		s.settled, tail = source[:len(s.settled)+cut], tail[cut:]
	}
	return s.followedBy(p.markdown(tail, width))
}

func (s *streamedMarkdown) followedBy(lines []string) []string {
	if s.inList {
		return slices.Concat(s.lines, lines)
	}
	return joinBlocks(s.lines, lines)
}

func joinBlocks(above, below []string) []string {
	out := above[:len(above):len(above)]
	if len(above) > 0 && len(below) > 0 {
		out = append(out, "")
	}
	return append(out, below...)
}

// longList is the size in bytes past which a list is too slow to render whole for each frame.
const longList = 600

var listItem = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+*]|[0-9]+\.) +\S`) })

// lastBreak finds the last place outside a code fence where source can be rendered in two
// parts: before a block that cannot continue a list or a quote, or between the items of a
// long list. It returns 0 if there is none.
func lastBreak(source string) (start int, inList bool) {
	var offset int
	var afterItem bool
	var fence string
	var afterBlank bool
	for line := range strings.Lines(source) {
		text := strings.TrimSpace(line)
		continues := strings.ContainsRune(" \t-+>:0123456789", rune(line[0])) || text == "*" || strings.HasPrefix(line, "* ")
		item := fence == "" && listItem().MatchString(line)
		switch {
		case afterBlank && fence == "" && text != "" && !continues:
			start, inList, afterItem = offset, false, false
		case item && afterItem && offset-start > longList:
			start, inList = offset, true
		}
		afterItem = afterItem || item
		switch {
		case fence != "" && strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "":
			fence = ""
		case fence == "" && (strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")):
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		}
		afterBlank = text == ""
		offset += len(line)
	}
	return start, inList
}
