package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoke/agent/gate"
	"yoke/cdp"
)

const (
	mostFields = 200
	// What one upload may hold.
	mostFiles     = 100
	largestUpload = 2 << 30
)

func actingTools() []*Tool {
	return []*Tool{
		define(Tool{Name: "click", Effect: gate.Activate, Core: true, Description: "Click a control."}, click),
		define(Tool{Name: "type", Effect: gate.Enter, Core: true, Description: "Replace a field's text. submit: then press Enter."}, typeText),
		define(Tool{Name: "fill", Effect: gate.Enter, Core: true, Description: `Set several fields of any kind. A checkbox takes "true".`}, fill),
		define(Tool{Name: "amend", Effect: gate.Enter, Description: "Replace old with text in a field, or append; neither: read it."}, amend),
		define(Tool{Name: "select", Effect: gate.Enter, Description: "Choose a list's options by their text."}, selectOptions),
		define(Tool{Name: "press", Effect: gate.Activate, Description: "Press a key, such as Enter or Control+a."}, press),
		define(Tool{Name: "paste", Effect: gate.Enter, Description: "Paste text, or rows of cells, at the focus."}, paste),
		define(Tool{Name: "hover", Effect: gate.Point, Description: "Hover over a control."}, hover),
		define(Tool{Name: "drag", Effect: gate.Activate, Description: "Drag ref onto to."}, drag),
		define(Tool{Name: "click_at", Effect: gate.Activate, Description: "Click a point of a screenshot, for canvases."}, clickAt),
		define(Tool{Name: "upload", Effect: gate.Upload, Description: "Give files to a file field or upload button."}, upload),
		define(Tool{Name: "dialog", Effect: gate.Read, changes: true, Description: "Answer an alert, confirm or prompt."}, dialog),
	}
}

type pressKind struct {
	How string `json:"how,omitempty" enum:"double right"`
}

func (p pressKind) press() cdp.Press {
	return cdp.Press{Double: p.How == "double", Right: p.How == "right"}
}

type clickArgs struct {
	Ref Ref `json:"ref"`
	pressKind
}

func click(_ *Session, args clickArgs) (step, error) {
	return step{refs: []Ref{args.Ref}, act: func(ctx context.Context, a *cdp.Action, c *call) error {
		return a.Click(ctx, c.numbers[0], args.press())
	}}, nil
}

type clickAtArgs struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	pressKind
}

func clickAt(_ *Session, args clickAtArgs) (step, error) {
	at := cdp.Point{X: args.X, Y: args.Y}
	return step{point: &at, act: func(ctx context.Context, a *cdp.Action, _ *call) error { return a.ClickAt(ctx, at, args.press()) }}, nil
}

type typeArgs struct {
	Ref    Ref  `json:"ref"`
	Text   Text `json:"text"`
	Submit bool `json:"submit,omitempty"`
}

func typeText(_ *Session, args typeArgs) (step, error) {
	st := step{refs: []Ref{args.Ref}, intent: gate.Intent{Values: []string{string(args.Text)}}, refine: pressesNonFields}
	if args.Submit {
		st.intent.Effect, st.intent.Key = gate.Activate, "Enter"
	}
	st.act = func(ctx context.Context, a *cdp.Action, c *call) error {
		return a.Type(ctx, c.numbers[0], string(args.Text), args.Submit)
	}
	return st, nil
}

type amendArgs struct {
	Ref  Ref  `json:"ref"`
	Old  Text `json:"old,omitempty"`
	Text Text `json:"text,omitempty"`
	Page int  `json:"page,omitempty"`
}

func amend(_ *Session, args amendArgs) (step, error) {
	st := step{refs: []Ref{args.Ref}}
	if args.Old != "" || args.Text != "" {
		st.intent.Values = []string{string(args.Text)}
		st.act = func(ctx context.Context, a *cdp.Action, c *call) error {
			err := a.Amend(ctx, c.numbers[0], string(args.Old), string(args.Text))
			if err == nil {
				c.say("Changed the text.") // The place may be out of view.
			}
			return err
		}
		return st, nil
	}
	var whole string
	st.act = func(ctx context.Context, a *cdp.Action, c *call) (err error) {
		whole, err = a.WholeText(ctx, c.numbers[0])
		return err
	}
	st.look = func(_ context.Context, c *call) (cdp.Sight, error) {
		return pageOf(cdp.Sight{Page: c.on.Page(), Text: cdp.UnlikeRefs(whole), Frames: []string{c.intent.Targets[0].FrameURL}}, nil, args.Page, 2*c.budget())
	}
	return st, nil
}

