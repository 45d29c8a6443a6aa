package cdp

import (
	"context"
	"errors"
	"net/http"

	"github.com/chromedp/cdproto/io"
	"github.com/chromedp/cdproto/network"

	"yoke/internal/port"
)

// Source returns the file that the tab shows, such as a PDF, from the browser's
// cache or else from its site. It stops reading once it has more than limit bytes.
func (t *Tab) Source(ctx context.Context, limit int) ([]byte, error) {
	ctx, done := t.watch(ctx, t.browser.options.Timeout, false)
	defer done()
	loaded, err := port.Call(ctx, t.session, network.LoadNetworkResource, network.LoadNetworkResourceParams{
		FrameID: t.mainFrame(), URL: t.Page().URL, Options: &network.LoadNetworkResourceOptions{IncludeCredentials: true},
	})
	if ctx.Err() != nil || errors.Is(err, port.ErrClosed) {
		return nil, err
	}
	if err != nil || !loaded.Resource.Success || loaded.Resource.HTTPStatusCode >= http.StatusBadRequest {
		return nil, errors.New("the site does not give this file a second time; download it and read that")
	}
	stream := loaded.Resource.Stream
	defer port.Send(t.session, io.Close, io.CloseParams{Handle: stream})
	var source []byte
	for len(source) <= limit {
		piece, err := port.Call(ctx, t.session, io.Read, io.ReadParams{Handle: stream, Size: 1 << 20})
		if err != nil {
			return nil, err
		}
		if source = append(source, piece.Data...); piece.EOF {
			break
		}
	}
	return source, nil
}
