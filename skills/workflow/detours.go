package workflow

import (
	"net/http"
	"slices"
	"strings"
)

func (d Deed) moves() bool { return d.Trail.To != d.Trail.From }

func (d Deed) enters() bool {
	return slices.Contains([]string{"type", "select", "set", "check", "uncheck"}, d.Verb)
}

// onlyTravels reports whether a deed did nothing but show another page.
func (d Deed) onlyTravels() bool {
	if t := d.Trail; t.Wrote || t.Fetched || t.Dialog || t.Opened != "" {
		return false
	}
	// A link that ends up elsewhere than it points may have done something on the way.
	return d.Verb == "go" || d.Verb == "hover" || d.moves() && (d.Verb == "click" && d.spot().Leads == d.Trail.To || d.enters() && strings.Contains(d.Trail.To, "?"))
}

// withoutDetours drops what the result did not depend on. Anything that may have changed something stays.
func withoutDetours(deeds []Deed) []Deed {
	var kept []Deed
	for _, deed := range deeds {
		deed = asToggle(deed)
		if deed.Trail.Status >= http.StatusBadRequest && deed.Trail.Status < http.StatusInternalServerError && !deed.enters() {
			continue // The site turned it down, and it was put right afterwards.
		}
		switch {
		case deed.onlyTravels() && deed.Verb != "hover":
			kept = afterTravel(kept, deed)
		case deed.enters():
			kept = append(withoutOverwritten(kept, deed), deed)
		default:
			kept = append(kept, deed)
		}
	}
	return kept
}

// asToggle makes a click on a checkbox say how it is to end up, whatever it starts as.
func asToggle(deed Deed) Deed {
	kind := family(deed.spot().Role)
	if kind != "toggle" && kind != "radio" || deed.How != "" {
		return deed
	}
	switch deed.Verb {
	case "click":
		deed.Verb = map[bool]string{true: "check", false: "uncheck"}[kind == "radio" || !deed.spot().Checked]
	case "set", "type":
		isOn := slices.Contains([]string{"true", "yes", "on", "checked", "1"}, strings.ToLower(strings.TrimSpace(deed.Value)))
		deed.Verb, deed.Value = map[bool]string{true: "check", false: "uncheck"}[isOn], ""
	}
	return deed
}

// afterTravel adds a move. One that comes back to a page, or that gives an address outright, makes the moves before it needless.
func afterTravel(kept []Deed, deed Deed) []Deed {
	start := len(kept)
	for start > 0 && kept[start-1].onlyTravels() && kept[start-1].Trail.Tab == deed.Trail.Tab {
		start--
	}
	for i := start; i < len(kept); i++ {
		if kept[i].Trail.From == deed.Trail.To && kept[i].moves() {
			return kept[:i]
		}
	}
	if deed.Verb == "go" && deed.Subject != "back" && start < len(kept) {
		deed.Trail.From, kept = kept[start].Trail.From, kept[:start]
	}
	return append(kept, deed)
}

// withoutOverwritten drops an earlier entry in the same field, if nothing has used it since.
func withoutOverwritten(kept []Deed, deed Deed) []Deed {
	for i, earlier := range slices.Backward(kept) {
		turnedDown := earlier.Trail.Status >= http.StatusBadRequest
		if !earlier.enters() || earlier.Submit && !turnedDown || earlier.Trail.Tab != deed.Trail.Tab {
			break
		}
		if earlier.spot().Is(deed.spot()) {
			return slices.Delete(kept, i, i+1)
		}
	}
	return kept
}
