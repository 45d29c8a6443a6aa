package tui

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/cdp/devlog"
	"yoke/internal/redact"
)

func TestDevPanesFollowThePage(t *testing.T) {
	var diary atomic.Pointer[cdp.Diary]
	words := devlog.NewWords("https://shop.example/", new(redact.Secrets), nil)
	diary.Store(&cdp.Diary{Words: words, Messages: []devlog.Message{{Text: "starting \x1b[2Jup"}}})
	play(t, 140, 40, func(s *stage) {
		s.say("/go shop.example")
		s.sees("log: starting up")
		diary.Store(&cdp.Diary{
			Words:    words,
			Messages: []devlog.Message{{Level: devlog.Error, Text: "no basket", Count: 2}},
			Requests: []*devlog.Request{{Number: 4, Method: "GET", URL: "https://shop.example/cart?token=abc", Status: 500, Done: true}},
		})
		s.pause(time.Second)
		s.sees("✗ error ×2: no basket", "✗ r4 500 GET /cart?token=•••")
		s.lacks("starting up")
		s.say("/emulate sideways")
		s.sees("emulate takes phone")
		s.say("/eval 6 * 7")
		s.sees("❯ /eval 6 * 7")
	}, func(s *stage) {
		s.options.Mode = gate.Dev
		s.options.Dev = func(context.Context, string, *cdp.Diary) (*cdp.Diary, error) { return diary.Load(), nil }
	})
}
