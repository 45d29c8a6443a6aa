package keeper

import (
	"cmp"
	"fmt"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"

	"yoke/internal/port"
)

// refsLimit bounds one reservation, so that refs stay exact in JavaScript.
const refsLimit = 1 << 24

// handler answers one command of the Yoke domain, at once or later.
type handler func(c *client, params string, reply func(any, error))

func (k *keeper) domain() map[string]handler {
	all := map[string]handler{}
	now(all, port.GetStatus, k.getStatus)
	later(all, port.Quit, k.quitNow)
	now(all, port.ReserveRefs, k.reserveRefs)

	later(all, port.GetTabs, k.getTabs)
	later(all, port.Lease, k.lease)
	now(all, port.Release, k.release)
	later(all, port.SetCurrent, k.setCurrent)
	later(all, port.AnswerDialog, k.answerDialog)
	later(all, port.Watch, k.watch)
	later(all, port.GetLog, k.getLog)
	later(all, port.Relay, k.relay)

	now(all, port.Identify, k.identify)
	later(all, port.Borrow, k.borrow)
	now(all, port.GiveBack, k.giveBack)
	later(all, port.Press, k.press)

	later(all, port.Ask, k.ask)
	now(all, port.GetQuestions, k.getQuestions)
	now(all, port.AnswerQuestion, k.answerQuestion)
	now(all, port.Subscribe, k.subscribe)
	now(all, port.Publish, k.publish)
	return all
}

// later registers a command whose reply may have to wait.
func later[P, R any](all map[string]handler, command cdp.Command[P, R], run func(*client, P, func(R, error))) {
	all[command.Method] = func(c *client, raw string, reply func(any, error)) {
		var params P
		if err := jsonv2.Unmarshal([]byte(cmp.Or(raw, "{}")), &params, chromedp.DefaultUnmarshalOptions); err != nil {
			reply(nil, fmt.Errorf("invalid parameters: %w", err))
			return
		}
		run(c, params, func(result R, err error) { reply(result, err) })
	}
}

// now registers a command that is answered at once.
func now[P, R any](all map[string]handler, command cdp.Command[P, R], run func(*client, P) (R, error)) {
	later(all, command, func(c *client, params P, reply func(R, error)) { reply(run(c, params)) })
}

func (k *keeper) answer(c *client, msg message) {
	reply := func(result any, err error) {
		if err != nil {
			k.send(c, encodeError(msg.session, msg.id, codeFailed, err.Error()))
			return
		}
		k.send(c, encode(msg.session, args{"id": msg.id, "result": result}))
	}
	run, ok := k.commands[msg.method]
	if !ok {
		reply(nil, fmt.Errorf("the running keeper does not know %s; `yoke quit` lets a newer one start", msg.method))
		return
	}
	run(c, msg.params.Raw, reply)
}

func (k *keeper) getStatus(asker *client, _ cdp.Empty) (port.Status, error) {
	status := k.status
	status.Clients = len(k.clients)
	for c := range k.clients {
		if c != asker && c.answers {
			status.Answerers++
		}
	}
	return status, nil
}

func (k *keeper) quitNow(_ *client, _ cdp.Empty, reply func(cdp.Empty, error)) {
	reply(cdp.Empty{}, nil)
	k.quit()
}

func (k *keeper) reserveRefs(_ *client, p port.ReserveRefsParams) (port.ReserveRefsResult, error) {
	if p.Count < 0 || p.Count > refsLimit {
		return port.ReserveRefsResult{}, fmt.Errorf("count must be from 0 to %d", refsLimit)
	}
	first := k.refs + 1
	k.refs += p.Count
	return port.ReserveRefsResult{First: first}, nil
}
