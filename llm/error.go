package llm

// Kind sorts failures by what can be done about them.
type Kind string

// The ways a request fails.
const (
	Unreachable  Kind = "unreachable"
	BadKey       Kind = "bad key"
	UnknownModel Kind = "unknown model"
	NoCredit     Kind = "no credit"
	Busy         Kind = "busy"
	Overflow     Kind = "overflow" // the prompt is longer than the window
	NoTools      Kind = "no tools"
	Interrupted  Kind = "interrupted" // the stream stalled or was cut
	Empty        Kind = "empty"
	TooLong      Kind = "too long" // the reply reached its length limit
	Rejected     Kind = "rejected"
	OverBudget   Kind = "over budget" // the spending cap is reached
	NoModel      Kind = "no model"    // none has been chosen
)

// Error is a failed request. Its text names the cause and the next step.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }
