// Package devlog turns the events that the keeper has buffered for a tab into
// console messages and requests, and words them. It never speaks to a browser.
package devlog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

// Level is how grave a message is.
type Level int

// The levels, from least to most.
const (
	Info Level = iota
	Warning
	Error
)

func (l Level) String() string { return [...]string{"log", "warn", "error"}[l] }

// Message is a console message, or several that are alike.
type Message struct {
	Level Level
	Text  string
	Stack []Frame
	Count int

	time float64
}

// Frame is a place in a script. Lines and columns start at 1.
type Frame struct {
	Function, URL string
	Line, Column  int
	Code          string // the text there, once it has been looked up
}

// Messages returns a log's console, oldest first, with repeats counted.
func Messages(log port.Log) []Message {
	var all []Message
	for _, event := range log.Console {
		if message, ok := readMessage(string(event.Method), gjson.ParseBytes(event.Params)); ok {
			all = append(all, message)
		}
	}
	slices.SortStableFunc(all, func(a, b Message) int { return cmp.Compare(a.time, b.time) })
	var grouped []Message
	index := map[string]int{}
	for _, message := range all {
		key := fmt.Sprint(message.Level, message.Text, message.Stack[:min(1, len(message.Stack))])
		if _, seen := index[key]; !seen {
			index[key], grouped = len(grouped), append(grouped, message)
		}
		grouped[index[key]].Count++
	}
	return grouped
}

func readMessage(method string, event gjson.Result) (Message, bool) {
	m := Message{time: event.Get("timestamp").Float()}
	switch method {
	case "Runtime.exceptionThrown":
		details := event.Get("exceptionDetails")
		m.Level, m.Stack, m.Text = Error, stackOf(details), details.Get("text").String()
		if thrown := details.Get("exception"); thrown.Exists() {
			m.Text = uncaught(m.Text) + " " + describe(thrown)
		}
	case "Log.entryAdded":
		entry := event.Get("entry")
		m.Level, m.Text, m.time = levelOf(entry.Get("level").String()), entry.Get("text").String(), entry.Get("timestamp").Float()
		switch address := entry.Get("url").String(); entry.Get("source").String() {
		case "network":
			if isFavicon(address) {
				return m, false
			}
			m.Text = strings.Replace(m.Text, "resource: the server responded with a status of", "resource:", 1) + " " + address
		case "worker": // Its own session reports the same, with more detail.
			return m, false
		default:
			m.Stack = stackOf(entry)
		}
		return m, entry.Get("level").String() != "verbose"
	default:
		kind, args := event.Get("type").String(), event.Get("args").Array()
		m.Level, m.Text, m.Stack = levelOf(kind), format(args), stackOf(event)
		// A logged error's own stack says more than the place that logged it.
		for _, arg := range args {
			if thrown := parseStack(arg.Get("description").String()); arg.Get("subtype").String() == "error" && len(thrown) > 0 {
				m.Stack = thrown
			}
		}
		return m, kind != "endGroup" && kind != "clear"
	}
	return m, true
}

// uncaught drops the copy of the error that a replayed exception's text has.
func uncaught(text string) string {
	if strings.HasPrefix(text, "Uncaught (in promise)") {
		return "Uncaught (in promise)"
	}
	return "Uncaught"
}

// isFavicon matches the icon that the browser asks every site for, unbidden.
func isFavicon(address string) bool { return strings.HasSuffix(address, "/favicon.ico") }

func levelOf(kind string) Level {
	switch kind {
	case "error", "assert":
		return Error
	case "warning":
		return Warning
	}
	return Info
}

// stackOf reads a stack trace or, lacking one, a position. Frames without an
// address are yoke's own, or code that no one could look up.
func stackOf(holder gjson.Result) []Frame {
	frames := holder.Get("stackTrace.callFrames").Array()
	if len(frames) == 0 {
		frames = holder.Get("stack.callFrames").Array()
	}
	if len(frames) == 0 && holder.Get("lineNumber").Exists() {
		frames = []gjson.Result{holder}
	}
	var stack []Frame
	for _, frame := range frames {
		if address := frame.Get("url").String(); address != "" {
			stack = append(stack, Frame{
				Function: frame.Get("functionName").String(), URL: address,
				Line: int(frame.Get("lineNumber").Int()) + 1, Column: int(frame.Get("columnNumber").Int()) + 1,
			})
		}
	}
	return stack
}
