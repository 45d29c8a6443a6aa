package cli

import (
	"context"
	"fmt"
	"slices"

	"yoke/cdp"
	"yoke/internal/port"
	"yoke/launcher"
	"yoke/tui"
)

// screenDev reads logs over a connection of its own, which takes no lease and ends with ctx.
// The screen makes one call at a time.
func (f *flags) screenDev(ctx context.Context) tui.Dev {
	var browser *cdp.Browser
	var forget func() bool
	return func(call context.Context, id string, last *cdp.Diary) (*cdp.Diary, error) {
		if browser == nil {
			conn, err := launcher.Join(call, f.browser())
			if err != nil {
				return nil, err
			}
			if browser, err = cdp.Connect(call, conn, cdp.Options{}); err != nil {
				return nil, err
			}
			forget = context.AfterFunc(ctx, conn.Close)
		}
		open, err := browser.Tabs(call)
		if err != nil {
			forget()
			browser.Conn().Close()
			browser = nil
			return nil, err
		}
		i := slices.IndexFunc(open.Tabs, func(tab port.Tab) bool { return tab.ID == id })
		if i < 0 {
			return nil, fmt.Errorf("tab %s has been closed", id)
		}
		tab, err := browser.Attach(call, open.Tabs[i])
		if err != nil {
			return nil, err
		}
		return tab.DiaryAfter(call, last)
	}
}
