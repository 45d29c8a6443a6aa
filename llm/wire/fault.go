package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"yoke/llm"
)

// ServerError is a failure that the server reported.
type ServerError struct {
	Status     int // 0 when it came inside a successful response
	Body       string
	RetryAfter time.Duration
}

func (f *ServerError) Error() string {
	for _, path := range []string{"error.message", "0.error.message", "error", "message", "detail"} {
		if said := gjson.Get(f.Body, path); said.Type == gjson.String && said.Str != "" {
			return said.Str
		}
	}
	return cmp.Or(strings.TrimSpace(f.Body), http.StatusText(f.Status))
}

// FaultIn returns the fault that a JSON event reports, or nil.
func FaultIn(event string) error {
	if report := gjson.Get(event, "error"); report.IsObject() || report.Str != "" {
		return &ServerError{Body: event}
	}
	return nil
}

// says reports whether the body holds any of these lower-case phrases.
func (f *ServerError) says(phrases ...string) bool {
	body := strings.ToLower(f.Body)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(body, phrase) })
}

// refusesReasoning reports whether err turns down the sealed reasoning that was replayed. A seal
// holds for one account, and Anthropic's only while the prompt before it stays as it was.
func refusesReasoning(err error) bool {
	fault, ok := errors.AsType[*ServerError](err)
	return ok && fault.kind() == llm.Rejected &&
		(fault.says("signature") && fault.says("thinking", "thought") || fault.says("invalid_encrypted_content"))
}

// kind sorts a fault. Servers agree on few statuses, so their words come first.
func (f *ServerError) kind() llm.Kind {
	status := cmp.Or(f.Status, int(gjson.Get(f.Body, "error.code").Int()))
	says := f.says
	switch {
	case status == http.StatusPaymentRequired,
		says("insufficient_quota", "credit balance", "insufficient balance", "insufficient credit", "billing_error", "billing_hard_limit", "exceeded_current_quota", "used all available credits"):
		return llm.NoCredit
	case status == http.StatusUnauthorized, says("api key not valid", "api key expired", "invalid_api_key", "incorrect api key", "invalid api key", "authentication_error"):
		return llm.BadKey
	case status == http.StatusTooManyRequests:
		return llm.Busy
	case status == http.StatusRequestEntityTooLarge,
		says("context length", "context_length", "context size", "context window", "prompt is too long", "prompt too long", "input is too long", "maximum number of tokens allowed",
			"maximum prompt length", "exceeded model token limit", "reduce the length of the messages", "exceed context limit", "maximum allowed input length"):
		return llm.Overflow
	case says("not support tools", "support tool use", "enable-auto-tool-choice", "--jinja", "tools are not supported", "tool calling is not supported"):
		return llm.NoTools
	case says("model_not_found", "deploymentnotfound", "not a valid model", "invalid model", "model identifier is invalid", "unknown model"),
		says("model") && (status == http.StatusNotFound || status < 500 && says("not found", "not exist")):
		return llm.UnknownModel
	case status == http.StatusForbidden:
		return llm.BadKey
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return llm.Unreachable
	case says("requires more system memory"), status == http.StatusNotImplemented:
		return llm.Rejected
	case status >= 500, status == http.StatusRequestTimeout,
		status == 0 && says("overloaded", "rate_limit", "too_many_requests", "server_error", "api_error",
			"throttlingexception", "serviceunavailable", "internalserverexception", "modelstreamerrorexception"):
		return llm.Busy
	}
	return llm.Rejected
}

// Explain words a failure for a person, without the key.
func (e Endpoint) Explain(err error) *llm.Error {
	if explained, ok := errors.AsType[*llm.Error](err); ok {
		return explained
	}
	if fault, ok := errors.AsType[*ServerError](err); ok {
		return e.explainFault(fault)
	}
	network, isNetwork := errors.AsType[*net.OpError](err)
	request, isRequest := errors.AsType[*url.Error](err)
	_, endless := errors.AsType[*http.MaxBytesError](err)
	switch {
	case endless:
		return failure(llm.Rejected, "%s sent a reply of over %d MB, so none of it was used. Check the server, or choose another model.", e.server(), maxReply>>20)
	case isStall(err):
		return failure(llm.Interrupted, "%s stalled: its answer did not come in time. Try again; if the model is just slow, raise stall_timeout in the settings.", e.server())
	case IsCut(err):
		return failure(llm.Interrupted, "The connection to %s was cut before the reply was complete, so none of it was used. Try again.", e.server())
	case isNetwork:
		return e.unreachable(network.Err)
	case isRequest:
		return e.unreachable(request.Err)
	}
	return failure(llm.Rejected, "%s sent a reply that could not be read (%s). Check that the provider and the base URL belong together.", e.server(), e.Quote(err))
}

