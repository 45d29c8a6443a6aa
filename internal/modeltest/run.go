package modeltest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"yoke/agent/event"
	"yoke/internal/practice"
	"yoke/llm"
)

// Attempt has an agent try a task from the page at url. Its error is for a
// failure that is not the model's, such as a browser that does not start.
type Attempt func(ctx context.Context, task Task, url string) (event.Ended, error)

// StepLimit is how many model calls a task may take: enough to recover from mistakes.
func (t Task) StepLimit() int { return 10 + 2*t.Actions }

// Result is one judged attempt.
type Result struct {
	Task
	Passed  bool          `json:"passed"`
	Reason  string        `json:"reason,omitempty"` // why it did not pass
	Outcome event.Outcome `json:"outcome"`          // the agent's own view, which the judge ignores
	Answer  string        `json:"answer,omitempty"`
	Message string        `json:"message,omitempty"` // why the run was cut short
	Cost
}

// Cost is what attempts took.
type Cost struct {
	Steps   int       `json:"steps"` // model calls
	Usage   llm.Usage `json:"usage"`
	Seconds float64   `json:"seconds"`
}

// Run attempts the task on a fresh site, and judges it.
func (t Task) Run(ctx context.Context, attempt Attempt) (Result, error) {
	site, err := practice.Start(t.seed)
	if err != nil {
		return Result{}, err
	}
	defer site.Close()
	ended, err := attempt(ctx, t, site.URL+t.path)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Task: t, Passed: true, Outcome: ended.Outcome, Answer: ended.Answer, Message: ended.Message,
		Cost: Cost{Steps: ended.Steps, Usage: ended.Usage, Seconds: ended.Took.Seconds()},
	}
	if err := t.Judge(site.State(), ended.Answer); err != nil {
		result.Passed, result.Reason = false, err.Error()
	}
	return result, nil
}

// Select returns the tasks that any of patterns names: by their whole name, by
// the word before its first hyphen, or with wildcards. No patterns name all.
func Select(tasks []Task, patterns []string) ([]Task, error) {
	named := func(task Task, pattern string) bool {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		matched, _ := path.Match(pattern, task.Name) // A malformed pattern names nothing.
		return matched || strings.HasPrefix(task.Name, pattern+"-") && !strings.Contains(pattern, "-")
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(tasks, func(task Task) bool { return named(task, pattern) }) {
			return nil, fmt.Errorf("no task is named %q", pattern)
		}
	}
	return keep(tasks, func(task Task) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return named(task, pattern) })
	}), nil
}

// Sample returns at most n of tasks, evenly spread from the first to the last.
func Sample(tasks []Task, n int) []Task {
	if n >= len(tasks) {
		return tasks
	}
	sample := make([]Task, n)
	for i := range sample {
		sample[i] = tasks[i*(len(tasks)-1)/max(n-1, 1)]
	}
	return sample
}
