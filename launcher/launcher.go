// Package launcher finds a browser, starts it under a keeper, and connects to it.
package launcher

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/cdp"

	"yoke/internal/port"
)

// DefaultProfile is the profile used when none is named.
const DefaultProfile = "default"

const (
	defaultIdleLimit = 10 * time.Minute
	connectLimit     = 90 * time.Second
	joinLimit        = 15 * time.Second
	quitLimit        = 30 * time.Second
	// retryInterval paces waits on another process's lock. A lone start never waits so.
	retryInterval = 5 * time.Millisecond
)

// ErrNotRunning means that no keeper is serving the profile or address.
var ErrNotRunning = errors.New("yoke's browser is not running")

// Options says which browser is wanted.
type Options struct {
	Profile    string        // empty for DefaultProfile
	Attach     string        // someone else's debug port, or Everyday, in place of a profile
	Headers    []string      // "Name: value", sent when attaching
	Headless   bool          // applies only if the browser has to be started
	IdleLimit  time.Duration // how long a headless browser outlives its last client; 0 for ten minutes
	Executable string        // the program that runs the keeper; empty for this one
}

// Validate reports a profile name or an address that cannot be right.
func (o Options) Validate() error {
	if _, err := parseHeaders(o.Headers); err != nil {
		return err
	}
	_, err := o.slot()
	return err
}

// NeedsConsent reports whether connecting now would make the person's browser ask them.
func (o Options) NeedsConsent() bool {
	at, _ := o.slot() // Everyday always has one.
	return isEveryday(o.Attach) && !at.occupied()
}

// Started says what Connect did.
type Started struct {
	Launched   bool   // this call started the keeper
	FirstStart bool   // the profile is new
	Headless   bool   // the browser has no window
	Notice     string // what to tell the person, if anything
}

// Connect joins the keeper for o, starting it and its browser if need be.
func Connect(ctx context.Context, o Options) (*port.Conn, Started, error) {
	return connect(ctx, o, false)
}

func connect(ctx context.Context, o Options, restoreTabs bool) (*port.Conn, Started, error) {
	at, err := o.slot()
	if err != nil {
		return nil, Started{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, connectLimit,
		fmt.Errorf("the browser did not start within %v; see %s", connectLimit, at.logFile()))
	defer cancel()
	var started Started
	for {
		conn, status, err := at.join(ctx)
		if err == nil {
			started.Headless = status.Headless
			if started.FirstStart {
				started.Notice = firstStartNotice(status.Headless)
			}
			return conn, started, nil
		}
		if !errors.Is(err, ErrNotRunning) {
			return nil, Started{}, err
		}
		if started.Launched {
			return nil, Started{}, fmt.Errorf("the browser closed as soon as it had started; see %s", at.logFile())
		}
		outcome, err := spawn(ctx, at, o, restoreTabs)
		if err != nil {
			return nil, Started{}, err
		}
		started = Started{Launched: !outcome.Busy, FirstStart: outcome.FirstStart}
		if outcome.Busy { // Another keeper is on its way in or out.
			if err := pause(ctx); err != nil {
				return nil, Started{}, err
			}
		}
	}
}

func firstStartNotice(headless bool) string {
	const own = "This is yoke's own Chrome, apart from your everyday one. "
	if headless {
		return own + "It has no window now; start it with one to sign in to your sites, and it will remember them."
	}
	return own + "Sign in to your sites there once, and it will remember them."
}

// Join connects to the keeper for o and starts nothing: it fails with ErrNotRunning.
func Join(ctx context.Context, o Options) (*port.Conn, error) {
	at, err := o.slot()
	if err != nil {
		return nil, err
	}
	conn, _, err := at.join(ctx)
	return conn, err
}

// Quit closes yoke's browser, or lets go of an attached one, and waits until
// that is done. It fails with ErrNotRunning if there was nothing to close.
func Quit(ctx context.Context, o Options) error {
	at, err := o.slot()
	if err != nil {
		return err
	}
	conn, status, err := at.join(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, quitLimit,
		fmt.Errorf("the browser did not close within %v; end its keeper, process %d", quitLimit, status.PID))
	defer cancel()
	quitting, _ := at.address()
	if _, err := port.Call(ctx, conn.Browser(), port.Quit, cdp.Empty{}); err != nil && !errors.Is(err, port.ErrClosed) {
		return err
	}
	for {
		// The address goes last, and another client may start a new keeper at once.
		if current, _ := at.address(); current != quitting || !at.occupied() {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// Reopen restarts yoke's headless browser with a window, keeping its logins and
// tabs. Every earlier connection ends with port.ErrClosed.
func Reopen(ctx context.Context, o Options) (*port.Conn, error) {
	if o.Attach != "" {
		return nil, errors.New("yoke cannot reopen a browser that it has only attached to")
	}
	if !HasDisplay() {
		return nil, errors.New("there is no display to open a window on")
	}
	err := Quit(ctx, o)
	if err != nil && !errors.Is(err, ErrNotRunning) {
		return nil, err
	}
	o.Headless = false
	conn, _, err := connect(ctx, o, err == nil)
	return conn, err
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(retryInterval):
		return nil
	}
}
