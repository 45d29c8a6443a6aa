package cli

import (
	"context"
	"fmt"
	"os"

	"yoke/internal/port"
	"yoke/launcher"
)

// browser says which browser the flags ask for.
func (f *flags) browser() launcher.Options {
	return launcher.Options{Profile: f.profile, Attach: f.attach, Headers: f.attachHeaders, Headless: f.headless}
}

// connect starts or joins the browser, and explains a first start on stderr.
func (f *flags) connect(ctx context.Context) (*port.Conn, error) {
	if f.browser().NeedsConsent() {
		fmt.Fprintln(os.Stderr, "If your browser asks whether to allow debugging, press Allow. It asks once, until `yoke quit --attach auto`.")
	}
	conn, started, err := launcher.Connect(ctx, f.browser())
	if started.Notice != "" {
		fmt.Fprintln(os.Stderr, started.Notice)
	}
	return conn, err
}
