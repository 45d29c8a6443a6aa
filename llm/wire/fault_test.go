package wire

import (
	"strings"
	"testing"
)

func FuzzAServersFaultIsToldSafely(f *testing.F) {
	const key = "sk-0123456789"
	f.Add(401, `{"error":{"message":"bad key `+key+`\u001b[1m"}}`)
	f.Add(0, `[{"error":{"message":"maximum context length is 8192 tokens"}}]`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		_ = FaultIn(body)
		told := Endpoint{Provider: "p", BaseURL: "http://localhost", Key: key}.Explain(&ServerError{Status: status, Body: body}).Error()
		if strings.Contains(told, key) || strings.ContainsAny(told, "\n\r\x1b") {
			t.Errorf("got %q", told)
		}
	})
}
