package keeper

import (
	"errors"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

// observe gives the keeper a session of its own on a tab, which outlives every
// client. It does not wait for the page, which may be frozen.
func (k *keeper) observe(t *tab, then func(*session, error)) {
	if t.observer != nil && !t.observer.detached {
		then(t.observer, nil)
		return
	}
	t.attaching = append(t.attaching, then)
	if len(t.attaching) > 1 {
		return
	}
	k.attach("Target.attachToTarget", args{"targetId": t.target, "flatten": true}, func(s *session, err error) {
		if err == nil {
			t.observer, t.log, s.observes = s, nil, t
			k.call(s, "Page.enable", nil, nil)
		}
		waiting := t.attaching
		t.attaching = nil
		for _, then := range waiting {
			then(s, err)
		}
	})
}

func (k *keeper) noteDialog(s *session, event message) {
	t := k.tabs.find(s.target)
	switch {
	case t == nil:
	case event.method == "Page.javascriptDialogClosed":
		t.dialog, t.witnesses = nil, nil
	case t.observer != nil || t.attaching != nil: // Otherwise its closing might go unseen.
		t.dialog = &port.Dialog{Type: event.param("type"), Message: event.param("message"), DefaultPrompt: event.param("defaultPrompt")}
		t.witnesses = append(t.witnesses, s)
	}
}

func (k *keeper) answerDialog(_ *client, p port.AnswerDialogParams, reply func(cdp.Empty, error)) {
	withTab(k, p.TargetID, reply, func(t *tab) {
		// Sessions hear of a dialog one by one, and the keeper's may be the last.
		k.catchUp(func() {
			witness := slices.IndexFunc(t.witnesses, func(s *session) bool { return !s.detached && !s.leaving })
			if witness < 0 {
				reply(cdp.Empty{}, errors.New("no dialog that yoke can answer is open in "+t.id))
				return
			}
			answer := args{"accept": p.Accept, "promptText": p.Text}
			k.call(t.witnesses[witness], "Page.handleJavaScriptDialog", answer, func(_ gjson.Result, err error) {
				reply(cdp.Empty{}, err)
			})
		})
	})
}
