package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

// Marks in the lines that js/lines.js writes.
const (
	unnumberedMark = "[\x01"
	frameMark      = "\x02"
	blankMark      = "\x03"
)

const (
	// frameTimeout keeps a frozen frame from costing the whole snapshot.
	frameTimeout = 2 * time.Second
	deepestFrame = 8
	// deepestClosedRoot bounds the passes that open closed shadow roots, one level each.
	deepestClosedRoot = 8
)

// zone says how far a line is from the screen.
type zone int

const (
	onScreen zone = iota
	nearScreen
	far
)

type line struct {
	zone zone
	top  int // pixels below the top of the tab's viewport
	text string
}

type area struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
}

// walkOptions is WalkOptions of js/walk.js.
type walkOptions struct {
	Epoch  string `json:"epoch"`
	Full   bool   `json:"full"`
	Prose  bool   `json:"prose"`
	Links  bool   `json:"links"`
	Query  string `json:"query"`
	Screen *area  `json:"screen,omitempty"`
}

// walked is one document's part of a snapshot.
type walked struct {
	Page
	Lines      string  `json:"lines"`
	Unnumbered int     `json:"unnumbered"`
	Omitted    int     `json:"omitted"`
	Veiled     bool    `json:"veiled"`
	Unsized    bool    `json:"unsized"`
	Above      float64 `json:"above"`
	Below      float64 `json:"below"`
	Frames     []struct {
		Index  int     `json:"index"`
		Top    float64 `json:"top"`
		Scale  float64 `json:"scale"`
		Screen area    `json:"screen"`
	} `json:"frames"`

	frameIDs []cdp.FrameID
}

// snapshot is a whole tab as lines, with its frames in place.
type snapshot struct {
	page         Page
	top          *document
	lines        []line
	frames       []*document // those that added lines
	omitted      int
	veiled       bool
	above, below float64 // screens
}

func (t *Tab) snapshot(ctx context.Context, options walkOptions) (*snapshot, error) {
	options.Epoch = t.browser.status.Epoch
	var s *snapshot
	err := t.onTop(ctx, func(top *document) error {
		w, err := t.walk(ctx, top, options)
		if err == nil && w.Unsized { // A tab that was discarded has no size until it is shown.
			if err = cmp.Or(t.Raise(ctx), run(ctx, top, "sized")); err == nil {
				w, err = t.walk(ctx, top, options)
			}
		}
		if err != nil {
			return err
		}
		maps.DeleteFunc(t.refOwners, func(_ int, d *document) bool { return !t.isLive(d) })
		s = &snapshot{page: t.notePage(w.Page), top: top, veiled: w.Veiled, above: w.Above, below: w.Below}
		return t.stitch(ctx, s, top, w, options, placing{scale: 1})
	})
	return s, err
}

// placing says where a frame's lines lie in the tab.
type placing struct {
	top, scale float64
	zone       zone
	depth      int
}

