package agent

import (
	"context"
	"sync"

	"yoke/agent/event"
	"yoke/agent/gate"
)

// waiting holds what the screen has been asked and has yet to answer.
type waiting struct {
	mu      sync.Mutex
	last    int
	answers map[int]any // each a channel of its kind of answer
}

// await emits a prompt, and waits for its answer.
func await[T any](ctx context.Context, a *Agent, prompt func(id int) event.Event) (answer T, err error) {
	w, answered := &a.waiting, make(chan T, 1)
	w.mu.Lock()
	w.last++
	id := w.last
	if w.answers == nil {
		w.answers = map[int]any{}
	}
	w.answers[id] = answered
	w.mu.Unlock()

	a.journal.emit(prompt(id))
	select {
	case answer = <-answered:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	w.mu.Lock()
	delete(w.answers, id)
	w.mu.Unlock()
	a.journal.emit(event.Settled{ID: id})
	return answer, err
}

const anyPrompt = 0

// settle answers the prompt with this id, if it waits for an answer of this kind.
func settle[T any](w *waiting, id int, answer T) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for each, channel := range w.answers {
		if answered, ok := channel.(chan T); ok && (each == id || id == anyPrompt) {
			delete(w.answers, each)
			answered <- answer
			return true
		}
	}
	return false
}

// Answer settles an Approval.
func (a *Agent) Answer(id int, answer gate.Answer) {
	if id != anyPrompt {
		settle(&a.waiting, id, answer)
	}
}

// Reply settles a Question.
func (a *Agent) Reply(id int, text string) { settle(&a.waiting, id, text) }

// Review settles a Proposal with the steps to follow. None rejects it.
func (a *Agent) Review(id int, steps []string) { settle(&a.waiting, id, steps) }

func (a *Agent) askApproval(ctx context.Context, card gate.Card) (gate.Answer, error) {
	return await[gate.Answer](ctx, a, func(id int) event.Event { return event.Approval{ID: id, Card: card} })
}

func (a *Agent) askQuestion(ctx context.Context, question string, options []string) (string, error) {
	switch {
	case a.options.Attended:
		return await[string](ctx, a, func(id int) event.Event { return event.Question{ID: id, Text: question, Options: options} })
	case a.options.Ask != nil:
		return a.options.Ask(ctx, question, options)
	}
	return "", gate.ErrNobody
}
