package cdp

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"yoke/internal/tokens"
)

// Sight is what a look at a tab returns.
type Sight struct {
	Page   Page
	Text   string
	Frames []string // the addresses of the frames whose text it holds
	// Departed says that the page is no longer the one last seen: it has a new
	// address or document, or a modal has come over it.
	Departed bool
}

// sighting is the view that the caller last saw, which changes are told against.
type sighting struct {
	*snapshot
	shown []string
	cutAt int // where on screen the budget ended the view; 0 if it did not
}

const longestAddress = 200

// Heading is the line that names a page.
func (p Page) Heading() string {
	address := p.URL
	if len(address) > longestAddress {
		address = strings.ToValidUTF8(address[:longestAddress], "") + "…"
	}
	title, _ := tokens.Split(p.Title, 40)
	if p.Title == p.URL { // Chrome's title for a page that has none.
		title = ""
	}
	return strings.Join(strings.Fields(p.Tab+" "+UnlikeRefs(title)+" "+UnlikeRefs(address)), " ")
}

var refShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([+-]?\d+)\]`) })

// UnlikeRefs keeps a page's own "[7]" from passing for a ref.
func UnlikeRefs(text string) string {
	return refShape().ReplaceAllString(text, `\[$1\]`)
}

func (t *Tab) look(ctx context.Context, options walkOptions) (*snapshot, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	defer t.unfollow()
	return t.snapshot(ctx, options)
}

func (t *Tab) sight(s *snapshot, lines ...string) Sight {
	sight := Sight{Page: s.page, Text: strings.Join(slices.DeleteFunc(lines, func(l string) bool { return l == "" }), "\n")}
	sight.Text = strings.ReplaceAll(sight.Text, blankMark, "")
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, d := range s.frames {
		sight.Frames = append(sight.Frames, t.frameURL(d.frame))
	}
	return sight
}

// View returns what is on and near the screen, in at most about budget tokens.
func (t *Tab) View(ctx context.Context, budget int) (Sight, error) {
	t.seen = nil
	return t.Changes(ctx, budget)
}

// Forget makes the next look whole, for when the last one reached nobody.
func (t *Tab) Forget() { t.seen = nil }

// Changes returns what is new in the view since the last one, or all of it on a new page.
func (t *Tab) Changes(ctx context.Context, budget int) (Sight, error) {
	s, err := t.look(ctx, walkOptions{})
	if err != nil {
		return Sight{}, err
	}
	before, now := t.seen, fit(s, budget)
	t.seen = now
	t.update(func() {
		// A page that loaded between actions, as under a person's hand, is no news to the next one once it has been seen.
		t.activity.outcome.Navigated = t.activity.outcome.Navigated && t.documents[t.mainFrame()] != s.top
	})
	if before == nil || before.top != s.top {
		sight := t.sight(s, slices.Concat([]string{s.page.Heading()}, now.shown, []string{now.footer()})...)
		sight.Departed = before != nil
		return sight, nil
	}
	lines, gone := newLines(before.shown, now.shown)
	if gone > len(lines) && (gone > len(lines)+1 || len(lines) == 0) && before.above == s.above {
		lines = append(lines, fmt.Sprintf("(%s gone.)", countOf(gone-len(lines), "line has", "lines have")))
	}
	if heading := s.page.Heading(); heading != before.page.Heading() {
		lines = slices.Insert(lines, 0, heading)
	}
	if footer := now.footer(); footer != before.footer() {
		lines = append(lines, footer)
	}
	sight := t.sight(s, lines...)
	sight.Departed = pathOf(s.page.URL) != pathOf(before.page.URL) || s.veiled && !before.veiled
	return sight, nil
}

func pathOf(address string) string {
	path, _, _ := strings.Cut(address, "?")
	return path
}

func countOf(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// fit keeps what the budget allows: what is on screen or has just changed, and then what is near.
func fit(s *snapshot, budget int) *sighting {
	view := &sighting{snapshot: s}
	texts := make([]string, len(s.lines))
	for _, wanted := range []zone{onScreen, far, nearScreen} {
		for i, l := range s.lines {
			if l.zone != wanted || budget <= 0 {
				continue
			}
			cost := tokens.Estimate(l.text) + 1
			if texts[i] = l.text; cost > budget {
				texts[i] = ""
				if wanted == onScreen {
					texts[i], view.cutAt = cutLine(l.text, budget), max(1, l.top)
				}
			}
			budget -= cost
		}
	}
	// A column that runs off the screen must not seem to end where the next one starts.
	for i := 1; i < len(texts); i++ {
		if before := s.lines[i-1]; texts[i-1] == "" && before.zone == nearScreen && before.top > 0 && texts[i] != "" {
			texts[i-1] = "(This goes on below the screen.)"
		}
	}
	view.shown = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	return view
}

// cutLine shortens a line, never in the middle of a control.
func cutLine(text string, budget int) string {
	head, _ := tokens.Split(text, budget)
	if control := strings.LastIndex(head, "["); control >= 0 && strings.Count(head[control:], `"`) < 2 {
		head = head[:control]
	}
	return head + "…"
}