// stitch adds a document's lines to s, and its frames' where they belong.
func (t *Tab) stitch(ctx context.Context, s *snapshot, d *document, w *walked, options walkOptions, at placing) error {
	s.omitted += w.Omitted
	for row := range strings.Lines(w.Lines) {
		l := parseLine(row)
		l.zone, l.top = max(l.zone, at.zone), int(at.top+float64(l.top)*at.scale)
		mark, isFrame := strings.CutPrefix(l.text, frameMark)
		if !isFrame {
			s.lines = append(s.lines, l)
			continue
		}
		n, err := strconv.Atoi(mark)
		if err != nil || n >= len(w.Frames) {
			continue
		}
		frame := w.Frames[n]
		child := t.frameDocument(ctx, w.frameIDs[n])
		if child == nil {
			l.text = "(A frame here has not loaded.)"
			s.lines = append(s.lines, l)
			continue
		}
		child.parent, child.owner, options.Screen = d, frame.Index, &frame.Screen
		inner := placing{at.top + frame.Top*at.scale, at.scale * frame.Scale, l.zone, at.depth + 1}
		if err := t.stitchFrame(ctx, s, child, options, inner); errors.Is(err, ErrUnresponsive) && ctx.Err() == nil {
			l.text = "(A frame here could not be read.)"
			s.lines = append(s.lines, l)
		} else if err = ignoreGone(err); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tab) stitchFrame(ctx context.Context, s *snapshot, d *document, options walkOptions, at placing) error {
	if at.depth > deepestFrame {
		return ErrUnresponsive
	}
	bounded, cancel := context.WithTimeoutCause(ctx, frameTimeout, ErrUnresponsive)
	defer cancel()
	w, err := t.walk(bounded, d, options)
	if err != nil || w.Lines == "" {
		return err
	}
	s.frames = append(s.frames, d)
	for ref := range refsIn(w.Lines) {
		t.refOwners[ref] = d
	}
	if err := t.stitch(ctx, s, d, w, options, at); err != nil {
		return err
	}
	if !options.Full && w.Below > 0.4 && len(s.lines) > 0 {
		s.lines = append(s.lines, line{at.zone, s.lines[len(s.lines)-1].top, fmt.Sprintf("(This frame has %.1f more screens below.)", w.Below)})
	}
	return nil
}

func parseLine(row string) line {
	place, rest, _ := strings.Cut(strings.TrimSuffix(row, "\n"), ",")
	top, text, _ := strings.Cut(rest, ",")
	l := line{text: text}
	l.top, _ = strconv.Atoi(top) // A line without a place sits at the top.
	if place != "" {
		l.zone = zone(place[0] - '0')
	}
	return l
}

// refsIn yields the refs in snapshot text.
func refsIn(text string) func(func(int) bool) {
	return func(yield func(int) bool) {
		for piece := range strings.SplitSeq(text, "[") {
			digits, _, closed := strings.Cut(piece, "]")
			if ref, err := strconv.Atoi(digits); closed && err == nil && !yield(ref) {
				return
			}
		}
	}
}

// serializedNode is an element as the protocol's deep serialization gives it.
type serializedNode struct {
	FrameID    cdp.FrameID `json:"frameId"`
	ShadowRoot *struct {
		Value struct {
			BackendNodeID cdp.BackendNodeID `json:"backendNodeId"`
			Mode          string            `json:"mode"`
		} `json:"value"`
	} `json:"shadowRoot"`
}

// walk reads one document, again each time that it finds closed shadow roots to open.
func (t *Tab) walk(ctx context.Context, d *document, options walkOptions) (*walked, error) {
	invocation := d.invocation("o=>yoke.snapshot(o)", []any{options})
	invocation.ObjectGroup = objectGroup
	invocation.SerializationOptions = &runtime.SerializationOptions{Serialization: "deep", MaxDepth: new(int64(1)), AdditionalParameters: jsonv2.Value(`{"maxNodeDepth":0,"includeShadowTree":"all"}`)}
	for pass := 0; ; pass++ {
		object, err := objectOf(ctx, port.Send(d.session, runtime.CallFunctionOn, invocation))
		if err != nil {
			return nil, err
		}
		if object.DeepSerializedValue == nil {
			return nil, errors.New("this browser is too old to be read; update it")
		}
		items := []struct {
			Value jsonv2.Value `json:"value"`
		}{{object.DeepSerializedValue.Value}}
		if object.ObjectID != "" {
			defer d.releaseHandles()
			if err := unmarshal(object.DeepSerializedValue.Value, &items); err != nil {
				return nil, fmt.Errorf("reading the page's answer: %w", err)
			}
		}
		w, err := decodeAnswer[*walked](items[0].Value)
		if err != nil {
			return nil, err
		}
		opened := false
		for i, item := range items[1:] {
			var node serializedNode
			_ = unmarshal(item.Value, &node) // An element listed twice has no value the second time.
			if i < len(w.Frames) {
				w.frameIDs = append(w.frameIDs, node.FrameID)
			} else if root := node.ShadowRoot; root != nil && root.Value.Mode == "closed" && pass < deepestClosedRoot {
				opened = d.adoptRoot(ctx, root.Value.BackendNodeID) || opened
			}
		}
		if !opened {
			w.Lines, err = t.numberRefs(ctx, d, w.Lines, w.Unnumbered)
			return w, err
		}
	}
}

func (d *document) adoptRoot(ctx context.Context, root cdp.BackendNodeID) bool {
	resolved, err := port.Call(ctx, d.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: root, ExecutionContextID: d.context, ObjectGroup: objectGroup})
	if err == nil {
		d.send("adoptRoot", resolved.Object.ObjectID)
	}
	return err == nil
}

// numberRefs gives new elements their numbers. These come from the keeper, so that
// no two elements in any tab or at any time share one.
func (t *Tab) numberRefs(ctx context.Context, d *document, text string, count int) (string, error) {
	if count == 0 {
		return text, nil
	}
	reserved, err := ask(ctx, t.browser, port.ReserveRefs, port.ReserveRefsParams{Count: count})
	if err != nil {
		return "", err
	}
	d.send("numberRefs", reserved.First)
	var out strings.Builder
	out.Grow(len(text) + 4*count)
	for {
		before, after, found := strings.Cut(text, unnumberedMark)
		if out.WriteString(before); !found {
			return out.String(), nil
		}
		digits, rest, _ := strings.Cut(after, "]")
		index, _ := strconv.Atoi(digits) // Page text cannot hold the mark, so digits follow it.
		out.WriteString("[" + strconv.Itoa(reserved.First+index) + "]")
		text = rest
	}
}
