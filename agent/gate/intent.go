package gate

import "yoke/cdp"

// Mode is how much the agent may do.
type Mode string

// The modes, from least to most.
const (
	Ask Mode = "ask"
	Act Mode = "act"
	Dev Mode = "dev"
)

// Effect is what a tool risks.
type Effect int

// What a call does to the browser.
const (
	None     Effect = iota // touches no page
	Read                   // looks at or scrolls a page
	Open                   // loads an address
	Point                  // moves the mouse, or presses a key that only moves the focus
	Enter                  // changes a field: type, fill, select, paste
	Activate               // may set something off: click, drag, Enter, a shortcut, a dialog's OK
	Upload                 // gives files to a page
	Close                  // closes a tab
	Inspect                // reads a page's console, network or source
	Script                 // runs code in a page or edits it
	PageTool               // calls a tool that the page offers through WebMCP
)

// Intent is a call as the browser would carry it out.
type Intent struct {
	Tool   string
	Effect Effect
	Page   string // the address of the tab that it works in
	// Public marks a tab, or for Open a new page, in the context without cookies.
	Public      bool
	ErrorPage   bool          // the tab shows the browser's own error or warning
	Destination string        // for Open
	Targets     []cdp.Control // the controls that get input; for a key, the focused one
	Values      []string      // for Enter, or typing that submits: the text for each target
	Key         string        // the key pressed; "Enter" for typing that submits
	Dialog      string        // the message of the dialog being accepted
	Files       []string      // for Upload: absolute paths
	Code        string        // for Script, or PageTool's name and arguments
	Frames      []string      // documents other than the targets' that may get the input
}
