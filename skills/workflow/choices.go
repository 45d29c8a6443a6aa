package workflow

import (
	"cmp"
	"strings"
)

// asChoices makes one select of the clicks that open a menu, pick from it and close it, so that what was picked is a parameter.
func asChoices(deeds []Deed) (kept []Deed) {
	for len(deeds) > 0 {
		menu, rest := deeds[0], deeds[1:]
		var picks []string
		for ; menu.opensMenu() && len(rest) > 0 && rest[0].picks(); rest = rest[1:] {
			picks = append(picks, cmp.Or(rest[0].spot().Shows, rest[0].spot().Name))
			menu.absorb(rest[0])
		}
		if len(picks) > 0 {
			menu.Verb, menu.Value = "select", strings.Join(picks, "\n")
			if reopens := len(rest) > 1 && rest[1].picks(); len(rest) > 0 && !reopens && rest[0].closes(menu) {
				menu.absorb(rest[0])
				rest = rest[1:]
			}
		}
		kept, deeds = append(kept, menu), rest
	}
	return kept
}

func (d Deed) onlyClicks() bool {
	return d.Verb == "click" && d.How == "" && !d.moves() && !d.Trail.Dialog && !d.Trail.Fetched && d.Trail.Opened == ""
}

func (d Deed) opensMenu() bool {
	spot := d.spot()
	return d.onlyClicks() && !spot.Listed && spot.Role == "combobox"
}

func (d Deed) picks() bool {
	spot := d.spot()
	return d.onlyClicks() && spot.Listed && family(spot.Role) == "pressed" && spot.Name != ""
}

// closes reports whether a deed shuts a menu's list, which a select does by itself.
func (d Deed) closes(menu Deed) bool {
	return d.Verb == "press" && d.Subject == "Escape" || d.opensMenu() && d.spot().Name == menu.spot().Name
}

func (d *Deed) absorb(next Deed) {
	d.Trail.Wrote, d.Trail.Status = d.Trail.Wrote || next.Trail.Wrote, cmp.Or(next.Trail.Status, d.Trail.Status)
}
