package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/safetext"
	"yoke/internal/tokens"
)

const (
	// largestSnapshot is a page of a full snapshot for a client that has set no budget, in tokens.
	largestSnapshot = 400_000
	longestWait     = 120 * time.Second
	defaultWait     = 10 * time.Second
)

func seeingTools() []*Tool {
	return []*Tool{
		define(Tool{Name: "snapshot", Effect: gate.Read, Description: "See the screen again, or the full page."}, snapshot),
		define(Tool{Name: "find", Effect: gate.Read, Core: true, Description: "Search the whole page for text or a control."}, find),
		define(Tool{Name: "read", Effect: gate.Read, Core: true, Description: "Read the whole page, or url, as Markdown."}, read),
		define(Tool{Name: "selection", Effect: gate.Read, Description: "Read the person's selected text."}, selection),
		define(Tool{Name: "wait", Effect: gate.Read, Description: "Wait for text to appear or go."}, wait),
		define(Tool{Name: "screenshot", Effect: gate.Read, Description: "Picture the screen or the full page. marks: with refs."}, screenshot),
		define(Tool{Name: "pdf", Effect: gate.Read, changes: true, Description: "Download the page as a PDF."}, savePDF),
	}
}

func view(ctx context.Context, c *call) (cdp.Sight, error) { return c.on.View(ctx, c.budget()) }

type snapshotArgs struct {
	Full bool `json:"full,omitempty"`
	Page int  `json:"page,omitempty"`
}

func snapshot(s *Session, args snapshotArgs) (step, error) {
	if !args.Full && args.Page <= 1 {
		return step{look: view}, nil
	}
	size := largestSnapshot
	if budget, limited := s.viewTokens(); limited {
		size = 2 * budget
	}
	return step{look: func(ctx context.Context, c *call) (cdp.Sight, error) {
		sight, err := c.on.Full(ctx)
		return pageOf(sight, err, args.Page, size)
	}}, nil
}

// pageOf cuts one page out of a long sight, at the ends of lines, and says how to get the next.
func pageOf(sight cdp.Sight, err error, wanted, size int) (cdp.Sight, error) {
	if err != nil {
		return sight, err
	}
	wanted = max(wanted, 1)
	pages := paginate(sight.Text, size)
	if wanted > 1 && len(pages) == 1 {
		return cdp.Sight{Page: sight.Page}, usagef("there is only one page")
	} else if wanted > len(pages) {
		return cdp.Sight{Page: sight.Page}, usagef("there are only %d pages", len(pages))
	}
	sight.Text = sight.Page.Heading() + "\n" + pages[wanted-1]
	switch {
	case wanted < len(pages):
		sight.Text += fmt.Sprintf("\n(Page %d of %d. Call again with page:%d for more.)", wanted, len(pages), wanted+1)
	case wanted > 1:
		sight.Text += fmt.Sprintf("\n(Page %d of %d.)", wanted, wanted)
	}
	return sight, nil
}

func paginate(text string, size int) []string {
	var pages []string
	for {
		if len(text) <= size || len(text) <= 8*size && tokens.Estimate(text) <= size {
			return append(pages, text)
		}
		head, rest := tokens.Split(text, size)
		if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
			head, rest = text[:end], text[end+1:]
		}
		pages, text = append(pages, head), rest
	}
}

type findArgs struct {
	Query Text `json:"query"`
}

func find(_ *Session, args findArgs) (step, error) {
	query := strings.TrimSpace(string(args.Query))
	if query == "" {
		return step{}, usagef("give words to look for")
	}
	return step{summary: fmt.Sprintf("find %q", safetext.Clip(query, 60)), look: func(ctx context.Context, c *call) (cdp.Sight, error) {
		sight, err := c.on.Find(ctx, query)
		if pages := paginate(sight.Text, c.budget()); len(pages) > 1 {
			sight.Text = pages[0] + "\n(More matches follow; narrow the query.)"
		}
		if err == nil {
			sight.Text = cmp.Or(sight.Text, "Nothing on the page matches. A long list may load more as it scrolls.")
		}
		return sight, err
	}}, nil
}

