package launcher_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"

	"yoke/internal/paths"
	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/launcher"
)

func TestAttachFindsTheEverydayBrowser(t *testing.T) {
	config := testkit.TempDir(t)
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("HOME", config)
	everyday := launcher.Options{Attach: launcher.Everyday}
	_, _, err := launcher.Connect(testkit.Context(t), everyday)
	failsWith(t, err, "chrome://inspect")

	host, _ := testkit.OutsideBrowser(t, filepath.Join(config, "chromium"))
	connect(t, everyday)
	equal(t, "asks again", everyday.NeedsConsent(), false)
	status := must(connect(t, everyday), port.GetStatus, cdp.Empty{})
	equal(t, "address", status.Attached, "ws://"+host)
	equal(t, "clients of the one connection", status.Clients, 2)
	if err := launcher.Quit(testkit.Context(t), everyday); err != nil {
		t.Fatal(err)
	}
}

func TestTheEverydayBrowserIsNotRedialled(t *testing.T) {
	config := testkit.TempDir(t)
	t.Setenv("XDG_CONFIG_HOME", config)
	t.Setenv("HOME", config)
	folder := filepath.Join(config, "chromium")
	host, path := testkit.OutsideBrowser(t, folder)
	socket := testkit.NewRelay(t, "http://"+host)
	relayed := strings.TrimPrefix(socket.URL, "http://127.0.0.1:") + "\n" + path
	if err := paths.WritePrivate(filepath.Join(folder, "DevToolsActivePort"), []byte(relayed)); err != nil {
		t.Fatal(err)
	}
	everyday := launcher.Options{Attach: launcher.Everyday}
	connect(t, everyday)
	socket.SetDown(true)
	socket.Cut()
	testkit.Eventually(t, "the keeper to end", everyday.NeedsConsent)
	equal(t, "tries", socket.TurnedAway(), 0)
}

func TestAttachSendsHeadersOverTLS(t *testing.T) {
	host, path := testkit.OutsideBrowser(t, testkit.TempDir(t))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})
	farm := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer farm.Close()
	authority := filepath.Join(t.TempDir(), "farm.pem")
	if err := paths.WritePrivate(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: farm.Certificate().Raw})); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SSL_CERT_FILE", authority)
	t.Setenv("FARM_KEY", "hunter2")

	browser := launcher.Options{Attach: strings.Replace(farm.URL, "https", "wss", 1) + path}
	for header, cause := range map[string]string{"X-Key: wrong": "401 Unauthorized", "X-Key: $NO_SUCH_KEY": "is not set", "hunter2": "takes one line"} {
		browser.Headers = []string{header}
		_, _, err := launcher.Connect(testkit.Context(t), browser)
		failsWith(t, err, cause)
	}
	browser.Headers = []string{"X-Key: $FARM_KEY"}
	equal(t, "tabs", len(must(connect(t, browser), port.GetTabs, cdp.Empty{}).Tabs), 1)
	files, _ := filepath.Glob(filepath.Join(paths.Run(), "*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); strings.Contains(string(content), "hunter2") {
			t.Errorf("%s holds the key", file)
		}
	}
	if err := launcher.Quit(testkit.Context(t), browser); err != nil {
		t.Fatal(err)
	}
}
