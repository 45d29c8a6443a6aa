package keeper

import "sync"

const (
	// backlogLimit is how far a reader may fall behind. A message of any size
	// fits while the backlog before it is within the limit.
	backlogLimit = 64 << 20
	// messageOverhead makes a flood of tiny messages count for what it costs.
	messageOverhead = 64
)

// queue stands between the keeper and a reader that may be slow.
type queue struct {
	mu       sync.Mutex
	changed  *sync.Cond
	messages [][]byte
	backlog  int
	closed   bool
}

func newQueue() *queue {
	q := new(queue)
	q.changed = sync.NewCond(&q.mu)
	return q
}

// push never blocks. It reports whether the reader is keeping up.
func (q *queue) push(msg []byte) (keepingUp bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return true
	}
	keepingUp = q.backlog <= backlogLimit
	q.messages = append(q.messages, msg)
	q.backlog += len(msg) + messageOverhead
	q.changed.Signal()
	return keepingUp
}

// close lets pump finish with what is queued already.
func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	q.changed.Signal()
}

// pump writes messages in order, until the queue is closed and empty or a write fails.
func (q *queue) pump(write func([]byte) error) {
	defer q.close()
	for {
		msg, ok := q.pop()
		if !ok || write(msg) != nil {
			return
		}
	}
}

func (q *queue) pop() ([]byte, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.messages) == 0 {
		if q.closed {
			return nil, false
		}
		q.changed.Wait()
	}
	msg := q.messages[0]
	q.messages[0] = nil
	q.messages = q.messages[1:]
	q.backlog -= len(msg) + messageOverhead
	return msg, true
}
