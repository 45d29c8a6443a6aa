package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"yoke/cdp"
	"yoke/cdp/devlog"
)

const (
	deepestStack = 4
	// mostResolved bounds the errors whose stacks are looked up.
	mostResolved = 10
	// glimpse is how much of a failed response's body the list of requests shows, for the first few.
	glimpse, mostGlimpses = 200, 5
)

type consoleArgs struct {
	Level  string `json:"level,omitempty" enum:"error warn"`
	Filter Text   `json:"filter,omitempty"`
}

func console(_ *Session, args consoleArgs) (step, error) {
	least := map[string]devlog.Level{"error": devlog.Error, "warn": devlog.Warning}[args.Level]
	wanted := matcher(args.Filter)
	return step{look: diagnose(func(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
		// The filter sees only blanked text, or it could be used to guess a secret.
		messages := slices.DeleteFunc(slices.Clone(diary.Messages), func(m devlog.Message) bool {
			return m.Level < least || args.Filter != "" && !wanted.MatchString(diary.Message(m))
		})
		slices.SortStableFunc(messages, func(a, b devlog.Message) int { return cmp.Compare(b.Level, a.Level) })
		text := wordMessages(ctx, c, diary, messages)
		if len(messages) == 0 {
			text = "The console is empty."
			if len(diary.Messages) > 0 {
				text = fmt.Sprintf("None of the console's %d messages matches.", len(diary.Messages))
			}
		}
		if diary.MessagesDropped > 0 {
			text += fmt.Sprintf("\n(%d older or oversized messages were not kept.)", diary.MessagesDropped)
		}
		return text, nil
	})}, nil
}

// wordMessages words the first errors and warnings, then the newest of the rest.
func wordMessages(ctx context.Context, c *call, diary *cdp.Diary, messages []devlog.Message) string {
	resolveStacks(ctx, c, diary, messages)
	budget := c.budget() / 2
	var problems, chatter []string
	for _, m := range messages {
		if m.Level > devlog.Info && len(problems) < budget {
			problems = append(problems, diary.Message(m))
		}
	}
	for _, m := range slices.Backward(messages) {
		if m.Level == devlog.Info && len(chatter) < budget/4 {
			chatter = append(chatter, diary.Message(m))
		}
	}
	problems, chatter = fitting(problems, budget), fitting(chatter, budget/2)
	slices.Reverse(chatter)
	lines := slices.Concat(problems, chatter)
	if left := len(messages) - len(lines); left > 0 {
		lines = append(lines, fmt.Sprintf("(%d more left out; narrow with level or filter.)", left))
	}
	return strings.Join(lines, "\n")
}

// resolveStacks shortens the stacks, and takes those of the first errors through their source maps.
func resolveStacks(ctx context.Context, c *call, diary *cdp.Diary, messages []devlog.Message) {
	var sources *cdp.Sources
	for i := range messages {
		m := &messages[i]
		m.Stack = m.Stack[:min(len(m.Stack), deepestStack)]
		if m.Level != devlog.Error || len(m.Stack) == 0 || i >= mostResolved {
			continue
		}
		if sources == nil {
			sources = c.on.Sources(ctx)
			defer sources.Close()
		}
		for depth, frame := range m.Stack {
			if m.Stack[depth] = sources.Resolve(ctx, frame, diary.Words); depth > 1 {
				m.Stack[depth].Code = ""
			}
		}
	}
}

type networkArgs struct {
	ID     Text `json:"id,omitempty"`
	Filter Text `json:"filter,omitempty"`
	HAR    bool `json:"har,omitempty"`
}

func network(_ *Session, args networkArgs) (step, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(string(args.ID)), "r"))
	if args.ID != "" && (err != nil || number < 1) {
		return step{}, usagef("an id is what starts a request's line, such as r3; leave it out to list them")
	}
	wanted := matcher(args.Filter)
	return step{look: diagnose(func(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
		if args.ID != "" {
			return requestInDetail(ctx, c, diary, number)
		}
		all, err := withEarlier(ctx, c, diary)
		if err != nil {
			return "", err
		}
		matching := slices.DeleteFunc(slices.Clone(all), func(r *devlog.Request) bool {
			return args.Filter != "" && !wanted.MatchString(diary.Request(r))
		})
		switch {
		case len(matching) == 0:
			return fmt.Sprintf("None of the page's %d requests matches.", len(all)), nil
		case args.HAR:
			return saveHAR(ctx, c, diary, matching)
		}
		return listRequests(ctx, c, diary, matching), nil
	})}, nil
}

