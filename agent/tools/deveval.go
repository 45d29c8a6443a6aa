package tools

import (
	"cmp"
	"context"
	"strings"
	"time"

	"yoke/agent/gate"
	"yoke/cdp"
)

const (
	defaultScript = 5 * time.Second
	longestScript = 60 * time.Second
)

type evalArgs struct {
	Code    Text    `json:"code"`
	Seconds float64 `json:"seconds,omitempty"`
}

func eval(_ *Session, args evalArgs) (step, error) {
	code := string(args.Code)
	if strings.TrimSpace(code) == "" || args.Seconds < 0 || args.Seconds > longestScript.Seconds() {
		return step{}, usagef("give the code to run, and at most %.0f seconds", longestScript.Seconds())
	}
	limit := cmp.Or(time.Duration(args.Seconds*float64(time.Second)), defaultScript)
	return runsCode(gate.Intent{Code: code}, func(ctx context.Context, a *cdp.Action) (cdp.Evaluation, error) {
		return a.Eval(ctx, code, limit)
	}), nil
}

// runsCode is a step whose reply is the value that a page's code came to.
func runsCode(intent gate.Intent, run func(context.Context, *cdp.Action) (cdp.Evaluation, error)) step {
	var result cdp.Evaluation
	var before *cdp.Diary
	return step{
		intent: intent,
		act: func(ctx context.Context, a *cdp.Action, c *call) (err error) {
			// The code may clear a secret, or leave the page, once it has read it.
			if before, err = c.on.Diary(ctx); err != nil {
				return &cdp.PageError{Reason: "nothing was run: " + err.Error()}
			}
			if result, err = run(ctx, a); err == nil && result.Threw {
				return &cdp.PageError{Reason: before.Text(result.Text, c.characters())}
			}
			return err
		},
		look: func(ctx context.Context, c *call) (cdp.Sight, error) {
			sight, err := diagnose(func(_ context.Context, c *call, diary *cdp.Diary) (string, error) {
				diary.Learn(before.Words)
				c.result.Value = &cdp.Evaluation{Type: result.Type, Text: diary.Text(result.Text, c.characters())}
				return c.result.Value.Text, nil
			})(ctx, c)
			if err != nil || !c.result.Departed && intent.Effect != gate.PageTool {
				return sight, err
			}
			view, err := c.on.Changes(ctx, c.budget())
			view.Text = sight.Text + "\n" + view.Text
			return view, err
		},
	}
}
