// Package capture shows and films a tab for the person, and hears their voice. It
// sends no input and takes no lease, so it works beside a run.
package capture

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
)

const (
	waitLimit   = 30 * time.Second
	jpegQuality = 70
)

var errSlow = errors.New("the page gave no picture in time; it may be busy or showing a dialog")

// Camera captures the tabs of the browser that Conn leads to.
type Camera struct {
	Conn func() (*port.Conn, error)
}

// attach opens a session of its own on a tab, named as in "t2".
func (c Camera) attach(ctx context.Context, tab string) (session port.Session, detach func(), err error) {
	conn, err := c.Conn()
	if err != nil {
		return session, nil, err
	}
	open, err := port.Call(ctx, conn.Browser(), port.GetTabs, cdp.Empty{})
	if err != nil {
		return session, nil, err
	}
	i := slices.IndexFunc(open.Tabs, func(t port.Tab) bool { return t.ID == tab })
	if i < 0 {
		return session, nil, fmt.Errorf("tab %s has been closed", tab)
	}
	attached, err := port.Call(ctx, conn.Browser(), target.AttachToTarget,
		target.AttachToTargetParams{TargetID: open.Tabs[i].TargetID, Flatten: new(true)})
	return conn.Session(attached.SessionID), func() {
		port.Send(conn.Browser(), target.DetachFromTarget, target.DetachFromTargetParams(attached))
	}, err
}

// Picture is a quick JPEG of what the tab shows, overlay and all.
func (c Camera) Picture(ctx context.Context, tab string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, waitLimit, errSlow)
	defer cancel()
	session, detach, err := c.attach(ctx, tab)
	if err != nil {
		return nil, err
	}
	defer detach()
	return picture(ctx, session)
}

func picture(ctx context.Context, session port.Session) ([]byte, error) {
	// A tab behind others draws frames only while it is being cast.
	port.Send(session, page.StartScreencast, page.StartScreencastParams{MaxWidth: 16, MaxHeight: 16})
	defer port.Send(session, page.StopScreencast, cdp.Empty{})
	shot, err := port.Call(ctx, session, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(jpegQuality)), OptimizeForSpeed: new(true),
	})
	return shot.Data, err
}

// Save writes data to a new private file in folder, named after the time, and
// returns its path. It overwrites nothing, and leaves no half of a file.
func Save(folder, extension string, data []byte) (string, error) {
	stem := filepath.Join(folder, "yoke-"+time.Now().Format("20060102-150405"))
	name := stem + "." + extension
	for n := 2; ; n++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s-%d.%s", stem, n, extension)
			continue
		}
		if err != nil {
			return "", fmt.Errorf("nothing was saved: %w", err)
		}
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", fmt.Errorf("nothing was saved: %w", errors.Join(err, os.Remove(name)))
		}
		return name, nil
	}
}
