package cdp

import (
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"yoke/internal/port"
)

// tallestShot is the most that Chrome draws in one picture, in pixels.
const tallestShot = 16384

// Shot says what a screenshot shows.
type Shot struct {
	FullPage bool
	PNG      bool // instead of JPEG
	Marks    bool // write each control's ref beside it
}

// Screenshot pictures the tab without the overlay, at one pixel for each CSS
// pixel, so that a point in the picture is a point for ClickAt.
func (t *Tab) Screenshot(ctx context.Context, shot Shot) ([]byte, error) {
	if shot.Marks {
		if _, err := t.look(ctx, walkOptions{}); err != nil {
			return nil, err
		}
	}
	var picture []byte
	err := t.concealed(ctx, shot.Marks, func(ctx context.Context, pixelRatio float64) error {
		params := page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(75)), OptimizeForSpeed: new(true)}
		if shot.PNG {
			params.Format, params.Quality = page.CaptureScreenshotFormatPng, nil
		}
		if shot.FullPage || pixelRatio != 1 {
			metrics, err := port.Call(ctx, t.session, page.GetLayoutMetrics, cdp.Empty{})
			if err != nil {
				return err
			}
			seen, whole := metrics.CSSVisualViewport, metrics.CSSContentSize
			params.Clip = &page.Viewport{X: seen.PageX, Y: seen.PageY, Width: seen.ClientWidth, Height: seen.ClientHeight, Scale: 1 / pixelRatio}
			if shot.FullPage {
				if whole.Height > tallestShot {
					return refusef("this page is %.0f pixels tall, and a picture holds %d; save it as a PDF instead", whole.Height, tallestShot)
				}
				params.Clip, params.CaptureBeyondViewport = &page.Viewport{Width: whole.Width, Height: whole.Height, Scale: 1 / pixelRatio}, new(true)
			}
		}
		// A tab behind others may draw no frame for a screenshot, but always does for a screencast.
		port.Send(t.session, page.StartScreencast, page.StartScreencastParams{MaxWidth: 16, MaxHeight: 16})
		defer port.Send(t.session, page.StopScreencast, cdp.Empty{})
		captured, err := port.Call(ctx, t.session, page.CaptureScreenshot, params)
		picture = captured.Data
		return err
	})
	return picture, err
}

// PDF prints the page.
func (t *Tab) PDF(ctx context.Context) (document []byte, err error) {
	err = t.concealed(ctx, false, func(ctx context.Context, _ float64) error {
		printed, err := port.Call(ctx, t.session, page.PrintToPDF, page.PrintToPDFParams{PrintBackground: new(true)})
		document = printed.Data
		return err
	})
	return document, err
}

// concealed runs capture with the overlay and the contents of secret fields hidden.
func (t *Tab) concealed(ctx context.Context, marks bool, capture func(ctx context.Context, pixelRatio float64) error) error {
	ctx, done := t.watch(ctx, t.browser.options.Timeout, false)
	defer done()
	for _, d := range t.allDocuments() {
		if d.frame != t.mainFrame() {
			d.send("prepareCapture", marks)
		}
	}
	defer func() {
		for _, d := range t.allDocuments() {
			d.send("finishCapture")
		}
	}()
	pixelRatio, err := callTop[float64](ctx, t, "prepareCapture", marks)
	if err != nil {
		return err
	}
	return capture(ctx, pixelRatio)
}
