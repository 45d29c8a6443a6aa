package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoke/agent/event"
	"yoke/agent/tools"
	"yoke/cdp"
	"yoke/internal/safetext"
	"yoke/internal/store"
)

// Deed is one thing that was done, before it becomes a step. Its texts are still the person's own.
type Deed struct {
	Step  // Verb, Subject, Value, Old, How and Submit are set
	Trail event.Trail
}

func (d Deed) spot() cdp.Spot {
	if len(d.Trail.Spots) == 0 {
		return cdp.Spot{}
	}
	return d.Trail.Spots[0]
}

// titlePrefix begins the title of a replay, as the history lists it.
const titlePrefix = "Workflow "

// Title names a replay in the history.
func (w *Workflow) Title() string { return titlePrefix + w.Name }

// LastRun compiles the latest run that succeeded and is not itself a replay, in one conversation or, given 0, in any.
func (l Library) LastRun(ctx context.Context, conversation int64) (*Draft, error) {
	if l.Store == nil {
		return nil, errors.New("the history cannot be read, so there is no run to save; `yoke history` says why")
	}
	runs, err := l.Store.List(ctx, store.MaxRuns)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		name, titled := strings.CutPrefix(run.Task, titlePrefix)
		name, _, _ = strings.Cut(name, ", line ")
		if isReplay := titled && CheckName(name) == nil; run.Outcome == event.Success && !isReplay && cmp.Or(conversation, run.Conversation) == run.Conversation {
			return FromRun(ctx, l.Store, run)
		}
	}
	return nil, errors.New("no run has succeeded yet; have yoke do the task once, or show it with /teach")
}

// FromRun compiles a stored run, with the unfinished runs that it continued.
func FromRun(ctx context.Context, history *store.Store, run store.Run) (*Draft, error) {
	runs, err := history.Runs(ctx, run.Conversation)
	if err != nil {
		return nil, err
	}
	var entries []store.Entry
	for _, earlier := range slices.Backward(runs) {
		if earlier.ID > run.ID {
			continue
		}
		own, err := history.Events(ctx, earlier.ID)
		if err != nil {
			return nil, err
		}
		if entries = append(own, entries...); !slices.ContainsFunc(own, continues) {
			break
		}
	}
	deeds, err := deedsOfRun(entries)
	if err != nil {
		return nil, fmt.Errorf("run %d cannot be saved: %w", run.ID, err)
	}
	// What the agent only read was the point of the run.
	if !slices.ContainsFunc(deeds, func(d Deed) bool { return d.Trail.Wrote || d.Trail.Fetched || d.Verb == "read" }) {
		deeds = append(deeds, Deed{Step: Step{Verb: "read"}})
	}
	draft, err := Compile(run.URL, deeds)
	if err != nil {
		return nil, fmt.Errorf("run %d cannot be saved: %w", run.ID, err)
	}
	draft.Source = fmt.Sprintf("run %d (%s)", run.ID, safetext.Clip(safetext.Line(run.Task), 60))
	return draft, nil
}

func continues(entry store.Entry) bool {
	started, is := entry.Event.(event.Started)
	return is && started.Continued
}

func deedsOfRun(entries []store.Entry) ([]Deed, error) {
	var deeds []Deed
	args := map[int]json.RawMessage{}
	for _, entry := range entries {
		switch e := entry.Event.(type) {
		case event.Action:
			args[e.ID] = e.Args
		case event.Control:
			if e.Person && (len(deeds) == 0 || deeds[len(deeds)-1].Verb != "hand_over") {
				deeds = append(deeds, Deed{Step: Step{Verb: "hand_over", Subject: "Do your part in the browser"}})
			}
		case event.Result:
			if e.Error != "" && (e.Tool != "fill" || e.Trail == nil) {
				continue
			}
			done, err := deedsOfCall(e.Tool, args[e.ID], e.Trail)
			if err != nil {
				return nil, err
			}
			if e.Error != "" {
				done = done[:min(len(done), e.Trail.Set)]
			}
			deeds = append(deeds, done...)
		}
	}
	return deeds, nil
}

