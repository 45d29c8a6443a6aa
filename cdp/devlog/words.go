package devlog

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"yoke/internal/redact"
	"yoke/internal/safetext"
)

const (
	longestMessage = 500
	longestAddress = 160
	// blankedMargin is how far past a cut the text is blanked, so that no credential is cut in two.
	blankedMargin = 8 << 10
)

// Words puts a page's messages and requests into few words, without their credentials.
type Words struct {
	origin  string
	secrets *redact.Secrets
}

// NewWords returns the wording for a page. It adds the credentials in requests' headers to secrets.
func NewWords(pageURL string, secrets *redact.Secrets, requests []*Request) Words {
	for _, r := range requests {
		for _, header := range slices.Concat(r.Sent, r.Received) {
			secrets.Header(header.Name, header.Value)
		}
	}
	w := Words{secrets: secrets}
	if page, err := url.Parse(pageURL); err == nil && page.Host != "" {
		w.origin = page.Scheme + "://" + page.Host
	}
	return w
}

// Learn adds the credentials that other knows.
func (w Words) Learn(other Words) { w.secrets.Add(other.secrets) }

// Text blanks credentials, and cuts what is left to limit characters, saying so.
func (w Words) Text(text string, limit int) string {
	head := text[:min(len(text), utf8.UTFMax*limit+blankedMargin)]
	blanked := safetext.Block(w.secrets.Blank(head))
	if len(head) == len(text) && utf8.RuneCountInString(blanked) <= limit {
		return blanked
	}
	shown := safetext.Clip(blanked, limit)
	return fmt.Sprintf("%s (%s left out)", shown, Size(max(1, len(blanked)-len(shown)+len(text)-len(head))))
}

// Line is Text on one line, with the page's own addresses as paths.
func (w Words) Line(text string, limit int) string {
	if w.origin != "" {
		text = strings.ReplaceAll(text, w.origin+"/", "/")
	}
	return safetext.Line(w.Text(text, limit))
}

// Around returns the part of a line of code around an offset, which is all of a short line.
func (w Words) Around(line string, offset int) string {
	const before, width = 50, 140
	offset = min(max(offset, 0), len(line))
	from := max(0, offset-blankedMargin)
	near := line[from:min(len(line), offset+blankedMargin)]
	blanked := w.secrets.Blank(near)
	if len(strings.TrimSpace(blanked)) <= width {
		return strings.TrimSpace(blanked)
	}
	start := min(max(0, len(w.secrets.Blank(line[from:offset]))-before), len(blanked))
	return "…" + strings.ToValidUTF8(blanked[start:min(len(blanked), start+width)], "") + "…"
}

// Place words a place in a script.
func (w Words) Place(f Frame) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s:%d:%d", w.Line(f.Function, longestAddress), w.Line(f.URL, longestAddress), f.Line, f.Column))
}

// Message words a message on one line, followed by its stack if it is an error.
func (w Words) Message(m Message) string {
	text := m.Level.String()
	if m.Count > 1 {
		text += fmt.Sprintf(" ×%d", m.Count)
	}
	text += ": " + w.Line(m.Text, longestMessage)
	if m.Level != Error {
		if len(m.Stack) > 0 {
			text += fmt.Sprintf(" (%s:%d)", w.Line(m.Stack[0].URL, longestAddress), m.Stack[0].Line)
		}
		return text
	}
	for _, frame := range m.Stack {
		if text += "\n  at " + w.Place(frame); frame.Code != "" {
			text += "  " + w.Line(frame.Code, longestAddress)
		}
	}
	return text
}

// Request words a request on one line.
func (w Words) Request(r *Request) string {
	var parts []string
	if r.Number > 0 {
		parts = append(parts, fmt.Sprintf("r%d", r.Number))
	}
	switch {
	case r.Status > 0:
		parts = append(parts, fmt.Sprint(r.Status))
	case r.Failed():
		parts = append(parts, "failed")
	case !r.Done:
		parts = append(parts, "pending")
	}
	parts = append(parts, r.Method, w.Line(r.URL, longestAddress), r.Type)
	if r.Cached {
		parts = append(parts, "cached")
	} else if r.Size > 0 {
		parts = append(parts, Size(r.Size))
	}
	if !r.Done && !r.Began.IsZero() {
		parts = append(parts, "for "+Duration(time.Since(r.Began)))
	} else if r.Took > 0 {
		parts = append(parts, Duration(r.Took))
	}
	if r.Failure != "" && (r.Failure != cancelled || r.Status == 0) {
		parts = append(parts, "("+w.Line(r.Failure, longestMessage)+")")
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// Detail words all that the log holds of a request, which is all but the response's body.
func (w Words) Detail(r *Request) string {
	lines := []string{w.Request(r)}
	if len(r.URL) > longestAddress {
		lines = append(lines, "url: "+w.Line(r.URL, 2*longestMessage))
	}
	for _, hop := range r.Redirects {
		lines = append(lines, "after "+w.Line(hop, longestAddress))
	}
	if len(r.Initiator) > 0 {
		lines = append(lines, "from "+w.Place(r.Initiator[0]))
	}
	if r.Wait > 0 {
		lines = append(lines, fmt.Sprintf("timing: dns %s, connect %s, server %s, total %s", Duration(r.DNS), Duration(r.Connect), Duration(r.Wait), Duration(r.Took)))
	}
	lines = append(lines, w.headers("> ", r.Sent)...)
	if r.HasBody {
		lines = append(lines, "sent: "+w.SentBody(r, 2*longestMessage))
	}
	return strings.Join(append(lines, w.headers("< ", r.Received)...), "\n")
}

func (w Words) headers(mark string, headers []Header) []string {
	var lines []string
	for _, h := range headers {
		// The browser adds these to every request.
		if !strings.HasPrefix(h.Name, "sec-ch-ua") && h.Name != "user-agent" && h.Name != "upgrade-insecure-requests" {
			lines = append(lines, mark+w.Line(h.Name, longestAddress)+": "+w.Line(w.secrets.Header(h.Name, h.Value), longestMessage))
		}
	}
	return lines
}

// SentBody words what a request sent.
func (w Words) SentBody(r *Request, limit int) string {
	switch {
	case r.Body == "":
		return "(a file, or too large to keep)"
	case r.Type == "document":
		// The form's page has gone, and with it the knowledge of which fields were secret.
		return "(a form's values, which are not shown)"
	}
	return w.Body([]byte(r.Body), limit)
}

// Body words a body, or says that it is not text.
func (w Words) Body(body []byte, limit int) string {
	if IsBinary(body) {
		return fmt.Sprintf("(%s of binary data, left out)", Size(len(body)))
	}
	return cmp.Or(strings.TrimSpace(w.Text(string(body), limit)), "(empty)")
}

// IsBinary reports whether data is something other than text.
func IsBinary(data []byte) bool { return !utf8.Valid(data) || slices.Contains(data, 0) }

// Size words a number of bytes.
func Size(bytes int) string {
	switch {
	case bytes < 1000:
		return fmt.Sprintf("%dB", bytes)
	case bytes < 999_500:
		return fmt.Sprintf("%.0fkB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1fMB", float64(bytes)/1e6)
}

// Duration words a length of time.
func Duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%dms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1fs", d.Seconds())
}
