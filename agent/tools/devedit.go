package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"yoke/agent/gate"
	"yoke/cdp"
)

type editArgs struct {
	CSS        string           `json:"css,omitempty"`
	Ref        Text             `json:"ref,omitempty" help:"or a CSS selector"`
	Text       *Text            `json:"text,omitempty"`
	Style      string           `json:"style,omitempty"`
	Attributes map[string]*Text `json:"attributes,omitempty" help:"null removes"`
}

func edit(_ *Session, args editArgs) (step, error) {
	change := cdp.Edit{CSS: args.CSS, Text: (*string)(args.Text), Style: args.Style, Attributes: map[string]*string{}}
	for name, value := range args.Attributes {
		change.Attributes[name] = (*string)(value)
	}
	if ofElement := args.Text != nil || args.Style != "" || len(args.Attributes) > 0; ofElement == (args.CSS != "") || ofElement && args.Ref == "" {
		return step{}, usagef("give either css, or a ref with its text, style or attributes")
	}
	var element cdp.Chosen
	var id int
	return step{
		intent: gate.Intent{Code: asShown(args)},
		refine: func(ctx context.Context, c *call) (err error) {
			if element, err = choose(ctx, c, cmp.Or(args.Ref, ":root")); element.Matches > 1 {
				return usagef("%d elements match; use a selector that matches one, or css", element.Matches)
			}
			c.intent.Frames = []string{element.Frame}
			return err
		},
		act: func(ctx context.Context, a *cdp.Action, c *call) (err error) {
			// Reading the diary marks the secret fields, before an edit can disguise one.
			if _, err = c.on.Diary(ctx); err == nil {
				id, err = a.Edit(ctx, element, change)
			}
			return err
		},
		look: func(ctx context.Context, c *call) (cdp.Sight, error) {
			c.say("Applied as p%d.", id)
			return c.on.Changes(ctx, c.budget())
		},
	}, nil
}

// asShown writes arguments for a person to approve.
func asShown(args any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args) //nolint:errchkjson // They were decoded from JSON.
	return strings.TrimSpace(text.String())
}

type patchesArgs struct {
	Revert Text `json:"revert,omitempty"`
}

func patches(_ *Session, args patchesArgs) (step, error) {
	if args.Revert == "" {
		return step{look: diagnose(wordPatches)}, nil
	}
	var reverted []cdp.Patch
	return step{
		summary: "revert edits",
		intent:  gate.Intent{Effect: gate.Script, Code: asShown(args)},
		refine: func(ctx context.Context, c *call) (err error) {
			if reverted, err = c.on.Patches(ctx); err != nil {
				return err
			}
			switch which := string(args.Revert); which {
			case "all":
			case "last":
				reverted = reverted[max(len(reverted)-1, 0):]
			default:
				reverted = slices.DeleteFunc(reverted, func(patch cdp.Patch) bool { return fmt.Sprint(patch.ID) != strings.TrimPrefix(which, "p") })
			}
			if len(reverted) == 0 {
				return usagef("there is no such edit in force; edits end when the page is loaded again")
			}
			return nil
		},
		act: func(ctx context.Context, a *cdp.Action, c *call) error {
			for _, patch := range slices.Backward(reverted) {
				if err := a.Revert(ctx, patch); err != nil {
					return err
				}
				c.say("Reverted p%d.", patch.ID)
			}
			return nil
		},
	}, nil
}

func wordPatches(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
	inForce, err := c.on.Patches(ctx)
	var diffs []string
	for _, patch := range inForce {
		var diff strings.Builder
		fmt.Fprintf(&diff, "@@ p%d %s", patch.ID, diary.Line(patch.Target, longestLine))
		for _, side := range [][2]string{{"\n- ", patch.Before}, {"\n+ ", patch.After}} {
			for line := range strings.Lines(diary.Text(side[1], c.characters()/2)) {
				diff.WriteString(side[0] + strings.TrimSuffix(line, "\n"))
			}
		}
		diffs = append(diffs, diff.String())
	}
	return cmp.Or(listing(diffs, 2*c.budget(), "revert some to see them"), "No edits are in force."), err
}
