package agent

import (
	"context"
	"encoding/json"

	"yoke/agent/event"
	"yoke/agent/tools"
)

// CallWithSecret is Call for arguments that hold a secret, which it keeps out of the run's events.
// It does not wait out a take-over.
func (s *Script) CallWithSecret(ctx context.Context, tool string, args json.RawMessage) tools.Result {
	r := s.run
	result := r.journal.action(event.Action{Tool: tool, Args: json.RawMessage("{}")}, func() tools.Result { return r.session.Call(ctx, tool, args) })
	r.journal.emit(pageEvent(result.Page))
	return result
}
