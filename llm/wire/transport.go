package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// A local server may load a model and read a long prompt before its first byte.
	localFirstByte  = 15 * time.Minute
	remoteFirstByte = 5 * time.Minute
	betweenBytes    = 2 * time.Minute

	maxErrorBody = 64 << 10
	// maxReply is several times what the longest reply asked for takes as a stream.
	maxReply = 32 << 20
)

var (
	errStalled    = errors.New("the server went silent")
	errBroken     = errors.New("the connection broke")
	errRedirected = errors.New("the server redirects to another address")
)

// Client returns an HTTP client that adds the endpoint's credentials, talks to
// its origin alone, gives up on silence, and turns failed responses into
// *ServerError. So no SDK is ever given the key, and all of them fail alike.
func (e Endpoint) Client() *http.Client {
	return &http.Client{Transport: transport{e}}
}

// DownloadClient is Client for files: it has no credentials, and follows redirects.
func DownloadClient() *http.Client {
	return &http.Client{Transport: watchdog{remoteFirstByte, betweenBytes}}
}

type transport struct{ Endpoint }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.owns(request.URL) {
		return nil, errRedirected
	}
	request = request.Clone(request.Context())
	t.authorize(request.Header)
	firstByte := remoteFirstByte
	if t.Local {
		firstByte = localFirstByte
	}
	response, err := watchdog{cmp.Or(t.Stall, firstByte), cmp.Or(t.Stall, betweenBytes)}.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	err = faultInSuccess(response)
	if next, absent := response.Location(); absent == nil && !t.owns(next) {
		err = fmt.Errorf("%w, %s://%s", errRedirected, next.Scheme, next.Host)
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	return response, nil
}

func (t transport) owns(address *url.URL) bool {
	base, err := url.Parse(t.BaseURL)
	return err == nil && address.Scheme == base.Scheme && strings.EqualFold(address.Host, base.Host)
}

// watchdog fails a request on silence, or on an error status.
type watchdog struct{ firstByte, gap time.Duration }

func (w watchdog) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &watchedBody{
		cause:  func(err error) error { return cmp.Or(context.Cause(ctx), err) },
		cancel: cancel,
		gap:    w.gap,
		timer:  time.AfterFunc(w.firstByte, func() { cancel(errStalled) }),
	}
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		defer body.release()
		return nil, body.cause(err)
	}
	body.ReadCloser, response.Body = response.Body, body
	if response.StatusCode >= http.StatusBadRequest {
		defer body.Close()
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody)) // the status is the news; the text is a bonus
		return nil, &ServerError{Status: response.StatusCode, Body: string(text), RetryAfter: cmp.Or(retryAfter(response.Header), retryDelay(text))}
	}
	return response, nil
}

func (t transport) authorize(header http.Header) {
	if t.KeyHeader != "" {
		header.Del(t.KeyHeader)
	}
	if t.Key != "" && t.KeyHeader != "" {
		header.Set(t.KeyHeader, t.Key)
	} else if t.Key != "" {
		header.Set("Authorization", "Bearer "+t.Key)
	}
	for name, value := range t.Headers {
		header.Set(name, value)
	}
}

// faultInSuccess finds a 200 that is an error or a web page, which a stream
// decoder would take for a reply with no events.
func faultInSuccess(response *http.Response) error {
	kind := response.Header.Get("Content-Type")
	if response.StatusCode != http.StatusOK {
		return nil
	}
	if strings.HasPrefix(kind, "text/html") {
		return &ServerError{Status: http.StatusNotFound, Body: "it sent a web page"}
	}
	if !strings.HasPrefix(kind, "application/json") {
		return nil
	}
	// Only the first piece is read, since some servers stream under this type.
	start := make([]byte, maxErrorBody)
	n, err := response.Body.Read(start)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start = start[:n]
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	if !gjson.ValidBytes(start) {
		return nil
	}
	return FaultIn(string(start))
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}

// retryDelay reads the wait from the body, where Google puts it.
func retryDelay(body []byte) time.Duration {
	wait, _ := time.ParseDuration(gjson.GetBytes(body, "error.details.#.retryDelay|0").Str) // most bodies have none
	return max(0, wait)
}

// watchedBody ends its request when no bytes arrive for too long.
type watchedBody struct {
	io.ReadCloser
	cause  func(error) error
	cancel context.CancelCauseFunc
	timer  *time.Timer
	gap    time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.timer.Reset(b.gap)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.cause(fmt.Errorf("%w: %w", errBroken, err))
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (b *watchedBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}
