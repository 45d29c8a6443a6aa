package cli

import (
	"context"

	"yoke/tui"
)

// screenWorkflows ends with ctx.
func (f *flags) screenWorkflows(ctx context.Context) tui.Workflows { return nil }
