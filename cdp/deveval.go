package cdp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

//go:embed js/main/show.js
var showScript string

// stuckAfter is how long a page may take over nothing before it counts as stuck in a loop.
const stuckAfter = 500 * time.Millisecond

var thunk = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*\(?(async\s*)?(\(\s*\)\s*=>|function\s*\(\s*\))`)
})

// Evaluation is what a script came to. Its text is the page's, and has not been blanked.
type Evaluation struct {
	Type  string // as typeof says
	Text  string
	Threw bool
}

// holdEverything puts requests of every type to the action's guard, for an action
// whose caller can choose their addresses.
func (a *Action) holdEverything(ctx context.Context) error {
	t := a.tab
	var held []port.Reply[cdp.Empty]
	t.update(func() {
		if t.hold.scripted = t.hold.watchman != nil; t.hold.scripted {
			for _, session := range t.sessions() {
				held = append(held, t.holdRequests(session))
			}
		}
	})
	if len(held) > 0 {
		if err := t.blockSockets(ctx); err != nil {
			return err
		}
	}
	for _, reply := range held {
		if _, err := reply.Wait(ctx); err != nil && !errors.Is(err, port.ErrDetached) {
			return fmt.Errorf("holding the page's requests: %w", err)
		}
	}
	return nil
}

// blockSockets keeps WebSockets, which cannot be held, to the page's own host until the action ends.
func (t *Tab) blockSockets(ctx context.Context) error {
	var rules []*network.Conditions
	if page, err := url.Parse(t.Page().URL); err == nil && page.Host != "" {
		rules = append(rules, &network.Conditions{URLPattern: "ws{s}?://" + page.Host + "/*", DownloadThroughput: -1, UploadThroughput: -1})
	}
	rules = append(rules, &network.Conditions{URLPattern: "ws{s}?://*:*/*", Offline: true, DownloadThroughput: -1, UploadThroughput: -1})
	_, err := port.Call(ctx, t.session, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{MatchedNetworkConditions: rules})
	return err
}

// begin readies the top document for the caller's own code.
func (a *Action) begin(ctx context.Context) (top *document, err error) {
	err = a.within(ctx, func(ctx context.Context) error {
		if top, err = a.tab.top(ctx); err != nil {
			return err
		}
		a.touch(top)
		return a.holdEverything(ctx)
	})
	return top, err
}

// Eval runs code in the top document as the console would, and stops it after limit.
func (a *Action) Eval(ctx context.Context, code string, limit time.Duration) (Evaluation, error) {
	t := a.tab
	top, err := a.begin(ctx)
	if err != nil {
		return Evaluation{}, err
	}
	defer top.releaseHandles()
	limited, done := t.watch(ctx, limit, !locked(t, func() bool { return t.activity.byPerson }))
	defer done()
	result, err := evaluate(limited, top.session, code)
	answered := err == nil
	if answered {
		err = a.settleDrawn(limited, top) // The script's timers may loop too.
	}
	_, blocked := errors.AsType[*DialogError](err)
	_, replaced := errors.AsType[*cdproto.Error](err)
	switch timedOut := errors.Is(err, ErrUnresponsive); {
	case replaced || errors.Is(err, errGone):
		return result, nil
	case err == nil || blocked:
		return result, err
	case stopLoop(context.WithoutCancel(ctx), top.session) && timedOut:
		return result, refusef("the script was still running after %s, and was stopped", limit)
	case timedOut && answered:
		return result, nil
	case timedOut:
		return result, refusef("the script was still waiting after %s; it may yet finish", limit)
	}
	return result, err
}

// settleDrawn waits for a frame first, since new styles load nothing until they are drawn.
func (a *Action) settleDrawn(ctx context.Context, d *document) error {
	if err := run(ctx, d, "nextFrame"); err != nil {
		return err
	}
	return a.settleTouched(ctx, timerPatience)
}

func evaluate(ctx context.Context, session port.Session, code string) (Evaluation, error) {
	params := runtime.EvaluateParams{Expression: code, ReplMode: new(true), AwaitPromise: new(true), ObjectGroup: objectGroup, Silent: new(true)}
	got, err := port.Call(ctx, session, runtime.Evaluate, params)
	if thrown := got.ExceptionDetails; thrown != nil && strings.HasPrefix(exceptionText(thrown), "SyntaxError: Illegal return") {
		params.Expression = "(async()=>{" + code + "\n})()"
		got, err = port.Call(ctx, session, runtime.Evaluate, params)
	}
	if err != nil {
		return Evaluation{}, err
	}
	value, thrown := got.Result, got.ExceptionDetails
	if thrown == nil && value.ObjectID != "" {
		shown, err := port.Call(ctx, session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
			FunctionDeclaration: showScript, ObjectID: value.ObjectID, AwaitPromise: new(true), ObjectGroup: objectGroup, Silent: new(true),
			Arguments: []*runtime.CallArgument{{ObjectID: value.ObjectID}, {Value: fmt.Append(nil, thunk().MatchString(code))}},
		})
		if err != nil {
			return Evaluation{}, err
		}
		value, thrown = shown.Result, shown.ExceptionDetails
	}
	if thrown != nil {
		return threw(exceptionText(thrown)), nil
	}
	return Evaluation{Text: primitiveText(value), Type: string(got.Result.Type)}, nil
}

func threw(description string) Evaluation {
	message, _, _ := strings.Cut(description, "\n    at ")
	return Evaluation{Text: "Uncaught " + strings.TrimPrefix(message, "Uncaught "), Threw: true}
}

func primitiveText(value *runtime.RemoteObject) string {
	var text string
	switch {
	case unmarshal(value.Value, &text) == nil && text != "":
		return text
	case len(value.Value) > 0:
		return string(value.Value)
	case value.Subtype == runtime.RemoteObjectSubtypeNull:
		return "null"
	}
	return cmp.Or(value.Description, string(value.Type))
}

// stopLoop ends the script that a page is stuck in, and reports whether there was one.
// Asked of an idle page, the browser would end the next script instead.
func stopLoop(ctx context.Context, session port.Session) (stopped bool) {
	const mostLoops = 3
	for range mostLoops {
		patient, cancel := context.WithTimeout(ctx, stuckAfter)
		_, err := port.Call(patient, session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			break
		}
		port.Send(session, runtime.TerminateExecution, cdp.Empty{})
		stopped = true
	}
	return stopped
}
