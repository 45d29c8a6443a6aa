package contract

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoke/llm"
	"yoke/llm/wire"
)

const schema = `{"type":"object","required":["ref"],"properties":{"ref":{"type":"integer"}}}`

func task() llm.Request {
	return llm.Request{
		System:    "Be brief.",
		Tools:     []llm.Tool{{Name: "click", Description: "Click.", Schema: json.RawMessage(schema)}},
		Messages:  []llm.Message{{Role: llm.User, Text: "Save it"}},
		MaxTokens: 500,
	}
}

// answered is the task, the sample reply as a store would give it back, and its calls' results.
func answered(t *testing.T, reply llm.Message) llm.Request {
	t.Helper()
	stored, err := json.Marshal(reply)
	var turn llm.Message
	if err := errors.Join(err, json.Unmarshal(stored, &turn)); err != nil {
		t.Fatal(err)
	}
	request := task()
	request.Messages = append(request.Messages, turn,
		llm.Message{Role: llm.ToolResult, CallID: turn.Calls[0].ID, Tool: "click", Text: "Clicked"},
		llm.Message{Role: llm.ToolResult, CallID: turn.Calls[1].ID, Tool: "type", Text: "Typed", Images: []llm.Image{{MediaType: "image/jpeg", Data: []byte("pixels")}}},
	)
	return request
}

func chat(t *testing.T, model llm.Model, request llm.Request, stream func(llm.Delta)) llm.Reply {
	t.Helper()
	reply, err := model.Chat(t.Context(), request, stream)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantSample(t *testing.T, got llm.Message) {
	t.Helper()
	if got.Text != "On it" || got.Thinking != "Let me see" || len(got.Calls) != 2 {
		t.Fatalf("reply = %+v", got)
	}
	click, typing := got.Calls[0], got.Calls[1]
	if click.Name+click.Arguments+typing.Name+typing.Arguments != `click{"ref":7}type{"text":"é"}` || click.ID == "" || click.ID == typing.ID {
		t.Errorf("calls = %+v", got.Calls)
	}
}

func wantJSON(t *testing.T, body gjson.Result, path, want string) {
	t.Helper()
	if !reflect.DeepEqual(body.Get(path).Value(), gjson.Parse(want).Value()) {
		t.Errorf("%s = %s, want %s, in %s", path, body.Get(path).Raw, want, body.Raw)
	}
}

func wantFailure(t *testing.T, model llm.Model, kind llm.Kind, phrase string) {
	t.Helper()
	reply, err := model.Chat(t.Context(), task(), nil)
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Message, phrase) || strings.Contains(failure.Message, testKey) {
		t.Errorf("error = %#v, want kind %q saying %q", err, kind, phrase)
	}
	if len(reply.Message.Calls) > 0 {
		t.Errorf("a failed reply has calls: %+v", reply.Message.Calls)
	}
}

func TestStreamsTextReasoningCallsAndUsage(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		var deltas []llm.Delta
		reply := chat(t, d.serve(t, nil, d.stream(d.sample...)), task(), func(delta llm.Delta) { deltas = append(deltas, delta) })
		wantSample(t, reply.Message)
		if want := []llm.Delta{{Thinking: "Let me "}, {Thinking: "see"}, {Text: "On "}, {Text: "it"}}; !slices.Equal(deltas, want) {
			t.Errorf("deltas = %+v", deltas)
		}
		usage := reply.Usage
		if usage.Input != 100 || usage.Cached != 60 || usage.Output != 20 || math.Abs(usage.Cost-0.00146) > 1e-9 {
			t.Errorf("usage = %+v", usage)
		}
	})
}

func TestSendsTheConversationAndReplaysReasoning(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		server := d.serve(t, nil, d.stream(d.sample...))
		chat(t, server, answered(t, chat(t, server, task(), nil).Message), nil)
		sent := server.seen()[1].body
		for path, want := range map[string]string{
			d.system: `"Be brief."`, d.schema: schema, d.call: `"type"`, d.result: `"Typed"`, d.limit: "500", d.replayed: d.replay,
		} {
			wantJSON(t, sent, path, want)
		}
		if !strings.HasSuffix(sent.Get(d.image).Str, base64.StdEncoding.EncodeToString([]byte("pixels"))) {
			t.Errorf("no image at %s in %s", d.image, sent.Raw)
		}
		if d.cache != "" && !sent.Get(d.cache).Exists() {
			t.Errorf("no %s in %s", d.cache, sent.Raw)
		}
	})
}

