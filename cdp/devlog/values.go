package devlog

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[sdifoOc]`) })
	stackLine   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^ +at (?:async )?(?:(.+?) \()?([a-z-]+:\S+):(\d+):(\d+)\)?$`)
	})
)

// format joins the arguments of a console call as the console does.
func format(args []gjson.Result) string {
	var parts []string
	if len(args) > 0 && args[0].Get("type").String() == "string" {
		template := args[0].Get("value").String()
		args = args[1:]
		parts = append(parts, placeholder().ReplaceAllStringFunc(template, func(verb string) string {
			if len(args) == 0 {
				return verb
			}
			arg := args[0]
			if args = args[1:]; verb == "%c" {
				return ""
			}
			return describe(arg)
		}))
	}
	for _, arg := range args {
		parts = append(parts, describe(arg))
	}
	return strings.Join(parts, " ")
}

// describe words a value from the preview that the browser gave of it.
func describe(value gjson.Result) string {
	description := value.Get("description").String()
	switch subtype := value.Get("subtype").String(); {
	case subtype == "error":
		message, _, _ := strings.Cut(description, "\n    at ")
		return message
	case subtype == "null":
		return "null"
	case value.Get("value").Exists():
		return value.Get("value").String()
	case value.Get("preview").Exists() && subtype != "node" && subtype != "date" && subtype != "regexp":
		return describePreview(value.Get("preview"))
	}
	return cmp.Or(description, value.Get("type").String())
}

func describePreview(preview gjson.Result) string {
	description := preview.Get("description").String()
	if preview.Get("type").String() == "string" {
		return strconv.Quote(description)
	} else if preview.Get("type").String() != "object" {
		return description
	}
	isArray := preview.Get("subtype").String() == "array"
	var members []string
	for _, property := range preview.Get("properties").Array() {
		text := cmp.Or(property.Get("value").String(), property.Get("type").String())
		if nested := property.Get("valuePreview"); nested.Exists() {
			text = describePreview(nested)
		} else if property.Get("type").String() == "string" {
			text = strconv.Quote(property.Get("value").String())
		}
		if !isArray {
			text = property.Get("name").String() + ": " + text
		}
		members = append(members, text)
	}
	for _, entry := range preview.Get("entries").Array() {
		text := describePreview(entry.Get("value"))
		if key := entry.Get("key"); key.Exists() {
			text = describePreview(key) + ": " + text
		}
		members = append(members, text)
	}
	if preview.Get("overflow").Bool() {
		members = append(members, "…")
	}
	if isArray {
		return "[" + strings.Join(members, ", ") + "]"
	}
	return strings.TrimPrefix(description+" {", "Object ") + strings.Join(members, ", ") + "}"
}

// parseStack reads the frames of an Error's stack property.
func parseStack(text string) []Frame {
	var stack []Frame
	for _, match := range stackLine().FindAllStringSubmatch(text, -1) {
		line, _ := strconv.Atoi(match[3]) // The pattern allows only digits.
		column, _ := strconv.Atoi(match[4])
		stack = append(stack, Frame{Function: match[1], URL: match[2], Line: line, Column: column})
	}
	return stack
}
