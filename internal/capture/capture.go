// Package capture makes pictures, PDFs and videos of a tab for the person. It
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
	// maxPageHeight is the tallest picture, in CSS pixels, that Chromium draws reliably.
	maxPageHeight = 16_384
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

func (c Camera) shoot(ctx context.Context, tab string, take func(context.Context, port.Session) ([]byte, error)) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, waitLimit, errSlow)
	defer cancel()
	session, detach, err := c.attach(ctx, tab)
	if err != nil {
		return nil, err
	}
	defer detach()
	return take(ctx, session)
}

// Picture is a quick JPEG of what the tab shows.
func (c Camera) Picture(ctx context.Context, tab string) ([]byte, error) {
	return c.shoot(ctx, tab, picture)
}

func picture(ctx context.Context, session port.Session) ([]byte, error) {
	shot, err := port.Call(ctx, session, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(jpegQuality)), OptimizeForSpeed: new(true),
	})
	return shot.Data, err
}

// Screenshot is a PNG of what the tab shows, or of its whole page.
func (c Camera) Screenshot(ctx context.Context, tab string, fullPage bool) ([]byte, error) {
	return c.shoot(ctx, tab, func(ctx context.Context, session port.Session) ([]byte, error) {
		var params page.CaptureScreenshotParams
		if fullPage {
			metrics, err := port.Call(ctx, session, page.GetLayoutMetrics, cdp.Empty{})
			if err != nil {
				return nil, err
			}
			size := metrics.CSSContentSize
			if size.Height > maxPageHeight {
				return nil, fmt.Errorf("the page is %.0f pixels tall and one picture holds %d; save it as a PDF instead", size.Height, maxPageHeight)
			}
			params.Clip, params.CaptureBeyondViewport = &page.Viewport{Width: size.Width, Height: size.Height, Scale: 1}, new(true)
		}
		shot, err := port.Call(ctx, session, page.CaptureScreenshot, params)
		return shot.Data, err
	})
}

// PDF prints the tab's page.
func (c Camera) PDF(ctx context.Context, tab string) ([]byte, error) {
	return c.shoot(ctx, tab, func(ctx context.Context, session port.Session) ([]byte, error) {
		printed, err := port.Call(ctx, session, page.PrintToPDF, page.PrintToPDFParams{PrintBackground: new(true)})
		return printed.Data, err
	})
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
