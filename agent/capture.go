package agent

import (
	"context"

	"yoke/cdp"
)

// Screenshot pictures the conversation's tab for the person, without the overlay or secret fields.
func (a *Agent) Screenshot(ctx context.Context, shot cdp.Shot) ([]byte, error) {
	return a.Session().Screenshot(ctx, shot)
}

// PDF prints the conversation's tab for the person.
func (a *Agent) PDF(ctx context.Context) ([]byte, error) { return a.Session().PDF(ctx) }
