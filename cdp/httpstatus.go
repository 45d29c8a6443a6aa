package cdp

import (
	"context"

	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

// HTTPStatus is the status that the tab's page came with, or 0 if it came from no server.
func (t *Tab) HTTPStatus(ctx context.Context) (status int, err error) {
	const read = `()=>performance.getEntriesByType("navigation")[0]?.responseStatus??0`
	ctx, cancel := context.WithTimeout(ctx, t.browser.options.Timeout)
	defer cancel()
	err = t.onTop(ctx, func(top *document) error {
		object, err := objectOf(ctx, port.Send(top.session, runtime.CallFunctionOn, top.invocation(read, nil)))
		if err != nil {
			return err
		}
		return unmarshal(object.Value, &status)
	})
	return status, err
}
