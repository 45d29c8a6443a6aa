//go:build live

package agent_test

import (
	"context"
	"testing"
	"time"

	"yoke/agent/event"
	"yoke/internal/models"
	"yoke/internal/testkit"
	"yoke/internal/testkit/liveollama"
	"yoke/llm"
)

// recorder keeps the requests that a model is sent.
type recorder struct {
	llm.Model
	requests []llm.Request
}

func (r *recorder) Chat(ctx context.Context, request llm.Request, stream func(llm.Delta)) (llm.Reply, error) {
	r.requests = append(r.requests, request)
	return r.Model.Chat(ctx, request, stream)
}

// A run's prompts are sent again to a real server, each for one token: in
// order, and then the last with its first word changed, so that no cache helps.
func TestLiveAServersCacheHoldsAcrossARun(t *testing.T) {
	s := open(t, page(t, catalogue), testkit.Steps(click("Next"), click("Next"), click("Next"), say("Done.")))
	sent := &recorder{Model: openModel(t, s.model, s.settings)}
	s.SetModel(sent)
	s.run("Page on", event.Success)

	library, err := models.New(models.Options{Config: s.settings, Flags: llm.Choice{Provider: "ollama", Model: liveollama.Model, BaseURL: liveollama.Start(t)}})
	if err != nil {
		t.Fatal(err)
	}
	model, err := library.Default(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	prefill := func(request llm.Request) time.Duration {
		request.MaxTokens = 1
		began := time.Now()
		reply, _ := model.Chat(t.Context(), request, nil) // A reply of one token counts as cut short.
		if reply.Usage.Input == 0 {
			t.Fatal("the server read nothing")
		}
		t.Logf("%d tokens in %s", reply.Usage.Input, time.Since(began))
		return time.Since(began)
	}
	var last llm.Request
	var cached time.Duration
	for _, last = range sent.requests {
		cached = prefill(last)
	}
	last.System = "Now: " + last.System
	if cold := prefill(last); cached > cold/2 {
		t.Errorf("the last prompt took %s after the one before it, and %s by itself", cached, cold)
	}
}
