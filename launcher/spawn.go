package launcher

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/launcher/keeper"
)

// keeperCommand is the hidden subcommand that makes this program a keeper.
const keeperCommand = "__keeper"

// claimLimit outlasts other processes' brief looks at the lock.
const claimLimit = 100 * time.Millisecond

// orders is what a new keeper reads from stdin. They are not arguments, which
// every account can see, because an address may hold a token.
type orders struct {
	Slot        slot
	Attach      string
	Header      http.Header
	Browser     string
	ProfileDir  string
	Headless    bool
	RestoreTabs bool
	IdleLimit   time.Duration
}

// report is what a new keeper writes to stdout, once it is ready or has failed.
type report struct {
	Error      string
	Busy       bool // another keeper has the slot
	FirstStart bool
}

func (o Options) orders(at slot, restoreTabs bool) (orders, error) {
	if o.Attach != "" {
		header, err := parseHeaders(o.Headers)
		return orders{Slot: at, Attach: o.Attach, Header: header}, err
	}
	browser, err := Find()
	if err != nil {
		return orders{}, err
	}
	profiles, err := profilesDir(browser)
	given := orders{
		Slot:        at,
		Browser:     browser,
		ProfileDir:  filepath.Join(profiles, o.profile()),
		Headless:    o.Headless || !HasDisplay(),
		RestoreTabs: restoreTabs,
	}
	if given.Headless {
		given.IdleLimit = cmp.Or(o.IdleLimit, defaultIdleLimit)
	}
	return given, err
}

// spawn starts a detached keeper and waits for its report.
func spawn(ctx context.Context, at slot, o Options, restoreTabs bool) (report, error) {
	if at.occupied() {
		return report{Busy: true}, nil
	}
	given, err := o.orders(at, restoreTabs)
	if err != nil {
		return report{}, err
	}
	reports, err := startKeeper(o.Executable, given)
	if err != nil {
		return report{}, fmt.Errorf("starting the browser's keeper: %w", paths.Explain(err))
	}
	select {
	case <-ctx.Done():
		return report{}, context.Cause(ctx)
	case outcome := <-reports:
		if outcome.Error != "" {
			return report{}, errors.New(outcome.Error)
		}
		return outcome, nil
	}
}

func startKeeper(executable string, given orders) (<-chan report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	input, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	if err := paths.MakePrivate(paths.Run()); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(given.Slot.logFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(cmp.Or(executable, self), keeperCommand)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.SysProcAttr = paths.Run(), bytes.NewReader(input), log, detached()
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	reports := make(chan report, 1)
	go func() { // Lasts as long as the keeper, so that it leaves no zombie.
		var outcome report
		if json.NewDecoder(output).Decode(&outcome) != nil {
			outcome.Error = "the browser's keeper ended unexpectedly; see " + given.Slot.logFile()
		}
		reports <- outcome
		_ = cmd.Wait() // Clients learn of its end from their connections.
	}()
	return reports, nil
}

// IsKeeper reports whether this process was started to be a keeper.
func IsKeeper() bool { return len(os.Args) == 2 && os.Args[1] == keeperCommand }

// KeeperMain is the whole life of a keeper's process. It returns the exit status.
func KeeperMain() int {
	// Whoever asked for the report may have gone; that must not end the keeper.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	tell := func(outcome report) { _ = json.NewEncoder(os.Stdout).Encode(outcome) }

	var given orders
	err := json.NewDecoder(os.Stdin).Decode(&given)
	if err == nil {
		err = keep(ctx, given, tell)
	}
	if err != nil {
		tell(report{Error: paths.Explain(err).Error()})
		return 1
	}
	return 0
}

func keep(ctx context.Context, given orders, tell func(report)) error {
	lock := given.Slot.lock()
	claim, cancel := context.WithTimeout(ctx, claimLimit)
	defer cancel()
	if _, err := lock.TryLockContext(claim, retryInterval); errors.Is(err, context.DeadlineExceeded) {
		tell(report{Busy: true})
		return nil
	} else if err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	defer os.Remove(given.Slot.addressFile())

	firstStart := given.Attach == "" && !profileExists(given.ProfileDir)
	ready := func(address port.Address) error {
		if err := given.Slot.publish(address); err != nil {
			return err
		}
		tell(report{FirstStart: firstStart})
		ShedStartUp()
		return nil
	}
	if given.Attach != "" {
		return keepAttached(ctx, given, ready)
	}
	browser, err := launch(ctx, given)
	if err != nil {
		return err
	}
	err = keeper.Run(ctx, browser, keeper.Options{Headless: given.Headless, IdleLimit: given.IdleLimit}, ready)
	browser.end()
	if errors.Is(err, keeper.ErrBrowserGone) {
		return browser.explainExit(given)
	}
	return err
}
