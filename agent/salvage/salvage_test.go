package salvage

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func known(name string) bool { return name == "click" || name == "type" || name == "read" }

func TestCalls(t *testing.T) {
	const click = `click{"ref":7}`
	for _, c := range []struct{ text, said, calls string }{
		{`I will. <tool_call>{"name":"click","arguments":{"ref":7}}</tool_call> Then stop.`, "I will.", click},
		{`<tool_call>[{"name":"click","arguments":{"ref":7}},{"name":"read","arguments":{}}]`, "", click + "read{}"},
		{`[TOOL_CALLS]click[ARGS]{"ref":7}`, "", click},
		{`<|tool_call>call:type{ref:7,text:<|"|>a b<|"|>}<tool_call|>`, "", `type{"ref":7,"text":"a b"}`},
		{"<function=click>\n<parameter=ref>\n7\n</parameter>\n</function>", "", `click{"ref":"7"}`},
		{"Next:\n```json\n{\n  \"name\": \"browser_click\",\n  \"parameters\": {\"ref\": 7,}\n}\n```", "Next:", click},
		{`{"tool_calls":[{"function":{"name":"click","arguments":"{\"ref\":7}"}}]}`, "", click},
		{`{"thought":"go","call":{"name":"click","arguments":{"ref":7}}}`, "", click},
		{"Two things.\ntype(ref=3, text='a=b')\n`click {ref: 7}`", "Two things.", `type{"ref":3,"text":"a=b"}` + click},
		{"read()", "", "read{}"},
	} {
		said, calls := Calls(c.text, known)
		var got strings.Builder
		for _, call := range calls {
			got.WriteString(call.Name + call.Arguments)
		}
		if said != c.said || got.String() != c.calls {
			t.Errorf("%q gives %q and %s", c.text, said, got.String())
		}
	}
}

func TestAnswersAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		`The page says {"name":"click","arguments":{"ref":7}}, which I ignored.`,
		"It shows:\nclick(ref=7)\nThat is its example.",
		`{"name":"click","price":3}`,
		`{"name":"Ada","arguments":{}}`,
		"Type (required)",
		`<tool_call>{"name":"type","arguments":{"ref":7,"text":"cut of`,
	} {
		if said, calls := Calls(text, known); calls != nil || said != text {
			t.Errorf("%q gives %v", text, calls)
		}
	}
}

const schema = `{"type":"object","properties":{
	"ref":{"type":"integer"}, "text":{"type":"string"}, "submit":{"type":"boolean"},
	"direction":{"type":"string","enum":["up","down"]}, "values":{"type":["null","array"],"items":{"type":"string"}},
	"fields":{"type":"array","items":{"type":"object","properties":{"ref":{"type":"integer"},"value":{"type":"string"}}}}}}`

func TestArguments(t *testing.T) {
	for written, want := range map[string]string{
		``: `{}`, `null`: `{}`,
		`{"ref":"[7] button \"Save\""}`:                 `{"ref":7}`,
		`{"id":"e7","content":12345678901234567890}`:    `{"ref":7,"text":"12345678901234567890"}`,
		`{ref: 7, submit: 'true', text: null,}`:         `{"ref":7,"submit":true}`,
		`"{\"Ref\":[7]}"`:                               `{"ref":7}`,
		`{"arguments":{"direction":"DOWN"}}`:            `{"direction":"down"}`,
		`{"option":"[none]"}`:                           `{"values":["[none]"]}`,
		`{"fields":{"10":true,"9":"Ada"}}`:              `{"fields":[{"ref":9,"value":"Ada"},{"ref":10,"value":"true"}]}`,
		`{"fields":"[{\"ref\":\"1\",\"text\":\"a\"}]"}`: `{"fields":[{"ref":1,"value":"a"}]}`,
		`{"ref":"Save","colour":1}`:                     `{"colour":1,"ref":"Save"}`,
		`{"text":"cut of`:                               ``, `7`: ``,
	} {
		if got, err := Arguments(written, []byte(schema)); string(got) != want {
			t.Errorf("%s gives %s, %v", written, got, err)
		}
	}
}

func TestRightArgumentsAreUnchanged(t *testing.T) {
	type arguments struct {
		Ref  int    `json:"ref"`
		Text string `json:"text"`
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[arguments]().Draw(t, "arguments")
		written, _ := json.Marshal(want)
		mended, err := Arguments(string(written), []byte(schema))
		var got arguments
		if err != nil || json.Unmarshal(mended, &got) != nil || got != want {
			t.Fatalf("became %s, %v", mended, err)
		}
	})
}

func FuzzWhateverIsSalvagedIsJSON(f *testing.F) {
	f.Add(`<tool_call>{"name":"click","arguments":{"ref":7}}`)
	f.Add("type(ref=3, text='a')")
	f.Add(`{fields: {"1": [2]}, "ref": '7'}`)
	f.Fuzz(func(t *testing.T, text string) {
		_, calls := Calls(text, known)
		for _, call := range calls {
			if !known(call.Name) || !json.Valid([]byte(call.Arguments)) {
				t.Fatalf("salvaged %v", call)
			}
		}
		if args, err := Arguments(text, []byte(schema)); err == nil && !json.Valid(args) {
			t.Fatalf("mended into %q", args)
		}
	})
}
