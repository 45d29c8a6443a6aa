package cdp

import "context"

// Control describes an element as the browser has it, for the gate to judge.
type Control struct {
	Role     string `json:"role"`
	Name     string `json:"name"`
	Shows    string `json:"shows"` // its drawn text, which a page may make differ from its name
	InDialog bool   `json:"inDialog"`
	Context  string `json:"context"`  // the text of its row or the heading above it
	FrameURL string `json:"frameURL"` // the document that holds it
	Href     string `json:"href"`     // where a link leads
	Editable bool   `json:"editable"` // it takes text
	Secret   string `json:"secret"`   // "password", "card", "code" or "id" for a secret field
	Search   bool   `json:"search"`   // marked up as, or inside, a search form
	Submits  bool   `json:"submits"`  // clicking it submits its form
	// EnterSubmits is set for a form's one-line fields.
	EnterSubmits bool `json:"enterSubmits"`
	// Form is its form or, lacking one, the fields grouped with it. It may be nil.
	Form *Form `json:"form"`
}

// Form is a group of fields with their present values.
type Form struct {
	Action string  `json:"action"` // empty when there is no form element
	Method string  `json:"method"`
	Submit string  `json:"submit"` // the name of the button that Enter presses
	Fields []Field `json:"fields"`
}

// Field is one field. A secret field's Value is only ever "•••" or empty.
type Field struct {
	Label  string `json:"label"`
	Name   string `json:"name"` // its name attribute
	Value  string `json:"value"`
	Secret string `json:"secret"`
	Typed  bool   `json:"typed"`  // Value is exactly what the form sends
	Hidden bool   `json:"hidden"` // an input of type hidden
}

// RequestKind says what a request would load.
type RequestKind string

// The requests that are held.
const (
	PageRequest   RequestKind = "page"   // the tab's own document
	PopupRequest  RequestKind = "popup"  // the document of a tab that it opened
	FrameRequest  RequestKind = "frame"  // an embedded document
	ScriptRequest RequestKind = "script" // fetch or XMLHttpRequest
	BeaconRequest RequestKind = "beacon" // sendBeacon or a link's ping
)

// Request is a request that the browser is holding before it leaves.
type Request struct {
	Kind           RequestKind
	Method, URL    string
	ContentType    string
	Body           string // may lack the contents of files
	Page           string // the address that the tab shows
	Frame          string // the address of the document that sends it
	RedirectedFrom string // the address that redirected here, if one did
}

// Guard decides a held request, and may wait for a person to do so. An error
// fails the request. It is called concurrently for requests held together.
type Guard func(ctx context.Context, request Request) error
