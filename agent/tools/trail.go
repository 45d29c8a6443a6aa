package tools

import (
	"context"
	"time"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/cdp"
)

// beginTrail notes what a call is aimed at, before the page reacts. Only the agent's runs are kept, so only they pay for it.
func (c *call) beginTrail(ctx context.Context) {
	if c.session.options.Host == nil {
		return
	}
	page := c.on.Page()
	trail := &event.Trail{Tab: page.Tab, From: page.URL, Public: c.on.Public()}
	if len(c.numbers) > 0 {
		trail.Spots, _ = c.on.Spots(ctx, c.numbers...) // Without them the action still runs, but cannot be saved.
	}
	c.result.Trail = trail
}

func (c *call) endTrail(outcome cdp.Outcome) {
	trail := c.result.Trail
	if trail == nil {
		return
	}
	trail.To, trail.Wrote, trail.Status = c.on.Page().URL, outcome.Wrote, outcome.Rejected
	trail.Unknown, trail.Dialog, trail.Fetched = len(outcome.Unanswered) > 0, outcome.Dialog != nil, len(outcome.Downloads) > 0
	if len(outcome.Opened) > 0 {
		trail.Opened = outcome.Opened[0].Page().Tab
	}
}

func (c *call) noteSet(fields int) {
	if trail := c.result.Trail; trail != nil {
		trail.Set = fields
	}
}

func (c *call) noteChange(page cdp.Page, sight cdp.Sight) {
	if trail := c.result.Trail; trail != nil {
		trail.To, trail.Changed = page.URL, sight.Text != ""
	}
}

// Survey is what a workflow's step looks for its target in.
type Survey struct {
	Page       cdp.Page
	Spots      []cdp.Spot
	Complaints []string // the error messages in sight
}

// SurveyOptions says what a survey takes in.
type SurveyOptions struct {
	Spots, Complaints bool
	Text              string        // list plain text that holds these words, in place of the controls
	After             time.Duration // first wait this long for the page to change
}

// Survey looks at the current tab. The gate judges it as it does a snapshot.
func (s *Session) Survey(ctx context.Context, options SurveyOptions) (Survey, error) {
	var survey Survey
	look := func(ctx context.Context, c *call) (sight cdp.Sight, err error) {
		if options.After > 0 {
			err = c.on.AwaitChange(ctx, options.After)
		}
		if err == nil && options.Complaints {
			survey.Complaints, err = c.on.Complaints(ctx)
		}
		switch {
		case err != nil:
		case options.Spots:
			survey.Spots, sight, err = c.on.Survey(ctx, options.Text)
		default:
			sight.Page, err = c.on.Refresh(ctx)
			sight.Frames = c.on.Frames()
		}
		return sight, err
	}
	result := s.carryOut(ctx, Lookup("snapshot"), step{intent: gate.Intent{Effect: gate.Read}, look: look}, false)
	if result.Err != nil {
		return Survey{}, result.Err
	}
	survey.Page = result.Page
	return survey, nil
}
