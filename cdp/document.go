package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"yoke/internal/port"
)

// document is yoke's world in what one frame shows. A navigation replaces it.
type document struct {
	frame   cdp.FrameID
	session port.Session
	context runtime.ExecutionContextID
	unique  string
	origin  string

	// A snapshot fills these in for a frame.
	parent *document
	owner  int // the frame element's index in its parent
}

// objectGroup holds the handles that a call makes, until it releases them.
const objectGroup = "yoke"

func (d *document) invocation(function string, args []any) runtime.CallFunctionOnParams {
	params := runtime.CallFunctionOnParams{FunctionDeclaration: function, UniqueContextID: d.unique, AwaitPromise: new(true)}
	for _, arg := range args {
		if id, isHandle := arg.(runtime.RemoteObjectID); isHandle {
			params.Arguments = append(params.Arguments, &runtime.CallArgument{ObjectID: id})
			continue
		}
		value, _ := json.Marshal(arg) //nolint:errchkjson // Arguments are plain data.
		params.Arguments = append(params.Arguments, &runtime.CallArgument{Value: value})
	}
	return params
}

// send starts a function of js/api.js. Calls to one document run in the order sent.
func (d *document) send(name string, args ...any) port.Reply[runtime.CallFunctionOnResult] {
	return port.Send(d.session, runtime.CallFunctionOn, d.invocation("(...a)=>yoke.call(...a)", append([]any{name}, args...)))
}

func (d *document) releaseHandles() {
	port.Send(d.session, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: objectGroup})
}

// call runs a function of js/api.js and returns its value.
func call[T any](ctx context.Context, d *document, name string, args ...any) (T, error) {
	return valueOf[T](ctx, d.send(name, args...))
}

// run is call for a function that returns nothing.
func run(ctx context.Context, d *document, name string, args ...any) error {
	_, err := call[any](ctx, d, name, args...)
	return err
}

// callTop calls the top document, or its successor if it is replaced meanwhile.
func callTop[T any](ctx context.Context, t *Tab, name string, args ...any) (value T, err error) {
	err = t.onTop(ctx, func(top *document) (err error) {
		value, err = call[T](ctx, top, name, args...)
		return err
	})
	return value, err
}

func (t *Tab) onTop(ctx context.Context, use func(*document) error) error {
	var replaced *document
	for {
		top, err := t.topAfter(ctx, replaced)
		if err != nil {
			return err
		}
		if err = use(top); !errors.Is(err, errGone) {
			return err
		}
		replaced = top
	}
}

func (t *Tab) top(ctx context.Context) (*document, error) { return t.topAfter(ctx, nil) }

func (t *Tab) topAfter(ctx context.Context, replaced *document) (top *document, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	err = t.await(ctx, func() bool {
		t.needTop()
		top = t.documents[t.mainFrame()]
		return top != nil && top != replaced
	})
	return top, err
}

func valueOf[T any](ctx context.Context, reply port.Reply[runtime.CallFunctionOnResult]) (value T, err error) {
	object, err := objectOf(ctx, reply)
	if err != nil {
		return value, err
	}
	return decodeAnswer[T](object.Value)
}

func objectOf(ctx context.Context, reply port.Reply[runtime.CallFunctionOnResult]) (*runtime.RemoteObject, error) {
	result, err := reply.Wait(ctx)
	if _, rejected := errors.AsType[*cdproto.Error](err); rejected || errors.Is(err, port.ErrDetached) {
		// Chrome has several wordings for a context that has been destroyed.
		return nil, fmt.Errorf("%w (%s)", errGone, err.Error())
	}
	if err != nil {
		return nil, err
	}
	if thrown := result.ExceptionDetails; thrown != nil {
		return nil, fmt.Errorf("reading the page failed: %s", exceptionText(thrown))
	}
	return result.Result, nil
}

func exceptionText(thrown *runtime.ExceptionDetails) string {
	switch {
	case thrown.Exception == nil:
		return thrown.Text
	case thrown.Exception.Description != "":
		return thrown.Exception.Description
	}
	return thrown.Text + " " + string(thrown.Exception.Value)
}

// decodeAnswer unpacks a JSON string that holds a function's value or its refusal.
func decodeAnswer[T any](encoded []byte) (T, error) {
	var text string
	var answer struct {
		Value   T      `json:"value"`
		Refusal string `json:"refusal"`
	}
	err := unmarshal(encoded, &text)
	if err == nil {
		err = unmarshal([]byte(text), &answer)
	}
	if err != nil {
		return answer.Value, fmt.Errorf("reading the page's answer: %w", err)
	}
	if answer.Refusal != "" {
		reason, stale := strings.CutPrefix(answer.Refusal, "stale: ")
		return answer.Value, &PageError{Reason: reason, Stale: stale}
	}
	return answer.Value, nil
}

// forgetDocuments drops the documents that match. The lock must be held.
func (t *Tab) forgetDocuments(match func(*document) bool) {
	maps.DeleteFunc(t.documents, func(_ cdp.FrameID, d *document) bool { return match(d) })
}

func (t *Tab) isLive(d *document) bool {
	return locked(t, func() bool { return t.documents[d.frame] == d })
}

func (t *Tab) allDocuments() []*document {
	return locked(t, func() []*document { return slices.Collect(maps.Values(t.documents)) })
}

// frameDocument returns what a frame shows, or nil. A tab that has just been attached hears of its frames one by one.
func (t *Tab) frameDocument(ctx context.Context, frame cdp.FrameID) (d *document) {
	t.awaitFor(ctx, frameTimeout, func() bool {
		d = t.documents[frame]
		return d != nil || t.preparing == 0 && !t.found[frame]
	})
	return d
}

// documentOf finds the document that holds a ref.
func (t *Tab) documentOf(ctx context.Context, ref int) (*document, error) {
	if d := t.refOwners[ref]; d != nil && t.isLive(d) {
		return d, nil
	}
	top, err := t.top(ctx)
	if err != nil || locked(t, func() bool { return len(t.documents) == 1 && t.preparing == 0 && len(t.found) == 0 }) {
		return top, err
	}
	if known, err := call[bool](ctx, top, "knows", ref); known || err != nil {
		return top, err
	}
	// Another process numbered it. A snapshot shows where each frame sits.
	if _, err := t.snapshot(ctx, walkOptions{Full: true}); err != nil {
		return nil, err
	}
	if d := t.refOwners[ref]; d != nil {
		return d, nil
	}
	return top, nil
}
