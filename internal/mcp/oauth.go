package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"yoke/internal/paths"
)

const loginLimit = 5 * time.Minute

// credentials is what a sign-in leaves for later runs.
type credentials struct {
	Config   *oauth2.Config
	Token    *oauth2.Token
	Resource string // the server that the token is for, as the sign-in named it
}

// loginFile goes by the address too, so that a token never follows a name to another server.
func (r *Remote) loginFile() string {
	return filepath.Join(paths.Data(), "mcp", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(r.Name+" "+r.Settings.URL))))
}

func (r *Remote) save(c credentials) error {
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return paths.WritePrivate(r.loginFile(), content)
}

// savedLogin uses and refreshes the token that Login saved. It never starts a sign-in during a run.
type savedLogin struct{ remote *Remote }

func (l savedLogin) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	var saved credentials
	content, _ := os.ReadFile(l.remote.loginFile()) // Without one, the server says whether it needs one.
	if json.Unmarshal(content, &saved) != nil || saved.Config == nil || saved.Token == nil {
		return nil, nil //nolint:nilnil // The SDK takes that for no token.
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	client := &http.Client{Transport: withResource(cmp.Or(saved.Resource, l.remote.Settings.URL))}
	token, err := saved.Config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), saved.Token).Token()
	if err != nil {
		return nil, l.needed()
	}
	if token.AccessToken != saved.Token.AccessToken {
		err = l.remote.save(credentials{saved.Config, token, saved.Resource})
	}
	return oauth2.StaticTokenSource(token), err
}

// withResource adds to a refresh the parameter that MCP requires, and that package oauth2 cannot send.
type withResource string

func (resource withResource) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body == nil { // A redirect has made it a GET.
		return http.DefaultTransport.RoundTrip(r)
	}
	added := "&resource=" + url.QueryEscape(string(resource))
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(io.MultiReader(r.Body, strings.NewReader(added))) // The form is in memory, and needs no closing.
	r.ContentLength, r.GetBody = r.ContentLength+int64(len(added)), nil
	return http.DefaultTransport.RoundTrip(r)
}

func (l savedLogin) Authorize(_ context.Context, _ *http.Request, refusal *http.Response) error {
	return errors.Join(l.needed(), refusal.Body.Close())
}

func (l savedLogin) needed() error {
	return fmt.Errorf("it refused yoke: check its headers, or sign in with `yoke mcp login %s`", l.remote.Name)
}

// Login signs in with OAuth if the server asks for it. show is given the address for the person to open.
func (r *Remote) Login(ctx context.Context, show func(address string)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, loginLimit, fmt.Errorf("nobody signed in within %v", loginLimit))
	defer cancel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	answers := make(chan *auth.AuthorizationResult, 1)
	callback := &http.Server{ReadHeaderTimeout: connectLimit, Handler: callbackPage(answers)}
	go func() { _ = callback.Serve(listener) }() // It returns when it is closed.
	defer callback.Close()

	redirect := "http://" + listener.Addr().String() + "/callback"
	var resource string
	settings := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "yoke", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			if address, err := url.Parse(args.URL); err == nil {
				resource = address.Query().Get("resource")
			}
			show(args.URL)
			select {
			case answer := <-answers:
				if answer.Code == "" {
					return nil, errors.New("the sign-in was declined")
				}
				return answer, nil
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		},
		NewTokenSource: func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), r.save(credentials{config, token, resource})
		},
	}
	if r.Settings.ClientID != "" {
		settings.PreregisteredClient = &oauthex.ClientCredentials{ClientID: r.Settings.ClientID}
	}
	handler, err := auth.NewAuthorizationCodeHandler(settings)
	if err == nil {
		_, err = r.connect(ctx, handler)
	}
	if err != nil {
		return r.failed(err)
	}
	return nil
}

// callbackPage takes the browser's return. The SDK checks its state.
func callbackPage(answers chan<- *auth.AuthorizationResult) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /callback", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "You can close this tab and go back to yoke.")
		_ = http.NewResponseController(w).Flush() // The server may close at once.
		select {
		case answers <- &auth.AuthorizationResult{Code: r.FormValue("code"), State: r.FormValue("state"), Iss: r.FormValue("iss")}:
		default:
		}
	})
	return mux
}

// Logout forgets the saved token.
func (r *Remote) Logout() error { return os.RemoveAll(r.loginFile()) }
