package cdp

import (
	"context"

	"github.com/chromedp/cdproto/browser"

	"yoke/internal/port"
)

// Download is a file that a driven tab saved. The browser names and places it as it would for a person.
type Download struct {
	Name  string
	URL   string
	Path  string // empty until it is complete
	Bytes int64
	State browser.DownloadProgressState
}

// trackDownload follows the downloads of driven tabs, and no others.
func (b *Browser) trackDownload(event *port.Event) {
	on(event, browser.DownloadWillBegin, func(began browser.EventDownloadWillBegin) {
		for _, t := range b.Attached() {
			owner := locked(t, func() *Tab {
				switch {
				case t.documents[began.FrameID] == nil && t.mainFrame() != began.FrameID:
					return nil
				case t.hold.popup && t.hold.watchman != nil:
					return t.hold.watchman.tab // A tab opened only to download closes at once.
				case t.activity.acting || t.presence == Driving || t.presence == Reading:
					return t
				}
				return nil
			})
			if owner != nil {
				b.mu.Lock()
				b.downloads[began.GUID] = owner
				b.mu.Unlock()
				owner.update(func() {
					owner.activity.downloads[began.GUID] = &Download{Name: began.SuggestedFilename, URL: began.URL, State: browser.DownloadProgressStateInProgress}
				})
			}
		}
	})
	on(event, browser.DownloadProgress, func(progress browser.EventDownloadProgress) {
		b.mu.Lock()
		t := b.downloads[progress.GUID]
		if progress.State != browser.DownloadProgressStateInProgress {
			delete(b.downloads, progress.GUID)
		}
		b.mu.Unlock()
		if t != nil {
			t.update(func() {
				d := t.activity.downloads[progress.GUID]
				d.Path, d.Bytes, d.State = progress.FilePath, int64(progress.ReceivedBytes), progress.State
			})
		}
	})
}

func (a *Action) awaitDownloads(ctx context.Context) {
	t, act := a.tab, &a.tab.activity
	// A navigation that shows no page, and was not refused, is most often a download.
	if a.download || locked(t, func() bool { return act.expectsPage && act.outcome.Refused == nil }) {
		t.awaitFor(ctx, 2*startPatience, func() bool { return len(act.downloads) > 0 })
	}
	t.awaitFor(ctx, downloadPatience, func() bool {
		for _, d := range act.downloads {
			if d.State == browser.DownloadProgressStateInProgress {
				return false
			}
		}
		return true
	})
}

// takeDownloads lists the downloads, and forgets those that have ended.
func (a *activity) takeDownloads() []Download {
	var list []Download
	for guid, d := range a.downloads {
		list = append(list, *d)
		if d.State != browser.DownloadProgressStateInProgress {
			delete(a.downloads, guid)
		}
	}
	return list
}
