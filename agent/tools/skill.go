package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/safetext"
	"yoke/skills"
)

const (
	httpToolTimeout = 30 * time.Second
	largestResponse = 1 << 20
	mostRedirects   = 5
)

func skillTools() []*Tool {
	return []*Tool{define(Tool{
		Name: "skill", Effect: gate.Open, AgentOnly: true,
		Description: "Read a skill or a file of its, or call a tool that it declares.",
	}, useSkill)}
}

type skillArgs struct {
	Name  string          `json:"name"`
	File  string          `json:"file,omitempty"`
	Tool  string          `json:"tool,omitempty"`
	Input map[string]Text `json:"input,omitempty"`
	Page  int             `json:"page,omitempty"`
}

func useSkill(s *Session, args skillArgs) (step, error) {
	skill, err := s.options.Skills.Find(args.Name)
	if err != nil {
		return step{}, usagef("%v", err)
	}
	summary := safetext.Line("skill " + skill.Name + " " + safetext.Clip(args.Tool+args.File, 60))
	return step{summary: summary, plain: func(ctx context.Context, c *call) (text string, err error) {
		switch {
		case args.Tool != "":
			text, err = c.callHTTPTool(ctx, skill, args)
		case args.File != "":
			text, err = skill.File(args.File)
		default:
			text = skill.Text()
		}
		pages := paginate(text, 2*c.budget())
		page := min(max(args.Page, 1), len(pages))
		switch text = pages[page-1]; {
		case page < len(pages) && c.result.Wrote:
			text += "\n(The reply goes on. Calling again would send the request again.)"
		case page < len(pages):
			text += fmt.Sprintf("\n(Page %d of %d. Call again with page:%d for more.)", page, len(pages), page+1)
		}
		return text, err
	}}, nil
}

// callHTTPTool goes outside the browser, so it has no cookies. The gate judges it as a public page.
func (c *call) callHTTPTool(ctx context.Context, skill *skills.Skill, args skillArgs) (string, error) {
	tool, err := skill.Tool(args.Tool)
	if err != nil {
		return "", usagef("%v", err)
	}
	values := map[string]string{}
	for name, value := range args.Input {
		values[name] = string(value)
	}
	request, body, err := tool.Request(ctx, values)
	if err != nil {
		return "", usagef("%v", err)
	}
	judge := c.session.options.Gate
	c.intent.Page, c.intent.Public, c.intent.Destination = "about:blank", true, request.URL.String()
	guard, err := judge.Check(ctx, c.intent)
	if err != nil {
		return "", err
	}
	origin, from := request.URL, ""
	for range mostRedirects {
		address := request.URL.String()
		if err := guard(ctx, cdp.Request{
			Kind: cdp.PageRequest, Method: request.Method, URL: address,
			ContentType: request.Header.Get("Content-Type"), Body: body, Page: c.intent.Page, RedirectedFrom: from,
		}); err != nil {
			return "", err
		}
		writes := request.Method != http.MethodGet
		c.result.Wrote = c.result.Wrote || writes
		text, next, err := exchange(request, judge)
		switch {
		case err != nil && writes:
			judge.OutcomeUnknown()
			return "", fmt.Errorf("%w; the request may or may not have taken effect", err)
		case err != nil:
			return "", err
		case next == nil:
			if err := judge.Reveal(ctx, address, true); err != nil {
				return "", err
			}
			return text, nil
		case next.URL.Scheme != origin.Scheme || next.URL.Host != origin.Host:
			return "", fmt.Errorf("the server redirects to %s, and a skill's tool stays on the server that it declares", gate.Site(next.URL.String()))
		}
		if request, from = next.WithContext(ctx), address; next.Method == http.MethodGet {
			body = ""
		}
	}
	return "", errors.New("the server redirects too many times")
}

// exchange sends one request, and returns its reply as text or the request that a redirect asks for.
func exchange(request *http.Request, judge *gate.Gate) (text string, next *http.Request, err error) {
	dialer := net.Dialer{Control: judge.Dialable}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableKeepAlives: true}
	client := http.Client{Transport: transport, Timeout: httpToolTimeout, CheckRedirect: func(redirected *http.Request, _ []*http.Request) error {
		next = redirected
		return http.ErrUseLastResponse
	}}
	response, err := client.Do(request)
	if err != nil {
		return "", nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, largestResponse+1))
	switch {
	case err != nil || next != nil:
		return "", next, err
	case len(content) > largestResponse:
		text = fmt.Sprintf("(The reply is over %d MB; ask for less.)", largestResponse>>20)
	case !utf8.Valid(content) && !strings.HasPrefix(http.DetectContentType(content), "text/"):
		text = "(The reply is not text.)"
	default:
		text = safetext.Block(string(content))
	}
	return fmt.Sprintf("HTTP %d from %s\n%s", response.StatusCode, request.URL.Host, text), nil, nil
}
