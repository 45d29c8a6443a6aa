package workflow

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"yoke/internal/paths"
	"yoke/internal/safetext"
	"yoke/internal/textfile"
)

// Status is how far a row has got.
type Status string

// The states of a row. Only a row that is waiting or has failed is run.
const (
	Waiting Status = "waiting"
	Done    Status = "done"
	Failed  Status = "failed" // and nothing was changed
	Unsure  Status = "unsure" // it may have taken effect, in whole or in part
)

// RowResult is a line of the results file.
type RowResult struct {
	Line   int    `json:"line"`
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
	ID     string `json:"id"`

	values map[string]string
}

// results is the file that says what became of each row, and the only record of it.
type results struct {
	path    string
	columns []string
	rows    []RowResult // the table's, then those that it no longer has
}

// resultsBudget is shared among the rows' details, so that the file can always be read back.
const resultsBudget = textfile.MaxBytes / 2

func openResults(path string, t *Table, w *Workflow) (*results, error) {
	earlier, err := readResults(path)
	if err != nil {
		return nil, err
	}
	r := &results{path: path}
	for _, name := range t.Columns {
		if p, _ := w.parameter(name); !p.Secret {
			r.columns = append(r.columns, name)
		}
	}
	known := map[string]RowResult{}
	for _, past := range earlier {
		known[past.ID] = past
	}
	for _, row := range t.Rows {
		past := known[row.ID]
		r.rows = append(r.rows, RowResult{row.Line, cmp.Or(past.Status, Waiting), past.Detail, row.ID, row.Values})
		delete(known, row.ID)
	}
	for _, past := range earlier {
		if _, left := known[past.ID]; left && (past.Status == Done || past.Status == Unsure) {
			r.rows = append(r.rows, past)
		}
	}
	return r, nil
}

// readResults takes the file back from a spreadsheet too, where a person settles unsure rows.
func readResults(path string) ([]RowResult, error) {
	text, _, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	own := &Workflow{Parameters: []Parameter{{Name: "row_id"}, {Name: "row_status"}, {Name: "row_detail"}}}
	t, err := parseTable(path, text, own, math.MaxInt)
	if err != nil || len(t.Columns) < len(own.Parameters) {
		return nil, fmt.Errorf("%s does not read as a results file, so what was done is unknown; mend it, or move it away to run every row afresh", path)
	}
	var rows []RowResult
	for _, row := range t.Rows {
		status := cmp.Or(Status(strings.ToLower(row.Values["row_status"])), Waiting)
		if !slices.Contains([]Status{Waiting, Done, Failed, Unsure}, status) {
			return nil, &FileError{path, row.Line, fmt.Sprintf("row_status is %q, and must be waiting, done, failed or unsure", status)}
		}
		rows = append(rows, RowResult{Status: status, Detail: row.Values["row_detail"], ID: row.Values["row_id"]})
	}
	return rows, nil
}

func (r *results) save() error {
	// The mark tells a spreadsheet that the file is UTF-8.
	file := bytes.NewBufferString("\ufeff")
	lines := [][]string{slices.Concat([]string{"row_line", "row_status"}, r.columns, []string{"row_detail", "row_id"})}
	// A character takes up to four bytes.
	share := resultsBudget / 4 / len(r.rows)
	for _, row := range r.rows {
		line := []string{"", string(row.Status)}
		if row.Line > 0 {
			line[0] = strconv.Itoa(row.Line)
		}
		for _, name := range r.columns {
			line = append(line, safetext.Cell(safetext.Clip(safetext.Block(row.values[name]), max(share/2/len(r.columns), 2))))
		}
		lines = append(lines, append(line, safetext.Cell(safetext.Clip(safetext.Block(row.Detail), max(share, 2))), row.ID))
	}
	if err := csv.NewWriter(file).WriteAll(lines); err != nil {
		return err
	}
	if err := paths.WritePrivate(r.path, file.Bytes()); err != nil {
		return fmt.Errorf("cannot keep the results, so no more rows are run; close the file if a spreadsheet has it open: %w", err)
	}
	return nil
}
