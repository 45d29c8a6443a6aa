// Package launcher finds a browser, starts it under a keeper, and connects to it.
package launcher

import (
	"context"
	"errors"

	"yoke/internal/port"
)

// DefaultProfile is the profile used when none is named.
const DefaultProfile = "default"

// Options says which browser is wanted.
type Options struct {
	Profile  string // empty for DefaultProfile
	Attach   string // someone else's debug port, in place of a profile
	Headless bool   // applies only if the browser has to be started
}

// Started says what Connect did.
type Started struct {
	Launched   bool   // this call started the keeper
	FirstStart bool   // the profile is new
	Headless   bool   // the browser has no window
	Notice     string // what to tell the person, if anything
}

// Connect joins the keeper for o, starting it and its browser if need be.
func Connect(ctx context.Context, o Options) (*port.Conn, Started, error) {
	return nil, Started{}, errors.ErrUnsupported
}
