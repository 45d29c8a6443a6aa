package testkit

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
)

// Pages maps a path to its content, served for every method. The content is
// HTML unless the path's extension says otherwise.
type Pages map[string]string

// Site is a web site on loopback that logs what it is asked for.
type Site struct {
	// URL is http://127.0.0.1:PORT.
	URL string
	// CrossURL is the same server as http://localhost:PORT, which is another site to a browser.
	CrossURL string

	mux *http.ServeMux
	log journal[Hit]
}

// Hit is one request that reached a Site.
type Hit struct {
	Method, Host, Path, Body string
	Header                   http.Header
	Form                     url.Values // the query and the fields of a URL-encoded body
}

// NewSite serves pages until the test ends.
func NewSite(t testing.TB, pages Pages) *Site {
	s := &Site{mux: http.NewServeMux()}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		content, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		kind := mime.TypeByExtension(path.Ext(r.URL.Path))
		if kind == "" {
			kind = "text/html; charset=utf-8"
		}
		w.Header().Set("Content-Type", kind)
		_, _ = io.WriteString(w, content)
	})
	s.URL = serve(t, http.HandlerFunc(s.record))
	s.CrossURL = strings.Replace(s.URL, "127.0.0.1", "localhost", 1)
	return s
}

// Handle serves an http.ServeMux pattern, for pages that need headers, delays or state.
func (s *Site) Handle(pattern string, handler http.HandlerFunc) { s.mux.Handle(pattern, handler) }

// Hits returns the requests so far, oldest first, without those for the favicon.
func (s *Site) Hits() []Hit { return s.log.all() }

// HitsTo returns the requests so far with this method and path.
func (s *Site) HitsTo(method, path string) []Hit {
	return slices.DeleteFunc(s.Hits(), func(h Hit) bool { return h.Method != method || h.Path != path })
}

// Await returns the first request with this method and path, waiting for it if need be.
func (s *Site) Await(t testing.TB, method, path string) Hit {
	t.Helper()
	return s.log.await(t, method+" "+path, func(_ int, h Hit) bool { return h.Method == method && h.Path == path })
}

func (s *Site) record(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A request cut short is logged as far as it came.
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = r.ParseForm()
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.URL.Path != "/favicon.ico" {
		s.log.add(Hit{Method: r.Method, Host: r.Host, Path: r.URL.Path, Body: string(body), Header: r.Header, Form: r.Form})
	}
	s.mux.ServeHTTP(w, r)
}

// serve runs handler on loopback. When the test ends, so does each request's context.
func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}
