package launcher

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/net/http/httpguts"

	"yoke/internal/environ"
	"yoke/internal/port"
	"yoke/launcher/keeper"
)

const (
	attachLimit = 10 * time.Second
	// consentLimit leaves time to answer a browser that asks before it lets a debugger in.
	consentLimit   = 30 * time.Second
	redialInterval = 250 * time.Millisecond
)

var errNoDebugPort = errors.New("not as a debug port does")

// parseAttach reads an --attach address. Its errors never repeat the address,
// which may hold a token.
func parseAttach(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.ParseUint(text, 10, 16); err == nil {
		text = "127.0.0.1:" + text
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || (!isSocket(address) && address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("--attach takes a debug port's address, such as http://127.0.0.1:9222 or ws://HOST:PORT/devtools/browser/ID")
	}
	if strings.HasPrefix(address.Path, "/devtools/page/") {
		return nil, fmt.Errorf("--attach was given one tab's address; give the browser's, http://%s", address.Host)
	}
	address.Host, address.Fragment = strings.ToLower(address.Host), ""
	if !isSocket(address) {
		address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), "/json/version")
	}
	return address, nil
}

func isSocket(address *url.URL) bool { return address.Scheme == "ws" || address.Scheme == "wss" }

// attachKey names an address in file names, the same for its usual spellings.
func attachKey(address *url.URL) string {
	same := *address
	if same.Hostname() == "localhost" {
		same.Host = net.JoinHostPort("127.0.0.1", same.Port())
	}
	sum := sha256.Sum256([]byte(same.String()))
	return hex.EncodeToString(sum[:8])
}

// public is an address without the parts that can hold credentials.
func public(address *url.URL) string { return address.Scheme + "://" + address.Host }

// parseHeaders reads lines such as "Authorization: Bearer $KEY". Its errors never repeat a value.
func parseHeaders(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		value, err := environ.Expand(strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("--attach-header: %w", err)
		}
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("--attach-header takes one line, such as 'Authorization: Bearer $KEY'")
		}
		header.Add(name, value)
	}
	return header, nil
}

func keepAttached(ctx context.Context, given orders, ready func(port.Address) error) error {
	socket, address, err := dialBrowser(ctx, given)
	if err != nil {
		return err
	}
	shown := address
	if typed, err := parseAttach(given.Attach); err == nil && !isEveryday(given.Attach) {
		shown = typed
	}
	// The sockets outlast ctx, so that the keeper can fail what is held as it stops.
	open, closeAll := context.WithCancel(context.WithoutCancel(ctx))
	defer closeAll()
	options := keeper.Options{Attached: public(shown)}
	if !isEveryday(given.Attach) { // That browser asks its person to allow each socket.
		options.Redial = func(ctx context.Context) (keeper.Link, error) {
			socket, err := redial(ctx, address, given.Header)
			if err != nil {
				return nil, cannotAttach(shown, err)
			}
			return newSocketLink(open, socket), nil
		}
	}
	if err := keeper.Run(ctx, newSocketLink(open, socket), options, ready); err != nil {
		return cannotAttach(shown, err)
	}
	return nil
}

// redial keeps trying a socket that has dropped, unless it is plain that the browser has gone.
func redial(ctx context.Context, address *url.URL, header http.Header) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, attachLimit)
	defer cancel()
	for {
		socket, err := dialSocket(ctx, address, header, attachLimit)
		if err == nil || errors.Is(err, errRefused) || errors.Is(err, errNoDebugPort) {
			return socket, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(redialInterval):
		}
	}
}

func cannotAttach(address *url.URL, err error) error {
	advice := "Start that browser with --remote-debugging-port and its own --user-data-dir, or leave out --attach to use yoke's own"
	switch {
	case address.Scheme == "wss":
		advice = "Check the address, and any token in it or in --attach-header"
	case inWSL():
		advice = "To reach Windows' Chrome from WSL, " + wslAttachAdvice
	}
	return fmt.Errorf("cannot attach to %s: %s. %s", public(address), attachCause(err), advice)
}

// dialBrowser returns a socket to the browser, and that socket's own address.
func dialBrowser(ctx context.Context, given orders) (*websocket.Conn, *url.URL, error) {
	if isEveryday(given.Attach) {
		return dialEveryday(ctx)
	}
	address, err := parseAttach(given.Attach)
	if err != nil {
		return nil, nil, err
	}
	found := address
	if !isSocket(address) {
		found, err = discover(ctx, address, given.Header)
	}
	var socket *websocket.Conn
	if err == nil {
		socket, err = dialSocket(ctx, found, given.Header, consentLimit)
	}
	if err != nil {
		return nil, nil, cannotAttach(address, err)
	}
	return socket, found, nil
}

// clientFor follows no redirect with headers, which would hand them to another host.
func clientFor(header http.Header) *http.Client {
	if len(header) == 0 {
		return http.DefaultClient
	}
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func dialSocket(ctx context.Context, address *url.URL, header http.Header, limit time.Duration) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	options := &websocket.DialOptions{HTTPHeader: header, HTTPClient: clientFor(header)}
	socket, response, err := websocket.Dial(ctx, address.String(), options) //nolint:bodyclose // Dial owns the body.
	if err != nil && response != nil {
		return nil, fmt.Errorf("it answered %s, %w", statusText(response), errNoDebugPort)
	}
	return socket, err
}

// discover asks a debug port for its browser's socket. Only the path is taken
// from the answer: behind a tunnel or in a container, the host it names is wrong.
func discover(ctx context.Context, address *url.URL, header http.Header) (*url.URL, error) {
	ctx, cancel := context.WithTimeout(ctx, attachLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.JoinPath("json", "version").String(), nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := clientFor(header).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s, %w", statusText(response), errNoDebugPort)
	}
	var version struct {
		Socket string `json:"webSocketDebuggerUrl"`
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&version) // Any other answer names no socket.
	named, err := url.Parse(version.Socket)
	if err != nil || !isSocket(named) {
		return nil, errors.New("what answers there is not a browser's debug port")
	}
	socket := *address
	socket.Scheme, socket.Path = strings.Replace(address.Scheme, "http", "ws", 1), named.Path
	if named.RawQuery != "" {
		socket.RawQuery = named.RawQuery
	}
	return &socket, nil
}

// statusText leaves out the server's own wording, which could be anything.
func statusText(response *http.Response) string {
	return strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode)
}

func attachCause(err error) string {
	if errors.Is(err, errRefused) {
		return "nothing is listening there"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return "there is no such host"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error() // The whole error repeats the address, token and all.
	}
	return err.Error()
}

// socketLink reaches someone else's browser. Closing the socket ends its calls.
type socketLink struct{ socket *websocket.Conn }

// newSocketLink closes the socket when ctx ends.
func newSocketLink(ctx context.Context, socket *websocket.Conn) socketLink {
	socket.SetReadLimit(-1)
	context.AfterFunc(ctx, func() { _ = socket.CloseNow() }) // It can only report that it was closed already.
	return socketLink{socket}
}

func (l socketLink) Read() ([]byte, error) {
	_, msg, err := l.socket.Read(context.Background())
	return msg, err
}

func (l socketLink) Write(msg []byte) error {
	return l.socket.Write(context.Background(), websocket.MessageText, msg)
}
