package workflow

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"yoke/cdp"
)

const page = "https://example.com/page"

func never(string) bool { return false }

func TestRewording(t *testing.T) {
	const form = "https://example.com/do#"
	for _, c := range []struct {
		role, was, now, leads string
		found                 bool
	}{
		{"button", "Save", "SAVE…", "", true},
		{"button", "Save", "Save your changes", "", true},
		{"button", "Log in", "Sign in", "", true},
		{"button", "Send message", "Send enquiry", form, true},
		{"link", "Inbox 3", "Inbox 12", "https://example.com/inbox", true},
		{"button", "Send message", "Send enquiry", "", false},
		{"button", "Delete message", "Delete all messages", form, false},
		{"button", "Save to list", "Remove from list", form, false},
		{"button", "Pay $10", "Pay $1000", form, false},
		{"button", "+1", "-1", "", false},
		{"button", "Plan A", "Plan", "", false},
		{"textbox", "Email address", "Email settings", "", false},
		{"textbox", "Password", "New password", form + "p", false},
	} {
		target, _ := targetOf(cdp.Spot{Role: c.role, Name: c.was, Leads: c.leads}, page, never)
		if _, err := target.find([]cdp.Spot{{Role: c.role, Name: c.now, Leads: c.leads}}, page); (err == nil) != c.found {
			t.Errorf("%q as %q: %v", c.was, c.now, err)
		}
	}
}

func TestAnotherSitesFrameNeverStandsIn(t *testing.T) {
	advertisement := cdp.Spot{Role: "button", Name: "Download", Frame: "https://ads.example.net/slot"}
	if spot, err := (Target{Role: "button", Name: "Download"}).find([]cdp.Spot{advertisement}, page); err == nil {
		t.Errorf("found %+v", spot)
	}
}

// Whatever the page, and in whatever order, a control is found as itself or not at all. Said to be distinct, it is found.
func TestAControlIsFoundAsItself(t *testing.T) {
	spotOf := rapid.Custom(func(t *rapid.T) cdp.Spot {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "text") }
		spot := cdp.Spot{Role: pick("button", "link"), Name: pick("Edit", "Edit details", "Save"), Section: pick("Billing", "Shipping")}
		spot.Leads = pick("", "https://example.com/a#", "https://example.com/b#")
		if name := pick("", "Ann", "Ann Lee", "Bo"); name != "" {
			spot.Row = []string{name, pick("12", "13")}
		}
		return spot
	})
	rapid.Check(t, func(t *rapid.T) {
		spots := rapid.SliceOfN(spotOf, 1, 8).Draw(t, "spots")
		wanted := spots[0]
		for i := range spots {
			if spots[i].Ref = i; i > 0 && spots[i].Role == wanted.Role && spots[i].Name == wanted.Name {
				wanted.Twins = append(wanted.Twins, spots[i])
			}
		}
		target, distinct := targetOf(wanted, page, never)
		found, err := target.find(rapid.Permutation(spots).Draw(t, "order"), page)
		if lost, ok := errors.AsType[*LostError](err); ok && (distinct || lost.Ties < 2) || !ok && found.Ref != 0 && distinct {
			t.Fatalf("%+v gave %+v, %v", target, found, err)
		}
		// Once it has gone, none of those that it was told from takes its place.
		if found, err := target.find(wanted.Twins, page); err == nil && distinct {
			t.Fatalf("%+v gave its twin %+v", target, found)
		}
	})
}
