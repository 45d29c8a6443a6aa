package workflow

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
)

// sendDelay is how long after a press a request is still taken to be its effect.
const sendDelay = time.Second

type lesson struct {
	deeds  []Deed
	lastAt time.Time
}

// FromLesson compiles what a person did.
func FromLesson(gestures []cdp.Gesture) (*Draft, error) {
	var l lesson
	for _, gesture := range gestures {
		l.take(gesture)
	}
	return Compile("", slices.DeleteFunc(l.deeds, func(d Deed) bool { return !isWeb(d.Trail.From) && !isWeb(d.Trail.To) }))
}

// last is the latest deed in a tab, or a spare one.
func (l *lesson) last(tab string) *Deed {
	if n := len(l.deeds); n > 0 && l.deeds[n-1].Trail.Tab == tab {
		return &l.deeds[n-1]
	}
	return &Deed{}
}

func (l *lesson) take(g cdp.Gesture) {
	last, value := l.last(g.Page.Tab), strings.Join(g.Values, "\n")
	switch g.Kind {
	case cdp.Arrived:
		last.Trail.To = value
	case cdp.Changed:
		last.Trail.Changed = true
	case cdp.Sent:
		page := last.Trail.From
		if frame := last.spot().Frame; isWeb(frame) {
			page = frame
		}
		last.Trail.Wrote = last.Trail.Wrote || last.Verb != "go" && g.At.Sub(l.lastAt) < sendDelay && gate.Site(value) == gate.Site(page)
	case cdp.Rejected:
		if last.Trail.Wrote && gate.Site(g.Values[0]) == gate.Site(last.Trail.From) {
			last.Trail.Status, _ = strconv.Atoi(g.Values[1]) // The lesson wrote it.
		}
	case cdp.Opened:
		l.last(value).Trail.Opened = g.Page.Tab
	case cdp.DoubleClicked:
		if last.Verb == "click" && last.spot().Is(g.Spot) {
			last.How = "double"
		}
	case cdp.Keyed:
		if value == "Enter" && last.Verb == "dialog" && (g.At.Sub(l.lastAt) < sendDelay || last.Trail.Wrote && !last.moves()) {
			return // It was meant for the dialog, and must not be credited with the page that follows.
		}
		if l.lastAt = g.At; value == "Enter" && last.Verb == "type" && !last.Submit {
			last.Submit = true
		} else {
			l.add(g, Step{Verb: "press", Subject: value})
		}
	case cdp.Answered:
		last.Trail.Dialog = true
		l.add(g, Step{Verb: "dialog", Subject: map[string]string{"true": "accept", "false": "dismiss"}[g.Values[0]], Value: g.Values[1]})
	case cdp.Went:
		if !l.isPopup(g.Page.Tab) {
			l.add(g, Step{Verb: "go", Subject: value})
		}
	case cdp.Uploaded:
		if last.Verb == "click" && !last.moves() && !last.Trail.Wrote { // It was the button that asks for the file.
			last.Verb = "upload"
			return
		}
		l.add(g, Step{Verb: "upload"})
	default:
		l.add(g, Step{Verb: string(g.Kind), Value: value})
	}
}

// isPopup reports whether the latest deed opened this tab, whose first page is then that deed's doing.
func (l *lesson) isPopup(tab string) bool {
	return len(l.deeds) > 0 && l.deeds[len(l.deeds)-1].Trail.Opened == tab
}

func (l *lesson) add(g cdp.Gesture, step Step) {
	deed := Deed{Step: step, Trail: event.Trail{Tab: g.Page.Tab, From: g.Page.URL, To: g.Page.URL}}
	if g.Spot.Role != "" {
		deed.Trail.Spots = []cdp.Spot{g.Spot}
	}
	l.deeds, l.lastAt = append(l.deeds, deed), g.At
}
