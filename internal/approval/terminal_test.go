package approval

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"yoke/agent/gate"
)

func TestOnlyAKeyThatStandsAloneAnswers(t *testing.T) {
	card := gate.Card{Choices: []gate.Choice{{Answer: gate.Once, Key: "y"}, {Answer: gate.Deny, Key: "n"}}}
	const pause = "pause"
	for name, c := range map[string]struct {
		typing []string
		want   gate.Answer
		err    error
	}{
		"y":                {[]string{pause, "y"}, gate.Once, nil},
		"y and Enter":      {[]string{pause, "Y", "\r"}, gate.Once, nil},
		"y after a slip":   {[]string{pause, "x", pause, "y"}, gate.Once, nil},
		"n":                {[]string{pause, "n"}, gate.Deny, nil},
		"escape":           {[]string{"\x1b"}, gate.Deny, nil},
		"ctrl+c":           {[]string{"\x03"}, gate.Deny, ErrInterrupted},
		"Enter":            {[]string{pause, "\r", pause, "\n"}, gate.Deny, context.DeadlineExceeded},
		"typed ahead":      {[]string{"y", "\r"}, gate.Deny, context.DeadlineExceeded},
		"typing under way": {[]string{"a", "n", "y", " ", "d", "a", "y"}, gate.Deny, context.DeadlineExceeded},
		"a word":           {[]string{pause, "y", "o", "u"}, gate.Deny, context.DeadlineExceeded},
		"a paste":          {[]string{pause, "y\r"}, gate.Deny, context.DeadlineExceeded},
		"a key not there":  {[]string{pause, "a"}, gate.Deny, context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				keys := make(chan string, len(c.typing))
				go func() {
					for _, key := range c.typing {
						time.Sleep(120 * time.Millisecond)
						if key == pause {
							time.Sleep(time.Second)
						} else {
							keys <- key
						}
					}
				}()
				if got, err := awaitKey(ctx, card, keys, func() {}); got != c.want || !errors.Is(err, c.err) {
					t.Errorf("got %q, %v; want %q, %v", got, err, c.want, c.err)
				}
			})
		})
	}
}