func (v *sighting) footer() string {
	var notes []string
	if v.cutAt > 0 {
		notes = append(notes, "More is on screen than fits here: scroll, or use find")
	}
	if v.veiled {
		notes = append(notes, "The rest of the page is covered")
	}
	if v.above >= 0.15 {
		notes = append(notes, fmt.Sprintf("%.1f screens above", v.above))
	}
	if v.below >= 0.15 {
		notes = append(notes, fmt.Sprintf("%.1f screens below", v.below))
	}
	if len(notes) == 0 {
		if len(v.shown) == 0 {
			return "(The page is blank.)"
		}
		return ""
	}
	return "(" + strings.Join(notes, "; ") + ".)"
}

// newLines returns the lines of after that are outside its longest common
// subsequence with before, and how many of before's lines are outside it.
func newLines(before, after []string) (added []string, gone int) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	common := make([][]int32, len(before)+1)
	for i := range common {
		common[i] = make([]int32, len(after)+1)
	}
	for i, old := range slices.Backward(before) {
		for j, now := range slices.Backward(after) {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); old == now {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	for i, j := 0, 0; j < len(after); {
		switch {
		case i < len(before) && before[i] == after[j]:
			i, j = i+1, j+1
		case i < len(before) && common[i+1][j] >= common[i][j+1]:
			i++
		default:
			added, j = append(added, after[j]), j+1
		}
	}
	return added, len(before) - int(common[0][0])
}

func (s *snapshot) texts() []string {
	texts := make([]string, len(s.lines))
	for i, l := range s.lines {
		texts[i] = l.text
	}
	return texts
}

// Full returns the whole page, with refs and without a heading.
func (t *Tab) Full(ctx context.Context) (Sight, error) {
	s, err := t.look(ctx, walkOptions{Full: true})
	if err != nil {
		return Sight{}, err
	}
	return t.sight(s, s.texts()...), nil
}

// Read returns the whole page as Markdown, without its navigation.
func (t *Tab) Read(ctx context.Context, links bool) (Sight, error) {
	s, err := t.look(ctx, walkOptions{Full: true, Prose: true, Links: links})
	if err != nil {
		return Sight{}, err
	}
	return t.sight(s, s.texts()...), nil
}

// Find returns the lines of the whole page that best match a query. Its Text is empty if none does.
func (t *Tab) Find(ctx context.Context, query string) (Sight, error) {
	s, err := t.look(ctx, walkOptions{Full: true, Query: query})
	if err != nil {
		return Sight{}, err
	}
	lines := s.texts()
	for i, text := range lines {
		lines[i] = excerpt(text, query)
	}
	if s.omitted > 0 {
		lines = append(lines, fmt.Sprintf("(%d more matches; narrow the query.)", s.omitted))
	}
	return t.sight(s, lines...), nil
}

// excerpt trims a long line to the part around the query.
func excerpt(text, query string) string {
	const before, longest = 200, 150
	if at := strings.Index(strings.ToLower(text), strings.ToLower(query)); at > 2*before && at < len(text) {
		start := at - before
		if control := strings.LastIndex(text[:at], " ["); control > at-2*before {
			start = min(start, control)
		}
		text = "…" + strings.ToValidUTF8(text[start:], "")
	}
	if tokens.Estimate(text) > longest {
		return cutLine(text, longest)
	}
	return text
}

// Selection returns the text that the person has selected.
func (t *Tab) Selection(ctx context.Context) (Sight, error) {
	s, err := t.look(ctx, walkOptions{})
	if err != nil {
		return Sight{}, err
	}
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	for _, d := range append([]*document{s.top}, s.frames...) {
		if text, err := call[string](ctx, d, "selectedText"); text != "" || ignoreGone(err) != nil {
			return t.sight(s, text), err
		}
	}
	return t.sight(s), nil
}

// WaitFor waits until text is on the page, or until it has gone, and reports whether that came to pass.
func (t *Tab) WaitFor(ctx context.Context, text string, gone bool, limit time.Duration) (bool, error) {
	// Frames and shadow trees change unseen by the top document's observer.
	const recheck = 250 * time.Millisecond
	wanted := strings.ToLower(strings.Join(strings.Fields(text), " "))
	ctx, done := t.watch(ctx, limit+lookTimeout, true)
	defer done()
	for until := time.Now().Add(limit); ; {
		s, err := t.snapshot(ctx, walkOptions{Full: true, Prose: true})
		if err != nil {
			return false, err
		}
		if strings.Contains(strings.ToLower(strings.Join(s.texts(), " ")), wanted) != gone {
			return true, nil
		}
		if time.Now().After(until) {
			return false, nil
		}
		if err := ignoreGone(run(ctx, s.top, "nextChange", recheck.Milliseconds())); err != nil {
			return false, err
		}
	}
}

// Frames returns the addresses of all of the tab's frames.
func (t *Tab) Frames() []string { return t.sight(&snapshot{frames: t.allDocuments()}).Frames }
