package event

import "yoke/cdp"

// Trail is what a workflow needs to know of an action in order to do it again.
type Trail struct {
	Tab   string     `json:"tab"`
	From  string     `json:"from"`            // the address before it
	To    string     `json:"to"`              // and after it
	Spots []cdp.Spot `json:"spots,omitempty"` // the controls that it was aimed at, as they were before

	Public  bool   `json:"public,omitempty"`  // the tab has no cookies
	Wrote   bool   `json:"wrote,omitempty"`   // a request that may change something was sent
	Unknown bool   `json:"unknown,omitempty"` // and got no answer
	Status  int    `json:"status,omitempty"`  // or got this HTTP error
	Set     int    `json:"set,omitempty"`     // how many of its fields a fill set
	Changed bool   `json:"changed,omitempty"` // the view differs
	Dialog  bool   `json:"dialog,omitempty"`  // a dialog now blocks the page
	Fetched bool   `json:"fetched,omitempty"` // it downloaded a file
	Opened  string `json:"opened,omitempty"`  // the tab that it opened
}
