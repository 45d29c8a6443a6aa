package keeper

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func TestPeekIsNotMisledByPayloads(t *testing.T) {
	decoys := rapid.SampledFrom([]string{`"id":9`, `,"sessionId":"X"}`, `\`, `"`, "}", "sessionId", "id", "method"})
	text := rapid.OneOf(decoys, rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		id, session := rapid.Int32().Draw(t, "id"), rapid.StringMatching(`[0-9A-F]{0,8}`).Draw(t, "session")
		payload, _ := json.Marshal(rapid.MapOf(text, text).Draw(t, "payload"))
		members := []string{fmt.Sprintf(`"id":%d`, id), `"method":"A.b"`, `"params":` + string(payload)}
		if session != "" {
			members = append(members, fmt.Sprintf(`"sessionId":%q`, session))
		}
		got := peek([]byte("{" + strings.Join(rapid.Permutation(members).Draw(t, "order"), ",") + "}"))
		if got.id != int64(id) || got.session != session || got.method != "A.b" || got.params.Raw != string(payload) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestRingKeepsTheNewestWithinItsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := ring{maxEvents: 5, maxBytes: 200}
		sizes := rapid.SliceOf(rapid.IntRange(0, 120)).Draw(t, "sizes")
		for i, size := range sizes {
			event := peek(fmt.Appendf(nil, `{"method":"Log.entryAdded","params":{"n":%d,"text":%q}}`, i, strings.Repeat("x", size)))
			r.add(event)
			held := 0
			for _, kept := range r.events {
				held += len(kept.Params)
			}
			if len(r.events) > r.maxEvents || held > r.maxBytes || len(r.events)+r.dropped != i+1 {
				t.Fatalf("after %d events: %d kept in %d bytes, %d dropped", i+1, len(r.events), held, r.dropped)
			}
			if size < 50 && string(r.events[len(r.events)-1].Params) != event.params.Raw {
				t.Fatal("the newest event is missing")
			}
		}
	})
}

// bench is a keeper with one client on one tab, and a browser played by the test.
type bench struct {
	*keeper
	client *client
}

func newBench() bench {
	k := newKeeper(Options{}, func() {})
	c := &client{outbox: newQueue(), hangUp: func() {}, released: make(chan struct{}), checking: true}
	b := bench{k, c}
	b.hear(`{"method":"Target.attachedToTarget","params":{"sessionId":"B","targetInfo":{"type":"browser"}}}`)
	c.browser, k.sessions["B"].client, k.clients[c] = k.sessions["B"], c, struct{}{}
	b.hear(`{"method":"Target.attachedToTarget","params":{"sessionId":"P","targetInfo":{"type":"page","targetId":"T"}},"sessionId":"B"}`)
	return b
}

func (b bench) hear(raw string) { b.fromBrowser(peek([]byte(raw))) }

// answerAll replies to what the keeper has sent so far, and lists it.
func (b bench) answerAll() (sent []string) {
	for range len(b.outbox.messages) {
		raw, _ := b.outbox.pop()
		msg := peek(raw)
		sent = append(sent, strings.TrimSpace(msg.method+" "+msg.param("requestId")))
		b.hear(fmt.Sprintf(`{"id":%d,"result":{}}`, msg.id))
	}
	return sent
}

// A real browser cannot be made to pause a request at this exact moment.
func TestRequestThatPausesWhileItsClientLeavesIsFailedBeforeDetaching(t *testing.T) {
	b := newBench()
	b.fromClient(b.client, peek([]byte(`{"id":1,"method":"Fetch.enable","sessionId":"P"}`)))
	b.answerAll()
	b.hear(`{"method":"Fetch.requestPaused","params":{"requestId":"early"},"sessionId":"P"}`)
	b.depart(b.client)
	b.hear(`{"method":"Fetch.requestPaused","params":{"requestId":"late"},"sessionId":"P"}`)

	got := fmt.Sprint(b.answerAll(), b.answerAll(), b.answerAll())
	want := "[Fetch.failRequest early Browser.getVersion Fetch.failRequest late] [Browser.getVersion] [Target.detachFromTarget]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// FuzzMessages runs without the recovery in locked, so any fault shows.
func FuzzMessages(f *testing.F) {
	f.Add(`{"id":1,"method":"Yoke.lease","params":{"targetId":"T"}}`, `{"id":-1,"result":{"sessionId":"P"}}`)
	f.Add(`{"id":1,"method":"Yoke.watch","params":{"targetId":"T"}}`, `{"id":-1,"error":{}}`)
	f.Add(`{"id":1,"method":"Yoke.ask"}`, `{"method":"Target.detachedFromTarget","params":{"sessionId":"B"}}`)
	f.Add(`{"id":1,"method":"Target.detachFromTarget","params":{"targetId":"T"}}`, `{"method":"Fetch.requestPaused"`)
	f.Fuzz(func(t *testing.T, fromClient, fromBrowser string) {
		b := newBench()
		if gjson.Valid(fromClient) {
			b.fromClient(b.client, peek([]byte(fromClient)))
		}
		b.hear(fromBrowser)
		b.depart(b.client)
		for _, raw := range b.outbox.messages {
			if !gjson.ValidBytes(raw) {
				t.Errorf("sent the browser %q", raw)
			}
		}
	})
}

func BenchmarkRoute(b *testing.B) {
	for _, size := range []int{100, 5 << 20} {
		b.Run(fmt.Sprint(size, " bytes"), func(b *testing.B) {
			k := newBench()
			reply := fmt.Appendf(nil, `{"id":1,"result":{"data":%q},"sessionId":"P"}`, strings.Repeat("x", size))
			b.ReportAllocs()
			for b.Loop() {
				k.fromBrowser(peek(reply))
				k.client.outbox.pop()
			}
		})
	}
}
