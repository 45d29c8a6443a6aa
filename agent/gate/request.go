package gate

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"yoke/cdp"
)

// held is a request, read once for all the rules.
type held struct {
	cdp.Request
	at     place
	query  []value
	body   []value
	action words // what its path and parameters call it
}

func readRequest(request cdp.Request, at place) held {
	r := held{Request: request, at: at, query: readQuery(at.url.RawQuery), body: readBody(request.ContentType, request.Body)}
	r.Method = strings.ToUpper(cmp.Or(r.Method, http.MethodGet))
	names := []string{lastName(at.url.Path)}
	for _, v := range r.values() {
		if name := strings.ToLower(strings.TrimPrefix(v.name, "_")); slices.Contains(requestWords()["action"], " "+name+" ") && len(v.text) < 60 {
			names = append(names, v.text)
		}
	}
	for _, operation := range r.graphQL() {
		if mutates(operation) { // Its name and first field come before any second brace.
			head := strings.SplitN(operation, "{", 3)
			for _, part := range head[:min(2, len(head))] {
				name, _, _ := strings.Cut(part, "(")
				names = append(names, name)
			}
		}
	}
	r.action = wordsOfName(strings.Join(names, " "))
	return r
}

func (r held) values() []value { return slices.Concat(r.query, r.body) }

// lastName is the last part of a path that is neither an id nor a document's title.
func lastName(urlPath string) string {
	for _, part := range slices.Backward(strings.Split(urlPath, "/")) {
		if part != "" && !isID(part) {
			if extension := path.Ext(part); slices.Contains([]string{".php", ".json", ".asp", ".aspx", ".do", ".cgi", ".html"}, extension) {
				part = strings.TrimSuffix(part, extension)
			}
			if wordsOfName(part).count() > longestLabel {
				return ""
			}
			return part
		}
	}
	return ""
}

func isID(part string) bool {
	digits := len(part) - len(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, part))
	return digits > 0 && digits*4 >= len(part)
}

// shape is a path without its ids, which is what makes two forms the same one.
func shape(urlPath string) string {
	parts := strings.Split(urlPath, "/")
	for i, part := range parts {
		if isID(part) {
			parts[i] = "*"
		}
	}
	return cmp.Or(strings.Join(parts, "/"), "/")
}

func (r held) graphQL() (operations []string) {
	for _, v := range r.body {
		isOperation := v.name == "query" || v.name == "" && strings.Contains(r.ContentType, "graphql")
		if isOperation && strings.Contains(v.text, "{") {
			operations = append(operations, v.text)
		}
	}
	return operations
}

func mutates(operation string) bool {
	return strings.Contains(string(wordsOf(operation)), " mutation ")
}

func (r held) writes() bool { return cdp.IsWrite(r.Method) }

func (r held) loadsTab() bool { return r.Kind == cdp.PageRequest || r.Kind == cdp.PopupRequest }

// onlyAsks reports whether a POST is a GraphQL query, a search or a report on the visit.
func (r held) onlyAsks() bool {
	if r.Method != http.MethodPost {
		return false
	}
	if operations := r.graphQL(); len(operations) > 0 {
		return !slices.ContainsFunc(operations, mutates)
	}
	// A stored GraphQL operation shows only its name.
	storedQuery := slices.ContainsFunc(r.body, func(v value) bool {
		name := string(wordsOfName(v.text[:min(len(v.text), 100)]))
		return v.name == "operationName" && (strings.HasSuffix(name, " query ") || strings.HasPrefix(name, " get "))
	})
	return storedQuery || requestWords().has("looking", r.action)
}

func (r held) harmless() bool { return requestWords().has("harmless", wordsOfName(r.at.url.Path)) }

// sure returns the deed that the request is, whatever set it off.
func (r held) sure() deed {
	does := requestWords().sure(r.action)
	if r.Method == http.MethodDelete {
		does = deleting
	}
	switch {
	case does == deleting && r.harmless():
		return ""
	case r.writes():
		return cmp.Or(does, r.pays())
	}
	// A GET for /docs/delete is a page about deleting. One that names a thing may do it.
	namesThing := slices.ContainsFunc(strings.Split(r.at.url.Path, "/"), func(part string) bool {
		return part != "" && strings.Trim(part, "0123456789") == ""
	}) || slices.ContainsFunc(r.query, func(v value) bool {
		name := wordsOfName(v.name)
		return strings.Contains(string(name), " id ") || requestWords().has("recipient", name) ||
			requestWords().has("amount", name) || requestWords().has("secret", name)
	})
	if namesThing && r.action.count() <= 2 {
		return does
	}
	return ""
}

func (r held) carries(list string) bool {
	return slices.ContainsFunc(r.body, func(v value) bool {
		name := wordsOfName(v.leaf())
		return v.text != "" && requestWords().has(list, name) && (list != "recipient" || name.count() == 1)
	})
}

func (r held) pays() deed {
	if r.Method == http.MethodPost && !r.harmless() && !r.onlyAsks() && r.carries("amount") && (r.carries("payee") || r.carries("recipient")) {
		return paying
	}
	return ""
}

// carriesTyped reports whether it holds what a field of form does.
func (r held) carriesTyped(form cdp.Form) bool {
	const shortestTelling = 4
	return slices.ContainsFunc(form.Fields, func(field cdp.Field) bool {
		return !field.Hidden && field.Typed && len(field.Value) >= shortestTelling &&
			slices.ContainsFunc(r.body, func(v value) bool { return sameText(field.Value, v.text) })
	})
}

// digest is the same for a second sending of the same request.
func (r held) digest() string {
	body := without(r.body, func(v value) bool { return requestWords().has("secret", wordsOfName(v.name)) })
	return digest(r.Method, r.URL, fmt.Sprint(body))
}

// endpoint is the same for a page's retry, whose query and body may differ.
func (r held) endpoint() string { return r.Method + " " + r.at.site + r.at.url.Path }

// likely returns the deed that a write looks like, given that a click or Enter set it off.
func (r held) likely() deed {
	if r.Method != http.MethodPost || r.harmless() {
		return ""
	}
	switch {
	case r.carries("payee"):
		return paying
	case r.carries("recipient") && r.carries("letter"):
		return sending
	}
	return requestWords().likely(r.action)
}

// lists reports whether a POST goes back to the page that sends it, as a list's own filter does.
func (r held) lists() bool {
	return r.at.url.Path == locate(r.Frame).url.Path && !r.carries("payee") && !r.carries("letter")
}
