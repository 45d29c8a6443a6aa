package keeper

import (
	"context"
	"fmt"
	"io"
	"testing"
)

type brokenLink struct{}

func (brokenLink) Read() ([]byte, error) { return nil, io.EOF }
func (brokenLink) Write([]byte) error    { return io.EOF }

func TestALinkIsNotRedialledUnderASharedWorker(t *testing.T) {
	for _, hasWorker := range []bool{false, true} {
		b, redialled := newBench(), false
		b.options.Redial = func(context.Context) (Link, error) {
			redialled = true
			return nil, io.EOF
		}
		if hasWorker {
			b.hear(`{"method":"Target.attachedToTarget","params":{"sessionId":"S","targetInfo":{"type":"shared_worker","targetId":"W"}}}`)
		}
		if b.carry(t.Context(), brokenLink{}); redialled == hasWorker {
			t.Errorf("with a worker: %t; redialled: %t", hasWorker, redialled)
		}
	}
}

func TestWhatANewLinkResumes(t *testing.T) {
	const tab = `{"type":"page","targetId":"T"}`
	for name, c := range map[string]struct {
		targets          string
		stopping, resume bool
	}{
		"the same tab":           {targets: tab, resume: true},
		"a new shared worker":    {targets: tab + `,{"type":"shared_worker","targetId":"W"}`},
		"a keeper that is going": {targets: tab, stopping: true},
	} {
		b := bench{keeper: newKeeper(Options{}, func() {})}
		b.hear(`{"method":"Target.targetCreated","params":{"targetInfo":` + tab + `}}`)
		b.answerAll()
		b.resumeIfSame()
		asked, _ := b.outbox.pop()
		b.stopping = c.stopping
		if b.hear(fmt.Sprintf(`{"id":%d,"result":{"targetInfos":[%s]}}`, peek(asked).id, c.targets)); b.stopping == c.resume {
			t.Errorf("%s: stopping is %t", name, b.stopping)
		}
	}
}
