package gate

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"yoke/cdp"
)

func TestACardShowsWhatChangedInALongText(t *testing.T) {
	var lines []string
	for i := range 500 {
		lines = append(lines, fmt.Sprintf("Line %d of thé article.", i))
	}
	before := strings.Join(lines, "\n")
	after := strings.NewReplacer("Line 300 of", "Line 300 in", "Line 450 of thé article.\n", "").Replace(before)
	holding := func(text string) cdp.Field { return cdp.Field{Label: "Source", Name: "text", Value: text} }
	amend := click(mail, "Source", holding(before))
	amend.Effect, amend.Values = Enter, []string{"Line 300 in"}

	s := newScene(t, Options{})
	s.answer = Once
	draft := fetch("POST", "/x", url.Values{"text": {strings.ReplaceAll(after, "\n", "\r\n")}}.Encode())
	draft.ContentType = "application/x-www-form-urlencoded"
	for _, card := range []Card{s.asked(WriteCard, s.do(amend, draft)), s.asked(CommitCard, s.do(click(mail, "Publish", holding(after))))} {
		changes, _, _ := strings.Cut(card.String(), "Line 0 ")
		if !strings.Contains(changes, "Line 300 of") || !strings.Contains(changes, "Line 300 in") || strings.Count(changes, "Line 450") != 1 || strings.Contains(changes, "Line 400") {
			t.Errorf("the card begins:\n%s", changes)
		}
	}
}

func TestTheAgentsOwnTextDoesNotPassForTheUnedited(t *testing.T) {
	original, own := strings.Repeat("The original. ", 300), strings.Repeat("Rewritten whole! ", 300)
	holding := func(text string) cdp.Field { return cdp.Field{Label: "Source", Name: "text", Value: text} }
	typing := func(form *cdp.Form) Intent {
		return Intent{Effect: Enter, Page: mail, Targets: []cdp.Control{{Name: "Source", Editable: true, Form: form}}, Values: []string{own}}
	}
	for name, first := range map[string]Intent{
		"typed":                   typing(&cdp.Form{Fields: []cdp.Field{holding(original)}}),
		"filled without its form": typing(nil),
		"set by a script":         {Effect: Script, Page: mail, Code: "rewrite()"},
	} {
		s := newScene(t, Options{Mode: Dev})
		s.answer = Once
		if err := s.do(first); err != nil {
			t.Fatal(err)
		}
		s.cards = nil
		s.free(s.do(click(mail, "Source", holding(own))))
		if card := s.asked(CommitCard, s.do(click(mail, "Publish", holding(own+"More.")))); strings.Contains(card.String(), "changed on this page") {
			t.Errorf("%s: the card shows the last edit as if it were all", name)
		}
	}
}
