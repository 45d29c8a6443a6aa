package launcher

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/cdp"
	"github.com/gofrs/flock"

	"yoke/internal/paths"
	"yoke/internal/port"
)

// slot is the place of one keeper: the path, less extension, of its lock, its
// address and its log. A keeper holds the lock for life, so an address that a
// dead one left behind is never believed.
type slot string

func (o Options) slot() (slot, error) {
	if isEveryday(o.Attach) {
		return slot(filepath.Join(paths.Run(), "attach-"+Everyday)), nil
	}
	if o.Attach != "" {
		address, err := parseAttach(o.Attach)
		if err != nil {
			return "", err
		}
		return slot(filepath.Join(paths.Run(), "attach-"+attachKey(address))), nil
	}
	return slot(filepath.Join(paths.Run(), "profile-"+o.profile())), checkProfileName(o.profile())
}

func (o Options) profile() string { return cmp.Or(o.Profile, DefaultProfile) }

func (s slot) lock() *flock.Flock  { return flock.New(string(s) + ".lock") }
func (s slot) addressFile() string { return string(s) + ".json" }
func (s slot) logFile() string     { return string(s) + ".log" }

// occupied reports whether a keeper is alive, and clears away a dead one's address.
func (s slot) occupied() bool {
	lock := s.lock()
	free, err := lock.TryRLock()
	if free {
		_ = os.Remove(s.addressFile()) // Usually there is none.
		_ = lock.Unlock()              // It cannot fail on a lock just taken.
	}
	return err == nil && !free
}

func (s slot) address() (address port.Address, ok bool) {
	content, err := os.ReadFile(s.addressFile())
	return address, err == nil && json.Unmarshal(content, &address) == nil
}

func (s slot) publish(address port.Address) error {
	content, err := json.Marshal(address)
	if err != nil {
		return err
	}
	return paths.WritePrivate(s.addressFile(), content)
}

func (s slot) join(ctx context.Context) (*port.Conn, port.Status, error) {
	address, ok := s.address()
	if !ok || !s.occupied() {
		return nil, port.Status{}, ErrNotRunning
	}
	ctx, cancel := context.WithTimeoutCause(ctx, joinLimit,
		fmt.Errorf("yoke's browser has not answered for %v; close its window or end it, then try again", joinLimit))
	defer cancel()
	conn, err := port.Dial(ctx, address)
	if err == nil {
		var status port.Status
		if status, err = port.Call(ctx, conn.Browser(), port.GetStatus, cdp.Empty{}); err == nil {
			return conn, status, nil
		}
		conn.Close()
	}
	if ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) {
		<-ctx.Done()
		return nil, port.Status{}, context.Cause(ctx)
	}
	return nil, port.Status{}, ErrNotRunning // It is shutting down.
}
