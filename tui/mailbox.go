package tui

import (
	"context"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// mailbox carries changes to the model from other goroutines, in order. Posting
// never waits, so a run goes on while an editor has the terminal, and a burst of
// changes, such as a streamed reply, costs one frame.
type mailbox struct {
	mu      sync.Mutex
	changes []func()
	rung    chan struct{}
}

func newMailbox() *mailbox { return &mailbox{rung: make(chan struct{}, 1)} }

func (b *mailbox) post(change func()) {
	b.mu.Lock()
	b.changes = append(b.changes, change)
	b.mu.Unlock()
	select {
	case b.rung <- struct{}{}:
	default:
	}
}

// deliver sends a message for each burst, until ctx ends.
func (b *mailbox) deliver(ctx context.Context, send func(tea.Msg)) {
	for {
		select {
		case <-b.rung:
			send(apply(b.applyAll))
		case <-ctx.Done():
			return
		}
	}
}

func (b *mailbox) applyAll() {
	b.mu.Lock()
	changes := b.changes
	b.changes = nil
	b.mu.Unlock()
	for _, change := range changes {
		change()
	}
}
