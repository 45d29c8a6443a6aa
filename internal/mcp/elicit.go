package mcp

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/agent/gate"
)

const (
	// From this protocol version on, a server asks by ending the call, and the client calls again with the answer.
	roundTripVersion = "2026-07-28"
	approvalInput    = "approval"
	longestSilence   = 10 * time.Minute
)

// Elicitor puts one connection's cards to the person at the MCP client.
type Elicitor struct {
	otherwise gate.Asker
	questions chan question

	mu     sync.Mutex
	caller *mcp.CallToolRequest // the latest call, which says what the client can do
	parked map[string]*runningCall
}

type question struct {
	form  *mcp.ElicitParams
	reply chan *mcp.ElicitResult
}

// runningCall is a tool call that outlives the request that started it.
type runningCall struct {
	cancel context.CancelFunc
	done   chan struct{}
	result *mcp.CallToolResult
	err    error
	asked  question
}

// NewElicitor uses otherwise for a client that cannot ask its person.
func NewElicitor(otherwise gate.Asker) *Elicitor {
	return &Elicitor{otherwise: otherwise, questions: make(chan question), parked: map[string]*runningCall{}}
}

func canElicit(request *mcp.CallToolRequest) bool {
	if request == nil {
		return false
	}
	client := request.ClientCapabilities()
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

// Ask needs a choice to be picked: a client that accepts an empty form has approved nothing.
func (e *Elicitor) Ask(ctx context.Context, card gate.Card) (gate.Answer, error) {
	e.mu.Lock()
	caller := e.caller
	e.mu.Unlock()
	if !canElicit(caller) {
		return e.otherwise.Ask(ctx, card)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestSilence, gate.ErrNobody)
	defer cancel()
	result, err := e.elicit(ctx, caller, formFor(card))
	if err != nil || result == nil || result.Action != "accept" {
		return gate.Deny, err
	}
	answer, _ := result.Content["answer"].(string)
	return gate.Answer(answer), nil
}

func formFor(card gate.Card) *mcp.ElicitParams {
	// Deny comes first, for clients that select the first choice.
	answers, labels := []any{string(gate.Deny)}, []any{"Deny"}
	for _, choice := range card.Choices {
		if choice.Answer != gate.Deny {
			answers, labels = append(answers, string(choice.Answer)), append(labels, choice.Label)
		}
	}
	return &mcp.ElicitParams{Message: card.String(), RequestedSchema: map[string]any{
		"type":       "object",
		"required":   []any{"answer"},
		"properties": map[string]any{"answer": map[string]any{"type": "string", "title": "Allow?", "enum": answers, "enumNames": labels}},
	}}
}

func (e *Elicitor) elicit(ctx context.Context, caller *mcp.CallToolRequest, form *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	if caller.ProtocolVersion() < roundTripVersion {
		return caller.Session.Elicit(ctx, form)
	}
	asked := question{form, make(chan *mcp.ElicitResult, 1)}
	select {
	case e.questions <- asked:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case result := <-asked.reply:
		return result, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Wrap must enclose every tool's handler. While the client asks its person, the
// call stays where it is, with its request held, so its input is never sent twice.
func (e *Elicitor) Wrap(handle mcp.ToolHandler) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := e.resume(request)
		switch {
		case call != nil:
			answer, _ := request.Params.InputResponses[approvalInput].(*mcp.ElicitResult)
			call.asked.reply <- answer
		case request.Params.RequestState != "":
			const text = "That approval is no longer waiting, so it was refused. Look at the page before trying again."
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		case !canElicit(request) || request.ProtocolVersion() < roundTripVersion:
			return handle(ctx, request)
		default:
			call = start(ctx, handle, request)
		}
		return e.await(ctx, call)
	}
}

// resume returns the call that request answers. A new call instead refuses
// those that the client has left unanswered, which would block it.
func (e *Elicitor) resume(request *mcp.CallToolRequest) *runningCall {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.caller = request
	call := e.parked[request.Params.RequestState]
	delete(e.parked, request.Params.RequestState)
	if request.Params.RequestState == "" {
		for _, abandoned := range e.parked {
			abandoned.cancel()
		}
		clear(e.parked)
	}
	return call
}

func start(ctx context.Context, handle mcp.ToolHandler, request *mcp.CallToolRequest) *runningCall {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	call := &runningCall{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(call.done)
		defer cancel()
		call.result, call.err = handle(ctx, request)
	}()
	return call
}

func (e *Elicitor) await(ctx context.Context, call *runningCall) (*mcp.CallToolResult, error) {
	select {
	case <-call.done:
	case <-ctx.Done():
		call.cancel()
		<-call.done
	case call.asked = <-e.questions:
		state := rand.Text()
		e.mu.Lock()
		defer e.mu.Unlock()
		e.parked[state] = call
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approvalInput: call.asked.form}, RequestState: state}, nil
	}
	return call.result, call.err
}
