package cdp

import (
	"cmp"
	"context"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp/device"

	"yoke/internal/port"
)

// Emulation is what a tab pretends to be. Its zero value pretends nothing.
type Emulation struct {
	Device        string // "phone" or "tablet"
	Width, Height int
	Network       string // "offline", "3g" or "4g"
	CPU           int    // how many times slower
	Scheme        string // "dark" or "light"
}

// connections have their latency in milliseconds and their speeds in bytes a second.
var connections = map[string]network.Conditions{
	"":        {DownloadThroughput: -1, UploadThroughput: -1},
	"offline": {Offline: true},
	"3g":      {Latency: 400, DownloadThroughput: 50_000, UploadThroughput: 50_000},
	"4g":      {Latency: 150, DownloadThroughput: 200_000, UploadThroughput: 94_000},
}

// Emulate replaces the tab's emulation. It goes through the keeper, so it lasts until the tab closes.
func (t *Tab) Emulate(ctx context.Context, e Emulation) error {
	ctx, done := t.watch(ctx, t.browser.options.Timeout, false)
	defer done()
	if _, err := ask(ctx, t.browser, port.Watch, port.TabParams{TargetID: t.target}); err != nil {
		return err
	}
	model := map[string]device.Info{"phone": device.Pixel5.Device(), "tablet": device.IPadMini.Device()}[e.Device]
	screen := emulation.SetDeviceMetricsOverrideParams{
		Width: cmp.Or(int64(e.Width), model.Width), Height: cmp.Or(int64(e.Height), model.Height), DeviceScaleFactor: model.Scale, Mobile: model.Mobile,
	}
	var err error
	if screen.Width+screen.Height == 0 {
		err = set(ctx, t, emulation.ClearDeviceMetricsOverride, cdp.Empty{})
	} else {
		err = set(ctx, t, emulation.SetDeviceMetricsOverride, screen)
	}
	link := connections[e.Network]
	rules := []*network.Conditions{}
	if e.Network != "" {
		rules = append(rules, &link)
	}
	err = cmp.Or(err,
		set(ctx, t, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: model.UserAgent}),
		set(ctx, t, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: model.Touch}),
		set(ctx, t, emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: float64(max(e.CPU, 1))}),
		set(ctx, t, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: e.Scheme}}}),
		set(ctx, t, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: rules}),
		set(ctx, t, network.OverrideNetworkState, network.OverrideNetworkStateParams{
			Offline: link.Offline, Latency: link.Latency, DownloadThroughput: link.DownloadThroughput, UploadThroughput: link.UploadThroughput,
		}),
	)
	if err == nil {
		_, err = callTop[any](ctx, t, "nextFrame")
	}
	return err
}

func set[P, R any](ctx context.Context, t *Tab, command cdp.Command[P, R], params P) error {
	_, err := relay(ctx, t, "", command, params)
	return err
}
