package cdp

import (
	"cmp"
	"errors"
	"fmt"

	"yoke/internal/port"
)

var (
	// ErrYielded refuses input while the person has the tab.
	ErrYielded = errors.New("the person has taken over this tab; nothing is sent until they resume")
	// ErrCrashed is the answer of a tab whose page has crashed.
	ErrCrashed = errors.New("this tab has crashed, or was discarded to save memory; navigate to load it again, or use another tab")
	// ErrTabClosed is the answer of a tab that no longer exists.
	ErrTabClosed = errors.New("this tab was closed; list the tabs to pick another")
	// ErrUnresponsive ends a call that the page did not answer in time.
	ErrUnresponsive = errors.New("the page is not responding (it may be frozen or still loading); try again, navigate, or use another tab")

	// errGone means that a document was replaced while it was being spoken to.
	errGone = errors.New("the page changed during the call; take a new snapshot")
)

// DialogError refuses a call while a dialog blocks the page.
type DialogError struct {
	Dialog port.Dialog
	Means  string // what answers it, if not the dialog tool
}

func (e *DialogError) Error() string {
	means := cmp.Or(e.Means, "the dialog tool")
	if e.Dialog.Type == "beforeunload" { // Chrome gives it no message.
		return "A dialog asks whether to leave this page, which may have unsaved changes: accept leaves, and dismiss stays. Answer it with " + means + "."
	}
	return fmt.Sprintf("A dialog (%s) is open: %q. Answer it with %s.", e.Dialog.Type, e.Dialog.Message, means)
}

// PageError says why the page could not be acted on as asked.
type PageError struct {
	Reason string
	Stale  bool // a ref no longer names what it did
}

func (e *PageError) Error() string { return e.Reason }

func refusef(format string, args ...any) error {
	return &PageError{Reason: fmt.Sprintf(format, args...)}
}
