package cli

import (
	"context"

	"yoke/tui"
)

// screenSchedules ends with ctx.
func (f *flags) screenSchedules(ctx context.Context) tui.Schedules { return nil }