// pressesNonFields has the gate judge as a click any entry that has to press
// something that is not a field, and with it the item that it would choose.
func pressesNonFields(_ context.Context, c *call) error {
	pressed := []string{"button", "link", "clickable", "text", "item", "hoverable", "draggable", "dropzone", "menuitem", "tab", "option", "treeitem", "canvas"}
	for _, target := range c.intent.Targets {
		if target.Editable || !slices.Contains(pressed, target.Role) {
			continue
		}
		c.intent.Effect = gate.Activate
		for _, value := range c.intent.Values {
			c.intent.Targets = append(c.intent.Targets, cdp.Control{Role: "menuitem", Name: value, FrameURL: target.FrameURL})
		}
		break
	}
	return nil
}

type fillArgs struct {
	Fields []struct {
		Ref   Ref  `json:"ref"`
		Value Text `json:"value"`
	} `json:"fields"`
}

func fill(_ *Session, args fillArgs) (step, error) {
	if len(args.Fields) == 0 || len(args.Fields) > mostFields {
		return step{}, usagef("give from 1 to %d fields, each with a ref and a value", mostFields)
	}
	st := step{refine: pressesNonFields}
	if len(args.Fields) > 1 {
		st.summary = fmt.Sprintf("fill %d fields", len(args.Fields))
	}
	for _, field := range args.Fields {
		if !field.Ref.given() {
			return step{}, usagef("each field needs a ref")
		}
		st.refs, st.intent.Values = append(st.refs, field.Ref), append(st.intent.Values, string(field.Value))
	}
	st.act = func(ctx context.Context, a *cdp.Action, c *call) error {
		entries := make([]cdp.Entry, len(c.numbers))
		for i, ref := range c.numbers {
			entries[i] = cdp.Entry{Ref: ref, Value: c.intent.Values[i]}
		}
		set, err := a.Fill(ctx, entries)
		if c.noteSet(set); err != nil && len(entries) > 1 {
			c.say("Set the first %d of %d fields, and stopped at [%d].", set, len(entries), entries[set].Ref)
		}
		return err
	}
	return st, nil
}

type selectArgs struct {
	Ref    Ref    `json:"ref"`
	Values []Text `json:"values"`
}

func selectOptions(_ *Session, args selectArgs) (step, error) {
	values := plainStrings(args.Values)
	return step{
		refs: []Ref{args.Ref}, intent: gate.Intent{Values: []string{strings.Join(values, ", ")}}, refine: pressesNonFields,
		act: func(ctx context.Context, a *cdp.Action, c *call) error { return a.Select(ctx, c.numbers[0], values) },
	}, nil
}

type pressArgs struct {
	Key Text `json:"key"`
}

func press(_ *Session, args pressArgs) (step, error) {
	chord, err := cdp.ParseChord(string(args.Key))
	if err != nil {
		return step{}, usagef("%s", err)
	}
	key := chord.String()
	st := step{summary: "press " + key, focus: true, intent: gate.Intent{Key: key}}
	bare := strings.TrimPrefix(key, "Shift+")
	character := len([]rune(bare)) == 1
	if character {
		st.summary = "press a key" // It may be part of a secret.
	}
	st.refine = func(_ context.Context, c *call) error {
		switch {
		case strings.HasPrefix(bare, "Arrow") || slices.Contains([]string{"Tab", "Escape", "Home", "End", "PageUp", "PageDown"}, bare):
			c.intent.Effect = gate.Point
		case c.intent.Targets[0].Editable && (character || bare == "Space" || bare == "Backspace" || bare == "Delete"):
			c.intent.Effect = gate.Enter
		}
		return nil
	}
	st.act = func(ctx context.Context, a *cdp.Action, _ *call) error { return a.Press(ctx, chord) }
	return st, nil
}

