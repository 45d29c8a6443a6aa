package cli

import (
	"context"

	"yoke/tui"
)

// screenDev ends with ctx.
func (f *flags) screenDev(ctx context.Context) tui.Dev { return nil }
