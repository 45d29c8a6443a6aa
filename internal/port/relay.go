package port

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
)

// Relay sends a command through the sessions with which the keeper watches a tab.
// Only they hold the bodies of logged responses, and what they emulate outlasts a client.
var Relay = cdp.Command[RelayParams, jsonv2.Value]{Method: "Yoke.relay"}

// RelayParams names the session by the SessionID of a logged event; empty is the tab's own.
type RelayParams struct {
	TargetID  target.ID        `json:"targetId"`
	SessionID target.SessionID `json:"sessionId,omitempty"`
	Method    string           `json:"method"`
	Params    jsonv2.Value     `json:"params"`
}

// RequestNumber is the member that the keeper adds to the first event of each
// logged request: a short number that no other request in the tab has had.
const RequestNumber = "yokeNumber"
