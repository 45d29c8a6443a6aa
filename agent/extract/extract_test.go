package extract

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	schema, err := Parse(`{"type":"object","properties":{"total":{"type":"number"}},"required":["total"]}`)
	if err != nil {
		t.Fatal(err)
	}
	for reply, want := range map[string]string{
		`{"total": 4}`: `{"total": 4}`,
		"Here [1]:\n```json\n{\"total\":4}\n```\nDone.": `{"total":4}`,
		`It is {"total":4}.`:                            `{"total":4}`,
		`{"total":"4"}`:                                 "", `{}`: "", `four`: "", `{"total":4`: "",
	} {
		if got, err := schema.Check(reply); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q, %v", reply, got, err)
		}
	}
}

func TestParseRefusesWhatIsNoSchema(t *testing.T) {
	for _, text := range []string{"", "{", "[1]", `{"type":7}`, `{"$ref":"#/$defs/missing"}`} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestWriteCSV(t *testing.T) {
	for answer, want := range map[string]string{
		`[{"z":"a,b","a":-1.50},{"n":null,"z":["x", 1]}]`: "z,a,n\n\"a,b\",-1.50,\n\"[\"\"x\"\",1]\",,\n",
		`{"rows":[{"a":true}]}`:                           "a\ntrue\n",
		`{"a":"-5","=b":"=1+1","c":"\t@x","d":"-2+3"}`:    "a,'=b,c,d\n-5,'=1+1,'\t@x,'-2+3\n",
		`[]`: "",
	} {
		var out strings.Builder
		if err := WriteCSV(&out, answer); err != nil || out.String() != want {
			t.Errorf("%s gives %q, %v", answer, out.String(), err)
		}
	}
	if err := WriteCSV(new(strings.Builder), `[1,2]`); err == nil {
		t.Error("a list of numbers was written")
	}
}

func FuzzNoCellIsAFormula(f *testing.F) {
	f.Add("=HYPERLINK(1)")
	f.Add("a\r\n=1")
	f.Fuzz(func(t *testing.T, text string) {
		answer, _ := json.Marshal([]map[string]string{{"a": text, "b": "end"}})
		var out strings.Builder
		if err := WriteCSV(&out, string(answer)); err != nil {
			t.Fatal(err)
		}
		table, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(table) != 2 || strings.IndexAny(strings.TrimSpace(table[1][0]), "=+@") == 0 {
			t.Fatalf("wrote %q, %v", out.String(), err)
		}
	})
}

func FuzzOnlyJSONFitsASchema(f *testing.F) {
	f.Add(Rows, "```json\n[{\"a\":1}]\n```")
	f.Add(`{"type":"object","required":["a"]}`, `Here: {"a":"}"} done`)
	f.Fuzz(func(t *testing.T, text, answer string) {
		if schema, err := Parse(text); err == nil {
			if fitted, err := schema.Check(answer); err == nil && !json.Valid([]byte(fitted)) {
				t.Errorf("%q passed as %q", answer, fitted)
			}
		}
	})
}
