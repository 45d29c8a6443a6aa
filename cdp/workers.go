package cdp

import (
	"strings"

	"github.com/chromedp/cdproto/fetch"

	"yoke/internal/port"
)

// workerRequested holds a shared worker's request like one of the tab that uses the worker.
func (b *Browser) workerRequested(event port.WorkerRequest) {
	var paused fetch.EventRequestPaused
	if unmarshal(event.Paused, &paused) != nil {
		return // It stays held, and fails when this client goes.
	}
	var user *Tab
	var latest *watchman
	for _, t := range b.Attached() {
		t.mu.Lock()
		_, sent := t.hold.writes[paused.RequestID]
		w, uses := t.hold.watchman, t.mayUseWorker(event.Worker)
		t.mu.Unlock()
		if sent { // This is its response.
			user = t
			break
		}
		if uses && w != nil && (latest == nil || w.began.After(latest.began)) {
			user, latest = t, w
		}
	}
	if user == nil {
		port.Send(b.conn.Browser(), fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
		return
	}
	// A worker is in no frame, so its requests count as those of a frame of its origin.
	for _, d := range user.allDocuments() {
		if sameHost(d.origin, strings.TrimPrefix(event.Worker, "blob:")) {
			paused.FrameID = d.frame
			break
		}
	}
	user.requestPaused(b.conn.Browser(), paused)
}

// mayUseWorker reports whether the tab has a document of the origin of the worker at
// this address, or had one when its last action began. It needs the lock held.
func (t *Tab) mayUseWorker(address string) bool {
	address = strings.TrimPrefix(address, "blob:")
	if !strings.HasPrefix(address, "http") {
		return true // Any page may have made it.
	}
	for _, d := range t.documents {
		if sameHost(d.origin, address) {
			return true
		}
	}
	return t.hold.watchman != nil && sameHost(t.hold.watchman.page, address)
}
