package cdp

// Spot is a control and its surroundings, by which it can be found on another day.
type Spot struct {
	Ref     int    `json:"ref,omitempty"`
	Role    string `json:"role"`
	Name    string `json:"name"`
	Shows   string `json:"shows,omitempty"`   // its drawn text, where that is not its name
	Section string `json:"section,omitempty"` // the heading over it, or the name of its region
	// Row is the other text of the item that it belongs to, if that is one of a list.
	Row []string `json:"row,omitempty"`
	// Leads is a link's address, or the address and name under which a form sends a control.
	Leads   string `json:"leads,omitempty"`
	Frame   string `json:"frame,omitempty"` // the address of its frame; empty in the top document
	Dialog  bool   `json:"dialog,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Checked bool   `json:"checked,omitempty"`
	Submits bool   `json:"submits,omitempty"`
	// Twins are the controls of its document with the same role and name. Only an action's own spots have them.
	Twins []Spot `json:"twins,omitempty"`
}
