package gate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"yoke/cdp"
	"yoke/internal/redact"
)

// hidden stands in for a secret's value.
const hidden = "•••"

// value is one thing that a request carries.
type value struct {
	name, text string // a nested name is joined with dots
	file       bool   // text is a file's name
}

func (v value) leaf() string { return v.name[strings.LastIndexByte(v.name, '.')+1:] }

func readQuery(query string) (values []value) {
	unescape := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, text, found := strings.Cut(pair, "="); found {
			values = append(values, value{name: unescape(name), text: unescape(text)})
		} else if pair != "" {
			values = append(values, value{text: unescape(pair)})
		}
	}
	return values
}

// readBody goes by what a body holds, since scripts often send JSON as plain text.
func readBody(contentType, body string) []value {
	kind, parameters, _ := mime.ParseMediaType(contentType) // Without a type it is read as text.
	switch {
	case body == "":
		return nil
	case parameters["boundary"] != "":
		return readParts(multipart.NewReader(strings.NewReader(body), parameters["boundary"]))
	case strings.ContainsAny(body[:1], "{[ \n") && json.Valid([]byte(body)):
		var document any
		decoder := json.NewDecoder(strings.NewReader(body))
		decoder.UseNumber()
		_ = decoder.Decode(&document) // It is valid.
		return flatten(nil, "", document)
	case kind == "application/x-www-form-urlencoded", strings.Contains(body, "=") && !strings.ContainsAny(body, " \n") && utf8.ValidString(body):
		return readQuery(body)
	case !utf8.ValidString(body):
		return []value{{text: fmt.Sprintf("%d bytes that are not text", len(body))}}
	}
	return []value{{text: body}}
}

func readParts(parts *multipart.Reader) (values []value) {
	for {
		part, err := parts.NextRawPart()
		if err != nil {
			return values
		}
		if part.FileName() != "" {
			values = append(values, value{name: part.FormName(), text: part.FileName(), file: true})
			continue
		}
		var text bytes.Buffer
		_, _ = io.Copy(&text, part) // A part that is cut short still shows what it has.
		values = append(values, value{name: part.FormName(), text: text.String()})
	}
}

func flatten(values []value, name string, node any) []value {
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			values = flatten(values, strings.TrimPrefix(name+"."+key, "."), node[key])
		}
	case []any:
		for _, item := range node {
			values = flatten(values, name, item)
		}
	default:
		values = append(values, value{name: name, text: fmt.Sprint(node)})
	}
	return values
}

// mostValues is how many of a request's values a card lists.
const mostValues = 40

// showValues lists values for a card. A script may send a secret under any
// name, so while the form holds one, only what its other fields hold is shown.
func showValues(values []value, form cdp.Form) (details []Detail) {
	holdsSecret := slices.ContainsFunc(form.Fields, func(field cdp.Field) bool { return field.Secret != "" && field.Value != "" })
	values = without(values, func(v value) bool { return v.text == "" })
	for _, v := range values[:min(len(values), mostValues)] {
		detail := Detail{v.name, v.text}
		if v.name == "" {
			detail.Label = "Data"
		}
		inPlainSight := slices.ContainsFunc(form.Fields, func(field cdp.Field) bool {
			return field.Secret == "" && !field.Hidden && (sameText(field.Value, v.text) || field.Name != "" && field.Name == v.name)
		})
		switch {
		case v.file:
			detail.Value = "the file " + v.text
		case holdsSecret && !inPlainSight, requestWords().has("secret", wordsOfName(v.name)),
			v.name == "" && requestWords().has("secret", wordsOfName(v.text)):
			detail.Value = hidden
		}
		details = append(details, detail)
	}
	if extra := len(values) - mostValues; extra > 0 {
		details = append(details, Detail{"Not shown", fmt.Sprintf("%d more values", extra)})
	}
	return details
}

// showAddress lists an address for a card, with its query decoded.
func showAddress(label string, at place, form cdp.Form) []Detail {
	details := []Detail{{label, at.url.Scheme + "://" + at.url.Host + at.url.Path}}
	details = append(details, showValues(readQuery(at.url.RawQuery), form)...)
	if at.url.Fragment != "" {
		details = append(details, showValues(readQuery(at.url.Fragment), form)...)
	}
	if at.url.User != nil {
		details = append(details, Detail{"Signs in as", at.url.User.Username()})
	}
	return details
}

// departs reports whether a request carries, for a field that the person saw, another value.
func departs(values []value, form cdp.Form) bool {
	return slices.ContainsFunc(values, func(v value) bool {
		named := without(form.Fields, func(field cdp.Field) bool { return !v.comesFrom(field) })
		return len(named) > 0 && v.text != "" && !requestWords().has("secret", wordsOfName(v.name)) &&
			!slices.ContainsFunc(named, func(field cdp.Field) bool { return agrees(field, v.text) })
	})
}

// comesFrom goes by a field's name or, since scripts need none, by its label.
func (v value) comesFrom(field cdp.Field) bool {
	if field.Name != "" {
		return field.Name == v.leaf() || field.Name == v.name
	}
	return v.name != "" && wordsOfName(v.leaf()) == wordsOf(field.Label)
}

// agrees reports whether sent may be what a field held. Menus and boxes send codes
// for what they show, and scripts fill empty hidden fields as the form leaves.
func agrees(field cdp.Field, sent string) bool {
	if !field.Typed || field.Secret != "" || field.Hidden && field.Value == "" || sameText(field.Value, sent) {
		return true
	}
	if items := strings.FieldsFunc(field.Value, func(r rune) bool { return strings.ContainsRune(",; ", r) }); strings.Contains(sent, "@") {
		return slices.Contains(items, sent) // One of a list of recipients.
	}
	shown, err := strconv.ParseFloat(field.Value, 64)
	number, sentErr := strconv.ParseFloat(sent, 64)
	return err == nil && sentErr == nil && shown == number && strings.Contains(field.Value+sent, ".")
}

// HideSecrets returns a request's body without the values that are named or shaped like secrets.
func HideSecrets(contentType, body string) string {
	for _, v := range readBody(contentType, body) {
		if v.text == "" || !requestWords().has("secret", wordsOfName(v.name)) {
			continue
		}
		// The value may be escaped in any way, so the body is listed instead of edited.
		var lines []string
		for _, detail := range showValues(readBody(contentType, body), cdp.Form{}) {
			lines = append(lines, detail.Label+": "+detail.Value)
		}
		body = strings.Join(lines, "\n")
		break
	}
	return redact.Cards(body, hidden)
}

// sameText ignores white space, which forms rewrite, and the end of a value that was shown clipped.
func sameText(shown, sent string) bool {
	shown, sent = strings.Join(strings.Fields(shown), " "), strings.Join(strings.Fields(sent), " ")
	start, clipped := strings.CutSuffix(shown, "…")
	return shown == sent || clipped && start != "" && strings.HasPrefix(sent, start)
}
