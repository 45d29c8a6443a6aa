package devlog

import (
	"encoding/json"
	"net/url"
	"strings"
	"time"
)

// longestKept bounds each text of an archive, in characters.
const longestKept = 200_000

type object = map[string]any

// HAR writes requests as an HTTP Archive 1.2. body returns a response's body, or nil if it is not kept.
func (w Words) HAR(requests []*Request, body func(*Request) []byte) ([]byte, error) {
	entries := []object{}
	for _, r := range requests {
		address := w.Text(r.URL, longestKept)
		sent := w.harMessage(r, r.Sent, len(r.Body))
		sent["method"], sent["url"], sent["queryString"] = r.Method, address, harQuery(address)
		if r.HasBody {
			sent["postData"] = object{"mimeType": r.ContentType(), "text": w.SentBody(r, longestKept)}
		}
		content := object{"size": r.Size, "mimeType": r.MimeType}
		if data := body(r); data == nil || IsBinary(data) {
			content["comment"] = "The body is left out: it is binary, or was not kept."
		} else {
			content["size"], content["text"] = len(data), w.Text(string(data), longestKept)
		}
		received := w.harMessage(r, r.Received, -1)
		received["status"], received["statusText"], received["content"], received["redirectURL"] = r.Status, r.StatusText, content, ""
		if r.Failure != "" {
			received["_error"] = w.Text(r.Failure, longestKept)
		}
		rest := max(0, r.Took-r.DNS-r.Connect-r.Wait)
		entries = append(entries, object{
			"startedDateTime": r.Began.UTC().Format(time.RFC3339Nano), "time": millis(r.DNS + r.Connect + r.Wait + rest),
			"request": sent, "response": received, "cache": object{}, "_resourceType": r.Type,
			"timings": object{"dns": millis(r.DNS), "connect": millis(r.Connect), "send": 0, "wait": millis(r.Wait), "receive": millis(rest)},
		})
	}
	return json.MarshalIndent(object{"log": object{"version": "1.2", "creator": object{"name": "yoke", "version": ""}, "entries": entries}}, "", " ")
}

// harMessage has the members that a request and a response share.
func (w Words) harMessage(r *Request, headers []Header, bodySize int) object {
	pairs := []object{}
	for _, h := range headers {
		pairs = append(pairs, object{"name": h.Name, "value": w.Text(w.secrets.Header(h.Name, h.Value), longestKept)})
	}
	return object{"httpVersion": r.Protocol, "headers": pairs, "cookies": []object{}, "headersSize": -1, "bodySize": bodySize}
}

func harQuery(address string) []object {
	pairs := []object{}
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		values, _ := url.ParseQuery(pair) // A malformed pair is still in the address.
		for name, value := range values {
			pairs = append(pairs, object{"name": name, "value": value[0]})
		}
	}
	return pairs
}

// ContentType is the type of what the request sent.
func (r *Request) ContentType() string {
	for _, h := range r.Sent {
		if h.Name == "content-type" {
			return h.Value
		}
	}
	return ""
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
