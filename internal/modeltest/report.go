package modeltest

import (
	"fmt"
	"math"
	"strings"

	"yoke/internal/safetext"
)

// Report is the results of one model on one seed.
type Report struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Context  int    `json:"context"`
	Seed     uint64 `json:"seed"`
	Passed   int    `json:"passed"`
	Total    int    `json:"total"`
	Cost
	Results []Result `json:"results"`
}

// Add counts one more result.
func (r *Report) Add(result Result) {
	r.Results = append(r.Results, result)
	r.Total++
	if result.Passed {
		r.Passed++
	}
	r.Steps += result.Steps
	r.Seconds += result.Seconds
	r.Usage.Input += result.Usage.Input
	r.Usage.Cached += result.Usage.Cached
	r.Usage.Output += result.Usage.Output
	r.Usage.Cost += result.Usage.Cost
}

// Header names the columns of Row.
const Header = "TASK                 RESULT  STEPS  TOKENS IN     OUT     TIME"

// Row is the result as a line of a table, followed by the reason for a failure.
func (r Result) Row() string {
	verdict, why := "pass", ""
	if !r.Passed {
		verdict, why = "FAIL", "\n    "+safetext.Clip(safetext.Line(r.Reason), 200)
		if r.Message != "" {
			why += "\n    " + safetext.Clip(safetext.Line(r.Message), 200)
		}
	}
	return fmt.Sprintf("%-20s %-6s %6d %10d %7d %7.1fs%s", r.Name, verdict, r.Steps, r.Usage.Input, r.Usage.Output, r.Seconds, why)
}

// Summary gives the totals, and how the model did on tasks of each length.
func (r *Report) Summary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s passed %d of %d (%d%%) in %d steps and %.0fs, with %d tokens in and %d out",
		safetext.Line(r.Model), r.Passed, r.Total, 100*r.Passed/max(r.Total, 1), r.Steps, r.Seconds, r.Usage.Input, r.Usage.Output)
	if r.Usage.Cost > 0 {
		fmt.Fprintf(&text, ", for $%.2f", r.Usage.Cost)
	}
	text.WriteString(".\n")
	for _, length := range []struct {
		name        string
		least, most int
	}{{"short tasks (up to 2 actions)", 0, 2}, {"medium tasks (3 to 6)", 3, 6}, {"long tasks (7 or more)", 7, math.MaxInt}} {
		tried := keep(r.Results, func(r Result) bool { return r.Actions >= length.least && r.Actions <= length.most })
		if passed := len(keep(tried, func(r Result) bool { return r.Passed })); len(tried) > 0 {
			fmt.Fprintf(&text, "  %-30s %2d of %-2d  %s\n", length.name, passed, len(tried), advice(passed, len(tried)))
		}
	}
	return text.String()
}

func advice(passed, tried int) string {
	switch {
	case tried < 5:
		return "too few to tell"
	case passed*5 >= tried*4:
		return "good enough"
	case passed*2 >= tried:
		return "usable if you watch it"
	}
	return "not good enough"
}
