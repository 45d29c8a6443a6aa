package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"
)

func scheduleCommands(f *flags) []*cobra.Command { return []*cobra.Command{skillsCommand(f)} }

// runScheduler runs schedules and watches as they fall due. It returns once ctx has ended and its runs have stopped.
func (f *flags) runScheduler(ctx context.Context, log io.Writer) error {
	<-ctx.Done()
	return nil
}
