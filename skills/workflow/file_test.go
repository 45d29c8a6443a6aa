package workflow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestABrokenFileNamesItsLineAndCause(t *testing.T) {
	const start = "version: 1\nparameters:\n  to:\n  pin: {secret: true}\nsteps:\n  - go: https://example.com/\n"
	for source, want := range map[string]string{
		"":                                             ":1: it is empty",
		"just words":                                   ":1: this is not a workflow",
		"steps: []":                                    ":1: it has no version",
		"colours: [red]\nversion: 2":                   ":2: it is in format version 2",
		"version: one":                                 ":1: the version must be a whole number",
		"version: 1":                                   ":1: it has no steps",
		"version: 1\nstep: []":                         `:2: "step" is not a key`,
		"version: 1\nsteps: go":                        ":2: steps must be a list",
		start + "  - clik: Save":                       `:7: "clik" is not a step`,
		start + "  - click:":                           ":7: click needs a control",
		start + "  - type: To":                         ":7: type needs a value",
		start + "  - go: 'open":                        ":7: this is not valid YAML",
		start + "\t- click: Save":                      ":7: this is not valid YAML: it is indented with a tab",
		"version:\u00a01\nsteps: []":                   ":1: this is not valid YAML: it has a no-break space",
		start + "  - press: Warp":                      ":7: ",
		start + "  - tab: last":                        ":7: tab takes a number",
		start + "  - screenshot: ../x":                 ":7: screenshot takes a name",
		start + "  - paste: {{to}}":                    ":7: ",
		start + `  - paste: "{{too}}"`:                 ":7: {{too}} is not under parameters, which lists to, pin",
		start + `  - go: "/?p={{pin}}"`:                ":7: {{pin}} is secret",
		start + "  - click: A\n    ref: 7":             `:8: a click step takes no "ref"`,
		start + "---\nversion: 1":                      ":8: a second document",
		start + strings.Repeat("  - read\n", MaxSteps): "holds at most 500",
		strings.Repeat("[", 100_000):                   "too large",
	} {
		if _, err := Parse("w.yaml", source); err == nil || !strings.HasPrefix(err.Error(), "w.yaml:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: got %v, want %s", source, err, want)
		}
	}
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	for _, value := range []string{"007", "1.50", "no", "0x1F", "1e3", "2031-03-09"} {
		w, err := Parse("w.yaml", "version: 1\nsteps:\n- type: Code\n  value: "+value)
		if err != nil || w.Steps[0].Value != value {
			t.Errorf("%s was read as %+v, %v", value, w, err)
		}
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a1 :#-\"'\\\n\t{}[],&*!|>%@?<~é"))))
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return literal(text.Draw(t, "text")) }
		target := Target{Role: "button", Name: draw(), Row: []string{draw(), draw()}, Under: draw(), Leads: draw()}
		written := &Workflow{About: draw(), Parameters: []Parameter{{Name: "2", Label: draw()}}, Steps: []Step{
			{Verb: "type", Target: target, Value: draw(), Expect: Expect{Text: draw(), Sends: true}},
			{Verb: "drag", Target: Target{Name: "a" + draw() + "z"}, Onto: target},
			{Verb: "read"},
		}}
		read, err := Parse("", written.Text())
		if err != nil {
			t.Fatalf("%v in\n%s", err, written.Text())
		}
		for i := range read.Steps {
			read.Steps[i].line = 0
		}
		if read.source = ""; !reflect.DeepEqual(read, written) {
			t.Fatalf("%s\nwas read as\n%s", written.Text(), read.Text())
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("version: 1\nparameters:\n  to: {label: To}\nsteps:\n  - type: textbox \"To\"\n    value: \"{{to}}\"\n    row: [a, b]\n    expect: {sends: true}\n  - read")
	f.Fuzz(func(t *testing.T, source string) {
		w, err := Parse("w.yaml", source)
		if _, named := errors.AsType[*FileError](err); !named && (err != nil || len(w.Steps) == 0) {
			t.Errorf("got %v, %v", w, err)
		}
	})
}

