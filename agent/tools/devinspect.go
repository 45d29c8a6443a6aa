package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"yoke/cdp"
	"yoke/cdp/devlog"
	"yoke/internal/safetext"
)

// longestLine bounds one line of a report, in characters.
const longestLine = 400

type inspectArgs struct {
	Ref       Text `json:"ref,omitempty" help:"or a CSS selector"`
	Styles    Text `json:"styles,omitempty" help:"properties to compute"`
	Highlight bool `json:"highlight,omitempty"`
	Pick      bool `json:"pick,omitempty"`
}

// choose finds an element by its ref, or by a selector, which may name one that is not drawn.
func choose(ctx context.Context, c *call, name Text) (cdp.Chosen, error) {
	var ref Ref
	if err := ref.UnmarshalJSON(fmt.Appendf(nil, "%q", name)); err != nil {
		ref.Selector = string(name)
	}
	return c.on.Choose(ctx, ref.Number, ref.Selector)
}

func inspect(_ *Session, args inspectArgs) (step, error) {
	if args.Ref == "" && !args.Pick {
		return step{}, usagef("give a ref or a CSS selector, or pick:true to let the person point")
	}
	asked := strings.FieldsFunc(string(args.Styles), func(r rune) bool { return strings.ContainsRune(", ;", r) })
	properties := asked
	if len(asked) == 0 {
		properties = []string{"display", "position", "color", "background-color", "font-size"}
	}
	return step{look: diagnose(func(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
		var element cdp.Chosen
		var err error
		if args.Ref != "" {
			element, err = choose(ctx, c, args.Ref)
		} else if element, err = c.on.Pick(ctx); err == nil {
			diary, err = c.on.Diary(ctx)
		}
		if err != nil {
			return "", err
		}
		found, err := element.Inspect(ctx, properties, diary.Words)
		if err != nil {
			return "", err
		}
		if args.Highlight || args.Pick {
			err = element.Highlight(ctx)
		}
		if element.Matches > 1 {
			found.Selector += fmt.Sprintf(" (the first of %d)", element.Matches)
		}
		return listing(wordInspection(found, asked, diary.Words), c.budget(), "name properties in styles"), err
	})}, nil
}

func wordInspection(found cdp.Inspection, asked []string, w devlog.Words) []string {
	lines := []string{found.Selector, found.HTML, "box: " + found.Box, found.Obstacle, "computed: " + strings.Join(found.Computed, "; ")}
	// A framework gives one function dozens of events.
	types := map[devlog.Frame][]string{}
	for _, listener := range found.Listeners {
		types[listener.At] = append(types[listener.At], listener.Type)
	}
	for _, listener := range found.Listeners {
		if shared := types[listener.At]; shared != nil {
			line := "on " + safetext.Clip(strings.Join(shared, ", "), longestLine/4)
			if listener.At.URL != "" {
				line += ": " + w.Place(listener.At) + " " + listener.At.Code
			}
			lines, types[listener.At] = append(lines, line), nil
		}
	}
	if len(found.Listeners) == 0 {
		lines = append(lines, "no listeners of its own")
	}
	if len(found.Above) > 0 {
		lines = append(lines, "listeners above it: "+strings.Join(found.Above, "; "))
	}
	for _, rule := range found.Rules {
		var declared []string
		for _, d := range rule.Declarations {
			related := func(name string) bool { return strings.HasPrefix(d.Name, name) || strings.HasPrefix(name, d.Name) }
			if len(asked) == 0 || slices.ContainsFunc(asked, related) {
				declared = append(declared, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s)", d.Name, d.Value, d.Remark), " ()"))
			}
		}
		if line := rule.Selector + " { " + strings.Join(declared, "; ") + " }"; len(declared) > 0 && rule.At.URL != "" {
			lines = append(lines, fmt.Sprintf("%s:%d %s", rule.At.URL, rule.At.Line, line))
		} else if len(declared) > 0 {
			lines = append(lines, line)
		}
	}
	return wordLines(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), w)
}

func wordLines(lines []string, w devlog.Words) []string {
	for i, line := range lines {
		lines[i] = w.Line(line, longestLine)
	}
	return lines
}

type sourceArgs struct {
	URL  string `json:"url,omitempty"`
	Find Text   `json:"find,omitempty"`
	Line int    `json:"line,omitempty"`
}

func source(_ *Session, args sourceArgs) (step, error) {
	return step{look: diagnose(func(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
		sources := c.on.Sources(ctx)
		defer sources.Close()
		addresses := named(sources.Addresses(ctx), args.URL, diary.Words)
		switch {
		case len(addresses) == 0:
			return "", usagef("the page has no such file; leave out url to list them")
		case args.Find != "":
			return searchSources(ctx, c, sources, addresses, args.Find, diary.Words), nil
		case len(addresses) > 1 || args.URL == "":
			return listing(wordLines(addresses, diary.Words), c.budget()/2, "narrow with url"), nil
		}
		c.frames = addresses
		text, err := sources.Text(ctx, addresses[0])
		if err != nil {
			return "", err
		}
		return excerpt(strings.Split(text, "\n"), args.Line, c.budget(), diary.Words)
	})}, nil
}

// named returns the file with this name or, if there is none, those whose names contain it.
func named(addresses []string, name string, w devlog.Words) []string {
	if i := slices.IndexFunc(addresses, func(address string) bool { return w.Line(address, longestLine) == w.Line(name, longestLine) }); i >= 0 {
		return addresses[i : i+1]
	}
	return slices.DeleteFunc(addresses, func(address string) bool { return !strings.Contains(w.Line(address, longestLine), name) })
}

func excerpt(lines []string, around, budget int, w devlog.Words) (string, error) {
	const before = 8
	if around > len(lines) {
		return "", usagef("that file has only %d lines", len(lines))
	}
	first := max(around-before, 1)
	var numbered []string
	for i, line := range lines[first-1 : min(len(lines), first+budget/8)] {
		numbered = append(numbered, fmt.Sprintf("%d %s", first+i, w.Text(line, longestLine)))
	}
	numbered = fitting(numbered, budget/2)
	if next := first + len(numbered); next <= len(lines) {
		numbered = append(numbered, fmt.Sprintf("(%d lines in all; line:%d goes on.)", len(lines), next+before))
	}
	return strings.Join(numbered, "\n"), nil
}

func searchSources(ctx context.Context, c *call, sources *cdp.Sources, addresses []string, pattern Text, w devlog.Words) string {
	const mostMatches, mostInLine = 200, 5
	wanted := matcher(pattern)
	var found []string
	for _, address := range addresses {
		text, _ := sources.Text(ctx, address) // A file that is gone holds no match.
		for i, line := range strings.Split(text, "\n") {
			if len(found) >= mostMatches || ctx.Err() != nil {
				break
			}
			for _, at := range wanted.FindAllStringIndex(line, mostInLine) {
				// What matches only before it is blanked would give a secret away.
				code := w.Around(line, at[0])
				entry := fmt.Sprintf("%s:%d %s", w.Line(address, longestLine), i+1, w.Line(code, longestLine))
				if wanted.MatchString(code) && !slices.Contains(found, entry) {
					found, c.frames = append(found, entry), append(c.frames, address)
				}
			}
		}
	}
	return cmp.Or(listing(found, c.budget()/2, "narrow with url"), fmt.Sprintf("Nothing in %d files matches.", len(addresses)))
}
