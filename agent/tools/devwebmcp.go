package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/safetext"
)

type pageToolsArgs struct {
	Name  string         `json:"name,omitempty"`
	Input map[string]any `json:"input,omitempty"`
}

func pageTools(_ *Session, args pageToolsArgs) (step, error) {
	if args.Name == "" {
		return step{look: listPageTools}, nil
	}
	input := "{}"
	if args.Input != nil {
		input = asShown(args.Input)
	}
	var tool cdp.PageTool
	st := runsCode(gate.Intent{Effect: gate.PageTool, Code: args.Name + " " + input}, func(ctx context.Context, a *cdp.Action) (cdp.Evaluation, error) {
		return a.Invoke(ctx, tool, []byte(input))
	})
	st.summary = fmt.Sprintf("call the page's tool %q", safetext.Clip(args.Name, 60))
	st.refine = func(ctx context.Context, c *call) error {
		offered, err := c.on.PageTools(ctx)
		i := slices.IndexFunc(offered, func(tool cdp.PageTool) bool { return tool.Name == args.Name })
		if i < 0 {
			return cmp.Or(err, usagef("the page has no tool of that name; leave out name to list them"))
		}
		tool, c.intent.Frames = offered[i], []string{offered[i].Frame}
		return nil
	}
	return st, nil
}

func listPageTools(ctx context.Context, c *call) (cdp.Sight, error) {
	offered, err := c.on.PageTools(ctx)
	var lines []string
	for _, tool := range offered {
		lines = append(lines, safetext.Clip(safetext.Line(tool.Name+": "+safetext.Clip(tool.Description, longestLine)+" "+tool.Schema), c.characters()/2))
	}
	return cdp.Sight{Text: cmp.Or(listing(lines, c.budget(), "they can still be called"), "The page offers no tools."), Frames: c.on.Frames()}, err
}
