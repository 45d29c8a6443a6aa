package event

import (
	"encoding/json"
	"fmt"
)

// Marshal writes an event as one JSON object, with its name under "type".
func Marshal(e Event) ([]byte, error) {
	fields, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	head := `{"type":"` + e.Type() + `"`
	if string(fields) != "{}" {
		head += ","
	}
	return append([]byte(head), fields[1:]...), nil
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) (Event, error) {
	var head struct{ Type string }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	switch head.Type {
	case Started{}.Type():
		return decode[Started](data)
	case Model{}.Type():
		return decode[Model](data)
	case Said{}.Type():
		return decode[Said](data)
	case Request{}.Type():
		return decode[Request](data)
	case Delta{}.Type():
		return decode[Delta](data)
	case Reply{}.Type():
		return decode[Reply](data)
	case Action{}.Type():
		return decode[Action](data)
	case Result{}.Type():
		return decode[Result](data)
	case Page{}.Type():
		return decode[Page](data)
	case Plan{}.Type():
		return decode[Plan](data)
	case Approval{}.Type():
		return decode[Approval](data)
	case Question{}.Type():
		return decode[Question](data)
	case Proposal{}.Type():
		return decode[Proposal](data)
	case Settled{}.Type():
		return decode[Settled](data)
	case Control{}.Type():
		return decode[Control](data)
	case Mode{}.Type():
		return decode[Mode](data)
	case Notice{}.Type():
		return decode[Notice](data)
	case Compacted{}.Type():
		return decode[Compacted](data)
	case Ended{}.Type():
		return decode[Ended](data)
	}
	return nil, fmt.Errorf("unknown event type %q", head.Type)
}

func decode[E Event](data []byte) (Event, error) {
	var e E
	err := json.Unmarshal(data, &e)
	return e, err
}

// Type implements Event.
func (Started) Type() string { return "started" }

// Type implements Event.
func (Model) Type() string { return "model" }

// Type implements Event.
func (Said) Type() string { return "said" }

// Type implements Event.
func (Request) Type() string { return "request" }

// Type implements Event.
func (Delta) Type() string { return "delta" }

// Type implements Event.
func (Reply) Type() string { return "reply" }

// Type implements Event.
func (Action) Type() string { return "action" }

// Type implements Event.
func (Result) Type() string { return "result" }

// Type implements Event.
func (Page) Type() string { return "page" }

// Type implements Event.
func (Plan) Type() string { return "plan" }

// Type implements Event.
func (Approval) Type() string { return "approval" }

// Type implements Event.
func (Question) Type() string { return "question" }

// Type implements Event.
func (Proposal) Type() string { return "proposal" }

// Type implements Event.
func (Settled) Type() string { return "settled" }

// Type implements Event.
func (Control) Type() string { return "control" }

// Type implements Event.
func (Mode) Type() string { return "mode" }

// Type implements Event.
func (Notice) Type() string { return "notice" }

// Type implements Event.
func (Compacted) Type() string { return "compacted" }

// Type implements Event.
func (Ended) Type() string { return "ended" }