func TestGoesOnWithoutReasoningThatTheServerRefuses(t *testing.T) {
	for d, refusal := range map[*dialect]string{
		new(anthropicDialect()): "{\"error\":{\"message\":\"Invalid `signature` in `thinking` block. The block is bound to a different conversation.\"}}",
		new(responsesDialect()): `{"error":{"code":"invalid_encrypted_content"}}`,
		new(geminiDialect()):    `{"error":{"message":"Corrupted thought signature."}}`,
	} {
		t.Run(d.name, func(t *testing.T) {
			sample, refused := d.stream(d.sample...), refuse(http.StatusBadRequest, refusal)
			server := d.serve(t, nil, sample, refused, sample, sample, refused)
			request := answered(t, chat(t, server, task(), nil).Message)
			chat(t, server, request, nil)
			chat(t, server, request, nil)
			sent := server.seen()
			wantJSON(t, sent[1].body, d.replayed, d.replay)
			if retry := sent[2].body; retry.Get(d.replayed).Raw == sent[1].body.Get(d.replayed).Raw || !strings.Contains(retry.Raw, "Clicked") {
				t.Errorf("the retry was %s", retry.Raw)
			}
			if sent[3].body.Raw != sent[2].body.Raw {
				t.Errorf("the next request was %s", sent[3].body.Raw)
			}
			if _, err := server.Chat(t.Context(), request, nil); err == nil || len(server.seen()) != 5 {
				t.Errorf("with nothing left to drop: %d requests, %v", len(server.seen()), err)
			}
		})
	}
}

func TestResponsesKeepTheirPhase(t *testing.T) {
	d := responsesDialect()
	events := slices.Concat([]string{strings.Replace(d.sample[6], `"status"`, `"phase":"commentary","status"`, 1)}, d.sample[7:])
	server := d.serve(t, nil, d.stream(events...))
	chat(t, server, answered(t, chat(t, server, task(), nil).Message), nil)
	wantJSON(t, server.seen()[1].body, "input.1.phase", `"commentary"`)
}

func TestTakesOverAnotherModelsConversation(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		server := d.serve(t, nil, d.stream(d.sample...))
		chat(t, server, answered(t, llm.Message{
			Role: llm.Assistant, Thinking: "foreign thought",
			Calls:   []llm.Call{{ID: "functions.foreign:0", Name: "click", Arguments: `{"foreign`}, {ID: "b", Name: "type", Arguments: `{"text":"kept"}`}},
			Payload: &llm.Payload{Origin: "other/m", Data: json.RawMessage(`[{"foreign":1}]`)},
		}), nil)
		if sent := server.seen()[0].body.Raw; strings.Contains(sent, "foreign") || !strings.Contains(sent, "kept") || !strings.Contains(sent, "Clicked") {
			t.Errorf("sent %s", sent)
		}
	})
}

func TestListsModelsAndReadsTheirTraits(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		server := d.serve(t, nil)
		server.Assumed = wire.Traits{}
		ids, err := server.Adapter.Models(t.Context())
		if d.lookups == nil {
			if !wire.IsMissing(err) {
				t.Errorf("with no listing, error = %v", err)
			}
			return
		}
		if err != nil || !slices.Equal(ids, []string{"m"}) {
			t.Errorf("models = %q, %v", ids, err)
		}
		if info, err := server.Info(t.Context()); err != nil || info.Context != 12000 || !info.Vision || !info.Thinking {
			t.Errorf("info = %+v, %v", info, err)
		}
	})
}

func TestTurnsReasoningOnAndOff(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		for on, want := range map[bool]string{true: d.thinkOn, false: d.thinkOff} {
			server := d.serve(t, func(e *wire.Endpoint) { e.Local = true }, d.stream(d.sample...))
			server.Overrides.Thinking = &on
			if d.name != "chat" && d.name != "ollama" {
				server.Assumed.Efforts = []string{"low", "max"}
			}
			chat(t, server, task(), nil)
			wantJSON(t, server.seen()[0].body, d.think, want)
		}
	})
}

func TestAsksForAFormat(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		server := d.serve(t, nil, d.stream(d.sample...))
		request := task()
		request.Tools, request.Format = nil, json.RawMessage(schema)
		chat(t, server, request, nil)
		wantJSON(t, server.seen()[0].body, d.format+".properties", gjson.Get(schema, "properties").Raw)
		if d.closesObjects {
			wantJSON(t, server.seen()[0].body, d.format+".additionalProperties", "false")
		}
	})
}

