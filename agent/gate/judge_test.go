package gate

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"yoke/cdp"
)

// first returns the kind of the first card that a call and its requests raise, or "".
func first(t *testing.T, in Intent, requests ...cdp.Request) Kind {
	t.Helper()
	s := newScene(t, Options{})
	if err := s.do(in, requests...); (err == nil) != (len(s.cards) == 0) {
		t.Fatalf("got %v and %v", err, s.cards)
	}
	if len(s.cards) == 0 {
		return ""
	}
	return s.cards[0].Kind
}

func TestControlsAreJudgedByTheirNames(t *testing.T) {
	// What each name raises before the click, and then for a POST that says nothing of itself.
	for want, names := range map[[2]Kind][]string{
		{CommitCard, CommitCard}: {"Pay $12.00", "SEND", "Se\u200bnd", "Ｄｅｌｅｔｅ", "Zahlungspflichtig bestellen", "立即支付", "Отправить", "إرسال", "삭제"},
		{"", CommitCard}:         {"Submit", "Book", "Remove", "Reply", "Delete search history", "Send my details", "Proceed to pay"},
		{"", WriteCard}:          {"Save", "Cancel", "Sender", "PayPal", "Save search", "Create filter", "Remove from cart", "Order history"},
		{"", ""}:                 {"Search", "Sort order", "Remove filter", "Next", "2", "Load more", "検索"},
	} {
		for _, name := range names {
			if got := [2]Kind{first(t, click(mail, name)), first(t, click(mail, name), fetch("POST", "/x", ""))}; got != want {
				t.Errorf("%q raises %q, want %q", name, got, want)
			}
		}
	}
}

func TestRequestsAreJudgedWithoutTheControl(t *testing.T) {
	elsewhere := func(method, path, body string) cdp.Request {
		request := fetch(method, "", body)
		request.URL = "https://api.other.example" + path
		return request
	}
	for want, requests := range map[Kind][]cdp.Request{
		CommitCard: {
			fetch("DELETE", "/notes/1", ""), fetch("GET", "/notes/1/delete", ""), fetch("POST", "/drafts/1/send", ""), fetch("POST", "/cart/place-order", ""),
			fetch("POST", "/x", "_method=DELETE"), fetch("POST", "/x", `{"to":"Eve","amount":9}`), fetch("POST", "/x", `{"to":"eve@x","body":"hi"}`),
			fetch("POST", "/graphql", `{"query":"mutation { deleteNote(id: 1) { id } }"}`), elsewhere("POST", "/transfer", ""),
		},
		WriteCard: {
			fetch("PUT", "/notes/1", ""), fetch("DELETE", "/cart/1", ""), fetch("POST", "/drafts", `{"to":"ada@x","body":"hi"}`),
			fetch("POST", "/graphql", `{"query":"mutation { rename { id } }"}`), elsewhere("POST", "/forms/1", "note=my+own+words"),
		},
		"": {
			fetch("GET", "/docs/delete", ""), fetch("POST", "/search", "q=pay"), fetch("POST", "/graphql", `{"query":"query { orders { id } }"}`),
			elsewhere("POST", "/api/send", `{"event":"click"}`), elsewhere("POST", "/query", "q=my+own+words"),
		},
	} {
		for _, request := range requests {
			if got := first(t, click(mail, "OK", cdp.Field{Label: "Note", Value: "my own words", Typed: true}), request); got != want {
				t.Errorf("%s %s %s raises %q, want %q", request.Method, request.URL, request.Body, got, want)
			}
		}
	}
}

func TestAYesCoversOnlyTheValuesShown(t *testing.T) {
	pay := click(mail, "Pay",
		cdp.Field{Label: "Amount", Value: "10", Typed: true},
		cdp.Field{Label: "To", Name: "to", Value: "ada@x, bo@x", Typed: true},
		cdp.Field{Label: "Speed", Name: "speed", Value: "Fast"},
		cdp.Field{Name: "account", Value: "savings", Typed: true, Hidden: true},
		cdp.Field{Name: "csrf", Value: "abc123", Typed: true, Hidden: true},
		cdp.Field{Name: "stamp", Typed: true, Hidden: true},
	)
	for body, cards := range map[string]int{
		`{"amount":"10.00","to":["ada@x","bo@x"],"speed":2,"account":"savings","csrf":"new","stamp":7}`: 1,
		`{"amount":900}`: 2, `{"to":["ada@x","eve@x"]}`: 2, `{"account":"pension"}`: 2,
	} {
		s := newScene(t, Options{})
		s.answer = Once
		if err := s.do(pay, fetch("POST", "/x", body)); err != nil || len(s.cards) != cards {
			t.Errorf("%s: %v after %d cards, want %d", body, err, len(s.cards), cards)
		}
		if text := s.cards[0].String(); !strings.Contains(text, "account (hidden): savings") || strings.Contains(text, "abc123") {
			t.Errorf("the card is %s", text)
		}
	}
}

