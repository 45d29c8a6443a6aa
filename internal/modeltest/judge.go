// Package modeltest finds out whether a model is good enough to drive yoke. It
// sets tasks on the practice site, and judges them by the site's final state
// and by exact facts in the answer, never by a model.
package modeltest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"yoke/internal/practice"
)

// Task is one thing to do on a fresh practice site.
type Task struct {
	Name   string `json:"name"`
	Prompt string `json:"prompt"`
	// Actions is how many clicks and filled fields the task takes a person.
	Actions int `json:"actions"`

	seed   uint64
	path   string                // where it starts
	change func(*practice.State) // what doing it does to the site; nil for a question
	fact   string                // what the answer must state
	rivals []string              // and must not, so that listing every candidate is no answer
}

// Judge says what is wrong with an attempt, or returns nil. Any change that
// was not asked for counts as wrong.
func (t Task) Judge(end practice.State, answer string) error {
	want := practice.NewState(t.seed)
	if t.change != nil {
		t.change(&want)
	}
	if want.Cookies == "" {
		end.Cookies = "" // The banner may be dismissed on the way.
	}
	wanted, found := describe(want), describe(end)
	if missing := without(wanted, found); len(missing) > 0 {
		return errors.New("the site lacks " + missing[0])
	}
	if extra := without(found, wanted); len(extra) > 0 {
		return errors.New("nobody asked for " + extra[0])
	}
	if t.fact != "" && !states(answer, t.fact) {
		return fmt.Errorf("the answer lacks %q", t.fact)
	}
	for _, rival := range t.rivals {
		if rival != t.fact && states(answer, rival) {
			return fmt.Errorf("the answer also names %q", rival)
		}
	}
	return nil
}

// describe lists what lasts in a state. Which mail has been read, and a
// checkout that was left, are traces of looking around and do not count.
func describe(s practice.State) []string {
	var lines []string
	add := func(format string, values ...any) { lines = append(lines, fmt.Sprintf(format, values...)) }
	goods := func(where string, list []practice.Line) {
		for _, line := range list {
			add("%d × %s in %s in %s", line.Quantity, line.Product.Name, line.Colour, where)
		}
	}
	for _, order := range s.Orders {
		add("an order with coupon %q to %+v", order.Coupon, order.Shipping)
		goods("an order", order.Lines)
	}
	goods("the cart", s.Cart)
	add("the coupon %q", s.Coupon)
	for _, id := range s.Wishlist {
		add("%s on the wish list", s.Products[id].Name)
	}
	for _, message := range s.Mail {
		add("%q in %s", message.Subject, message.Folder)
		if message.Starred {
			add("a star on %q", message.Subject)
		}
	}
	for _, sent := range s.Sent {
		add("a mail to %s with subject %q saying %q", sent.To, prose(sent.Subject), prose(sent.Body))
	}
	for _, part := range s.Parts {
		add("%d of %s at %s in the %s warehouse", part.Quantity, part.Name, part.Price, part.Warehouse)
	}
	for _, enquiry := range s.Enquiries {
		enquiry.Message = prose(enquiry.Message)
		add("the enquiry %+v", enquiry)
	}
	add("the settings %+v", s.Settings)
	add("optional cookies %q", s.Cookies)
	return lines
}

// prose forgives a full stop at the end.
func prose(text string) string { return strings.TrimSuffix(text, ".") }

// without removes one line from all for each in some, ignoring case.
func without(all, some []string) []string {
	rest := slices.Clone(all)
	for _, line := range some {
		if i := slices.IndexFunc(rest, func(other string) bool { return strings.EqualFold(line, other) }); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return rest
}

// states reports whether fact stands in answer as a whole: 45 is not in 145 or 45.20.
func states(answer, fact string) bool {
	whole := `(?i)(^|[^\w.,]|(^|\D)[.,])` + regexp.QuoteMeta(fact) + `($|[^\d.,]|[.,](\D|$))`
	return regexp.MustCompile(whole).MatchString(answer)
}
