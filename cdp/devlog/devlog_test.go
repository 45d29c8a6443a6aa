package devlog

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto"

	"yoke/internal/port"
	"yoke/internal/redact"
)

func TestASecretIsNotCutInTwo(t *testing.T) {
	secrets := new(redact.Secrets)
	secrets.Token("ZZZZZZZZZZZZ")
	w := NewWords("", secrets, nil)
	line := strings.Repeat("a ", 100) + "ZZZZZZZZZZZZ" + strings.Repeat(" b", 100)
	for at := range len(line) {
		if text := w.Text(line, at) + w.Around(line, at); strings.Contains(text, "Z") {
			t.Fatalf("at %d: %s", at, text)
		}
	}
}

func FuzzAnyEventIsWordedSafely(f *testing.F) {
	f.Add(`{"type":"error","args":[{"type":"string","value":"%s \u001b[2J %c"},{"subtype":"error","description":"E\n    at f (http://a/b.js:1:2)"}]}`)
	f.Add(`{"requestId":"1","request":{"url":"http://a/","method":"POST","hasPostData":true,"postDataEntries":[{"bytes":"Gw=="}],"headers":{"a":"\u001b"}}}`)
	f.Fuzz(func(t *testing.T, params string) {
		var events []port.Event
		for _, method := range []cdproto.MethodType{"Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded", "Network.requestWillBeSent", "Network.loadingFailed"} {
			events = append(events, port.Event{Method: method, Params: []byte(params)})
		}
		log := port.Log{Console: events, Network: events}
		w, text := NewWords("http://a/", new(redact.Secrets), nil), ""
		for _, message := range Messages(log) {
			text += w.Message(message)
		}
		for _, request := range Requests(log) {
			text += w.Detail(request)
		}
		if strings.Contains(text, "\x1b") || len(text) > 100_000+10*len(params) {
			t.Errorf("worded as %q", text)
		}
	})
}
