package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"yoke/cdp"
	"yoke/cdp/devlog"
)

func storage(*Session, struct{}) (step, error) {
	return step{look: diagnose(func(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
		lines, err := c.on.Storage(ctx)
		return cmp.Or(listing(wordLines(lines, diary.Words), c.budget(), "use eval for the rest"), "The page has no cookies and has stored nothing."), err
	})}, nil
}

func perf(*Session, struct{}) (step, error) {
	return step{look: diagnose(func(ctx context.Context, c *call, diary *cdp.Diary) (string, error) {
		report, err := c.on.LoadReport(ctx)
		return strings.Join(wordLines(wordLoad(report, diary.Words), diary.Words), "\n"), err
	})}, nil
}

func wordLoad(r cdp.LoadReport, w devlog.Words) []string {
	const mostScripts, mostRequests = 3, 3
	took := func(milliseconds float64) string {
		if milliseconds == 0 {
			return "not yet"
		}
		return devlog.Duration(time.Duration(milliseconds * float64(time.Millisecond)))
	}
	lines := []string{
		fmt.Sprintf("first byte %s, first paint %s, load %s", took(r.FirstByte), took(r.FirstPaint), took(r.Loaded)),
		fmt.Sprintf("LCP %s %s", took(r.LCP), r.Largest),
		fmt.Sprintf("CLS %.2f %s", r.CLS, r.Shifted),
		"no long tasks",
	}
	if len(r.LongTasks) > 0 {
		lines[len(lines)-1] = fmt.Sprintf("long tasks: %d, the longest %s", len(r.LongTasks), took(slices.Max(r.LongTasks)))
	}
	slices.SortFunc(r.Scripts, func(a, b cdp.SlowScript) int { return cmp.Compare(b.Took, a.Took) })
	for _, script := range r.Scripts[:min(len(r.Scripts), mostScripts)] {
		lines = append(lines, fmt.Sprintf("ran for %s: %s %s", took(script.Took), script.Name, script.URL))
	}

	total := 0
	for _, request := range r.Requests {
		total += request.Size
	}
	lines = append(lines, fmt.Sprintf("%d requests, %s; the slowest and heaviest:", len(r.Requests), devlog.Size(total)))
	slowest := slices.SortedFunc(slices.Values(r.Requests), func(a, b cdp.TimedRequest) int { return cmp.Compare(b.Took, a.Took) })
	heaviest := slices.SortedFunc(slices.Values(r.Requests), func(a, b cdp.TimedRequest) int { return cmp.Compare(b.Size, a.Size) })
	count := min(len(r.Requests), mostRequests)
	for _, request := range slices.Concat(slowest[:count], heaviest[:count]) {
		line := w.Request(request.Request())
		if request.Blocking {
			line += " (blocks rendering)"
		}
		if !slices.Contains(lines, line) && !request.Request().IsFavicon() {
			lines = append(lines, line)
		}
	}
	return lines
}

type emulateArgs struct {
	Device  string `json:"device,omitempty" enum:"phone tablet"`
	Width   int    `json:"width,omitempty"`
	Height  int    `json:"height,omitempty"`
	Network string `json:"network,omitempty" enum:"offline 3g 4g"`
	CPU     int    `json:"cpu,omitempty"`
	Scheme  string `json:"scheme,omitempty" enum:"dark light"`
}

func (e emulateArgs) String() string {
	var parts []string
	add := func(given bool, format string, values ...any) {
		if given {
			parts = append(parts, fmt.Sprintf(format, values...))
		}
	}
	add(e.Device != "", "a %s", e.Device)
	add(e.Width > 0, "a width of %d", e.Width)
	add(e.Height > 0, "a height of %d", e.Height)
	add(e.Network == "offline", "being offline")
	add(e.Network != "" && e.Network != "offline", "a %s network", e.Network)
	add(e.CPU > 0, "a processor %d times slower", e.CPU)
	add(e.Scheme != "", "a %s colour scheme", e.Scheme)
	return strings.Join(parts, ", ")
}

func emulate(_ *Session, args emulateArgs) (step, error) {
	const largestScreen, slowestCPU = 8000, 20
	if min(args.Width, args.Height, args.CPU) < 0 || max(args.Width, args.Height) > largestScreen || args.CPU > slowestCPU {
		return step{}, usagef("width and height go up to %d, and cpu up to %d times slower", largestScreen, slowestCPU)
	}
	return step{look: func(ctx context.Context, c *call) (cdp.Sight, error) {
		if err := c.on.Emulate(ctx, cdp.Emulation(args)); err != nil {
			return cdp.Sight{}, err
		}
		if args == (emulateArgs{}) {
			c.say("Emulation is off.")
		} else {
			c.say("This tab emulates %s, until %s. Reload to see the effect on the load.", args,
				map[bool]string{true: "you turn emulation off", false: "emulate is called with nothing"}[c.byPerson])
		}
		return c.on.Changes(ctx, c.budget())
	}}, nil
}
