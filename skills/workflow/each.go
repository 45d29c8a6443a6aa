package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"yoke/agent/event"
)

// mostFailures in a row mean that the fault is not in the rows.
const mostFailures = 3

// Batch is a replay for each row of a table.
type Batch struct {
	Replay
	Table   *Table
	Results string // the path of the results file
	// Progress hears of each row that is run, with its place among all of them.
	Progress func(number int, result RowResult)
}

// Tally is what a batch has come to, earlier runs included.
type Tally struct {
	Rows    []RowResult `json:"rows"`
	Results string      `json:"results"`
	Skipped int         `json:"skipped"`          // rows that an earlier run did
	Totals  []int       `json:"totals,omitempty"` // see Table.Totals
	// Stop is the replay that ended the batch early, if one did.
	Stop event.Ended `json:"-"`
	// Repairs are the steps that were mended on the way.
	Repairs []Repair `json:"-"`
}

// Count returns how many rows have a status.
func (t Tally) Count(status Status) int {
	return len(slices.DeleteFunc(slices.Clone(t.Rows), func(row RowResult) bool { return row.Status != status }))
}

// Complete reports whether every row is done.
func (t Tally) Complete() bool { return t.Count(Done) == len(t.Rows) }

func (t Tally) String() string {
	var words strings.Builder
	fmt.Fprintf(&words, "%d of %d rows done", t.Count(Done), len(t.Rows))
	if t.Skipped > 0 {
		fmt.Fprintf(&words, " (%d of them earlier)", t.Skipped)
	}
	for _, status := range []Status{Failed, Unsure, Waiting} {
		if n := t.Count(status); n > 0 {
			fmt.Fprintf(&words, ", %d %s", n, status)
		}
	}
	words.WriteString(". Results: " + t.Results)
	if len(t.Totals) > 0 {
		words.WriteString("\n" + leftOut(t.Totals))
	}
	if t.Count(Unsure) > 0 {
		words.WriteString("\nAn unsure row may have taken effect, and is not run again. Check it on the site, then set its row_status to done or waiting.")
	}
	if t.Count(Failed)+t.Count(Waiting) > 0 {
		words.WriteString("\nThe same command runs the rows that failed or are waiting.")
	}
	return words.String()
}

// Batch reads a table for a workflow, and checks that with set and the defaults it gives every value.
func (l Library) Batch(ctx context.Context, w *Workflow, path string, set map[string]string) (Batch, error) {
	given, err := w.Given(set)
	if err != nil {
		return Batch{}, err
	}
	t, err := ReadTable(path, w)
	if err != nil {
		return Batch{}, err
	}
	for _, name := range t.Columns {
		if _, twice := given[name]; twice {
			return Batch{}, fmt.Errorf("both %s and --set give %s; drop one", path, name)
		}
		given[name] = t.Rows[0].Values[name]
	}
	// A misspelt heading must not send every row to the default.
	if missing := w.Missing(given); len(missing) > 0 && len(t.Unused) > 0 {
		return Batch{}, fmt.Errorf("%s has no column for %s, and its column %.40q is no parameter; rename the column, or give --set %s=VALUE",
			path, (&Workflow{Parameters: missing}).ParameterNames(), t.Unused[0], missing[0].Name)
	}
	values, err := l.Values(ctx, w, given)
	results := strings.TrimSuffix(path, filepath.Ext(path)) + "." + w.Name + ".results.csv"
	return Batch{Replay: Replay{Workflow: w, Values: values}, Table: t, Results: results}, err
}

// Run replays the rows that are still to do. A row is marked unsure before
// anything of it is sent, so however the process ends, none is done twice.
func (b Batch) Run(ctx context.Context, runner Runner) (tally Tally, err error) {
	lock := flock.New(b.Results + ".lock")
	if held, err := lock.TryLock(); err != nil {
		return tally, fmt.Errorf("cannot write the results beside the rows: %w", err)
	} else if !held {
		return tally, fmt.Errorf("another yoke is working through %s", b.Table.Path)
	}
	defer func() { err = errors.Join(err, os.Remove(lock.Path()), lock.Close()) }()
	file, err := openResults(b.Results, b.Table, b.Workflow)
	if err != nil {
		return tally, err
	}
	tally = Tally{Rows: file.rows[:len(b.Table.Rows)], Results: b.Results, Totals: b.Table.Totals}
	tally.Skipped = tally.Count(Done)
	err, failures, original := file.save(), 0, b.Workflow
	for i := 0; i < len(tally.Rows) && err == nil && ctx.Err() == nil && tally.Stop.Outcome == ""; i++ {
		row := &tally.Rows[i]
		if row.Status == Done || row.Status == Unsure {
			continue
		}
		report := b.runRow(ctx, runner, row, file)
		if err = file.save(); b.Progress != nil {
			b.Progress(i+1, *row)
		}
		if failures++; row.Status == Done {
			failures = 0
		}
		b.Raise = false
		if b.Tab = cmp.Or(report.Tab, b.Tab); row.Status == Done && len(report.Repairs) > 0 && b.Workflow == original {
			if mended, err := original.repaired(report.Repairs); err == nil { // Else each row is mended afresh.
				b.Workflow, tally.Repairs = mended, report.Repairs
			}
		}
		if failures == mostFailures || report.Unknown || report.Outcome == event.NeedsPerson || report.Outcome == event.Stopped {
			tally.Stop = report.Ended
		}
	}
	return tally, err
}

func (b Batch) runRow(ctx context.Context, runner Runner, row *RowResult, file *results) Report {
	replay := b.Replay
	replay.Values = maps.Clone(b.Values)
	maps.Copy(replay.Values, row.values)
	replay.Mend = b.Mend && !b.GivesSecret()
	replay.Sending = func() error {
		if row.Status == Unsure {
			return nil
		}
		row.Status, row.Detail = Unsure, "yoke ended while this row was under way"
		return file.save()
	}
	report := replay.runAs(ctx, runner, fmt.Sprintf("%s, line %d", b.Workflow.Title(), row.Line))
	switch row.Detail = cmp.Or(report.Message, report.Answer); {
	case report.Outcome == event.Success:
		row.Status, row.Detail = Done, strings.TrimPrefix(report.Answer, b.Workflow.Name+" is done.")
	case report.Sent || report.Unknown:
		row.Status = Unsure
	case report.Outcome == event.Stopped:
		row.Status = Waiting
	default:
		row.Status = Failed
	}
	return report
}
