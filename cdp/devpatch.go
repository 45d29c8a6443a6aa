package cdp

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Edit is a change that can be taken back: a style sheet, or changes to one element.
type Edit struct {
	CSS        string             `json:"css,omitempty"`
	Text       *string            `json:"text,omitempty"`
	Attributes map[string]*string `json:"attributes,omitempty"` // nil removes one
	Style      string             `json:"style,omitempty"`
}

// Patch is an edit that is in force. It lives in the page, so it outlasts a client and ends with a reload.
type Patch struct {
	ID     int    `json:"id"`
	Target string `json:"target"` // "css", or the element's selector
	Before string `json:"before"`
	After  string `json:"after"`

	document *document
}

type patchList struct {
	Last    int     `json:"last"`
	Patches []Patch `json:"patches"`
}

// Patches lists the edits in force in all the tab's frames, oldest first.
func (t *Tab) Patches(ctx context.Context) ([]Patch, error) {
	list, err := t.patchList(ctx)
	return list.Patches, err
}

func (t *Tab) patchList(ctx context.Context) (all patchList, err error) {
	ctx, done := t.watch(ctx, lookTimeout, false)
	defer done()
	if _, err := t.top(ctx); err != nil {
		return all, err
	}
	for _, d := range t.allDocuments() {
		list, err := callDev[patchList](ctx, d, "listPatches")
		if err != nil && !errors.Is(err, errGone) {
			return all, err
		}
		all.Last = max(all.Last, list.Last)
		for _, patch := range list.Patches {
			patch.document = d
			all.Patches = append(all.Patches, patch)
		}
	}
	slices.SortFunc(all.Patches, func(a, b Patch) int { return cmp.Compare(a.ID, b.ID) })
	return all, nil
}

// Edit changes an element, or adds a style sheet to its document, and returns the patch's id.
// An edit that sets off a request which the guard refuses is taken back.
func (a *Action) Edit(ctx context.Context, element Chosen, edit Edit) (int, error) {
	t := a.tab
	list, err := t.patchList(ctx)
	if err != nil {
		return 0, err
	}
	patch := Patch{ID: list.Last + 1, document: element.document}
	if err := a.patch(ctx, patch.document, "addPatch", patch.ID, edit); err != nil {
		return 0, err
	}
	if locked(t, func() bool { return t.activity.outcome.Refused != nil }) {
		a.notes = append(a.notes, "The edit was taken back.")
		return 0, a.Revert(ctx, patch)
	}
	return patch.ID, nil
}

// Revert takes back one patch, and keeps those made after it.
func (a *Action) Revert(ctx context.Context, patch Patch) error {
	return a.patch(ctx, patch.document, "revertPatch", patch.ID)
}

func (a *Action) patch(ctx context.Context, d *document, name string, args ...any) error {
	if _, err := a.begin(ctx); err != nil {
		return err
	}
	return a.within(ctx, func(ctx context.Context) error {
		a.touch(d)
		if _, err := callDev[any](ctx, d, name, args...); err != nil {
			return err
		}
		if err := a.settleDrawn(ctx, d); err != nil {
			return err
		}
		return a.awaitLoads(ctx)
	})
}
