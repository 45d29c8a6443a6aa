package devtest

import (
	"context"
	"errors"
	"testing"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/internal/testkit"
)

// shown has the person open an address, so that the gate has seen nothing of it.
func (d developer) shown(address string) {
	d.t.Helper()
	if err := d.Open(testkit.Context(d.t), address); err != nil {
		d.t.Fatal(err)
	}
}

func TestASelectorTellsNothingOfAPageOutOfScope(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": `<p data-code="a1">one</p><p data-code="a2">two</p><button data-code="b1">Pay now</button>`})
	d := newDeveloper(t, gate.Dev, "http://localhost:1")
	d.shown(site.URL)
	for _, tool := range []string{"edit", "click"} {
		none := d.try(tool, args{"ref": "[data-code^=z]", "text": "x"}).String()
		for _, selector := range []string{"[data-code^=a]", "[data-code^=b]"} {
			if some := d.try(tool, args{"ref": selector, "text": "x"}).String(); some != none {
				t.Errorf("%s tells a match from none:\n%s\n%s", tool, some, none)
			}
		}
	}
}

func TestAScriptThatLeavesItsPageHasStillReadIt(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{"/": "Balance: 12"})
	d := newDeveloper(t, gate.Dev, site.URL)
	d.shown(site.URL)
	d.try("eval", args{"code": `location = 'about:blank'; document.body.innerText`})
	if !d.gate.State().Ledger[gate.Site(site.URL)] {
		t.Errorf("the ledger holds %v", d.gate.State().Ledger)
	}
}

func TestAPDFCountsItsFramesAsRead(t *testing.T) {
	inner := testkit.NewSite(t, testkit.Pages{"/": "Balance: 12"})
	outer := testkit.NewSite(t, testkit.Pages{"/": `<iframe src="` + inner.URL + `" onload="document.body.append('Framed')"></iframe>`})
	d := newDeveloper(t, gate.Act, outer.URL)
	d.shown(outer.URL)
	if err := d.CallAsPerson(testkit.Context(t), "wait", []byte(`{"text":"Framed"}`)).Err; err != nil {
		t.Fatal(err)
	}
	d.must("pdf", args{})
	if !d.gate.State().Ledger[gate.Site(inner.URL)] {
		t.Errorf("the ledger holds %v", d.gate.State().Ledger)
	}
}

type askerFunc func(gate.Card) gate.Answer

func (f askerFunc) Ask(_ context.Context, card gate.Card) (gate.Answer, error) { return f(card), nil }

func TestAYesToOneDialogDoesNotAcceptTheNext(t *testing.T) {
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<button onclick="confirm('Delete the draft?') || confirm('Delete the account?')">More</button>`,
	})
	d := newDeveloper(t, gate.Act, "http://localhost:1")
	d.gate.SetAsker(askerFunc(func(gate.Card) gate.Answer { return gate.Once }))
	d.must("navigate", args{"url": site.URL})
	wantAll(t, d.must("click", args{"ref": "button"}), "Delete the draft?")
	d.gate.SetAsker(askerFunc(func(gate.Card) gate.Answer {
		// While the card is up, the person cancels the first dialog in the window.
		ctx := testkit.Context(t)
		conn, err := d.Conn(ctx)
		for next := false; err == nil && !next; {
			var list port.Tabs
			list, err = d.Tabs(ctx)
			for _, tab := range list.Tabs {
				if tab.Dialog != nil && tab.Dialog.Message == "Delete the draft?" {
					_, err = port.Call(ctx, conn.Browser(), port.AnswerDialog, port.AnswerDialogParams{TargetID: tab.TargetID})
				}
				next = next || tab.Dialog != nil && tab.Dialog.Message == "Delete the account?"
			}
		}
		if err != nil {
			t.Error(err)
		}
		return gate.Once
	}))
	result := d.try("dialog", args{"accept": true})
	if changed, ok := errors.AsType[*cdp.PageError](result.Err); !ok || !changed.Stale {
		t.Errorf("the second dialog was accepted: %s", result)
	}
}