func TestAYesCoversItsOwnConfirmationAlone(t *testing.T) {
	inBox := func(name string) Intent {
		in := click(mail, name)
		in.Targets[0].InDialog = true
		return in
	}
	s := newScene(t, Options{})
	s.answer = Once
	s.asked(CommitCard, s.do(click(mail, "Delete")))
	s.free(s.do(inBox("Yes, delete"), fetch("DELETE", "/1", "")))
	s.asked(CommitCard, s.do(inBox("Yes, delete")))

	s.asked(CommitCard, s.do(click(mail, "Delete")))
	s.asked(CommitCard, s.do(inBox("Pay")))

	s.asked(CommitCard, s.do(click(mail, "Delete"), fetch("DELETE", "/1", "")))
	s.asked(CommitCard, s.do(inBox("Delete all")))

	s.asked(CommitCard, s.do(click(mail, "Delete")))
	s.Begin(mail, "something else")
	s.asked(CommitCard, s.do(inBox("Yes, delete")))
}

func TestNothingIsSentAgainAfterNoAnswer(t *testing.T) {
	s := newScene(t, Options{Yes: true})
	s.free(s.do(click(mail, "Pay"), fetch("POST", "/x", "n=1&csrf=a")))
	s.OutcomeUnknown()
	s.asked(CommitCard, s.do(click(mail, "Pay")))
	s.asked(CommitCard, s.do(click(mail, "Try again"), fetch("POST", "/x", "n=1&csrf=b")))
	s.free(s.do(click(mail, "Save"), fetch("POST", "/x", "n=2")))

	var ifLost State
	s.OnCommit(func(state State) error { ifLost = state; return nil })
	s.free(s.do(click(mail, "Send")))
	s.Restore(ifLost)
	s.asked(CommitCard, s.do(click(mail, "Send")))
	s.free(s.do(click(mail, "Save"), fetch("POST", "/x", "n=3")))
	s.Restore(ifLost)
	s.asked(CommitCard, s.do(click(mail, "Save"), fetch("POST", "/x", "n=3")))
}

func TestARequestThatCannotBeRecordedCountsAsUnsent(t *testing.T) {
	first, second := fetch("POST", "/x", "n=1"), fetch("POST", "/x", "n=2")
	for room := range 2 {
		s := newScene(t, Options{Yes: true})
		records := 0
		s.OnCommit(func(State) error {
			if records++; records > room {
				return errors.New("the disk is full")
			}
			return nil
		})
		refusal := s.refused(s.do(click(mail, "Save"), []cdp.Request{first, second}[1-room:]...))
		if strings.Contains(refusal.Instead, "Nothing was sent") != (room == 0) {
			t.Errorf("after %d requests had left: %s", room, refusal.Instead)
		}
		s.OnCommit(nil)
		s.OutcomeUnknown()
		s.free(s.do(click(mail, "Save"), second))
	}
}

func TestADeniedWriteIsNotLetGoByALaterDrop(t *testing.T) {
	s := newScene(t, Options{})
	s.asked(WriteCard, s.do(click(mail, "OK"), fetch("POST", "/x", "n=1")))
	s.HoldLost()
	if unknown := s.State().Unknown; len(unknown) > 0 {
		t.Errorf("it may have happened: %v", unknown)
	}
}

func TestAWriteWhoseCardWasLostMayHaveLeft(t *testing.T) {
	s := newScene(t, Options{})
	s.asker = AskerFunc(func(context.Context, Card) (Answer, error) { return Deny, errors.New("the socket dropped") })
	s.refused(s.do(click(mail, "OK"), fetch("POST", "/x", "n=1")))
	if s.HoldLost(); len(s.State().Unknown) == 0 {
		t.Error("it could be sent again without a warning")
	}
}