func isStall(err error) bool {
	network, isNetwork := errors.AsType[*net.OpError](err)
	if isNetwork && network.Op == "dial" {
		return false
	}
	return errors.Is(err, errStalled) || errors.Is(err, context.DeadlineExceeded)
}

// IsCut reports whether err is a reply that stopped short, by silence or a broken connection.
func IsCut(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op == "read" || network.Op == "write"
	}
	return isStall(err) || errors.Is(err, errBroken) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (e Endpoint) unreachable(cause error) *llm.Error {
	advice := "Check the address and your network."
	if e.Local && e.Provider == "ollama" {
		advice = "Start it with `ollama serve`, or run `yoke models setup`."
	} else if e.Local {
		advice = "Start the model server, or correct the base URL."
	}
	return failure(llm.Unreachable, "Cannot reach %s (%s). %s", e.server(), e.Quote(cause), advice)
}

func (e Endpoint) explainFault(fault *ServerError) *llm.Error {
	kind, said := fault.kind(), e.Quote(fault)
	if fault.Status != 0 {
		said = fmt.Sprintf("HTTP %d: %s", fault.Status, said)
	}
	switch kind {
	case llm.BadKey:
		if e.Key == "" {
			return failure(kind, "%s needs an API key (%s). %s", e.server(), said, e.KeyAdvice())
		}
		return failure(kind, "%s refused the API key (%s). %s", e.server(), said, e.KeyAdvice())
	case llm.NoCredit:
		return failure(kind, "The account at %s is out of credit (%s). Add credit there, or choose another model.", e.server(), said)
	case llm.UnknownModel:
		advice := "`yoke models` lists those it has."
		if e.Provider == "ollama" {
			advice = fmt.Sprintf("Get it with `yoke models setup %s`; %s", e.Model, advice)
		}
		return failure(kind, "%s has no model %q (%s). %s", e.server(), e.Model, said, advice)
	case llm.Overflow:
		return failure(kind, "The conversation is longer than the context window of %s (%s). Start a new one, or give the true size with --context.", e.Model, said)
	case llm.NoTools:
		return failure(kind, "%s cannot call tools as it is served (%s). Choose a model that can, or turn tool calls on: --jinja for llama.cpp, --enable-auto-tool-choice and --tool-call-parser for vLLM.", e.Model, said)
	case llm.Unreachable:
		return failure(kind, "There is no model API at %s (%s). Check the base URL and the provider.", e.BaseURL, said)
	case llm.Busy:
		when := "later"
		if fault.RetryAfter > longestBackoff {
			when = "in " + fault.RetryAfter.Round(time.Second).String()
		}
		return failure(kind, "%s is busy or failing (%s). Try again %s, or choose another model.", e.server(), said, when)
	}
	if fault.Status == 0 {
		return failure(kind, "%s reported an error in place of a reply (%s). Try again, or choose another model.", e.server(), said)
	}
	return failure(kind, "%s rejected the request (%s). Try another model, or run `yoke doctor`.", e.server(), said)
}

// KeyAdvice says how to give this endpoint a key.
func (e Endpoint) KeyAdvice() string {
	command := "yoke providers key " + e.Provider
	if e.Moved {
		command += " --base-url " + e.BaseURL
	}
	if e.KeyEnv == "" {
		return fmt.Sprintf("Store one with `%s`.", command)
	}
	return fmt.Sprintf("Set %s, or store one with `%s`.", e.KeyEnv, command)
}

func (e Endpoint) server() string { return e.Provider + " at " + e.BaseURL }

// Quote makes a server's words safe to show: short, on one line, and with no
// credential that it echoed.
func (e Endpoint) Quote(err error) string {
	const longest, shortestSecret = 300, 8
	text := err.Error()
	secrets := []string{e.Key}
	for _, value := range e.Headers {
		secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
	}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	line := []rune(strings.TrimSuffix(strings.Join(words, " "), "."))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}

func failure(kind llm.Kind, format string, args ...any) *llm.Error {
	return &llm.Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// IsMissing reports whether err says that the server has no such route.
func IsMissing(err error) bool {
	fault, ok := errors.AsType[*ServerError](err)
	return ok && (fault.Status == http.StatusNotFound || fault.Status == http.StatusMethodNotAllowed)
}
