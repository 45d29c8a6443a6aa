//go:build unix

// Package gitea runs a real Gitea on loopback: a site that we did not write.
package gitea

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"yoke/internal/testkit"
)

// The one account, and its public repository, which starts with a README.
const (
	User     = "tester"
	Password = "plain-test-password"
	Repo     = "handbook"
)

const settings = `APP_NAME = Gitea
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = %s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// Server is a running Gitea.
type Server struct {
	// URL is http://127.0.0.1:PORT, and RepoURL the repository's page.
	URL, RepoURL string

	t testing.TB
}

// Start runs Gitea until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	program := testkit.Program(t, "gitea")
	testkit.Program(t, "git")
	dir := testkit.TempDir(t)
	port := testkit.FreePort(t)
	s := &Server{t: t, URL: fmt.Sprintf("http://127.0.0.1:%d", port)}
	s.RepoURL = s.URL + "/" + User + "/" + Repo

	config := filepath.Join(dir, "app.ini")
	if err := os.WriteFile(config, fmt.Appendf(nil, settings, port, s.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--work-path", dir, "--config", config}, args...)...)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		leaveRoot(t, cmd, dir, config)
		return cmd
	}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--admin", "--username", User, "--password", Password, "--email", User + "@example.com", "--must-change-password=false"},
	} {
		if output, err := command(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
		}
	}
	web := command("web")
	web.Stdout, web.Stderr = t.Output(), t.Output()
	testkit.Background(t, web)
	testkit.Eventually(t, "Gitea to start", func() bool { return s.call(http.MethodGet, "/version", nil, nil) == nil })
	s.API(http.MethodPost, "/user/repos", map[string]any{"name": Repo, "auto_init": true, "readme": "Default"}, nil)
	return s
}

// API calls /api/v1+path as User, to arrange the site's state or to judge it.
// body is sent as JSON and the reply is decoded into result; either may be nil.
func (s *Server) API(method, path string, body, result any) {
	s.t.Helper()
	if err := s.call(method, path, body, result); err != nil {
		s.t.Fatalf("%s %s: %v", method, path, err)
	}
}

func (s *Server) call(method, path string, body, result any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(testkit.Context(s.t), method, s.URL+"/api/v1"+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.SetBasicAuth(User, Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusBadRequest:
		return errors.New(response.Status + ": " + string(reply))
	case result == nil:
		return nil
	}
	return json.Unmarshal(reply, result)
}
