package wire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"yoke/llm"
)

// failing is an adapter whose every attempt fails, on a server whose window keeps growing.
type failing struct {
	err                 error
	attempts, described int
}

func (*failing) Models(context.Context) ([]string, error) { return nil, nil }

func (f *failing) Describe(_ context.Context, traits *Traits) error {
	f.described++
	traits.Context, traits.Vision = 1000*f.described, true
	return nil
}

func (f *failing) Stream(_ context.Context, _ llm.Request, _ Traits, turn *Turn) error {
	f.attempts++
	turn.Usage.Input = 10
	return f.err
}

func TestBackoff(t *testing.T) {
	for name, c := range map[string]struct {
		err         error
		attempts    int
		least, most time.Duration
		kind        llm.Kind
	}{
		"doubles":             {&ServerError{Status: 503}, 5, 11 * time.Second, 15 * time.Second, llm.Busy},
		"obeys Retry-After":   {&ServerError{Status: 429, RetryAfter: 20 * time.Second}, 5, 80 * time.Second, 80 * time.Second, llm.Busy},
		"will not wait hours": {&ServerError{Status: 429, RetryAfter: time.Hour}, 1, 0, 0, llm.Busy},
		"cut":                 {io.ErrUnexpectedEOF, 3, 2 * time.Second, 3 * time.Second, llm.Interrupted},
		"stalled":             {errStalled, 1, 0, 0, llm.Interrupted},
	} {
		synctest.Test(t, func(t *testing.T) {
			adapter, began := &failing{err: c.err}, time.Now()
			reply, err := (&Model{Adapter: adapter}).Chat(t.Context(), llm.Request{}, nil)
			failure, _ := errors.AsType[*llm.Error](err)
			if took := time.Since(began); failure.Kind != c.kind || adapter.attempts != c.attempts || took < c.least || took > c.most || reply.Usage.Input != 10*c.attempts {
				t.Errorf("%s: %d attempts in %s, %+v, %v", name, adapter.attempts, took, reply.Usage, err)
			}
		})
	}
}

func TestInfoIsOverriddenAndReadAgainAfterAFailure(t *testing.T) {
	model := &Model{Adapter: &failing{err: &ServerError{Status: 413}}, Overrides: Overrides{Vision: new(false)}}
	for range 2 {
		if info, _ := model.Info(t.Context()); info.Context != 1000 || info.Vision {
			t.Errorf("info = %+v", info)
		}
	}
	if _, err := model.Chat(t.Context(), llm.Request{}, nil); err == nil {
		t.Fatal("no failure")
	}
	if info, _ := model.Info(t.Context()); info.Context != 2000 {
		t.Errorf("info = %+v", info)
	}
}

func TestInfoNoticesASwappedModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &Model{Adapter: &failing{}}
		before, _ := model.Info(t.Context())
		time.Sleep(describeEvery + time.Second)
		if after, _ := model.Info(t.Context()); before.Context != 1000 || after.Context != 2000 {
			t.Errorf("the window went from %d to %d", before.Context, after.Context)
		}
	})
}

func TestGooglesRetryDelay(t *testing.T) {
	if got := retryDelay([]byte(`{"error":{"details":[{"violations":[]},{"retryDelay":"34.5s"}]}}`)); got != 34500*time.Millisecond {
		t.Errorf("wait = %s", got)
	}
}

func TestSortsWhatProvidersSay(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   llm.Kind
	}{
		{400, `{"error":{"message":"Your credit balance is too low to access the Anthropic API."}}`, llm.NoCredit},
		{400, `{"error":{"message":"API key not valid. Please pass a valid API key."}}`, llm.BadKey},
		{400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`, llm.Overflow},
		{400, `{"error":{"message":"the request exceeds the available context size"}}`, llm.Overflow},
		{400, `{"error":{"message":"Model Not Exist"}}`, llm.UnknownModel},
		{400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, llm.NoTools},
		{500, `{"error":{"message":"tools param requires --jinja flag"}}`, llm.NoTools},
		{500, `{"error":"model requires more system memory"}`, llm.Rejected},
		{503, `{"error":{"message":"Loading model"}}`, llm.Busy},
		{404, `{"error":{"message":"No endpoints found that support tool use."}}`, llm.NoTools},
		{404, `404 page not found`, llm.Unreachable},
		{0, `{"error":{"code":502,"message":"Provider disconnected"}}`, llm.Busy},
		{0, `{"type":"error","error":{"type":"overloaded_error"}}`, llm.Busy},
		{0, `{"type":"error","error":{"type":"throttlingException"}}`, llm.Busy},
		{0, `{"type":"error","error":{"type":"internalServerException"}}`, llm.Busy},
		{0, `{"type":"error","error":{"type":"modelStreamErrorException"}}`, llm.Busy},
		{0, `{"type":"error","error":{"type":"too_many_requests"}}`, llm.Busy},
		{400, `{"error":{"message":"input length and max_tokens exceed context limit: 198000 + 8192 > 200000"}}`, llm.Overflow},
	} {
		if got := (&ServerError{Status: c.status, Body: c.body}).kind(); got != c.want {
			t.Errorf("%d %s is %q, want %q", c.status, c.body, got, c.want)
		}
	}
}

func TestQuotesAServerSafely(t *testing.T) {
	endpoint := Endpoint{Key: "sk-1234567890", Headers: map[string]string{"Authorization": "Bearer gateway-token"}}
	got := endpoint.Explain(&ServerError{Status: 400, Body: "\x1b[2Jsk-1234567890\ngateway-token" + strings.Repeat("x", 5000)}).Message
	if strings.ContainsAny(got, "\x1b\n") || strings.Count(got, "[key]") != 2 || len(got) > 500 {
		t.Errorf("message = %q", got)
	}
}

func TestRetryAfterAsADate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got := retryAfter(http.Header{"Retry-After": {time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}}); got != time.Minute {
			t.Errorf("wait = %s", got)
		}
	})
}
