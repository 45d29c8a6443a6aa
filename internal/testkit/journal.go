package testkit

import (
	"slices"
	"sync"
	"testing"
)

// journal is a growing list that a test can wait on.
type journal[T any] struct {
	mu      sync.Mutex
	entries []T
	waiters []chan struct{}
}

// add appends entry and returns its index.
func (j *journal[T]) add(entry T) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
	for _, waiter := range j.waiters {
		close(waiter)
	}
	j.waiters = nil
	return len(j.entries) - 1
}

func (j *journal[T]) all() []T {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.entries)
}

func (j *journal[T]) await(t testing.TB, what string, matches func(index int, entry T) bool) T {
	t.Helper()
	ctx := Context(t)
	for {
		grown := make(chan struct{})
		j.mu.Lock()
		j.waiters = append(j.waiters, grown)
		j.mu.Unlock()
		for i, entry := range j.all() {
			if matches(i, entry) {
				return entry
			}
		}
		select {
		case <-grown:
		case <-ctx.Done():
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
