package tools

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/tokens"
)

func devTools() []*Tool {
	return []*Tool{
		define(Tool{Name: "console", Effect: gate.Inspect, Core: true, Description: "Console messages and exceptions."}, console),
		define(Tool{Name: "network", Effect: gate.Inspect, Core: true, Description: "Requests, failures first. id: one in detail."}, network),
		define(Tool{Name: "eval", Effect: gate.Script, Core: true, Description: "Run JavaScript in the page."}, eval),
		define(Tool{Name: "inspect", Effect: gate.Inspect, Description: "An element's HTML, box, CSS and listeners. pick: the person points."}, inspect),
		define(Tool{Name: "edit", Effect: gate.Script, Description: "Try a fix: add css, or change an element."}, edit),
		define(Tool{Name: "patches", Effect: gate.Inspect, changes: true, Description: "Show the edits as a diff. revert: an id, last or all."}, patches),
		define(Tool{Name: "source", Effect: gate.Inspect, Description: "List, search or read the page's HTML, scripts and CSS."}, source),
		define(Tool{Name: "storage", Effect: gate.Inspect, Description: "List storage keys and cookie names."}, storage),
		define(Tool{Name: "perf", Effect: gate.Inspect, Description: "Report on the load: LCP, CLS, long tasks, heavy requests."}, perf),
		define(Tool{Name: "emulate", Effect: gate.Inspect, changes: true, Description: "Emulate a device or slowness. What is left out is reset."}, emulate),
		define(Tool{Name: "page_tools", Effect: gate.Read, changes: true, Description: "List or call the page's WebMCP tools."}, pageTools),
	}
}

// diagnose is a look whose text is worded by the tab's diary, which blanks credentials.
func diagnose(word func(ctx context.Context, c *call, diary *cdp.Diary) (string, error)) func(context.Context, *call) (cdp.Sight, error) {
	return func(ctx context.Context, c *call) (cdp.Sight, error) {
		diary, err := c.on.Diary(ctx)
		if err != nil {
			return cdp.Sight{}, err
		}
		for _, r := range diary.Requests {
			r.Body = gate.HideSecrets(r.ContentType(), r.Body)
		}
		text, err := word(ctx, c, diary)
		return cdp.Sight{Text: text, Frames: append(c.on.Frames(), c.frames...)}, err
	}
}

// matcher takes a regular expression, or else plain text, in any case.
func matcher(pattern Text) *regexp.Regexp {
	if compiled, err := regexp.Compile("(?i)" + regexp.QuoteMeta(string(pattern)) + "|" + string(pattern)); err == nil {
		return compiled
	}
	return regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(string(pattern), "")))
}

// fitting returns as many of the first lines as fit a budget of tokens, and at least one.
func fitting(lines []string, budget int) []string {
	for i, line := range lines {
		if budget -= tokens.Estimate(line) + 1; budget < 0 {
			return lines[:max(i, 1)]
		}
	}
	return lines
}

// listing joins the lines that fit a budget, and says how many did not.
func listing(lines []string, budget int, advice string) string {
	shown := fitting(lines, budget)
	text := strings.Join(shown, "\n")
	if left := len(lines) - len(shown); left > 0 {
		text += fmt.Sprintf("\n(%d more left out; %s.)", left, advice)
	}
	return text
}

// characters is how much of one long text a reply may hold. Code and data take a token for about every two characters.
func (c *call) characters() int { return 2 * c.budget() }