type readArgs struct {
	Page   int    `json:"page,omitempty"`
	Links  bool   `json:"links,omitempty"`
	URL    string `json:"url,omitempty"`
	Public bool   `json:"public,omitempty"`
}

func read(_ *Session, args readArgs) (step, error) {
	var st step
	if args.URL != "" {
		st = open(args.URL)
		st.summary = strings.Replace(st.summary, "open", "read", 1)
		st.tab = tabChoice{fresh: true, aside: true, public: args.Public}
	}
	st.look = func(ctx context.Context, c *call) (cdp.Sight, error) {
		sight, err := c.readDocument(ctx, args.Links)
		return pageOf(sight, err, args.Page, 2*c.budget())
	}
	return st, nil
}

func selection(*Session, struct{}) (step, error) {
	return step{look: func(ctx context.Context, c *call) (cdp.Sight, error) {
		sight, err := c.on.Selection(ctx)
		if pages := paginate(sight.Text, 2*c.budget()); len(pages) > 1 {
			sight.Text = pages[0] + "\n(The selection goes on; use read for the rest.)"
		}
		if err == nil {
			sight.Text = cmp.Or(sight.Text, "Nothing is selected.")
		}
		return sight, err
	}}, nil
}

type waitArgs struct {
	Text    Text    `json:"text"`
	Gone    bool    `json:"gone,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
}

func wait(_ *Session, args waitArgs) (step, error) {
	if strings.TrimSpace(string(args.Text)) == "" || args.Seconds < 0 || args.Seconds > longestWait.Seconds() {
		return step{}, usagef("give the text to wait for, and at most %.0f seconds", longestWait.Seconds())
	}
	limit := cmp.Or(time.Duration(args.Seconds*float64(time.Second)), defaultWait)
	return step{summary: fmt.Sprintf("wait for %q", safetext.Clip(string(args.Text), 60)), look: func(ctx context.Context, c *call) (cdp.Sight, error) {
		happened, err := c.on.WaitFor(ctx, string(args.Text), args.Gone, limit)
		if err != nil {
			return cdp.Sight{}, err
		}
		state := "on the page"
		if happened == args.Gone {
			state = "not on the page"
		}
		sight, err := c.on.Changes(ctx, c.budget())
		if !happened {
			return sight, cmp.Or(err, fmt.Errorf("after %s, the text is still %s", limit, state))
		}
		c.say("The text is %s.", state)
		return sight, err
	}}, nil
}

type screenshotArgs struct {
	Full  bool `json:"full,omitempty"`
	Marks bool `json:"marks,omitempty"`
}

func screenshot(_ *Session, args screenshotArgs) (step, error) {
	return step{look: func(ctx context.Context, c *call) (sight cdp.Sight, err error) {
		c.result.Image, err = c.on.Screenshot(ctx, cdp.Shot{FullPage: args.Full, Marks: args.Marks})
		return cdp.Sight{Text: c.on.Page().Heading(), Frames: c.on.Frames()}, err
	}}, nil
}

func savePDF(s *Session, _ struct{}) (step, error) {
	return step{look: func(ctx context.Context, c *call) (cdp.Sight, error) {
		document, err := c.on.PDF(ctx)
		if err == nil { // Before it is saved, since a file in that folder can be uploaded.
			err = c.reveal(ctx, c.on.Page().URL, c.on.Frames()...)
		}
		if err != nil {
			return cdp.Sight{}, err
		}
		if c.byPerson || s.options.ReturnsPDF {
			c.result.PDF = document
			return cdp.Sight{Text: c.on.Page().Heading()}, nil
		}
		path, err := SaveNew(s.options.Downloads, "page-*.pdf", document)
		return cdp.Sight{Text: "Saved " + path}, err
	}}, nil
}

// SaveNew writes a file in folder, under a name that fits pattern and that no other has.
func SaveNew(folder, pattern string, data []byte) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("making the downloads folder: %w", err)
	}
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	return file.Name(), cmp.Or(err, file.Close())
}
