package mcp

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mostConnections bounds the conversations kept, since many clients leave without saying so.
const mostConnections = 128

// Handler serves streamable HTTP, with a Server for each MCP session.
type Handler struct {
	options   Options
	transport *mcp.StreamableHTTPHandler
	closing   sync.WaitGroup

	mu     sync.Mutex
	count  int
	open   []*mcp.ServerSession // the one used longest ago first
	closed bool
}

type serverKey struct{}

// NewHandler leaves authentication to its caller.
func NewHandler(options Options) *Handler {
	return &Handler{options: options, transport: mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		server, _ := r.Context().Value(serverKey{}).(*mcp.Server)
		return server
	}, nil)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if id := r.Header.Get("Mcp-Session-Id"); id != "" || r.Method != http.MethodPost {
		h.touch(id)
		h.transport.ServeHTTP(w, r)
		return
	}
	options := h.options
	h.mu.Lock()
	h.count++
	options.Lend.Tools.Driver = fmt.Sprint("yoke mcp ", h.count)
	h.mu.Unlock()
	server := NewServer(options)
	h.transport.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), serverKey{}, server.Server)))
	for session := range server.Sessions() { // There is none unless the request began one.
		h.keep(server, session)
	}
}

func (h *Handler) touch(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i := slices.IndexFunc(h.open, func(session *mcp.ServerSession) bool { return session.ID() == id }); i >= 0 {
		used := h.open[i]
		h.open = append(slices.Delete(h.open, i, i+1), used)
	}
}

func (h *Handler) keep(server *Server, session *mcp.ServerSession) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.open = append(h.open, session)
	h.closing.Go(func() {
		_ = session.Wait() // However it ends, the conversation is over.
		server.Close()
		h.mu.Lock()
		defer h.mu.Unlock()
		h.open = slices.DeleteFunc(h.open, func(other *mcp.ServerSession) bool { return other == session })
	})
	if h.closed || len(h.open) > mostConnections {
		h.end(h.open[0])
		h.open = h.open[1:]
	}
}

// end does not wait, because closing a session waits for its calls.
func (h *Handler) end(session *mcp.ServerSession) {
	h.closing.Go(func() { _ = session.Close() })
}

// Close ends every session, and waits for their calls and tasks.
func (h *Handler) Close() {
	h.mu.Lock()
	h.closed = true
	for _, session := range h.open {
		h.end(session)
	}
	h.mu.Unlock()
	h.closing.Wait()
}
