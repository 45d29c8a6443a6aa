package gate

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Kind is the rule that a card asks about.
type Kind string

// The kinds of card.
const (
	ScopeCard  Kind = "scope"  // use another site
	FlowCard   Kind = "flow"   // carry what was read on one site to another
	PublicCard Kind = "public" // carry it to the public web
	WriteCard  Kind = "write"  // change things on a site
	CommitCard Kind = "commit" // pay, send, publish, delete, upload or run a script
	SecretCard Kind = "secret" // type into a secret field
	PlanCard   Kind = "plan"   // a plan's sites, flows, writes and files
)

// Answer is a person's reply to a card. Anything that the card did not offer counts as Deny.
type Answer string

// The answers.
const (
	Once   Answer = "once"   // yes; the choice's label says for how long
	Always Answer = "always" // yes, and keep it as a standing grant
	Deny   Answer = "deny"
	Never  Answer = "never" // no, and block the site for good
)

// Choice is an answer that a card offers.
type Choice struct {
	Answer Answer `json:"answer"`
	Key    string `json:"key"`   // "y", "a", "n" or "v"
	Label  string `json:"label"` // such as "always on this site"
}

// Detail is one value on a card. Value may hold several lines.
type Detail struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Card is what a person is asked. The gate fills it from the browser, makes
// every string safe for a terminal and puts no secret's value in it.
type Card struct {
	Kind    Kind     `json:"kind"`
	Title   string   `json:"title"` // such as: Click "Send" on mail.example
	Site    string   `json:"site,omitempty"`
	Reason  string   `json:"reason,omitempty"` // what a yes allows, in a sentence
	Details []Detail `json:"details,omitempty"`
	Choices []Choice `json:"choices"`
}

// Offers reports whether answer is among the card's choices.
func (c Card) Offers(answer Answer) bool {
	return slices.ContainsFunc(c.Choices, func(choice Choice) bool { return choice.Answer == answer })
}

// AnswerFor returns the answer that a key stands for.
func (c Card) AnswerFor(key string) (Answer, bool) {
	for _, choice := range c.Choices {
		if strings.EqualFold(choice.Key, key) {
			return choice.Answer, true
		}
	}
	return Deny, false
}

// String is the card as plain text, without its choices. Later lines of a
// value are marked, so that a page cannot pass one off as the card's own.
func (c Card) String() string {
	lines := []string{c.Title}
	for _, detail := range c.Details {
		lines = append(lines, "  "+detail.Label+": "+strings.ReplaceAll(detail.Value, "\n", "\n    | "))
	}
	if c.Reason != "" {
		lines = append(lines, c.Reason)
	}
	return strings.Join(lines, "\n")
}

// Keys is the choices on one line: [y] once  [n] deny.
func (c Card) Keys() string {
	keys := make([]string, len(c.Choices))
	for i, choice := range c.Choices {
		keys[i] = "[" + choice.Key + "] " + choice.Label
	}
	return strings.Join(keys, "  ")
}

// Asker puts a card to a person and waits for the answer, or for ctx to end.
// A gate asks one card at a time. Any error counts as a no.
type Asker interface {
	Ask(ctx context.Context, card Card) (Answer, error)
}

// AskerFunc makes a function an Asker.
type AskerFunc func(ctx context.Context, card Card) (Answer, error)

// Ask calls f.
func (f AskerFunc) Ask(ctx context.Context, card Card) (Answer, error) { return f(ctx, card) }

// ErrNobody is an Asker's error when no person can be reached.
var ErrNobody = errors.New("nobody is there to ask")

// Refusal is the gate's no. Its text is for the model.
type Refusal struct { //nolint:errname // It is a decision, not a fault.
	Reason  string // what was refused, and why
	Instead string // what the model may do instead
	// NeedsPerson is set when a person could have allowed it, but none could be asked.
	NeedsPerson bool
	// HandOver is set when the person must do it in the browser themselves.
	HandOver bool
}

func (r *Refusal) Error() string {
	return strings.TrimSpace("Refused: " + r.Reason + ". " + r.Instead)
}
