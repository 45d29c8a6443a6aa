package keeper

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/cdp"

	"yoke/internal/port"
)

const questionLimit = 256

type question struct {
	port.Question
	asker *client
	reply func(port.Answer, error)
}

func (k *keeper) findQuestion(id string) int {
	return slices.IndexFunc(k.questions, func(q *question) bool { return q.ID == id })
}

func (k *keeper) ask(c *client, asked port.Question, reply func(port.Answer, error)) {
	if asked.ID == "" {
		asked.ID = rand.Text()
	}
	switch {
	case k.findQuestion(asked.ID) >= 0:
		reply(port.Answer{}, fmt.Errorf("question %s is waiting already", asked.ID))
	case len(k.questions) >= questionLimit:
		reply(port.Answer{}, fmt.Errorf("%d questions are waiting already", questionLimit))
	default:
		k.questions = append(k.questions, &question{asked, c, reply})
		k.broadcast(c, port.Asked.Method, asked)
	}
}

func (k *keeper) getQuestions(*client, cdp.Empty) (port.Questions, error) {
	var list port.Questions
	for _, q := range k.questions {
		list.Questions = append(list.Questions, q.Question)
	}
	return list, nil
}

func (k *keeper) answerQuestion(c *client, answer port.Answer) (cdp.Empty, error) {
	if !k.settle(c, answer) {
		return cdp.Empty{}, fmt.Errorf("question %s is no longer waiting", answer.ID)
	}
	return cdp.Empty{}, nil
}

func (k *keeper) settle(by *client, answer port.Answer) bool {
	at := k.findQuestion(answer.ID)
	if at < 0 {
		return false
	}
	settled := k.questions[at]
	k.questions = slices.Delete(k.questions, at, at+1)
	settled.reply(answer, nil)
	k.broadcast(by, port.Answered.Method, answer)
	return true
}

func (k *keeper) withdrawQuestions(c *client) {
	for _, q := range slices.Clone(k.questions) {
		if q.asker == c {
			k.settle(c, port.Answer{ID: q.ID})
		}
	}
}

func (k *keeper) subscribe(c *client, p port.SubscribeParams) (cdp.Empty, error) {
	c.subscribed, c.answers = true, p.Answers
	return cdp.Empty{}, nil
}

func (k *keeper) publish(c *client, event port.RunEvent) (cdp.Empty, error) {
	k.broadcast(c, port.Published.Method, event)
	return cdp.Empty{}, nil
}

// broadcast tells every subscriber but the one that caused the event.
func (k *keeper) broadcast(from *client, method string, params any) {
	for c := range k.clients {
		if c.subscribed && c != from {
			k.notify(c, method, params)
		}
	}
}
