package launcher

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// Everyday is the Options.Attach that names the person's own browser.
const Everyday = "auto"

// everydayConsentLimit leaves time to find the browser's window and answer it.
const everydayConsentLimit = 80 * time.Second

func isEveryday(attach string) bool { return strings.EqualFold(strings.TrimSpace(attach), Everyday) }

// everydayFolders lists where the usual browsers keep their data, the most wanted first.
func everydayFolders(system string) []string {
	config, _ := os.UserConfigDir() // within skips an empty one.
	switch system {
	case "darwin":
		return within([]string{config}, []string{"Google/Chrome", "Chromium", "Microsoft Edge", "BraveSoftware/Brave-Browser"})
	case "windows":
		return within([]string{os.Getenv("LocalAppData")},
			[]string{`Google\Chrome\User Data`, `Chromium\User Data`, `Microsoft\Edge\User Data`, `BraveSoftware\Brave-Browser\User Data`})
	}
	return append(
		within([]string{config}, []string{"google-chrome", "chromium", "microsoft-edge", "BraveSoftware/Brave-Browser"}),
		within([]string{os.Getenv("HOME")}, []string{"snap/chromium/common/chromium", ".var/app/com.google.Chrome/config/google-chrome"})...)
}

// activePort reads the file in which a browser that allows debugging says where.
func activePort(content string) (*url.URL, bool) {
	lines := strings.Fields(content)
	if len(lines) != 2 || !strings.HasPrefix(lines[1], "/devtools/browser") {
		return nil, false
	}
	_, err := strconv.ParseUint(lines[0], 10, 16)
	return &url.URL{Scheme: "ws", Host: "127.0.0.1:" + lines[0], Path: lines[1]}, err == nil
}

// dialEveryday makes the one connection that the browser asks its owner about.
func dialEveryday(ctx context.Context) (*websocket.Conn, *url.URL, error) {
	for _, folder := range everydayFolders(runtime.GOOS) {
		content, _ := os.ReadFile(filepath.Join(folder, "DevToolsActivePort")) // Most have none.
		address, ok := activePort(string(content))
		if !ok {
			continue
		}
		socket, err := dialSocket(ctx, address, nil, everydayConsentLimit)
		if errors.Is(err, errRefused) {
			continue // A browser that has closed left the file behind.
		} else if err != nil {
			err = fmt.Errorf("your browser did not let yoke in (%s); try again, and press Allow in its window", attachCause(err))
		}
		return socket, address, err
	}
	if inWSL() {
		return nil, nil, errors.New("--attach auto looks only inside WSL. To reach Windows' Chrome, " + wslAttachAdvice)
	}
	return nil, nil, errors.New("no running browser allows debugging. In Chrome, open chrome://inspect/#remote-debugging, allow it there, and try again")
}
