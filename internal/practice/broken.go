package practice

import (
	"io"
	"net/http"
	"time"
)

// BrokenPage is a page, at /broken/NAME, with one fault to find in Dev mode.
type BrokenPage struct{ Name, Symptom string }

// BrokenPages lists them.
func BrokenPages() []BrokenPage {
	return []BrokenPage{
		{"total", "The total never appears"},
		{"orders", "The orders never load"},
		{"rates", "The exchange rate never loads"},
		{"sale", "The sale price should be red"},
		{"button", "The button does nothing"},
		{"slow", "This page is slow"},
		{"chart", "The chart is missing"},
		{"jump", "The text jumps as the page loads"},
		{"clock", "The clock does not start"},
		{"profile", "The greeting has no name"},
	}
}

const reviewsDelay = 1200 * time.Millisecond

func (s *Site) routeBroken(mux *http.ServeMux) {
	mux.Handle("GET /broken", s.serve(func(*State, *http.Request) reply { return show("broken", "Broken pages", BrokenPages()) }))
	mux.Handle("GET /broken/{file}", http.FileServerFS(files))
	for _, page := range BrokenPages() {
		mux.HandleFunc("GET /broken/"+page.Name, func(w http.ResponseWriter, _ *http.Request) {
			if page.Name == "clock" {
				w.Header().Set("Content-Security-Policy", "script-src 'self'")
			}
			_ = s.pages.ExecuteTemplate(w, "broken-"+page.Name, page) // It fails only if the browser has left.
		})
	}
	answer := func(status int, kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	mux.Handle("GET /broken/api/orders", answer(http.StatusInternalServerError, "application/json", `{"error":"no such column: orders.shipped_at"}`))
	mux.Handle("GET /broken/api/rates", answer(http.StatusOK, "application/json", `{"euro":0.92}`))
	mux.Handle("GET /broken/api/profile", http.RedirectHandler("/broken/api/expired", http.StatusFound))
	mux.Handle("GET /broken/api/expired", answer(http.StatusOK, "text/html", "<!doctype html><p>Your session has expired.</p>"))
	mux.HandleFunc("GET /broken/api/reviews.js", func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(reviewsDelay):
			answer(http.StatusOK, "text/javascript", "window.reviews = [];")(w, r)
		case <-r.Context().Done():
		}
	})
}
