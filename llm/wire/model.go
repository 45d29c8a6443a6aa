package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"yoke/llm"
)

const (
	// LookupTimeout bounds a request for a server's models or their traits.
	LookupTimeout = 20 * time.Second
	// replyTimeout ends a stream that is kept alive but never finishes.
	replyTimeout = time.Hour
	// describeEvery is how soon Info notices that a person's own server was given another model.
	describeEvery = 30 * time.Second

	busyRetries    = 4
	cutRetries     = 2
	firstBackoff   = time.Second
	longestBackoff = 2 * time.Minute
)

// Overrides are the person's corrections to what the server says.
type Overrides struct {
	Context                 int
	Tools, Vision, Thinking *bool
}

// Model is an llm.Model over an Adapter.
type Model struct {
	Endpoint  Endpoint
	Adapter   Adapter
	Assumed   Traits // what holds unless the server says otherwise
	Overrides Overrides

	described atomic.Pointer[description]
	refused   refusedPayloads
}

type description struct {
	Traits
	at time.Time
}

// Info implements llm.Model.
func (m *Model) Info(ctx context.Context) (llm.Info, error) {
	if known := m.described.Load(); known != nil && !known.Hosted && time.Since(known.at) > describeEvery {
		_, _ = m.describe(ctx, known.Traits) // what was known stands, and a request will say what is wrong
	}
	traits, err := m.traits(ctx)
	if err != nil {
		return llm.Info{}, m.explain(ctx, err)
	}
	return llm.Info{
		Provider: m.Endpoint.Provider, Model: m.Endpoint.Model, Context: traits.Context,
		Tools: traits.Tools, Vision: traits.Vision, Thinking: traits.Thinking,
		Local: m.Endpoint.Local && !traits.Hosted, Priced: traits.Price != nil, Address: m.Endpoint.BaseURL,
	}, nil
}

func (m *Model) traits(ctx context.Context) (Traits, error) {
	if known := m.described.Load(); known != nil {
		return known.Traits, nil
	}
	return m.describe(ctx, m.Assumed)
}

func (m *Model) describe(ctx context.Context, traits Traits) (Traits, error) {
	ctx, cancel := context.WithTimeout(ctx, LookupTimeout)
	defer cancel()
	if err := m.Adapter.Describe(ctx, &traits); err != nil {
		return Traits{}, err
	}
	traits.Context = cmp.Or(m.Overrides.Context, traits.Context)
	traits.Tools = *cmp.Or(m.Overrides.Tools, &traits.Tools)
	traits.Vision = *cmp.Or(m.Overrides.Vision, &traits.Vision)
	traits.Think = m.Overrides.Thinking
	m.described.Store(&description{traits, time.Now()})
	return traits, nil
}

// Chat implements llm.Model.
func (m *Model) Chat(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	if stream == nil {
		stream = func(llm.Delta) {}
	}
	var spent llm.Usage
	for retries := 0; ; retries++ {
		reply, err := m.attempt(ctx, request, stream)
		spent = spent.Plus(reply.Usage)
		reply.Usage = spent
		if err == nil {
			return reply, nil
		}
		if refusesReasoning(err) && m.refused.add(request.Messages) {
			stream(llm.Delta{Retry: m.Endpoint.Provider + ": the earlier reasoning no longer fits this conversation; retrying without it"})
			continue
		}
		wait, again := m.backoff(err, retries)
		if !again || ctx.Err() != nil {
			// The server may have been restarted with another model.
			m.described.Store(nil)
			return reply, m.explain(ctx, err)
		}
		stream(llm.Delta{Retry: m.retryNotice(err, wait)})
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

func (m *Model) attempt(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	traits, err := m.traits(ctx)
	if err != nil {
		return llm.Reply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	origin := m.Endpoint.Provider + "/" + m.Endpoint.Model
	request.Messages = portable(request.Messages, origin, &m.refused, traits.Vision)
	if traits.MaxOutput > 0 {
		request.MaxTokens = min(request.MaxTokens, traits.MaxOutput)
	}
	turn := Turn{stream: stream}
	err = m.Adapter.Stream(ctx, request, traits, &turn)
	turn.release()
	reply := llm.Reply{
		Message: llm.Message{Role: llm.Assistant, Text: string(turn.text), Thinking: string(turn.thinking)},
		Usage:   turn.priced(traits.Price),
	}
	if err = cmp.Or(err, m.checkEnding(&turn)); err != nil {
		return reply, err
	}
	reply.Message.Calls = identified(turn.Calls)
	reply.Message.Payload = &llm.Payload{Origin: origin, Data: turn.Replay}
	return reply, nil
}

func (m *Model) checkEnding(turn *Turn) error {
	name := m.Endpoint.Model
	switch {
	case turn.Ending == Unfinished:
		return io.ErrUnexpectedEOF
	case turn.Ending == AtLimit:
		return failure(llm.TooLong, "The reply of %s reached its length limit, so no action in it was run. Ask for less at once, or raise --context.", name)
	case turn.Ending == Filtered:
		return failure(llm.Rejected, "%s withheld the reply under its content policy. Reword the task, or choose another model.", m.Endpoint.Provider)
	case len(turn.Calls) == 0 && strings.TrimSpace(string(turn.text)) == "":
		return failure(llm.Empty, "%s gave an empty reply. Try again, or choose another model.", name)
	}
	return nil
}

func (t *Turn) priced(price *Price) llm.Usage {
	usage := t.Usage
	if usage.Cost == 0 && price != nil {
		fresh := max(0, usage.Input-usage.Cached-t.CacheWritten)
		usage.Cost = (float64(fresh)*price.Input + float64(usage.Cached)*price.CacheRead +
			float64(t.CacheWritten)*price.CacheWrite + float64(usage.Output)*price.Output) / 1e6
	}
	return usage
}

// backoff says whether to try again after err, and when.
func (m *Model) backoff(err error, retries int) (time.Duration, bool) {
	wait := firstBackoff << retries
	wait -= rand.N(wait / 4)
	if fault, ok := errors.AsType[*ServerError](err); ok {
		wait = cmp.Or(fault.RetryAfter, wait)
		return wait, fault.kind() == llm.Busy && retries < busyRetries && wait <= longestBackoff
	}
	// A stall has used up the person's patience already.
	return wait, IsCut(err) && !isStall(err) && retries < cutRetries
}

func (m *Model) retryNotice(err error, wait time.Duration) string {
	cause := "the reply was cut"
	if fault, ok := errors.AsType[*ServerError](err); ok {
		cause = m.Endpoint.Quote(fault)
		if fault.Status != 0 {
			cause = fmt.Sprintf("HTTP %d, %s", fault.Status, cause)
		}
	}
	return fmt.Sprintf("%s: %s; retrying in %s", m.Endpoint.Provider, cause, wait.Round(100*time.Millisecond))
}

func (m *Model) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return m.Endpoint.Explain(err)
}

// Optional drops a refusal from a route that not every server has, or every key
// may use. Whatever is really wrong, the first chat request will say.
func Optional(err error) error {
	if _, refused := errors.AsType[*ServerError](err); refused {
		return nil
	}
	return err
}
