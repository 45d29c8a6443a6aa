package devlog

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/target"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
)

// Request is one request, with what is known of its response.
type Request struct {
	Number      int // its place in the page's log; 0 if it was made before the log began
	Method, URL string
	Type        string // such as fetch or image
	Initiator   []Frame
	Redirects   []string // the addresses that led here
	Began       time.Time
	Sent        []Header
	Body        string
	HasBody     bool // Body is empty for one that was too large to keep

	Status               int
	StatusText, MimeType string
	Protocol             string
	Received             []Header
	Cached, Done         bool
	Failure              string
	Size                 int // bytes on the wire
	Took                 time.Duration
	DNS, Connect, Wait   time.Duration

	ID      string
	Session target.SessionID // the keeper's session that holds its body
	clock   float64
}

// Header is one header of a request or response.
type Header struct{ Name, Value string }

const cancelled = "cancelled"

// Failed reports whether the request went wrong. One that the page called off did not.
func (r *Request) Failed() bool { return r.Status >= 400 || r.Failure != "" && r.Failure != cancelled }

// Requests returns a log's requests, oldest first.
func Requests(log port.Log) []*Request {
	var all []*Request
	byID := map[string]*Request{}
	for _, event := range log.Network {
		params := gjson.ParseBytes(event.Params)
		id := params.Get("requestId").String()
		r := byID[id]
		if starts := event.Method == "Network.requestWillBeSent" || event.Method == "Network.webSocketCreated"; r == nil && starts {
			r = &Request{ID: id, Number: int(params.Get(port.RequestNumber).Int())}
			byID[id], all = r, append(all, r)
		}
		if r != nil {
			r.Session = event.SessionID
			r.note(string(event.Method), params)
		}
	}
	return slices.DeleteFunc(all, func(r *Request) bool { return r.IsFavicon() || strings.HasPrefix(r.URL, "data:") })
}

// IsFavicon reports whether it is for the icon that the browser asks every site for.
func (r *Request) IsFavicon() bool { return r.Type == "other" && isFavicon(r.URL) }

// Explain adds the cause of a failure that the browser gives in the console alone.
func (r *Request) Explain(messages []Message) {
	if r.Status != 0 && !strings.HasPrefix(r.Failure, "CORS") {
		return
	}
	for _, m := range messages {
		if about, why, ok := strings.Cut(m.Text, "has been blocked by CORS policy: "); ok && strings.Contains(about, "'"+r.URL+"'") {
			r.Failure = "CORS: " + why
		} else if _, why, ok := strings.Cut(m.Text, "net::"); ok && r.Failure == "" && strings.HasSuffix(why, " "+r.URL) {
			r.Failure = strings.TrimSuffix(why, " "+r.URL)
		}
	}
}

func (r *Request) note(method string, event gjson.Result) {
	switch method {
	case "Network.requestWillBeSent":
		r.noteSent(event)
	case "Network.webSocketCreated":
		r.Method, r.URL, r.Type, r.Initiator = "GET", event.Get("url").String(), "websocket", stackOf(event.Get("initiator"))
	case "Network.responseReceived", "Network.webSocketHandshakeResponseReceived":
		r.noteResponse(event.Get("response"))
	case "Network.requestServedFromCache":
		r.Cached = true
	case "Network.loadingFinished":
		r.Size = int(event.Get("encodedDataLength").Int())
		r.finish(event)
	case "Network.loadingFailed":
		r.Failure = failureOf(event)
		r.finish(event)
	case "Network.webSocketFrameError":
		r.Failure = cmp.Or(event.Get("errorMessage").String(), "connection failed")
	case "Network.webSocketClosed":
		r.Done = true
	}
}

func (r *Request) noteSent(event gjson.Result) {
	if event.Get("redirectResponse").Exists() {
		r.Redirects = append(r.Redirects, event.Get("redirectResponse.status").String()+" "+r.Method+" "+r.URL)
	} else {
		r.clock, r.Began = event.Get("timestamp").Float(), time.UnixMilli(int64(event.Get("wallTime").Float()*1000))
		r.Initiator = stackOf(event.Get("initiator"))
	}
	sent := event.Get("request")
	r.Method, r.URL, r.Type = sent.Get("method").String(), sent.Get("url").String(), strings.ToLower(event.Get("type").String())
	r.Sent, r.Body, r.HasBody = headersOf(sent), "", sent.Get("hasPostData").Bool()
	for _, entry := range sent.Get("postDataEntries.#.bytes").Array() {
		part, _ := base64.StdEncoding.DecodeString(entry.String()) // The browser wrote it.
		r.Body += string(part)
	}
}

func (r *Request) noteResponse(response gjson.Result) {
	r.Status, r.StatusText = int(response.Get("status").Int()), response.Get("statusText").String()
	r.MimeType, r.Protocol, r.Received = response.Get("mimeType").String(), response.Get("protocol").String(), headersOf(response)
	r.Cached = r.Cached || response.Get("fromDiskCache").Bool()
	timing := response.Get("timing")
	span := func(from, to string) time.Duration {
		return time.Duration((timing.Get(to).Float() - timing.Get(from).Float()) * float64(time.Millisecond))
	}
	r.DNS, r.Connect, r.Wait = span("dnsStart", "dnsEnd"), span("connectStart", "connectEnd"), span("sendEnd", "receiveHeadersEnd")
}

func (r *Request) finish(event gjson.Result) {
	r.Done, r.Took = true, time.Duration((event.Get("timestamp").Float()-r.clock)*float64(time.Second))
}

func failureOf(event gjson.Result) string {
	switch cors, blocked := event.Get("corsErrorStatus.corsError"), event.Get("blockedReason"); {
	case cors.Exists():
		return "CORS " + cors.String()
	case blocked.Exists():
		return "blocked: " + blocked.String()
	case event.Get("canceled").Bool():
		return cancelled
	}
	return strings.TrimPrefix(event.Get("errorText").String(), "net::")
}

func headersOf(holder gjson.Result) []Header {
	var headers []Header
	holder.Get("headers").ForEach(func(name, value gjson.Result) bool {
		headers = append(headers, Header{strings.ToLower(name.String()), value.String()})
		return true
	})
	slices.SortFunc(headers, func(a, b Header) int { return cmp.Compare(a.Name, b.Name) })
	return headers
}
