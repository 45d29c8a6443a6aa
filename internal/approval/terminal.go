// Package approval reaches a person for runs that have no screen of their own:
// at the terminal, or through the keeper, where a TUI or `yoke approve` answers.
package approval

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/muesli/cancelreader"

	"yoke/agent/gate"
)

// A key answers only if it stands alone, with this much quiet before and after.
// So typing that was under way, or a word that starts with y, approves nothing.
const (
	quietBefore = 500 * time.Millisecond
	quietAfter  = 300 * time.Millisecond
)

// ErrInterrupted is Terminal's error when the person pressed ctrl+c.
var ErrInterrupted = errors.New("interrupted")

// Terminal asks at a terminal. Enter never answers.
type Terminal struct {
	In  *os.File
	Out io.Writer
}

// Ask shows the card and waits for one of its keys.
func (t Terminal) Ask(ctx context.Context, card gate.Card) (gate.Answer, error) {
	if _, err := fmt.Fprintf(t.Out, "\n%s\n", card); err != nil {
		return gate.Deny, err
	}
	answer, err := t.read(ctx, card)
	outcome := "not answered here"
	for _, choice := range card.Choices {
		if err == nil && choice.Answer == answer {
			outcome = choice.Label
		}
	}
	fmt.Fprintln(t.Out, outcome)
	return answer, err
}

func (t Terminal) read(ctx context.Context, card gate.Card) (gate.Answer, error) {
	before, err := term.MakeRaw(t.In.Fd())
	if err != nil {
		return gate.Deny, err
	}
	defer func() { _ = term.Restore(t.In.Fd(), before) }() // It fails only once the terminal has gone.
	input, err := cancelreader.NewReader(t.In)
	if err != nil {
		return gate.Deny, err
	}
	defer input.Close()

	keys := make(chan string)
	go func() {
		defer close(keys)
		buffer := make([]byte, 4096)
		for {
			n, err := input.Read(buffer)
			if err != nil {
				return
			}
			keys <- string(buffer[:n])
		}
	}()
	defer func() {
		input.Cancel()
		for range keys { //nolint:revive // Draining lets the reader end.
		}
	}()
	return awaitKey(ctx, card, keys, func() { fmt.Fprint(t.Out, card.Keys(), " > ") })
}

// awaitKey calls prompt once, when the keys first become live.
func awaitKey(ctx context.Context, card gate.Card, keys <-chan string, prompt func()) (gate.Answer, error) {
	var pending gate.Answer
	armed, prompted := false, false
	quiet := time.NewTimer(quietBefore)
	defer quiet.Stop()
	for {
		select {
		case <-ctx.Done():
			return gate.Deny, context.Cause(ctx)
		case <-quiet.C:
			if pending != "" {
				return pending, nil
			}
			if !prompted {
				prompt()
			}
			armed, prompted = true, true
		case key, open := <-keys:
			answer, isChoice := card.AnswerFor(key)
			switch {
			case !open:
				return gate.Deny, gate.ErrNobody
			case key == "\x03":
				return gate.Deny, ErrInterrupted
			case key == "\x1b" || key == "\x04":
				return gate.Deny, nil
			case pending != "" && (key == "\r" || key == "\n"):
				// Enter after the key is habit. It neither confirms nor cancels.
			case armed && isChoice:
				pending, armed = answer, false
				quiet.Reset(quietAfter)
			default:
				pending, armed = "", false
				quiet.Reset(quietBefore)
			}
		}
	}
}
