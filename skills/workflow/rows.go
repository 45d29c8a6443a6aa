package workflow

import (
	"cmp"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"yoke/internal/textfile"
)

// Limits of a file of rows.
const (
	MaxRows = 10_000
	// lastHeaderLine is how far down the header is looked for.
	lastHeaderLine = 50
)

// Row is one line of a table, as values for a workflow.
type Row struct {
	Line   int
	Values map[string]string
	// ID depends on the values alone, so it outlives sorting the file or adding to it.
	ID string

	cells []string // those of unused columns too
}

// Table is a file of rows.
type Table struct {
	Path    string
	Columns []string // the parameters that it gives
	Unused  []string // its other headings
	Rows    []Row
	Totals  []int // the lines that were left out for adding up others
}

// ReadTable reads CSV as spreadsheets save it. Its header is the line that names the most parameters.
func ReadTable(path string, w *Workflow) (*Table, error) {
	text, isText, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if !isText {
		return nil, &FileError{Path: path, Cause: "this is not a text file; in the spreadsheet, save it as CSV"}
	}
	t, err := parseTable(path, text, w, MaxRows)
	if err != nil || len(t.Rows) < 2 {
		return t, err
	}
	// Replaying either would send the site a record that nobody meant.
	if first := t.Rows[0]; first.holdsOnlyUnits() {
		return nil, &FileError{path, first.Line, "this line holds units, not values; remove it"}
	}
	if line := t.dropTotals(); line > 0 {
		return nil, &FileError{path, line, "this line looks like a total; remove it, or make it the first row if it is one to run"}
	}
	return t, nil
}

var unitOrDash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-–]?|\(\D+\)|\[\D+\])$`) })

func (r *Row) holdsOnlyUnits() bool {
	for _, value := range r.Values {
		if !unitOrDash().MatchString(value) {
			return false
		}
	}
	return true
}

type header struct {
	line, offset int
	separator    rune
	cells        int
	named        int
}

func (w *Workflow) columnFor(heading string) (Parameter, bool) {
	if p, known := w.parameter(heading); known {
		return p, true
	}
	i := slices.IndexFunc(w.Parameters, func(p Parameter) bool { return spelling(heading) != "" && spelling(p.Label) == spelling(heading) })
	if i < 0 {
		return Parameter{}, false
	}
	return w.Parameters[i], true
}

func reader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

func findHeader(text string, w *Workflow) (best header) {
	at := header{line: 1}
	for line := range strings.Lines(text) {
		for _, at.separator = range ",;\t|" {
			cells, _ := reader(text[at.offset:], at.separator).Read() // A line that cannot be read is no header.
			at.cells, at.named = len(cells), 0
			for _, cell := range cells {
				if _, known := w.columnFor(cell); known && strings.TrimSpace(line) != "" {
					at.named++
				}
			}
			if at.named > best.named {
				best = at
			}
		}
		if at.line, at.offset = at.line+1, at.offset+len(line); at.line > lastHeaderLine {
			break
		}
	}
	return best
}

func parseTable(path, text string, w *Workflow, mostRows int) (*Table, error) {
	head := findHeader(text, w)
	if head.named == 0 {
		return nil, &FileError{Path: path, Cause: fmt.Sprintf("no header names a parameter of %s; the columns must be headed %s", w.Name, w.ParameterNames())}
	}
	t := &Table{Path: path}
	r := reader(text[head.offset:], head.separator)
	var headings, columns []string
	copies := map[string]int{}
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, &FileError{path, head.line - 1 + broken.StartLine, `a quote (") is out of place; put the whole cell in quotes, and double those inside it`}
		}
		line, _ := r.FieldPos(0)
		row := Row{Line: head.line - 1 + line, Values: map[string]string{}}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		var cause string
		switch {
		case headings == nil:
			headings = cells
			columns, cause = t.takeHeadings(headings, w)
		case cmp.Or(cells...) == "" || slices.Equal(cells, headings):
		case len(t.Rows) == mostRows:
			cause = fmt.Sprintf("there are more than %d rows; split the file", mostRows)
		default:
			if cause = row.take(cells, headings, columns); cmp.Or(slices.Collect(maps.Values(row.Values))...) != "" {
				row.ID, row.cells = w.idOf(row.Values, copies), cells
				t.Rows = append(t.Rows, row)
			}
		}
		if cause != "" {
			return nil, &FileError{path, row.Line, cause}
		}
	}
	if len(t.Rows) == 0 {
		return nil, &FileError{path, head.line, "there are no rows below the header"}
	}
	return t, nil
}

// takeHeadings returns each column's parameter, or "" for a column that is not used.
func (t *Table) takeHeadings(headings []string, w *Workflow) (columns []string, fault string) {
	for _, heading := range headings {
		p, known := w.columnFor(heading)
		switch columns = append(columns, p.Name); {
		case known && slices.Contains(t.Columns, p.Name):
			return nil, fmt.Sprintf("two columns give %s; remove one", p.Name)
		case known:
			t.Columns = append(t.Columns, p.Name)
		case heading != "":
			t.Unused = append(t.Unused, heading)
		}
	}
	return columns, ""
}

func (r *Row) take(cells, headings, columns []string) (fault string) {
	// A longer row has a separator inside a cell. A shorter one is a note, or was cut off.
	isCut := len(cells) < len(columns) && cmp.Or(columns[len(cells):]...) != ""
	if isCut || len(cells) > len(headings) && cmp.Or(cells[len(headings):]...) != "" {
		return fmt.Sprintf("this line has %d cells and the header has %d; quote a cell that holds the separator, and remove lines that are not rows", len(cells), len(headings))
	}
	for i, name := range columns {
		if name != "" {
			r.Values[name] = cells[i]
		}
	}
	return ""
}

// idOf starts with a letter, so that a spreadsheet leaves it as it is. Equal rows are told apart by their count.
func (w *Workflow) idOf(values map[string]string, copies map[string]int) string {
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if p, _ := w.parameter(name); !p.Secret {
			fmt.Fprintf(digest, "%q%q", name, values[name])
		}
	}
	id := fmt.Sprintf("r%x", digest.Sum(nil)[:8])
	copies[id]++
	return fmt.Sprintf("%s-%d", id, copies[id])
}
