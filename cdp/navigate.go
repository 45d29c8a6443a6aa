package cdp

import (
	"context"
	"errors"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

// Navigate loads an address. It is also the way out of a crashed or frozen page.
func (a *Action) Navigate(ctx context.Context, address string) error {
	t := a.tab
	a.makeWay(ctx)
	return a.within(ctx, func(ctx context.Context) error {
		before := locked(t, func() *document { return t.documents[t.mainFrame()] })
		if before != nil && strings.Contains(address, "#") {
			a.touch(before) // It may stay, and draw the new route itself.
		}
		result, err := port.Call(ctx, t.session, page.Navigate, page.NavigateParams{URL: address})
		switch {
		case errors.Is(err, ErrUnresponsive):
			port.Send(t.session, page.StopLoading, cdp.Empty{})
			return refusef("%s did not answer within %s; try again later, or another address", address, t.browser.options.Timeout)
		case err != nil && strings.Contains(err.Error(), "invalid URL"):
			return refusef("%s is not an address; give one such as https://example.com/", address)
		case err != nil:
			return err
		case result.IsDownload:
			return nil
		case result.ErrorText == "net::ERR_ABORTED":
			t.update(func() { t.activity.expectsPage = false })
			return refusef("loading %s was stopped before it showed a page", address)
		case result.LoaderID != "":
			if _, err := t.topAfter(ctx, before); err != nil {
				return err
			}
		}
		if result.ErrorText != "" {
			return refusef("%s could not be loaded: %s", address, explainNetError(result.ErrorText))
		}
		return nil
	})
}

func explainNetError(code string) string {
	switch name := strings.TrimPrefix(code, "net::ERR_"); {
	case name == "NAME_NOT_RESOLVED":
		return "there is no such host; check the address"
	case name == "CONNECTION_REFUSED":
		return "nothing is listening there"
	case name == "TOO_MANY_REDIRECTS":
		return "it redirects in a circle"
	case name == "HTTP_RESPONSE_CODE_FAILURE":
		return "the server answered with an error and no page"
	case strings.HasPrefix(name, "CERT_"):
		return "its certificate is not trusted (" + code + "); only the person may go on past that"
	}
	return code
}

// makeWay clears what would keep a page from being left: a crash, or a script that never ends.
func (a *Action) makeWay(ctx context.Context) {
	t := a.tab
	defer t.update(func() { // A new session may hear of the crash only during the ping.
		if errors.Is(t.broken, ErrCrashed) {
			t.broken = nil
		}
	})
	if locked(t, func() bool { return t.broken != nil || t.dialog != nil }) {
		return
	}
	// This also keeps the navigation from overtaking the session's set-up, which can crash the page.
	ping := func() error {
		ctx, done := t.watch(ctx, 6*startPatience, false)
		defer done()
		var blank bool
		err := t.await(ctx, func() bool {
			blank = t.equipBlank != nil
			return t.preparing == 0 || t.documents[t.mainFrame()] != nil
		})
		if err == nil && !blank {
			_, err = callTop[any](ctx, t, "endAction")
		}
		return err
	}
	if errors.Is(ping(), ErrUnresponsive) {
		port.Send(t.session, page.StopLoading, cdp.Empty{})
		port.Send(t.session, runtime.TerminateExecution, cdp.Empty{})
		_ = ping() // If it is still stuck, the navigation says so.
	}
}

// HistoryEntry is a page that a tab has shown.
type HistoryEntry struct {
	URL string
	id  int64
}

// History returns the entry that lies offset steps from the present one.
func (t *Tab) History(ctx context.Context, offset int) (HistoryEntry, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lookTimeout, ErrUnresponsive)
	defer cancel()
	history, err := port.Call(ctx, t.session, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return HistoryEntry{}, err
	}
	index := int(history.CurrentIndex) + offset
	if index < 0 || index >= len(history.Entries) {
		return HistoryEntry{}, refusef("this tab's history goes no further that way")
	}
	return HistoryEntry{history.Entries[index].URL, history.Entries[index].ID}, nil
}

// Revisit goes back or forward to an entry.
func (a *Action) Revisit(ctx context.Context, entry HistoryEntry) error {
	return a.leave(ctx, func(ctx context.Context) error {
		_, err := port.Call(ctx, a.tab.session, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: entry.id})
		return err
	})
}

// Reload loads the page again.
func (a *Action) Reload(ctx context.Context) error {
	return a.leave(ctx, func(ctx context.Context) error {
		_, err := port.Call(ctx, a.tab.session, page.Reload, page.ReloadParams{})
		return err
	})
}

func (a *Action) leave(ctx context.Context, start func(context.Context) error) error {
	t := a.tab
	a.makeWay(ctx)
	return a.within(ctx, func(ctx context.Context) error {
		if top := locked(t, func() *document { return t.documents[t.mainFrame()] }); top != nil {
			a.touch(top)
		}
		t.update(func() { t.activity.noteNavigation(t.mainFrame(), false) })
		if err := start(ctx); err != nil {
			return err
		}
		return a.awaitLoads(ctx)
	})
}

// Dialog returns the dialog that blocks the page, if one does.
func (t *Tab) Dialog() *port.Dialog { return locked(t, func() *port.Dialog { return t.dialog }) }

// AnswerDialog accepts or dismisses the open dialog. A prompt gets text, or else its default.
func (a *Action) AnswerDialog(ctx context.Context, accept bool, text *string) error {
	t := a.tab
	open := t.Dialog()
	if open == nil {
		return refusef("no dialog is open")
	}
	if text == nil {
		text = &open.DefaultPrompt
	}
	if top := locked(t, func() *document { return t.documents[t.mainFrame()] }); top != nil {
		a.touch(top)
	}
	_, err := ask(ctx, t.browser, port.AnswerDialog, port.AnswerDialogParams{TargetID: t.target, Accept: accept, Text: *text})
	t.update(func() {
		if t.dialog == open && err == nil {
			t.dialog = nil
		}
		if accept && open.Type == "beforeunload" {
			t.activity.noteNavigation(t.mainFrame(), false)
		}
	})
	return err
}

// AwaitLoad has the action wait for a page that began loading by itself, as a popup does.
func (a *Action) AwaitLoad() { clear(a.known) }