// withEarlier adds the requests that the page made before its log began.
func withEarlier(ctx context.Context, c *call, diary *cdp.Diary) ([]*devlog.Request, error) {
	if diary.RequestsDropped > 0 || len(diary.Requests) > 0 && diary.Requests[0].Type == "document" {
		return diary.Requests, nil
	}
	timed, err := c.on.TimedRequests(ctx)
	var earlier []*devlog.Request
	for _, entry := range timed {
		if r := entry.Request(); !slices.ContainsFunc(diary.Requests, func(logged *devlog.Request) bool { return logged.URL == r.URL }) && !r.IsFavicon() {
			r.Explain(diary.Messages)
			earlier = append(earlier, r)
		}
	}
	return append(earlier, diary.Requests...), err
}

func listRequests(ctx context.Context, c *call, diary *cdp.Diary, requests []*devlog.Request) string {
	rank := func(r *devlog.Request) int {
		return slices.Index([]bool{r.Failed(), !r.Done, r.Type == "document" || r.Type == "fetch" || r.Type == "xhr", true}, true)
	}
	slices.SortStableFunc(requests, func(a, b *devlog.Request) int { return cmp.Compare(rank(a), rank(b)) })
	lines := make([]string, len(requests))
	for i, r := range requests {
		lines[i] = diary.Request(r)
		if r.Status >= 400 && i < mostGlimpses && r.MimeType != "text/html" {
			if body := c.bodyOf(ctx, r); len(body) > 0 && !devlog.IsBinary(body) {
				lines[i] += "\n  " + diary.Line(string(body), glimpse)
			}
		}
	}
	text := listing(lines, c.budget()/2, "narrow with filter")
	if slices.ContainsFunc(requests, func(r *devlog.Request) bool { return r.Number == 0 }) {
		text += "\n(Those without an id were made before Dev mode began; reload for their details.)"
	}
	if diary.RequestsDropped > 0 {
		text += "\n(The oldest requests were not kept.)"
	}
	return text
}

func requestInDetail(ctx context.Context, c *call, diary *cdp.Diary, number int) (string, error) {
	i := slices.IndexFunc(diary.Requests, func(r *devlog.Request) bool { return r.Number == number })
	if i < 0 {
		return "", usagef("this page has no request r%d; leave out id to list them", number)
	}
	r := diary.Requests[i]
	if len(r.Initiator) > 0 {
		sources := c.on.Sources(ctx)
		defer sources.Close()
		r.Initiator[0] = sources.Resolve(ctx, r.Initiator[0], diary.Words)
	}
	text := paginate(diary.Detail(r), c.budget())
	if len(text) > 1 {
		text[0] += "\n(More headers are left out.)"
	}
	if body := c.bodyOf(ctx, r); body != nil {
		return text[0] + "\n" + diary.Body(body, c.characters()), nil
	} else if r.Status > 0 {
		return text[0] + "\n(The body is left out: it is over 4 MB, unfinished, or no longer kept.)", nil
	}
	return text[0], nil
}

func saveHAR(ctx context.Context, c *call, diary *cdp.Diary, requests []*devlog.Request) (string, error) {
	logged := slices.DeleteFunc(requests, func(r *devlog.Request) bool { return r.Began.IsZero() })
	if len(logged) == 0 {
		return "", usagef("these requests were made before Dev mode began; reload the page, then save them")
	}
	archive, err := diary.HAR(logged, func(r *devlog.Request) []byte { return c.bodyOf(ctx, r) })
	if err != nil {
		return "", err
	}
	path, err := SaveNew(c.session.options.Downloads, "network-*.har", archive)
	return fmt.Sprintf("Saved %d requests to %s", len(logged), path), err
}

// bodyOf returns a response's body, and notes its address for the gate.
func (c *call) bodyOf(ctx context.Context, r *devlog.Request) []byte {
	body := c.on.Body(ctx, r)
	if len(body) > 0 {
		c.frames = append(c.frames, r.URL)
	}
	return body
}
