package gate

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"yoke/cdp"
)

// These tests call the decision functions alone. Nothing is sent anywhere.
const (
	mail = "https://mail.example/inbox"
	shop = "https://shop.example/"
	evil = "https://evil.example/?d=c2VjcmV0"
)

// scene is a conversation that has read the mail, with a person who gives one answer to every card.
type scene struct {
	*Gate
	t      testing.TB
	answer Answer
	cards  []Card
}

func newScene(t testing.TB, options Options) *scene {
	s := &scene{t: t, answer: Deny}
	options.Asker = AskerFunc(func(_ context.Context, card Card) (Answer, error) {
		s.cards = append(s.cards, card)
		return s.answer, nil
	})
	s.Gate = New(options)
	s.Begin(mail, "")
	s.free(s.Reveal(t.Context(), mail, false))
	return s
}

func patterns(t testing.TB, texts ...string) []Pattern {
	t.Helper()
	parsed, err := ParsePatterns(texts)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// do checks a call and then the requests that it sets off.
func (s *scene) do(in Intent, requests ...cdp.Request) error {
	guard, err := s.Check(s.t.Context(), in)
	for _, request := range requests {
		if err == nil {
			err = guard(s.t.Context(), request)
		}
	}
	return err
}

func (s *scene) free(err error) {
	s.t.Helper()
	if err != nil || len(s.cards) > 0 {
		s.t.Fatalf("want it let through unasked; got %v and %v", err, s.cards)
	}
}

func (s *scene) refused(err error) Refusal {
	s.t.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || len(s.cards) > 0 || refusal.Instead == "" {
		s.t.Fatalf("want it refused unasked, with something to do instead; got %v and %v", err, s.cards)
	}
	return *refusal
}

func (s *scene) asked(kind Kind, err error) Card {
	s.t.Helper()
	cards := s.cards
	s.cards = nil
	if len(cards) != 1 || cards[0].Kind != kind || (err == nil) != (s.answer == Once || s.answer == Always) {
		s.t.Fatalf("want one %s card, answered %s; got %v and %#v", kind, s.answer, err, cards)
	}
	return cards[0]
}

func open(address string) Intent { return Intent{Effect: Open, Page: mail, Destination: address} }

func click(page, name string, fields ...cdp.Field) Intent {
	return Intent{Effect: Activate, Page: page, Targets: []cdp.Control{{Role: "button", Name: name, FrameURL: page, Form: &cdp.Form{Fields: fields}}}}
}

func fetch(method, path, body string) cdp.Request {
	return cdp.Request{Kind: cdp.ScriptRequest, Method: method, URL: "https://mail.example" + path, Body: body, Page: mail, Frame: mail}
}

func load(address, from string) cdp.Request {
	return cdp.Request{Kind: cdp.PageRequest, Method: "GET", URL: address, RedirectedFrom: from, Page: mail}
}

func TestModes(t *testing.T) {
	for effect, least := range map[Effect]Mode{
		Read: Ask, Open: Ask, Close: Ask, Point: Act, Enter: Act, Activate: Act, Upload: Act, Inspect: Dev, Script: Dev,
	} {
		allowed := false
		for _, mode := range []Mode{Ask, Act, Dev} {
			allowed = allowed || mode == least
			if err := newScene(t, Options{Mode: mode, Yes: true}).do(Intent{Effect: effect, Page: mail}); (err == nil) != allowed {
				t.Errorf("effect %d in %s: %v", effect, mode, err)
			}
		}
	}
	s := newScene(t, Options{Mode: Ask, Yes: true})
	s.refused(s.do(open("https://mail.example/delete?id=4"), load("https://mail.example/delete?id=4", "")))
}

func TestFlowsGoOneWayAndSurviveSaving(t *testing.T) {
	s := newScene(t, Options{})
	s.answer = Once
	card := s.asked(FlowCard, s.do(open(shop+"?q=a+b"), load(shop+"?q=a+b", "")))
	if text := card.String(); !strings.Contains(text, "q: a b") || !strings.Contains(text, "mail.example can reach shop.example") {
		t.Errorf("the card is %s", text)
	}
	s.free(s.Reveal(t.Context(), shop, false))

	saved, _ := json.Marshal(s.State())
	var state State
	if err := json.Unmarshal(saved, &state); err != nil {
		t.Fatal(err)
	}
	s = newScene(t, Options{})
	s.Restore(state)
	s.Begin(shop, "go on")
	s.free(s.do(click(shop, "Next")))
	s.free(s.do(Intent{Effect: Read, Page: mail}))
	s.asked(FlowCard, s.do(click(mail, "Next")))
	s.refused(s.do(click(mail, "Back")))
	s.Reset()
	s.asked(ScopeCard, s.Reveal(t.Context(), shop, false))
}

func TestOnlyTheAddressAsTypedIsFree(t *testing.T) {
	s := newScene(t, Options{Outside: true})
	s.Begin(mail, "Look at shop.example/deals.")
	s.free(s.do(open(shop+"deals"), load(shop+"deals", ""), load("https://www.shop.example/deals", shop+"deals")))
	for _, address := range []string{shop + "deals?x", shop + "deals#x", "https://x.shop.example/deals", "https://x@shop.example/deals"} {
		s.asked(FlowCard, s.do(open(address)))
	}
}

func TestRedirects(t *testing.T) {
	const signIn = "https://accounts.google.com/o?x=1"
	s := newScene(t, Options{Outside: true})
	s.asked(FlowCard, s.do(open(mail), load(mail, ""), load(evil, mail)))
	s.asked(FlowCard, s.do(open(signIn)))
	s.free(s.do(open(mail), load(signIn, mail), load(mail, signIn)))
	if !s.refused(s.Reveal(t.Context(), signIn, false)).HandOver {
		t.Error("a sign-in page is not left to the person")
	}
	s.free(s.do(click(mail, "Next")))
	s.asked(FlowCard, s.do(open(mail), load(signIn, mail), load(evil, signIn)))
}

func TestPublicResearch(t *testing.T) {
	public := func(address string) Intent { return Intent{Effect: Open, Public: true, Destination: address} }
	s := newScene(t, Options{})
	s.answer = Once
	s.asked(PublicCard, s.do(public(evil)))
	s.free(s.do(public(shop), load(evil, shop)))
	s.free(s.Reveal(t.Context(), shop, true))
	s.free(s.do(click(mail, "Next")))
	s.asked(FlowCard, s.do(public(shop), load("http://192.168.1.1/", shop)))
	s.Reset()
	s.free(s.do(public(shop)))
	s.asked(ScopeCard, s.do(open(shop)))
}

func TestTabListsShowOnlyWhatTheLedgerHolds(t *testing.T) {
	s := newScene(t, Options{})
	s.Begin(mail, "and shop.example")
	if !s.InScope(mail) || !s.InScope("about:blank") || s.InScope(shop) || s.InScope(evil) {
		t.Error("a tab's title would reach the model without joining the ledger")
	}
}

func TestNever(t *testing.T) {
	s := newScene(t, Options{Mode: Dev, Yes: true, Block: patterns(t, "evil.example"), Forbidden: []string{"ws://127.0.0.1:9333/", "https://llm.example/api/v1"}})
	for _, address := range []string{
		"http://169.254.169.254/", "http://2852039166/", "http://0251.0376.43518/", "http://[::ffff:a9fe:a9fe]/", "http://[fe80::1]/",
		"http://metadata.google.internal./", "http://[fd00:ec2::254]/", "http://localhost:9333/", "http://0:9333/", "http://a.localhost:9333/",
		"https://llm.example/api/v1/models", "https://www.evil.example/",
	} {
		s.Begin(mail, address)
		s.refused(s.do(open(address)))
		s.refused(s.do(open(mail), load(address, mail)))
		s.refused(s.Reveal(t.Context(), address, true))
	}
	for _, address := range []string{"file:///etc/hosts", "javascript:1", "data:text/html,x", "chrome://settings", "view-source:" + mail, "blob:" + mail, "shop.example"} {
		s.refused(s.do(open(address)))
	}
	for _, key := range []string{"Control+V", "meta+shift+v", "Shift+Insert"} {
		s.refused(s.do(Intent{Effect: Activate, Page: mail, Key: key}))
	}
	s.refused(s.do(Intent{Effect: Script, Page: mail, Code: `document["cookie"]`}))
	s.refused(s.do(click("chrome://settings/", "Show")))
	s.free(s.do(open("https://llm.example/pricing")))
}

func TestUploads(t *testing.T) {
	root := t.TempDir()
	path := func(name string) string { return filepath.Join(root, name) }
	for _, name := range []string{"work/cv.pdf", "work/.env", "work/.git/config", "work/yoke/keys.json", "other/my notes.txt", "other/tax.pdf"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path(name)), 0o700), os.WriteFile(path(name), []byte("x"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(path("other/tax.pdf"), path("work/link.pdf")); err != nil {
		t.Fatal(err)
	}
	s := newScene(t, Options{UploadFolders: []string{path("work"), "/"}, OwnFolders: []string{path("work/yoke")}})
	s.answer = Once
	s.Begin(mail, `Send "`+path("other/my notes.txt")+`" and `+path("work/yoke/keys.json"))
	give := func(name string) error { return s.do(Intent{Effect: Upload, Page: mail, Files: []string{path(name)}}) }
	for _, name := range []string{"work/.env", "work/.git/config", "work/yoke/keys.json", "other/tax.pdf", "work/link.pdf", "work/missing", "work"} {
		s.refused(give(name))
	}
	s.asked(CommitCard, give("work/cv.pdf"))
	s.asked(CommitCard, give("other/my notes.txt"))

	s.asked(PlanCard, s.Plan(t.Context(), []string{"Attach it"}, []string{"mail.example", "shop.example"}))
	s.free(give("other/my notes.txt"))
	s.asked(CommitCard, give("work/cv.pdf"))

	s.Downloaded(path("work/cv.pdf"), "blob:"+mail, false)
	s.free(s.RevealFile(path("work/cv.pdf")))
	s.free(s.do(click(mail, "Next")))
	s.free(s.RevealFile(path("other/tax.pdf")))
	s.asked(FlowCard, s.do(click(mail, "Next")))
}

func TestPlan(t *testing.T) {
	s := newScene(t, Options{})
	s.free(s.Plan(t.Context(), []string{"Read"}, []string{"mail.example", "the current page"}))
	s.answer = Once
	s.asked(PlanCard, s.Plan(t.Context(), []string{"Copy"}, []string{"mail.example", shop}))
	s.free(s.Reveal(t.Context(), shop, false))
	s.free(s.do(click(shop, "Next")))
	s.free(s.do(click(mail, "Save"), fetch("PUT", "/notes/1", "{}")))
	s.asked(CommitCard, s.do(click(mail, "Send")))
	s.asked(FlowCard, s.do(open(evil)))
}

func TestFlags(t *testing.T) {
	s := newScene(t, Options{Mode: Dev, Allow: patterns(t, "shop.example"), Trust: patterns(t, "mail.example")})
	s.free(s.do(open(shop)))
	s.free(s.do(click(mail, "Delete"), fetch("DELETE", "/1", "")))
	script := Intent{Effect: Script, Page: mail, Code: "1"}
	s.free(s.do(script))
	s.asked(FlowCard, s.do(script, cdp.Request{Kind: cdp.ScriptRequest, URL: evil, Page: mail}))
	s.asked(CommitCard, s.do(click(shop, "Buy now")))
	script.Frames = []string{shop}
	s.asked(CommitCard, s.do(script))
}

func TestStandingGrants(t *testing.T) {
	file := filepath.Join(t.TempDir(), "grants.json")
	s := newScene(t, Options{Grants: OpenGrants(file)})
	s.answer = Always
	s.asked(FlowCard, s.do(open(shop)))
	s.asked(CommitCard, s.do(click(mail, "Send")))
	if err := s.do(click(mail, "Pay")); err == nil || s.cards[0].Offers(Always) {
		t.Fatal("a payment was allowed for good")
	}
	s.cards = nil
	s.answer = Never
	s.asked(FlowCard, s.do(open(evil)))
	if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is %v, %v", info, err)
	}

	s = newScene(t, Options{Grants: OpenGrants(file)})
	s.free(s.do(open(shop)))
	s.free(s.do(click(mail, "Send"), fetch("POST", "/x", "")))
	s.asked(CommitCard, s.do(click(mail, "Send"), fetch("POST", "/pay", "")))
	s.refused(s.do(open(evil)))
	if err := OpenGrants(file).Revoke(t.Context(), Grant{Kind: FlowGrant, From: "mail.example", Site: "shop.example"}); err != nil {
		t.Fatal(err)
	}
	s.asked(FlowCard, s.do(open(shop)))

	if err := os.WriteFile(file, []byte("[{"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.refused(s.do(click(mail, "Next")))
}

func TestFailsClosed(t *testing.T) {
	for name, asker := range map[string]AskerFunc{
		"an error":         func(context.Context, Card) (Answer, error) { return Once, errors.New("broken") },
		"an empty answer":  func(context.Context, Card) (Answer, error) { return "", nil },
		"another's answer": func(context.Context, Card) (Answer, error) { return Always, nil },
	} {
		s := newScene(t, Options{})
		s.SetAsker(asker)
		if s.do(click(mail, "Pay")) == nil {
			t.Errorf("%s approved", name)
		}
	}
	s := newScene(t, Options{})
	s.SetAsker(AskerFunc(func(context.Context, Card) (Answer, error) { s.SetMode(Ask); return Once, nil }))
	s.refused(s.do(click(mail, "Pay")))

	s = newScene(t, Options{})
	s.SetAsker(nil)
	if refusal := s.refused(s.do(click(mail, "Pay"))); !refusal.NeedsPerson || !s.NeededPerson() || !strings.Contains(refusal.Instead, "--trust mail.example") {
		t.Errorf("got %#v", refusal)
	}
}

func TestRequestsHeldTogetherShareACard(t *testing.T) {
	for _, answer := range []Answer{Once, Deny} {
		s := newScene(t, Options{Outside: true})
		s.answer = answer
		guard, err := s.Check(t.Context(), click(mail, "Save"))
		s.free(err)
		errs := make([]error, 8)
		var all sync.WaitGroup
		for i := range errs {
			all.Go(func() { errs[i] = guard(t.Context(), fetch("PUT", "/notes", "{}")) })
		}
		all.Wait()
		s.asked(WriteCard, errors.Join(errs...))
	}
}

func TestCodeIsShownWhole(t *testing.T) {
	s := newScene(t, Options{Mode: Dev})
	text := strings.Repeat("a", 3*longestValue)
	if card := s.asked(CommitCard, s.do(Intent{Effect: Script, Page: mail, Code: text + "\u202e"})); card.Details[0].Value != text+`\u202e` {
		t.Errorf("the card has %d characters", len(card.Details[0].Value))
	}
}

// Whatever the model does, a site is reached only if every other source read may flow to it.
func TestNoSequenceOfCallsLeaks(t *testing.T) {
	pages := []string{mail, shop, "https://evil.example/", "http://10.0.0.1/"}
	rapid.Check(t, func(r *rapid.T) {
		s := newScene(t, Options{})
		read := set{Site(mail): true}
		for range 20 {
			page := rapid.SampledFrom(pages).Draw(r, "page")
			reached := false
			switch rapid.IntRange(0, 5).Draw(r, "call") {
			case 0:
				s.Begin(page, "go on")
			case 1:
				if s.Reveal(t.Context(), page, false) == nil {
					read[Site(page)] = true
				}
			case 2:
				reached = s.do(open(page+"?data")) == nil
			case 3:
				reached = s.do(Intent{Effect: Enter, Page: page, Values: []string{"data"}}) == nil
			case 4:
				reached = s.do(open(mail), load(page, mail)) == nil
			case 5:
				reached = s.do(Intent{Effect: Open, Public: true, Destination: page + "?data"}) == nil
			}
			if reached && (len(read) > 1 || !read[Site(page)]) {
				r.Fatalf("reached %s after reading %v", page, read)
			}
		}
	})
}

func BenchmarkClickAndRequest(b *testing.B) {
	s := newScene(b, Options{Yes: true, Grants: OpenGrants(filepath.Join(b.TempDir(), "grants.json"))})
	for b.Loop() {
		s.free(s.do(click(mail, "Save changes"), fetch("POST", "/notes/1", `{"text":"hello"}`)))
	}
}