type pasteArgs struct {
	Text Text     `json:"text,omitempty"`
	Rows [][]Text `json:"rows,omitempty"`
}

func paste(_ *Session, args pasteArgs) (step, error) {
	if (args.Text == "") == (len(args.Rows) == 0) {
		return step{}, usagef("give either text or rows")
	}
	var rows [][]string
	var lines []string
	for _, row := range args.Rows {
		rows, lines = append(rows, plainStrings(row)), append(lines, strings.Join(plainStrings(row), "\t"))
	}
	return step{
		focus: true, intent: gate.Intent{Values: []string{string(args.Text) + strings.Join(lines, "\n")}},
		act: func(ctx context.Context, a *cdp.Action, _ *call) error {
			if rows != nil {
				return a.PasteRows(ctx, rows)
			}
			return a.Paste(ctx, string(args.Text))
		},
	}, nil
}

type hoverArgs struct {
	Ref Ref `json:"ref"`
}

func hover(_ *Session, args hoverArgs) (step, error) {
	return step{refs: []Ref{args.Ref}, act: func(ctx context.Context, a *cdp.Action, c *call) error { return a.Hover(ctx, c.numbers[0]) }}, nil
}

type dragArgs struct {
	Ref Ref `json:"ref"`
	To  Ref `json:"to"`
}

func drag(_ *Session, args dragArgs) (step, error) {
	return step{refs: []Ref{args.Ref, args.To}, act: func(ctx context.Context, a *cdp.Action, c *call) error {
		return a.Drag(ctx, c.numbers[0], c.numbers[1])
	}}, nil
}

type uploadArgs struct {
	Ref   Ref      `json:"ref"`
	Paths []string `json:"paths"`
}

func upload(_ *Session, args uploadArgs) (step, error) {
	if len(args.Paths) == 0 {
		return step{}, usagef("give the paths of the files")
	}
	if len(args.Paths) > mostFiles {
		return step{}, usagef("one upload takes up to %d files; send fewer at a time", mostFiles)
	}
	st := step{refs: []Ref{args.Ref}}
	for _, path := range args.Paths {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			home, _ := os.UserHomeDir() // Without a home, no such file is found below.
			path = filepath.Join(home, rest)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return step{}, err
		}
		st.intent.Files = append(st.intent.Files, path)
	}
	st.act = func(ctx context.Context, a *cdp.Action, c *call) error {
		// This comes after the gate, so that it tells a model nothing about files that it may not use.
		var size int64
		for _, path := range c.intent.Files {
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() {
				return fmt.Errorf("%s is not a file", path)
			}
			if size += info.Size(); size > largestUpload {
				return fmt.Errorf("one upload takes up to %d GB; the person can choose larger files in the browser", largestUpload>>30)
			}
		}
		return a.Upload(ctx, c.numbers[0], c.intent.Files)
	}
	return st, nil
}

type dialogArgs struct {
	Accept bool    `json:"accept"`
	Text   *string `json:"text,omitempty"`
}

// dialog lets any mode close an alert or decline a question, or a page could lock Ask mode out.
func dialog(_ *Session, args dialogArgs) (step, error) {
	st := step{summary: "dismiss the dialog"}
	if args.Accept {
		st.summary = "accept the dialog"
	}
	st.refine = func(_ context.Context, c *call) error {
		open := c.on.Dialog()
		if open == nil {
			return errors.New("no dialog is open")
		}
		if c.intent.Dialog = open.Message; args.Accept && open.Type != "alert" {
			c.intent.Effect = gate.Activate
		} else if c.session.options.Gate.Mode() != gate.Ask {
			c.intent.Effect = gate.Point
		}
		if args.Text != nil && c.intent.Effect == gate.Activate {
			c.intent.Values, c.intent.Frames = []string{*args.Text}, c.on.Frames() // Any of them may have asked.
		}
		return nil
	}
	st.act = func(ctx context.Context, a *cdp.Action, _ *call) error {
		return a.AnswerDialog(ctx, args.Accept, args.Text)
	}
	return st, nil
}
