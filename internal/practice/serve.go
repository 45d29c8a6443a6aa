package practice

import (
	"bytes"
	"cmp"
	"net/http"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// handler answers a request, and may change the state, which it has to itself.
type handler func(*State, *http.Request) reply

// reply is a page to show or, if next is set, where to go.
type reply struct {
	page, title string
	data        any
	problem     string // why a form was refused
	status      int

	next, notice string
}

// view is what a template sees.
type view struct {
	State
	Title, Section, Here, Notice, Problem string
	Form                                  url.Values
	Data                                  any
}

func show(page, title string, data any) reply { return reply{page: page, title: title, data: data} }

func static(page, title string) handler {
	return func(*State, *http.Request) reply { return show(page, title, nil) }
}

func goTo(next, notice string) reply { return reply{next: next, notice: notice} }

func notFound() reply {
	return reply{page: "missing", title: "Page not found", status: http.StatusNotFound}
}

// refused shows a form again, as it was filled in, with what is wrong.
func (r reply) refused(problem string) reply {
	r.problem, r.status = problem, http.StatusUnprocessableEntity
	return r
}

func (s *Site) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, body, err := s.answer(handle, r)
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case answer.next != "":
			http.Redirect(w, r, answer.next, http.StatusSeeOther)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Cache-Control", "no-store")
			w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
			_, _ = w.Write(body)
		}
	}
}

func (s *Site) answer(handle handler, r *http.Request) (reply, []byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := handle(&s.state, r)
	if answer.next != "" {
		s.notice = answer.notice
		return answer, nil, nil
	}
	page := view{State: s.state, Title: answer.title, Here: "/", Notice: s.notice, Problem: answer.problem, Form: r.Form, Data: answer.data}
	page.Section, _, _ = strings.Cut(r.URL.Path[1:], "/")
	if r.Method == http.MethodGet {
		page.Here = r.URL.RequestURI()
	}
	s.notice = ""
	var body bytes.Buffer
	err := s.pages.ExecuteTemplate(&body, answer.page, page)
	return answer, body.Bytes(), err
}

// form reads a request's fields, and keeps the first problem with them.
type form struct {
	*http.Request
	problem string
}

func (f *form) check(ok bool, problem string) {
	if !ok && f.problem == "" {
		f.problem = problem
	}
}

func (f *form) text(name string) string {
	value := strings.TrimSpace(f.FormValue(name))
	f.check(value != "", "Fill in the "+name+".")
	return value
}

func (f *form) email(name string) string {
	value := f.text(name)
	_, err := mail.ParseAddress(value)
	f.check(err == nil, "Enter an email address such as name@example.com.")
	return value
}

func (f *form) choice(name string, choices []string) string {
	value := f.FormValue(name)
	f.check(slices.Contains(choices, value), "Choose a "+name+".")
	return value
}

func (f *form) number(name string, least, most int) int {
	value, err := strconv.Atoi(strings.TrimSpace(f.FormValue(name)))
	f.check(err == nil && value >= least && value <= most, "Enter a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most)+".")
	return value
}

func (f *form) ticked(name string) bool { return f.FormValue(name) != "" }

// item returns the element of list that the path's {id} names, or nil.
func item[T any](list []T, r *http.Request) *T {
	id, err := strconv.Atoi(r.PathValue("id"))
	if err != nil || id < 0 || id >= len(list) {
		return nil
	}
	return &list[id]
}

// back is the page on this site that a form was sent from.
func back(r *http.Request) string {
	from, err := url.ParseRequestURI(r.FormValue("back"))
	if err != nil {
		return "/"
	}
	return "/" + strings.TrimLeft(from.RequestURI(), "/")
}

// matches reports whether every word of query occurs in one of texts.
func matches(query string, texts ...string) bool {
	all := strings.ToLower(strings.Join(texts, " "))
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}
