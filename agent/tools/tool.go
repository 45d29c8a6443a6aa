// Package tools is the one table of what can be done in the browser, and the one
// path by which it is done. Every front end lists its tools from here, and every
// call goes through Session.Call, which puts it to the gate.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"yoke/agent/gate"
	"yoke/cdp"
)

// Tool is one row of the table.
type Tool struct {
	Name        string
	Description string
	// Effect is what it usually risks, and so which modes offer it. The gate judges each call by its own.
	Effect    gate.Effect
	Core      bool // it is declared even to a model with a small window
	AgentOnly bool // it speaks to yoke's own agent, so other clients never see it

	changes   bool // any mode offers it, yet some calls change something
	arguments reflect.Type
	prepare   func(s *Session, raw json.RawMessage) (step, error)
}

// step is a call, worked out from its arguments alone. A tool only describes it;
// the session carries it out, so no tool can reach a page around the gate.
type step struct {
	summary string // such as `go to example.com`; by default, the tool's name and its target

	// plain is the whole of a call that touches no page.
	plain func(ctx context.Context, c *call) (string, error)

	tab    tabChoice
	intent gate.Intent // the session fills in the tool, the page and the targets
	refs   []Ref       // the controls that it acts on, or
	point  *cdp.Point  // the point that it presses, or
	focus  bool        // whether it goes to the focused control
	// refine completes the intent from the targets and the tab, before the gate sees it.
	refine func(ctx context.Context, c *call) error

	act  func(ctx context.Context, a *cdp.Action, c *call) error
	look func(ctx context.Context, c *call) (cdp.Sight, error) // by default, what changed
}

// define ties a tool to the type of its arguments, from which its schema comes.
func define[A any](tool Tool, prepare func(s *Session, args A) (step, error)) *Tool {
	tool.arguments = reflect.TypeFor[A]()
	tool.prepare = func(s *Session, raw json.RawMessage) (step, error) {
		var args A
		if err := decode(raw, &args); err != nil {
			return step{}, fmt.Errorf("%s: %w", tool.Name, err)
		}
		return prepare(s, args)
	}
	return &tool
}

// All returns every tool, in the order in which they are shown.
func All() []*Tool { return table() }

var table = sync.OnceValue(func() []*Tool {
	return slices.Concat(
		movingTools(),
		seeingTools(),
		actingTools(),
		agentTools(),
		skillTools(),
		devTools(),
	)
})

// Lookup returns the tool with this name, or nil.
func Lookup(name string) *Tool {
	if i := slices.IndexFunc(All(), func(tool *Tool) bool { return tool.Name == name }); i >= 0 {
		return All()[i]
	}
	return nil
}

// For returns the tools that a mode allows.
func For(mode gate.Mode) []*Tool {
	return slices.DeleteFunc(slices.Clone(All()), func(tool *Tool) bool { return !tool.allowedIn(mode) })
}

func (t *Tool) allowedIn(mode gate.Mode) bool {
	switch t.Effect {
	case gate.None, gate.Read, gate.Open, gate.Close:
		return true
	case gate.Inspect, gate.Script:
		return mode == gate.Dev
	default:
		return mode != gate.Ask
	}
}

// ErrUsage marks a call that was wrongly put: an unknown tool, or bad arguments.
var ErrUsage = errors.New("wrong usage")

type usageError string

func (e usageError) Error() string        { return string(e) }
func (e usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

func unknownTool(name string, mode gate.Mode) error {
	var names []string
	for _, tool := range For(mode) {
		if !tool.AgentOnly {
			names = append(names, tool.Name)
		}
	}
	return usagef("there is no tool %q; the tools are %s", name, strings.Join(names, ", "))
}

// ReadOnly reports whether no call of the tool changes anything.
func (t *Tool) ReadOnly() bool {
	return (t.Effect == gate.Read || t.Effect == gate.Inspect) && !t.changes
}
