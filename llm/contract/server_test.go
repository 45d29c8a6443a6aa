package contract

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"yoke/llm/wire"
)

const testKey = "sk-the-right-key"

type received struct {
	header http.Header
	body   gjson.Result
}

// fake answers chat requests with each of its replies in turn, the last for good.
type fake struct {
	*wire.Model

	mu       sync.Mutex
	requests []received
}

func (d dialect) serve(t *testing.T, adjust func(*wire.Endpoint), replies ...http.HandlerFunc) *fake {
	t.Helper()
	f := new(fake)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch lookup := d.lookups[strings.TrimPrefix(r.URL.Path, d.base)]; {
		case lookup != "":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, lookup)
		case r.URL.Path == d.route:
			f.mu.Lock()
			reply := replies[min(len(f.requests), len(replies)-1)]
			f.requests = append(f.requests, received{r.Header, gjson.ParseBytes(body)})
			f.mu.Unlock()
			reply(w, r)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	endpoint := wire.Endpoint{Provider: d.name, Model: "m", BaseURL: server.URL + d.base, Key: testKey, Headers: map[string]string{"X-Team": "blue"}}
	if adjust != nil {
		adjust(&endpoint)
	}
	adapter, err := d.adapter(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	f.Model = &wire.Model{Endpoint: endpoint, Adapter: adapter, Assumed: wire.Traits{
		Context: 8192, Tools: true, Vision: true, Thinking: true,
		Price: &wire.Price{Input: 10, CacheRead: 1, CacheWrite: 10, Output: 50},
	}}
	return f
}

func (f *fake) seen() []received {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requests
}

func (d dialect) stream(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", d.contentType)
		for _, event := range events {
			fmt.Fprint(w, d.frame(event))
			w.(http.Flusher).Flush()
		}
	}
}

// hang sends half of the sample, and then nothing.
func (d dialect) hang(w http.ResponseWriter, r *http.Request) {
	d.stream(d.sample[:d.midCall]...)(w, r)
	<-r.Context().Done()
}

func refuse(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "0.01")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func forEach(t *testing.T, test func(*testing.T, dialect)) {
	t.Helper()
	for _, d := range dialects() {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}
