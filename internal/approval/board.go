package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/chromedp/cdproto/cdp"

	"yoke/agent/gate"
	"yoke/internal/port"
)

// Board posts cards with the keeper, for a running TUI or `yoke approve` to answer.
type Board struct {
	// Join makes a connection for one card. Closing it withdraws the card.
	Join func(context.Context) (*port.Conn, error)
	From string // the command that asks
	// Wait is how long a card stays up with no TUI running. Without it, there is nobody to ask.
	Wait time.Duration
	// Notices is told that a card is waiting.
	Notices io.Writer
}

// Ask returns the first answer given. Silence is gate.ErrNobody.
func (b Board) Ask(ctx context.Context, card gate.Card) (gate.Answer, error) {
	conn, err := b.Join(ctx)
	if err != nil {
		return gate.Deny, gate.ErrNobody
	}
	defer conn.Close()
	if b.Wait == 0 && !attended(ctx, conn) {
		return gate.Deny, gate.ErrNobody
	}
	encoded, err := json.Marshal(card)
	if err != nil {
		return gate.Deny, err
	}
	reply := port.Send(conn.Browser(), port.Ask, port.Question{From: b.From, Card: encoded})
	fmt.Fprintf(b.Notices, "Waiting for approval in yoke's screen or `yoke approve`: %s\n", card.Title)

	giveUp := time.Now().Add(b.Wait)
	look := time.NewTicker(250 * time.Millisecond)
	defer look.Stop()
	for {
		select {
		case <-reply.Done():
			answer, err := reply.Wait(ctx)
			return gate.Answer(answer.Choice), err
		case <-ctx.Done():
			return gate.Deny, context.Cause(ctx)
		case now := <-look.C:
			if now.After(giveUp) && !attended(ctx, conn) {
				return gate.Deny, gate.ErrNobody
			}
		}
	}
}

func attended(ctx context.Context, conn *port.Conn) bool {
	status, err := port.Call(ctx, conn.Browser(), port.GetStatus, cdp.Empty{})
	return err == nil && status.Answerers > 0
}

// Waiting is a card on the board.
type Waiting struct {
	ID   string    `json:"id"`
	From string    `json:"from"`
	Card gate.Card `json:"card"`
}

// List returns the cards that wait for an answer, oldest first.
func List(ctx context.Context, conn *port.Conn) ([]Waiting, error) {
	board, err := port.Call(ctx, conn.Browser(), port.GetQuestions, cdp.Empty{})
	cards := make([]Waiting, len(board.Questions))
	for i, question := range board.Questions {
		cards[i] = Waiting{ID: question.ID, From: question.From}
		err = errors.Join(err, json.Unmarshal(question.Card, &cards[i].Card))
	}
	return cards, err
}

// Give answers a card on the board.
func Give(ctx context.Context, conn *port.Conn, card Waiting, answer gate.Answer) error {
	if !card.Card.Offers(answer) {
		return fmt.Errorf("that card cannot be answered %q; its choices are %s", answer, card.Card.Keys())
	}
	_, err := port.Call(ctx, conn.Browser(), port.AnswerQuestion, port.Answer{ID: card.ID, Choice: string(answer)})
	return err
}

// Either puts each card to two askers at once, and takes the first answer.
func Either(first, second gate.Asker) gate.Asker {
	type reply struct {
		answer gate.Answer
		err    error
	}
	return gate.AskerFunc(func(ctx context.Context, card gate.Card) (gate.Answer, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		replies := make(chan reply)
		for _, asker := range []gate.Asker{first, second} {
			go func() {
				answer, err := asker.Ask(ctx, card)
				replies <- reply{answer, err}
			}()
		}
		got := <-replies
		if errors.Is(got.err, gate.ErrNobody) {
			got = <-replies
		} else {
			cancel()
			<-replies // The terminal must be restored before anything else is printed.
		}
		return got.answer, got.err
	})
}
