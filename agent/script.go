package agent

import (
	"context"
	"encoding/json"
	"errors"

	"yoke/agent/event"
	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/cdp"
)

// Script is a run whose steps come from code. It is for the goroutine that Replay gave it to.
type Script struct{ run *run }

// Replay frames work as a run, with its events, history, gate and take-over. No
// model is opened unless work asks for it. title is not the person's words, and grants nothing.
func (a *Agent) Replay(ctx context.Context, title string, work func(context.Context, *Script) (answer string, err error)) event.Ended {
	return a.conduct(ctx, event.Started{Task: title}, true, func(ctx context.Context, r *run) error {
		if err := r.enter(ctx, ""); err != nil {
			return err
		}
		unfinished := r.memory.Unfinished
		answer, err := work(ctx, &Script{r})
		r.ended.Outcome, r.ended.Answer, r.ended.Message, r.memory.Unfinished = "", answer, "", unfinished
		return err
	})
}

// Session returns the run's way to the browser.
func (s *Script) Session() *tools.Session { return s.run.session }

// Gate returns the run's permissions.
func (s *Script) Gate() *gate.Gate { return s.run.gate }

// Emit adds an event to the run.
func (s *Script) Emit(e event.Event) { s.run.journal.emit(e) }

// Call makes one call. If the person takes over before or during it, it waits
// until they resume and fails with cdp.ErrYielded: the page may be another by then.
func (s *Script) Call(ctx context.Context, tool string, args json.RawMessage) tools.Result {
	r := s.run
	result := tools.Result{Summary: tool, Err: cdp.ErrYielded}
	if r.control.pending() == nil {
		result = r.perform(ctx, tool, args)
		r.saw(result.Page)
	}
	if errors.Is(result.Err, cdp.ErrYielded) {
		if _, err := r.awaitPerson(ctx); err != nil {
			result.Err = err
		}
	}
	return result
}

// HandOver waits while the person acts in the browser. It fails if nobody can.
func (s *Script) HandOver(ctx context.Context, reason string) error {
	if err := s.run.handOver(ctx, reason); err != nil {
		return err
	}
	_, err := s.run.awaitPerson(ctx)
	return err
}

// OpenModel gets the model ready for Mend, or says why there is none.
func (s *Script) OpenModel(ctx context.Context) error { return s.run.refreshMind(ctx) }

// Mend has the model follow one instruction, in a prompt of its own, and returns
// its calls. stop, which may be nil, is asked after each whether that is enough.
func (s *Script) Mend(ctx context.Context, instruction string, maxSteps int, stop func(Done) bool) (calls []Done, err error) {
	r := s.run
	if err := s.OpenModel(ctx); err != nil {
		return nil, err
	}
	conversation := r.memory
	r.shelved = &conversation
	r.memory, r.loops, r.claims, r.needsView, r.finished = memory{ID: conversation.ID}, loops{}, claims{}, true, false
	r.afterCall = func(done Done) bool {
		calls = append(calls, done)
		return stop != nil && stop(done)
	}
	defer func() { r.memory, r.shelved, r.afterCall, r.cut = conversation, nil, nil, nil }()
	if err := r.takeOn(ctx, instruction); err != nil {
		return nil, err
	}
	err = r.loop(ctx, maxSteps)
	if short, ok := errors.AsType[*cutShort](err); ok && short.outcome == event.StepLimit {
		err = errors.New(short.message) // The script's run has failed; it cannot be continued.
	}
	return calls, err
}
