package lend

import (
	"sync/atomic"
	"time"

	"yoke/agent/event"
	"yoke/agent/tools"
	"yoke/internal/port"
)

// announcer tells a running screen what a client is doing, and never what it typed or read.
type announcer struct {
	from    string
	conn    atomic.Pointer[port.Conn]
	actions atomic.Int64
}

// begin announces a call, and returns what announces its result.
func (a *announcer) begin(tool string) (finished func(tools.Result)) {
	action, began := event.Action{ID: int(a.actions.Add(1)), Tool: tool}, time.Now()
	told := a.tell(action)
	return func(result tools.Result) {
		if result.Page.Tab != "" {
			a.tell(event.Page{Tab: result.Page.Tab, URL: result.Page.URL, Title: result.Page.Title})
		}
		if !told { // The call itself made the connection.
			a.tell(action)
		}
		outcome := event.Result{ID: action.ID, Tool: tool, Summary: result.Summary, Took: time.Since(began)}
		if result.Err != nil {
			outcome.Error = result.Err.Error()
		}
		a.tell(outcome)
	}
}

func (a *announcer) tell(e event.Event) bool {
	conn := a.conn.Load()
	if conn == nil {
		return false
	}
	encoded, err := event.Marshal(e)
	if err == nil {
		port.Send(conn.Browser(), port.Publish, port.RunEvent{From: a.from, Event: encoded})
	}
	return err == nil
}
