package cli

import (
	"context"
	"io"
	"sync"

	"yoke/cdp"
	"yoke/skills/workflow"
	"yoke/tui"
)

// screenWorkflows ends with ctx.
func (f *flags) screenWorkflows(ctx context.Context) tui.Workflows {
	return tui.Workflows{
		Library: sync.OnceValues(func() (workflow.Library, error) {
			app, err := f.openApp(ctx, io.Discard) // The screen has said so already if there is no store.
			if err != nil {
				return workflow.Library{}, err
			}
			context.AfterFunc(ctx, app.Close)
			return app.workflows(), nil
		}),
		Teach: func(ctx context.Context) (tui.Lesson, error) { return f.beginLesson(ctx) },
	}
}

func (f *flags) beginLesson(ctx context.Context) (*cdp.Lesson, error) {
	conn, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	return cdp.BeginLesson(ctx, conn)
}
