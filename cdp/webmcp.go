package cdp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/cdproto/webmcp"

	"yoke/internal/port"
)

// PageTool is a tool that a page offers through WebMCP. All its text is the page's.
type PageTool struct {
	Name, Description, Schema string
	Frame                     string // the address of the document that offers it

	id      webmcp.ToolID
	frame   cdp.FrameID
	session port.Session
}

// PageTools lists the tools of the page and its frames, by name.
func (t *Tab) PageTools(ctx context.Context) ([]PageTool, error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	if _, err := t.top(ctx); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var found []PageTool
	defer listen(t, webmcp.ToolsAdded, func(session target.SessionID, added webmcp.EventToolsAdded) {
		mu.Lock()
		defer mu.Unlock()
		for _, tool := range added.Tools {
			found = append(found, PageTool{
				Name: tool.Name, Description: tool.Description, Schema: string(tool.InputSchema),
				Frame: locked(t, func() string { return t.frameURL(tool.FrameID) }),
				id:    tool.ToolID, frame: tool.FrameID, session: t.browser.conn.Session(session),
			})
		}
	})()
	for _, session := range t.frameSessions() {
		// Enabling the domain announces the tools that are there already.
		port.Send(session, webmcp.Disable, cdp.Empty{})
		_, err := port.Call(ctx, session, webmcp.Enable, cdp.Empty{})
		if _, unknown := errors.AsType[*cdproto.Error](err); unknown {
			return nil, refusef("this browser has no WebMCP; use a newer Chrome")
		} else if err != nil && !errors.Is(err, port.ErrDetached) {
			return nil, err
		}
	}
	mu.Lock()
	defer mu.Unlock()
	return slices.SortedFunc(slices.Values(found), func(a, b PageTool) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// Some versions of Chrome know a tool by its name, and others by an id.
type invokeToolParams struct {
	FrameID  cdp.FrameID   `json:"frameId"`
	ToolID   webmcp.ToolID `json:"toolId,omitzero"`
	ToolName string        `json:"toolName"`
	Input    jsonv2.Value  `json:"input"`
}

var invokeTool = cdp.Command[invokeToolParams, webmcp.InvokeToolResult]{Method: webmcp.CommandInvokeTool}

// Invoke calls a page's tool with a JSON object, and waits for its answer.
func (a *Action) Invoke(ctx context.Context, tool PageTool, input []byte) (result Evaluation, err error) {
	const mostAnswers = 16 // The page may be calling its tools too.
	answers := make(chan webmcp.EventToolResponded, mostAnswers)
	defer listen(a.tab, webmcp.ToolResponded, func(_ target.SessionID, answer webmcp.EventToolResponded) {
		select {
		case answers <- answer:
		default:
		}
	})()
	err = a.within(ctx, func(ctx context.Context) error {
		d := locked(a.tab, func() *document { return a.tab.documents[tool.frame] })
		if d == nil {
			return errGone
		}
		a.touch(d)
		call, err := port.Call(ctx, tool.session, invokeTool, invokeToolParams{tool.frame, tool.id, tool.Name, input})
		for err == nil {
			select {
			case answer := <-answers:
				if answer.InvocationID == call.InvocationID {
					result = evaluationOf(answer)
					return nil
				}
			case <-ctx.Done():
				port.Send(tool.session, webmcp.CancelInvocation, webmcp.CancelInvocationParams{InvocationID: call.InvocationID})
				err = context.Cause(ctx)
			}
		}
		return err
	})
	return result, err
}

func evaluationOf(answer webmcp.EventToolResponded) Evaluation {
	switch {
	case answer.Status == webmcp.InvocationStatusCompleted:
		text := string(answer.Output)
		_ = unmarshal(answer.Output, &text) // Anything but a string stays JSON.
		return Evaluation{Text: cmp.Or(text, "Done.")}
	case answer.Exception != nil:
		return threw(primitiveText(answer.Exception))
	}
	return threw(cmp.Or(answer.ErrorText, "the page called it off"))
}
