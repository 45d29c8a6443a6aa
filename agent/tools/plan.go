package tools

import (
	"context"
	"slices"
	"strings"

	"yoke/internal/safetext"
)

const mostPlanSteps = 50

// Host is the agent, for the tools that speak to it. Each method returns what the model is told.
type Host interface {
	// Plan replaces the plan, whose first done steps are finished.
	Plan(ctx context.Context, steps, sites []string, done int) (string, error)
	// HandOver gives the browser to the person before the model's next turn.
	HandOver(ctx context.Context, reason string) (string, error)
	Ask(ctx context.Context, question string, options []string) (string, error)
	Note(text string, replace bool) (string, error)
	Done(ctx context.Context, claim Claim) (string, error)
	// Attachment returns the text of a file that was attached or downloaded, or without a name lists them.
	Attachment(ctx context.Context, name string) (string, error)
}

// Claim is the model's own account of how a run ended.
type Claim struct {
	Answer  Text   `json:"answer"`
	Outcome string `json:"outcome,omitempty" enum:"success partial failed"`
	Proof   Text   `json:"proof,omitempty"`
}

func agentTools() []*Tool {
	own := func(name string, core bool, description string) Tool {
		return Tool{Name: name, AgentOnly: true, Core: core, Description: description}
	}
	return []*Tool{
		define(own("plan", true, "Set or revise the plan. sites: other sites it needs. done: steps finished."), plan),
		define(own("note", true, "Keep facts and progress. Old results get dropped, notes stay."), note),
		define(own("hand_over", true, "Have the person do a sign-in, code or CAPTCHA."), handOver),
		define(own("done", false, "End the task. proof: exact words on the page that show success."), done),
		define(own("ask", false, "Ask the person what only they can know."), ask),
		define(own("attachments", false, "Read an attached or downloaded file, or list them."), attachments),
	}
}

func hosted(summary string, work func(context.Context) (string, error)) (step, error) {
	return step{summary: summary, plain: func(ctx context.Context, _ *call) (string, error) { return work(ctx) }}, nil
}

func filledLines(texts []Text) []string {
	lines := plainStrings(texts)
	for i, line := range lines {
		lines[i] = safetext.Line(line)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

type planArgs struct {
	Steps []Text `json:"steps"`
	Sites []Text `json:"sites,omitempty"`
	Done  int    `json:"done,omitempty"`
}

func plan(s *Session, args planArgs) (step, error) {
	steps := filledLines(args.Steps)
	if len(steps) == 0 || len(steps) > mostPlanSteps {
		return step{}, usagef("give from 1 to %d steps", mostPlanSteps)
	}
	return hosted("plan", func(ctx context.Context) (string, error) {
		return s.options.Host.Plan(ctx, steps, filledLines(args.Sites), min(max(args.Done, 0), len(steps)))
	})
}

type noteArgs struct {
	Text    Text `json:"text"`
	Replace bool `json:"replace,omitempty"`
}

func note(s *Session, args noteArgs) (step, error) {
	text := strings.TrimSpace(string(args.Text))
	if text == "" && !args.Replace {
		return step{}, usagef("give the text to keep")
	}
	return hosted("note", func(context.Context) (string, error) { return s.options.Host.Note(text, args.Replace) })
}

type handOverArgs struct {
	Reason Text `json:"reason"`
}

func handOver(s *Session, args handOverArgs) (step, error) {
	return hosted("hand over", func(ctx context.Context) (string, error) {
		return s.options.Host.HandOver(ctx, safetext.Line(string(args.Reason)))
	})
}

func done(s *Session, claim Claim) (step, error) {
	return hosted("finish", func(ctx context.Context) (string, error) { return s.options.Host.Done(ctx, claim) })
}

type askArgs struct {
	Question Text   `json:"question"`
	Options  []Text `json:"options,omitempty"`
}

func ask(s *Session, args askArgs) (step, error) {
	question := strings.TrimSpace(string(args.Question))
	if question == "" {
		return step{}, usagef("give the question")
	}
	return hosted("ask the person", func(ctx context.Context) (string, error) {
		return s.options.Host.Ask(ctx, question, filledLines(args.Options))
	})
}

type attachmentsArgs struct {
	Name string `json:"name,omitempty"`
	Page int    `json:"page,omitempty"`
}

func attachments(s *Session, args attachmentsArgs) (step, error) {
	summary := "list the files"
	if args.Name != "" {
		summary = "read " + safetext.Clip(safetext.Line(args.Name), 60)
	}
	return hosted(summary, func(ctx context.Context) (string, error) {
		text, err := s.options.Host.Attachment(ctx, args.Name)
		if err != nil {
			return "", err
		}
		return s.PageOfText(text, args.Page)
	})
}
