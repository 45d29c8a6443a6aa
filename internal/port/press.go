package port

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
)

var (
	// Press passes one of the overlay's buttons to a tab's driver, as Pressed, for a person at another client.
	Press   = cdp.Command[Button, cdp.Empty]{Method: "Yoke.press"}
	Pressed = cdp.Event[Button]{Method: "Yoke.pressed"}
)

// Button is "take-over", "resume" or "stop", in a tab.
type Button struct {
	TargetID target.ID `json:"targetId"`
	Name     string    `json:"name"`
}