func TestOneBadFileDoesNotStopTheRest(t *testing.T) {
	library := Library{Dir: t.TempDir()}
	for name, content := range map[string]string{
		"good.yaml": "\ufeffversion: 1\r\nsteps:\r\n  - read:\r\n", "newer.yaml": "version: 9", "binary.yaml": "\x00\x01", "misnamed.yml": "",
	} {
		if err := os.WriteFile(filepath.Join(library.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if all, faults := library.List(); len(all) != 1 || all[0].Name != "good" || len(faults) != 3 {
		t.Errorf("got %v and %v", all, faults)
	}
	if err := library.Remove(t.Context(), "newer"); err != nil {
		t.Error(err)
	}
	if err := library.Remove(t.Context(), "../"+filepath.Base(library.Dir)+"/good"); err == nil {
		t.Error("a path was removed")
	}
}

func TestAValueStaysOnePartOfAnAddress(t *testing.T) {
	step := Step{Verb: "go", Subject: "https://example.com/{{v}}?q={{v}}"}
	if got, want := step.with(map[string]string{"v": "a b/&#?"}).Subject, "https://example.com/a%20b%2F%26%23%3F?q=a+b%2F%26%23%3F"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func invitation() *Workflow {
	return &Workflow{Name: "invite", Parameters: []Parameter{{Name: "full_name"}, {Name: "to", Label: "E-mail address"}}, Steps: []Step{
		{Verb: "paste", Subject: "{{full_name}} {{to}}"},
	}}
}

func TestRowsAsSpreadsheetsSaveThem(t *testing.T) {
	const want = "[map[full_name:Lé, Ann to:a@x.org] map[full_name:007 to:]]"
	for name, content := range map[string]string{
		"plain":            "full_name,to\n\"Lé, Ann\",a@x.org\n007,",
		"BOM and CRLF":     "\ufeffFull Name,To\r\n\"Lé, Ann\",a@x.org\r\n007,\r\n",
		"semicolons":       "sep=;\nfull-name;Email address;Notes\nLé, Ann;a@x.org;x\n007;;\n",
		"tabs":             "TO\tFULL NAME\na@x.org\tLé, Ann\n\t007\n",
		"Windows-1252":     "full_name;to\rL\xe9, Ann;a@x.org\r007;\r",
		"title and blanks": "To,,\nThe 5\" list, for March,\n,,\n\n,full_name,to\n,,\n,\"Lé, Ann\", a@x.org \n\n,full_name,to\n,007,\n,,\n",
	} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		table, err := ReadTable(path, invitation())
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var got []map[string]string
		for _, row := range table.Rows {
			got = append(got, row.Values)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestRowsThatCannotBeTrustedAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"Ann,a@x.org":                                              ":1: no header names a parameter of invite; the columns must be headed full_name, to",
		"Guests\nfull_name,to\n,\n":                                ":2: there are no rows",
		"full_name,to\nLee, Ann,a@x.org":                           ":2: this line has 3 cells",
		"full_name,to\nAnn,a\nEnd of list":                         ":3: this line has 1 cells",
		"full_name,to\nAnn,a\n\"Bo,b\nCy,":                         ":3: a quote",
		"no,full_name,to\n1,Ann,a\nTotal,,1":                       ":3: this line looks like a total",
		"full_name,to\nAnn,1\nBo,2\nSubtotal,4\nCy,1":              ":4: this line looks like a total",
		"full_name,to\nAnn,1\nBo,2\n,3\nCy,1":                      ":4: this line looks like a total",
		"full_name,to\nAnn,1\nBo,2\nMarch total,3\nCy,1":           ":4: this line looks like a total",
		"area,full_name,to\nEast,Ann,1\nEast,Bo,2\nEast,Total,3":   ":4: this line looks like a total",
		"full_name,to\nOats,1\nTotal,1":                            ":3: this line looks like a total",
		"full_name,to,price\nOats,1,3\nBran,1,4\nTotal,2,5":        ":4: this line looks like a total",
		"full_name,note,to\nColgate,mint,2\nColgate Total,,2":      ":3: this line looks like a total",
		"full_name,to\nEast,2\nEast Total,2\nWest,3\nWest Total,3": ":5: this line looks like a total",
		"full_name,to\n-,(email)\nAnn,a":                           ":2: this line holds units",
		"full_name,to,To\nAnn,a,b":                                 ":1: two columns give to",
		"full_name,mail\nAnn,a":                                    `has no column for to, and its column "mail" is no parameter`,
		"full_name\nAnn":                                           "there is no value for to",
		"PK\x03\x04\x00":                                           "save it as CSV",
		"to\n" + strings.Repeat("a\n", MaxRows+1):                  "more than 10000 rows",
	} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := (Library{}).Batch(t.Context(), invitation(), path, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", content, err, want)
		}
	}
}

func TestRowsThatAddUpOthersAreLeftOut(t *testing.T) {
	for content, want := range map[string]string{
		"full_name,to\nAnn,1\nBo,2\nSubtotal,3\nCy,4\nSub-total:,4\nGrand Total,7":                               "[4 6 7]",
		"area,full_name,to\nEast,Ann,\"$1,000.50\"\nEast Total,,\"$1,000.50\"\nWest,Bo,$2\nGrand Total,,1002.50": "[3 5]",
		"full_name,to\nColgate,2\nColgate Total,2":                                                               "[]",
		"full_name,to\nColgate,2\nColgate Total,5":                                                               "[]",
		"full_name,to\nRice,1\nDim Sum,1":                                                                        "[]",
		"full_name,to\nRice,1\nTea,1\nDim Sum,2":                                                                 "[]",
		"full_name,to\nShell,1\nTotal Energies,1":                                                                "[]",
		"full_name;to\nAnn;1.000,10 €\nBo;-0,20 €\nZwischensumme;999,90 €\nCy;5 €":                               "[4]",
		"full_name,to\nTotal,5\nAnn,1\nTotal Energies,9\nSum Ting,2\nBo,17":                                      "[]",
	} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		table, err := ReadTable(path, invitation())
		if err != nil || fmt.Sprint(table.Totals) != want || len(table.Rows)+len(table.Totals) != strings.Count(content, "\n") {
			t.Errorf("%q: got %+v, %v", content, table, err)
		}
	}
}

func FuzzParseTable(f *testing.F) {
	f.Add("full_name,to\nAnn,$1.5\nAnn Total,1.5\n")
	f.Add("Guests\nfull_name;to\n\"A;B\";c\n")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := parseTable("rows.csv", text, invitation(), MaxRows)
		if _, named := errors.AsType[*FileError](err); !named && (err != nil || len(table.Rows) == 0) {
			t.Errorf("got %v, %v", table, err)
		}
		if err == nil && table.dropTotals() == 0 && len(table.Rows) == 0 {
			t.Error("every row was taken for a total")
		}
	})
}

func TestTheLargestResultsAreReadBack(t *testing.T) {
	table := &Table{Columns: []string{"to"}}
	for i := range MaxRows {
		table.Rows = append(table.Rows, Row{Line: i + 2, ID: fmt.Sprintf("r%016x-1", i), Values: map[string]string{"to": strings.Repeat("😀", 100)}})
	}
	path := filepath.Join(t.TempDir(), "results.csv")
	file, err := openResults(path, table, invitation())
	if err != nil {
		t.Fatal(err)
	}
	for i := range file.rows {
		file.rows[i].Status, file.rows[i].Detail = Done, strings.Repeat("😀", 500)
	}
	if err := file.save(); err != nil {
		t.Fatal(err)
	}
	// A row that leaves the table is remembered, in case it comes back.
	table.Rows = append(table.Rows[1:], Row{ID: "new"})
	for range 2 {
		if file, err = openResults(path, table, invitation()); err != nil || len(file.rows) != MaxRows+1 || file.rows[MaxRows].Status != Done {
			t.Fatalf("got %v", err)
		}
		if err := file.save(); err != nil {
			t.Fatal(err)
		}
	}
}
