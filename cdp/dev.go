package cdp

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"yoke/cdp/devlog"
	"yoke/internal/port"
	"yoke/internal/redact"
)

//go:embed js/dev/*.js
var devFiles embed.FS

// devInvocation calls a function of js/dev/api.js, and first loads js/dev if the document lacks it.
var devInvocation = sync.OnceValue(func() string {
	names, _ := fs.Glob(devFiles, "js/dev/*.js") // The pattern and the files are fixed at build time.
	var source strings.Builder
	for _, name := range names {
		text, _ := devFiles.ReadFile(name)
		source.Write(text)
	}
	return "(...a)=>{if(!globalThis.yokeDev)with(yokeDevKit())(()=>{'use strict';" + source.String() + "})();return yokeDev(...a)}"
})

func (d *document) sendDev(name string, args ...any) port.Reply[runtime.CallFunctionOnResult] {
	return port.Send(d.session, runtime.CallFunctionOn, d.invocation(devInvocation(), append([]any{name}, args...)))
}

func callDev[T any](ctx context.Context, d *document, name string, args ...any) (T, error) {
	return valueOf[T](ctx, d.sendDev(name, args...))
}

func callDevTop[T any](ctx context.Context, t *Tab, name string, args ...any) (value T, err error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	err = t.onTop(ctx, func(top *document) (err error) {
		value, err = callDev[T](ctx, top, name, args...)
		return err
	})
	return value, err
}

// relay sends a command through one of the keeper's sessions in the tab; "" is the tab's own.
func relay[P, R any](ctx context.Context, t *Tab, session target.SessionID, command cdp.Command[P, R], params P) (result R, err error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return result, err
	}
	raw, err := ask(ctx, t.browser, port.Relay, port.RelayParams{TargetID: t.target, SessionID: session, Method: command.Method, Params: encoded})
	if err != nil {
		return result, err
	}
	return result, unmarshal(raw, &result)
}

// listen passes the tab's events of one kind to hear, on the connection's reader, until stop is called.
func listen[E any](t *Tab, kind cdp.Event[E], hear func(target.SessionID, E)) (stop func()) {
	earlier := t.overhear.Load()
	t.overhear.Store(new(func(event *port.Event) {
		if !on(event, kind, func(decoded E) { hear(event.SessionID, decoded) }) && earlier != nil {
			(*earlier)(event)
		}
	}))
	return func() { t.overhear.Store(earlier) }
}

// Diary is what a tab has logged since its page was loaded.
type Diary struct {
	// Words blanks the credentials that the page is known to hold. All that Dev mode says goes through it.
	devlog.Words
	Messages                         []devlog.Message
	Requests                         []*devlog.Request
	MessagesDropped, RequestsDropped int
}

// readLog does not touch the page, so it knows only the credentials in secrets and in the log itself.
func (t *Tab) readLog(ctx context.Context, secrets *redact.Secrets) (*Diary, error) {
	if _, err := ask(ctx, t.browser, port.Watch, port.TabParams{TargetID: t.target}); err != nil {
		return nil, err
	}
	log, err := ask(ctx, t.browser, port.GetLog, port.TabParams{TargetID: t.target})
	if err != nil {
		return nil, err
	}
	requests, messages := devlog.Requests(log), devlog.Messages(log)
	for _, r := range requests {
		r.Explain(messages)
	}
	return &Diary{
		Words: devlog.NewWords(t.Page().URL, secrets, requests), Messages: messages, Requests: requests,
		MessagesDropped: log.ConsoleDropped, RequestsDropped: log.NetworkDropped,
	}, nil
}

// Diary reads the tab's log, and learns the page's cookies, tokens and secret fields.
func (t *Tab) Diary(ctx context.Context) (*Diary, error) {
	ctx, done := t.watch(ctx, t.browser.options.Timeout, false)
	defer done()
	if _, err := t.top(ctx); err != nil {
		return nil, err
	}
	secrets := new(redact.Secrets)
	if err := t.learnFields(ctx, secrets); err != nil {
		return nil, err
	}
	diary, err := t.readLog(ctx, secrets)
	if err != nil {
		return nil, err
	}
	addresses := append(t.Frames(), t.Page().URL)
	for _, r := range diary.Requests {
		if r.Type == "fetch" || r.Type == "xhr" {
			addresses = append(addresses, r.URL)
		}
	}
	jar, err := port.Call(ctx, t.session, network.GetCookies, network.GetCookiesParams{URLs: addresses})
	for _, cookie := range jar.Cookies {
		secrets.Cookie(cookie.Name, cookie.Value)
	}
	return diary, err
}

// DiaryAfter is Diary, but returns nil, and leaves the page alone, if nothing has been logged since last.
func (t *Tab) DiaryAfter(ctx context.Context, last *Diary) (*Diary, error) {
	now, err := t.readLog(ctx, new(redact.Secrets))
	if err != nil || last != nil && reflect.DeepEqual(now.Messages, last.Messages) && reflect.DeepEqual(now.Requests, last.Requests) {
		return nil, err
	}
	return t.Diary(ctx)
}

type pageSecrets struct {
	Fields []string    `json:"fields"`
	Named  [][2]string `json:"named"`
}

func (t *Tab) learnFields(ctx context.Context, secrets *redact.Secrets) error {
	var replies []port.Reply[runtime.CallFunctionOnResult]
	for _, d := range t.allDocuments() {
		replies = append(replies, d.sendDev("pageSecrets"))
	}
	for _, reply := range replies {
		found, err := valueOf[pageSecrets](ctx, reply)
		if err != nil && !errors.Is(err, errGone) {
			return err
		}
		for _, value := range found.Fields {
			secrets.Field(value)
		}
		for _, pair := range found.Named {
			if redact.IsSensitive(pair[0]) {
				secrets.Token(pair[1])
			}
		}
	}
	return nil
}

// Body returns the body of a logged response, or nil if the browser has not kept it.
func (t *Tab) Body(ctx context.Context, r *devlog.Request) []byte {
	if r.ID == "" || r.Status == 0 {
		return nil
	}
	got, err := relay(ctx, t, r.Session, network.GetResponseBody, network.GetResponseBodyParams{RequestID: network.RequestID(r.ID)})
	if err != nil {
		return nil
	}
	return append([]byte{}, got.Body...)
}

// TimedRequest is a request as the page's own timeline has it, even from before yoke attached.
type TimedRequest struct {
	URL      string  `json:"url"`
	Type     string  `json:"type"`
	Status   int     `json:"status"`
	Size     int     `json:"size"`
	Took     float64 `json:"took"` // in milliseconds
	Blocking bool    `json:"blocking"`
}

// Request returns it in the form of a logged request.
func (r TimedRequest) Request() *devlog.Request {
	return &devlog.Request{URL: r.URL, Type: r.Type, Status: r.Status, Size: r.Size, Took: milliseconds(r.Took), Done: true}
}

func milliseconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Millisecond))
}

// TimedRequests lists the finished requests of the top document.
func (t *Tab) TimedRequests(ctx context.Context) ([]TimedRequest, error) {
	return callDevTop[[]TimedRequest](ctx, t, "timedRequests")
}
