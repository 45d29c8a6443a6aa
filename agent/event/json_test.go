package event

import (
	"reflect"
	"testing"

	"yoke/agent/gate"
	"yoke/llm"
)

func TestEveryEventSurvivesJSON(t *testing.T) {
	for _, e := range []Event{
		Started{Task: "buy \"tea\"", Mode: gate.Act}, Model{Context: 8192}, Said{Text: "no"},
		Request{Kept: 2, Messages: []llm.Message{{Role: llm.User, Text: "hi"}}}, Delta{}, Delta{Text: "a"},
		Reply{Calls: []llm.Call{{Name: "click"}}}, Action{Args: []byte(`{"ref":7}`)}, Result{Image: []byte{1}},
		Page{Tab: "t1"}, Plan{Steps: []string{"one"}}, Approval{Card: gate.Card{Title: "Send"}}, Question{ID: 1},
		Proposal{ID: 2}, Settled{ID: 2}, Control{Person: true}, Mode{Mode: gate.Ask}, Notice{Warning: true},
		Compacted{Before: 9}, Ended{Outcome: Success, Took: 5},
	} {
		encoded, err := Marshal(e)
		if err != nil {
			t.Fatal(err)
		}
		if decoded, err := Unmarshal(encoded); !reflect.DeepEqual(decoded, e) {
			t.Errorf("%s reads as %#v, %v", encoded, decoded, err)
		}
	}
	if _, err := Unmarshal([]byte(`{"type":"other"}`)); err == nil {
		t.Error("an unknown type was read")
	}
}