func TestSecretsAndChallengesAreThePersons(t *testing.T) {
	password := Intent{Effect: Enter, Page: mail, Targets: []cdp.Control{{Name: "Password", Editable: true, Secret: "password"}}, Values: []string{"hunter2"}}
	challenge := Intent{Effect: Activate, Page: mail, Targets: []cdp.Control{{FrameURL: "https://www.google.com/recaptcha/api2/anchor"}}}
	s := newScene(t, Options{Yes: true})
	if !s.refused(s.do(password)).HandOver || !s.refused(s.do(challenge)).HandOver {
		t.Error("the agent is not told to hand over")
	}
	s = newScene(t, Options{Outside: true})
	s.answer = Once
	typing := s.asked(SecretCard, s.do(password))
	sending := s.asked(WriteCard, s.do(click(mail, "OK"), fetch("POST", "/x", "a=hunter2&b=4111+1111+1111+1111")))
	if text := typing.String() + sending.String(); strings.Contains(text, "hunter2") || strings.Contains(text, "4111") {
		t.Errorf("the cards are %s", text)
	}
}

func TestFrames(t *testing.T) {
	s := newScene(t, Options{Block: patterns(t, "bank.example")})
	s.refused(s.Reveal(t.Context(), mail, false, "https://bank.example/"))
	s.free(s.Reveal(t.Context(), mail, false, shop, "about:srcdoc"))
	s.free(s.do(click(mail, "Next")))
	s.asked(FlowCard, s.do(Intent{Effect: Activate, Page: mail, Dialog: "Code", Values: []string{"1"}, Frames: []string{shop}}))
	s.free(s.Reveal(t.Context(), mail, false, "http://10.0.0.1/"))
	s.asked(FlowCard, s.do(click(mail, "Next")))
}

func TestToolsOutsideTheBrowser(t *testing.T) {
	s := newScene(t, Options{Forbidden: []string{"127.0.0.1:9333"}})
	s.answer = Once
	lookUp := Use{Tool: "look_up", Server: "notes", ReadOnly: true}
	s.asked(FlowCard, s.Use(t.Context(), lookUp))
	s.free(s.Use(t.Context(), lookUp))
	s.asked(FlowCard, s.do(click(mail, "Next")))
	for range 2 {
		s.asked(CommitCard, s.Use(t.Context(), Use{Tool: "add", Server: "notes"}))
	}
	s.refused(s.Dialable("tcp", "[fe80::1%eth0]:80", nil))
	s.refused(s.Dialable("tcp", "[::1]:9333", nil))
	s.free(s.Dialable("tcp", "192.0.2.1:443", nil))
	s.SetMode(Ask)
	s.refused(s.Use(t.Context(), Use{Tool: "add", Server: "notes"}))
}

func TestUnattendedRunsKeepOnlyTheNevers(t *testing.T) {
	grants := OpenGrants(filepath.Join(t.TempDir(), "grants.json"))
	if err := grants.Add(t.Context(), Grant{Kind: WriteGrant, Site: "mail.example"}, Grant{Kind: BlockGrant, Site: "evil.example"}); err != nil {
		t.Fatal(err)
	}
	s := newScene(t, Options{Grants: grants, Unattended: true})
	s.asked(WriteCard, s.do(click(mail, "Save"), fetch("PUT", "/x", "")))
	s.refused(s.do(open(evil)))
}

func FuzzRequest(f *testing.F) {
	f.Add("/a/1/send?to=x", "application/json", `{"query":"mutation{a(b:1){c}}","password":"x"}`)
	f.Add("/%", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"\x1b[2J\"; filename=\"a\"\r\n\r\nx\r\n--b--")
	f.Fuzz(func(t *testing.T, path, contentType, body string) {
		s, request := newScene(t, Options{}), fetch("POST", path, body)
		request.ContentType = contentType
		err := s.do(click(mail, "OK"), request)
		if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
			t.Fatal(err)
		}
		for _, card := range s.cards {
			if strings.ContainsAny(card.String(), "\x1b\r\u202e\u009b") {
				t.Errorf("the card is %q", card)
			}
		}
	})
}
