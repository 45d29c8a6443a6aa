// Package http is `yoke serve`: commands, tasks and MCP, on loopback and behind a token.
package http

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"yoke/agent/tools"
	"yoke/internal/lend"
)

const (
	mostSessions = 256
	headerLimit  = 10 * time.Second
)

// Options describes a server.
type Options struct {
	Token  string
	Lend   lend.Options
	Agents lend.Agents
	Status func(context.Context) any
	MCP    http.Handler
}

type server struct {
	Options

	mu      sync.Mutex
	clients map[string]*lend.Client // by session: each is one conversation to the gate
}

// Serve answers on listener until ctx ends, and then stops its calls and tasks.
func Serve(ctx context.Context, listener net.Listener, options Options) error {
	options.Lend.Tools.ReturnsPDF = true
	s := &server{Options: options, clients: map[string]*lend.Client{}}
	defer func() {
		for _, client := range s.allClients() {
			client.Close()
		}
	}()
	web := &http.Server{
		Handler: guard(options.Token, s.routes()), ReadHeaderTimeout: headerLimit,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = web.Close() })()
	if err := web.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *server) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.MCP)
	mux.HandleFunc("POST /command", s.command)
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, r *http.Request) { succeed(w, s.Status(r.Context())) })
	mux.HandleFunc("GET /tools", s.listTools)
	mux.HandleFunc("POST /tasks", s.startTask)
	mux.HandleFunc("GET /tasks", s.listTasks)
	mux.HandleFunc("GET /tasks/{id}", s.withTask(showTask))
	mux.HandleFunc("GET /tasks/{id}/events", s.withTask(streamTask))
	mux.HandleFunc("POST /tasks/{id}/{verb}", s.withTask(steerTask))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusNotFound, errors.New("there is no such route; try POST /command, POST /tasks, GET /status, GET /tools or /mcp"))
	})
	return mux
}

func (s *server) client(session string) (*lend.Client, error) {
	if err := lend.CheckSessionName(session); err != nil {
		return nil, err
	}
	options := s.Lend
	options.Default.Session = cmp.Or(session, options.Default.Session)
	s.mu.Lock()
	defer s.mu.Unlock()
	client := s.clients[options.Default.Session]
	if client == nil {
		if len(s.clients) >= mostSessions {
			return nil, fmt.Errorf("%d sessions are open; end one with close_session", mostSessions)
		}
		client = lend.New(options)
		s.clients[options.Default.Session] = client
	}
	return client, nil
}

func (s *server) forget(client *lend.Client) {
	s.mu.Lock()
	maps.DeleteFunc(s.clients, func(_ string, other *lend.Client) bool { return other == client })
	s.mu.Unlock()
	client.Close()
}

func (s *server) allClients() []*lend.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.clients))
}

func (s *server) listTools(w http.ResponseWriter, _ *http.Request) {
	var listed []object
	for _, tool := range tools.For(s.Lend.Gate.Mode) {
		if !tool.AgentOnly {
			listed = append(listed, object{"name": tool.Name, "description": tool.Description, "schema": tool.Schema()})
		}
	}
	succeed(w, listed)
}

type object = map[string]any

// readBody answers a body that it cannot read, and reports whether it could.
func readBody(w http.ResponseWriter, r *http.Request, into any) bool {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		fail(w, http.StatusRequestEntityTooLarge, errTooLarge)
		return false
	}
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	if err != nil {
		fail(w, http.StatusBadRequest, fmt.Errorf("the body must be a JSON object: %w", err))
	}
	return err == nil
}

func succeed(w http.ResponseWriter, data any) {
	reply(w, http.StatusOK, object{"ok": true, "data": data})
}

func fail(w http.ResponseWriter, status int, err error) { reply(w, status, failure(err)) }

func failure(err error) object {
	body := object{"ok": false, "error": err.Error()}
	if lend.NeedsPerson(err) {
		body["needs_person"] = true
	}
	return body
}

// statusOf tells a request that was wrongly put from one that was tried and failed.
func statusOf(err error) int {
	if errors.Is(err, tools.ErrUsage) {
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // It fails only if the client has gone.
}