func TestSendsItsOwnKeyAndNoOther(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", "AWS_SECRET_ACCESS_KEY"} {
		t.Setenv(name, "stray-secret")
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "")
	for _, d := range dialects() {
		for _, key := range []string{testKey, ""} {
			server := d.serve(t, func(e *wire.Endpoint) { e.Key = key }, d.stream(d.sample...))
			chat(t, server, task(), nil)
			header := server.seen()[0].header
			got := strings.TrimPrefix(header.Get(d.keyHeader), "Bearer ")
			signed := d.name == "bedrock" && key == "" && strings.HasPrefix(got, "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/")
			if got != key && !signed || header.Get("X-Team") != "blue" || strings.Contains(fmt.Sprint(header), "stray-secret") {
				t.Errorf("%s with key %q sent %v", d.name, key, header)
			}
		}
	}
}

func TestFollowsNoRedirectToAnotherServer(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") }))
		defer other.Close()
		wantFailure(t, d.serve(t, nil, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP), llm.Unreachable, "redirects")
	})
}

func TestRetriesABusyServerVisibly(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		var notices []string
		server := d.serve(t, nil, refuse(429, `{"error":{"message":"slow down"}}`), refuse(503, ""), refuse(529, ""), d.stream(d.sample...))
		wantSample(t, chat(t, server, task(), func(delta llm.Delta) {
			if delta.Retry != "" {
				notices = append(notices, delta.Retry)
			}
		}).Message)
		if len(notices) != 3 || !strings.Contains(notices[0], "slow down") || len(server.seen()) != 4 {
			t.Errorf("%d requests, notices %q", len(server.seen()), notices)
		}
	})
}

func TestDiscardsACutReply(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		next := d.frame(d.sample[d.midCall])
		for name, ending := range map[string]func(http.ResponseWriter){
			"between events":  func(http.ResponseWriter) {},
			"inside an event": func(w http.ResponseWriter) { fmt.Fprint(w, next[:len(next)/2]) },
			"by a reset":      func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		} {
			server := d.serve(t, nil, func(w http.ResponseWriter, r *http.Request) {
				d.stream(d.sample[:d.midCall]...)(w, r)
				ending(w)
			})
			ctx, stop := context.WithCancel(t.Context())
			var notice string
			reply, err := server.Chat(ctx, task(), func(delta llm.Delta) {
				if notice = delta.Retry; notice != "" {
					stop()
				}
			})
			stop()
			if !strings.Contains(notice, "was cut") || !errors.Is(err, context.Canceled) || len(reply.Message.Calls) > 0 {
				t.Errorf("cut %s: notice %q, error %v, calls %v", name, notice, err, reply.Message.Calls)
			}
		}
	})
}

func TestNamesEachFault(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		half := d.sample[:d.midCall]
		for _, fault := range []struct {
			reply  http.HandlerFunc
			kind   llm.Kind
			phrase string
		}{
			{refuse(401, `{"error":{"message":"Bad key `+testKey+`"}}`), llm.BadKey, "refused the API key"},
			{refuse(404, `{"error":{"message":"model m not found"}}`), llm.UnknownModel, `has no model "m"`},
			{refuse(429, `{"error":{"code":"insufficient_quota","message":"Pay up"}}`), llm.NoCredit, "out of credit"},
			{refuse(400, `{"error":{"message":"maximum context length is 8192"}}`), llm.Overflow, "context window"},
			{refuse(400, `{"error":"m does not support tools"}`), llm.NoTools, "cannot call tools"},
			{refuse(500, `{"error":"on fire"}`), llm.Busy, "on fire"},
			{refuse(200, `{"error":"Unexpected endpoint"}`), llm.Rejected, "Unexpected endpoint"},
			{d.stream(slices.Concat(half, []string{fmt.Sprintf(d.failure, "it broke")})...), llm.Rejected, "it broke)"},
			{d.stream(slices.Concat(half, d.atLimit)...), llm.TooLong, "length limit"},
			{d.stream(d.empty...), llm.Empty, "empty reply"},
		} {
			wantFailure(t, d.serve(t, nil, fault.reply), fault.kind, fault.phrase)
		}
		wantFailure(t, d.serve(t, func(e *wire.Endpoint) { e.Stall = 300 * time.Millisecond }, d.hang), llm.Interrupted, "stalled")
	})
}

func TestStopsAtOnce(t *testing.T) {
	forEach(t, func(t *testing.T, d dialect) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		if _, err := d.serve(t, nil, d.hang).Chat(ctx, task(), func(llm.Delta) { stop() }); !errors.Is(err, context.Canceled) {
			t.Errorf("error = %v", err)
		}
	})
}
