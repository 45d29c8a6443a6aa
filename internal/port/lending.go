package port

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

// The part of the Yoke domain with which outside clients share the browser.
var (
	// Identify says what kind of client this is. It must come before any work in a tab.
	Identify = cdp.Command[Identity, cdp.Empty]{Method: "Yoke.identify"}
	// Borrow records that the person lent a tab to this client's session.
	Borrow = cdp.Command[TabParams, cdp.Empty]{Method: "Yoke.borrow"}
	// GiveBack ends every loan to this client's session.
	GiveBack = cdp.Command[cdp.Empty, cdp.Empty]{Method: "Yoke.giveBack"}
	// Press does what a button of the overlay does, to whoever drives a tab. A run hears
	// of it as Pressed. An Outside client loses the tab, and none can lease it until
	// Resume is pressed or the client that took over disconnects.
	Press   = cdp.Command[PressParams, cdp.Empty]{Method: "Yoke.press"}
	Pressed = cdp.Event[PressParams]{Method: "Yoke.pressed"}
)

// TakenOver starts the refusal of a lease on a tab that the person took with Press.
const TakenOver = "the person has taken over"

// Identity describes a client.
type Identity struct {
	// Session owns the tabs that the client opens, and their popups, and has a current tab of its own.
	Session string `json:"session,omitempty"`
	Outside bool   `json:"outside,omitzero"` // its calls come from another program, one at a time
	Brief   bool   `json:"brief,omitzero"`   // it makes one call and leaves, so others wait for its tab
}

// Button is one of the overlay's.
type Button string

// The buttons.
const (
	TakeOver Button = "take-over"
	Resume   Button = "resume"
	Stop     Button = "stop"
)

// PressParams names a tab and a button.
type PressParams struct {
	TargetID target.ID `json:"targetId"`
	Button   Button    `json:"button"`
}
