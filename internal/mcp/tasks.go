package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/agent/event"
	"yoke/agent/tools"
	"yoke/internal/lend"
	"yoke/internal/safetext"
)

const (
	// usualWait stays under the minute after which most clients give up on a call.
	usualWait   = 50 * time.Second
	longestWait = time.Hour
)

const taskSchema = `{"type":"object","properties":{` +
	`"action":{"type":"string","enum":["run","extract","status","respond","abort","connection"]},` +
	`"text":{"type":"string"},"url":{"type":"string"},"mode":{"type":"string","enum":["ask","act","dev"]},` +
	`"schema":{"type":"object"},"id":{"type":"string"}},"required":["action"]}`

type taskArgs struct {
	lend.Request
	Action  string   `json:"action"`
	Text    string   `json:"text"`
	ID      string   `json:"id"`
	Seconds *float64 `json:"seconds"` // how long this call waits for the task
}

// addTaskTools adds one tool for all of a task's life, as every definition is paid for on every turn.
func (s *Server) addTaskTools(elicitor *Elicitor) {
	declared := &mcp.Tool{
		Name: "task", Description: "Have yoke's own model do the task in text, or extract to schema.", InputSchema: s.withPlace(json.RawMessage(taskSchema)),
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(true)},
	}
	s.AddTool(declared, elicitor.Wrap(func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		reply, failed, err := s.task(ctx, request)
		if err != nil {
			return resultOf(tools.Result{Err: err}), nil
		}
		text, err := json.Marshal(reply)
		content := []mcp.Content{&mcp.TextContent{Text: safetext.Defuse(string(text))}}
		return &mcp.CallToolResult{Content: content, StructuredContent: reply, IsError: failed}, err
	}))
}

func (s *Server) task(ctx context.Context, request *mcp.CallToolRequest) (reply any, failed bool, err error) {
	var args taskArgs
	if err := json.Unmarshal(request.Params.Arguments, &args); err != nil {
		return nil, true, fmt.Errorf("the arguments must fit %s", taskSchema)
	}
	args.Task = cmp.Or(args.Text, args.Task)
	var task *lend.Task
	switch args.Action {
	case "connection":
		return s.options.Diagnose(ctx, true), false, nil
	case "run", "extract":
		if args.Task == "" || args.Action == "extract" && args.Schema == nil {
			return nil, true, lend.Usagef("give the task as text and, to extract, a JSON Schema as schema")
		}
		task, err = s.client.Start(ctx, s.options.Agents, args.Request)
	case "status", "respond", "abort":
		task, err = s.client.Task(args.ID)
	default:
		err = lend.Usagef("action must be one of run, extract, status, respond, abort, connection")
	}
	if err == nil && args.Action == "respond" {
		err = task.Respond(args.Text)
	}
	if err != nil {
		return nil, true, err
	}
	if args.Action == "abort" {
		task.Stop()
		return task.Status(), false, nil
	}
	status := await(ctx, request, task, args.Seconds)
	return status, status.State == string(event.Failed) || status.State == string(event.NeedsPerson), nil
}

// await reports progress for as long as the call may last. The task goes on after that.
func await(ctx context.Context, request *mcp.CallToolRequest, task *lend.Task, seconds *float64) lend.Status {
	limit := usualWait
	if seconds != nil {
		limit = time.Duration(min(*seconds, longestWait.Seconds()) * float64(time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	note := mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken()}
	status := task.Await(ctx, func(status lend.Status) {
		if message := cmp.Or(status.Waiting, status.Doing, status.State); note.ProgressToken != nil && message != note.Message {
			note.Progress, note.Message = note.Progress+1, message
			_ = request.Session.NotifyProgress(ctx, new(note)) // A client that misses it still gets the result.
		}
	})
	switch {
	case status.State == lend.Asking:
		status.Message = "Answer with action respond, this id and text."
	case !status.Ended:
		status.Message = "It is still going. Wait for it with action status and this id."
	}
	return status
}