// arguments are those of every tool that a step can stand for.
type arguments struct {
	URL, Text, Old, Key, Code, How, Direction, Action tools.Text
	Submit, Accept, Gone, Public                      bool
	Values                                            []tools.Text
	Paths                                             []tools.Text
	Rows                                              [][]tools.Text
	Fields                                            []struct{ Value tools.Text }
}

func joined(texts []tools.Text, separator string) string {
	plain := make([]string, len(texts))
	for i, text := range texts {
		plain[i] = string(text)
	}
	return strings.Join(plain, separator)
}

// deedsOfCall returns nothing for a call that only looked.
func deedsOfCall(tool string, raw json.RawMessage, trail *event.Trail) ([]Deed, error) {
	var args arguments
	_ = json.Unmarshal(raw, &args) // The tool took them; a secret's have been blanked.
	deed := Deed{Step: Step{Verb: tool}}
	if trail != nil {
		deed.Trail = *trail
	}
	switch tool {
	case "navigate", "search", "tabs":
		return deedsOfMove(deed, args), nil
	case "click", "hover", "drag":
		deed.How = string(args.How)
	case "type":
		deed.Value, deed.Submit = string(args.Text), args.Submit
	case "select", "upload":
		deed.Value = joined(append(args.Values, args.Paths...), "\n")
	case "fill":
		return deedsOfFill(deed, args)
	case "press", "eval":
		deed.Subject = string(args.Key + args.Code)
	case "paste":
		deed.Value = string(args.Text)
		for _, row := range args.Rows {
			deed.Value += joined(row, "\t") + "\n"
		}
	case "dialog":
		deed.Subject, deed.Value = map[bool]string{true: "accept", false: "dismiss"}[args.Accept], string(args.Text)
	case "wait":
		deed.Subject, deed.How = string(args.Text), map[bool]string{true: "gone"}[args.Gone]
	case "read":
		if args.URL == "" {
			return nil, nil
		}
		deed.Subject, deed.Trail = deed.Trail.To, event.Trail{}
	case "amend":
		if args.Old+args.Text == "" {
			return nil, nil
		}
		deed.Old, deed.Value = string(args.Old), string(args.Text)
	case "click_at":
		return nil, errors.New("it clicked a point of a screenshot, which cannot be found again; teach the task instead")
	default:
		return nil, nil
	}
	if v, _ := verbNamed(tool); v.aimed && len(deed.Trail.Spots) < map[bool]int{true: 2, false: 1}[tool == "drag"] {
		return nil, errNoTrail
	}
	return []Deed{deed}, nil
}

var errNoTrail = errors.New("the page changed too fast for one of its controls to be noted; do the task again")

func deedsOfMove(deed Deed, args arguments) []Deed {
	switch {
	case deed.Trail.To == "" || deed.Verb == "tabs" && args.Action != "new":
		return nil // The next deed says which tab it is in.
	case len(deed.Trail.Spots) > 0:
		deed.Verb = "click"
	case strings.EqualFold(string(args.URL), "back"):
		deed.Verb, deed.Subject = "go", "back"
	case strings.Contains(string(args.URL), "://"):
		deed.Verb, deed.Subject = "go", strings.TrimSpace(string(args.URL))
	default:
		deed.Verb, deed.Subject = "go", deed.Trail.To
	}
	return []Deed{deed}
}

func deedsOfFill(whole Deed, args arguments) ([]Deed, error) {
	if len(whole.Trail.Spots) != len(args.Fields) {
		return nil, errNoTrail
	}
	var deeds []Deed
	for i, spot := range whole.Trail.Spots {
		deed := Deed{Step: Step{Verb: "set", Value: string(args.Fields[i].Value)}, Trail: whole.Trail}
		if slices.Contains([]string{"textbox", "searchbox", "spinbutton"}, spot.Role) && spot.Leads != "" {
			deed.Verb = "type"
		}
		if deed.Trail.Spots = []cdp.Spot{spot}; i < len(args.Fields)-1 {
			deed.Trail.To, deed.Trail.Dialog, deed.Trail.Opened = deed.Trail.From, false, ""
		}
		deeds = append(deeds, deed)
	}
	return deeds, nil
}
