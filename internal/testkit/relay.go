package testkit

import (
	"encoding/json"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"yoke/internal/paths"
	"yoke/internal/port"
)

// Relay carries TCP connections to a server, so that a test can break them.
type Relay struct {
	// URL is the server's, with the relay's port.
	URL string

	mu         sync.Mutex
	open       []net.Conn
	down       bool
	turnedAway int
}

// NewRelay stands in front of the server at this URL until the test ends.
func NewRelay(t testing.TB, server string) *Relay {
	t.Helper()
	to, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &Relay{URL: strings.Replace(server, to.Host, listener.Addr().String(), 1)}
	t.Cleanup(func() {
		listener.Close()
		r.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(client, to.Host)
		}
	}()
	return r
}

func (r *Relay) carry(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	defer server.Close()
	r.mu.Lock()
	down := r.down
	if down {
		r.turnedAway++
	}
	r.open = append(r.open, client, server)
	r.mu.Unlock()
	if down {
		return
	}
	go func() {
		_, _ = io.Copy(server, client) // Either side's end is the other's.
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// Cut breaks the open connections. New ones are carried as before.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		conn.Close()
	}
	r.open = nil
}

// SetDown has the relay hang up on every new connection, or stop doing so.
func (r *Relay) SetDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// TurnedAway counts the connections that came while the relay was down.
func (r *Relay) TurnedAway() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turnedAway
}

func (h *Home) addressFile() string { return filepath.Join(h.Dir, "run", "profile-default.json") }

// DebugPort returns the address of the default profile's running keeper.
func (h *Home) DebugPort() (address port.Address) {
	h.t.Helper()
	content, err := os.ReadFile(h.addressFile())
	if err == nil {
		err = json.Unmarshal(content, &address)
	}
	if err != nil {
		h.t.Fatal(err)
	}
	return address
}

// RelayDebugPort puts a relay between later commands and the running keeper.
func (h *Home) RelayDebugPort() *Relay {
	h.t.Helper()
	direct := h.DebugPort()
	relay := NewRelay(h.t, direct.URL)
	publish := func(url string) {
		if err := paths.WritePrivate(h.addressFile(), []byte(mustJSON(port.Address{URL: url, Secret: direct.Secret}))); err != nil {
			h.t.Error(err)
		}
	}
	publish(relay.URL)
	h.t.Cleanup(h.quit) // While the relay still carries it.
	return relay
}
