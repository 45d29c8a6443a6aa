package http

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const (
	largestBody = 4 << 20
	// Requests past the rate wait their turn. Those that would wait longer than longestQueue are refused.
	requestsPerSecond = 500
	longestQueue      = 250 * time.Millisecond
	// Wrong tokens are counted apart, so that they cannot use up the real clients' rate.
	wrongTokensPerSecond = 20
)

// Listen opens ADDRESS, which is a port or HOST:PORT on loopback.
func Listen(address string) (net.Listener, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(address, "http://"), "/"))
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host != "" && !isLoopback(host) {
		return nil, ErrNotLoopback
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; is another `yoke serve` running? Choose another port with --listen", err)
	}
	return listener, nil
}

// ErrNotLoopback refuses an address that other machines could reach.
var ErrNotLoopback = errors.New("--listen takes a port or a loopback address, such as 127.0.0.1:7717; from another machine, use an SSH tunnel")

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// guard lets in local programs that know the token, and no web page.
func guard(token string, next http.Handler) http.HandlerFunc {
	requests, wrong := rate.NewLimiter(requestsPerSecond, requestsPerSecond), rate.NewLimiter(wrongTokensPerSecond, wrongTokensPerSecond)
	return func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = r.Host
		}
		_, fromPage := r.Header["Origin"]
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		known := strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(token)) == 1
		switch {
		case fromPage:
			fail(w, http.StatusForbidden, errors.New("requests from web pages are refused"))
		case !isLoopback(host):
			fail(w, http.StatusForbidden, errors.New("the Host header must name loopback"))
		case !known && wrong.Allow():
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, errors.New("send the header Authorization: Bearer TOKEN; `yoke serve token` prints it"))
		case !known || !takeTurn(requests):
			w.Header().Set("Retry-After", "1")
			fail(w, http.StatusTooManyRequests, errors.New("too many requests; try again in a second"))
		case r.ContentLength > largestBody:
			fail(w, http.StatusRequestEntityTooLarge, errTooLarge)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, largestBody)
			next.ServeHTTP(w, r)
		}
	}
}

var errTooLarge = errors.New("the body is over 4 MB")

func takeTurn(limiter *rate.Limiter) bool {
	turn := limiter.Reserve()
	delay := turn.Delay()
	if delay > longestQueue {
		turn.Cancel()
		return false
	}
	time.Sleep(delay)
	return true
}
