package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"yoke/agent/gate"
	"yoke/cdp"
)

func FuzzArgumentsGiveAStepOrAnError(f *testing.F) {
	for _, seed := range []string{
		`{"ref":"[7]","text":1,"submit":true,"to":"@e8","values":["a"],"paths":["~/a"]}`, `{"url":"example.com/a b","action":"new","tab":"T1"}`,
		`{"fields":[{"ref":1,"value":null}],"rows":[["=1",2]],"key":"ctrl++","direction":"down","steps":["a"],"code":"1","query":"a"}`,
	} {
		f.Add(seed)
	}
	session := NewSession(Options{Gate: gate.New(gate.Options{Mode: gate.Dev})})
	f.Fuzz(func(t *testing.T, args string) {
		for _, tool := range All() {
			if tool.AgentOnly {
				continue
			}
			if err := session.Check(tool.Name, json.RawMessage(args)); err == nil && args != "" && !json.Valid([]byte(args)) {
				t.Errorf("%s took %q", tool.Name, args)
			}
		}
	})
}

func TestAPageBeyondTheOnlyOneIsRefused(t *testing.T) {
	if _, err := pageOf(cdp.Sight{Text: "Short."}, nil, 9, 100); err == nil || !strings.Contains(err.Error(), "only one page") {
		t.Errorf("got %v", err)
	}
}
