package tools

import (
	"context"
	"testing"

	"yoke/cdp"
	"yoke/internal/port"
)

func TestATakeOverEndsTheKeepingOfTheKeyboard(t *testing.T) {
	for name, takeOver := range map[string]func(*Session){
		"in the page":     func(s *Session) { s.signal(cdp.Signal{Kind: cdp.PersonActed}) },
		"in the terminal": func(s *Session) { _ = s.Show(t.Context(), cdp.Yielded) }, // It needs no browser for this.
	} {
		s := NewSession(Options{Connect: func(context.Context) (*port.Conn, error) { return nil, port.ErrClosed }})
		kept := s.keyboardKept
		if takeOver(s); kept.Err() == nil {
			t.Errorf("%s: the person would be sent back from the browser", name)
		}
	}
}
