package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// OutsideBrowser starts a browser that is not yoke's, and returns where its own debug port listens.
func OutsideBrowser(t testing.TB, profile string) (host, path string) {
	t.Helper()
	flags := strings.Split(strings.ReplaceAll(LoopbackFlags, " --", "\n--"), "\n")
	flags = append(flags, "--headless=new", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+profile, "about:blank")
	Background(t, exec.Command(Chromium(t), flags...))
	var fields []string
	Eventually(t, "the outside browser", func() bool {
		content, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		fields = strings.Fields(string(content))
		return len(fields) == 2
	})
	return "127.0.0.1:" + fields[0], fields[1]
}
