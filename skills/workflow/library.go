package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"yoke/internal/paths"
	"yoke/internal/store"
	"yoke/internal/textfile"
)

const extension = ".yaml"

// ErrExists refuses to save over a workflow.
var ErrExists = errors.New("a workflow has that name already")

// Library is the person's workflows: their files, and the values that stay out of them.
type Library struct {
	Dir   string
	Store *store.Store // nil keeps no values
}

// CheckName says why a workflow cannot have this name, if it cannot.
func CheckName(name string) error {
	const longest = 64
	odd := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '-' && r != '_' }
	if name == "" || len([]rune(name)) > longest || name[0] == '-' || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%.80q cannot name a workflow; use up to %d letters, digits, - and _", name, longest)
	}
	return nil
}

func (l Library) path(name string) string { return filepath.Join(l.Dir, name+extension) }

// Has reports whether a workflow of this name is saved.
func (l Library) Has(name string) bool {
	_, err := os.Lstat(l.path(name))
	return CheckName(name) == nil && err == nil
}

func (l Library) missing(name string) error {
	return fmt.Errorf("there is no workflow %.80q; `yoke workflow list` shows those that there are", name)
}

// Load reads a saved workflow by its name, or any workflow by its path.
func (l Library) Load(name string) (*Workflow, error) {
	path := name
	if CheckName(name) == nil {
		path = l.path(name)
	}
	source, isText, err := textfile.Read(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, l.missing(name)
	case err != nil:
		return nil, err
	case !isText:
		return nil, &FileError{Path: path, Cause: "this is not a text file"}
	}
	w, err := Parse(path, source)
	if err == nil {
		w.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return w, err
}

// List returns the workflows that can be read, and why each other cannot.
func (l Library) List() (workflows []*Workflow, faults []error) {
	entries, err := os.ReadDir(l.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, []error{err}
	}
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), extension)
		if entry.IsDir() || name[0] == '.' || strings.HasSuffix(name, "~") {
			continue
		}
		if name == entry.Name() || CheckName(name) != nil {
			faults = append(faults, fmt.Errorf("%s is passed over: a workflow's file is NAME%s, of letters, digits, - and _", filepath.Join(l.Dir, entry.Name()), extension))
		} else if w, err := l.Load(name); err != nil {
			faults = append(faults, err)
		} else {
			workflows = append(workflows, w)
		}
	}
	return workflows, faults
}

// Save keeps a draft under a name. Without replace, it leaves a workflow of that name alone.
func (l Library) Save(ctx context.Context, name string, draft *Draft, replace bool) (*Workflow, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if l.Has(name) && !replace {
		return nil, ErrExists
	}
	w, err := Parse(l.path(name), draft.Workflow.Text())
	if err != nil {
		return nil, err
	}
	w.Name = name
	if l.Store != nil {
		if err := l.Store.SetWorkflowDefaults(ctx, name, draft.Values); err != nil {
			return nil, err
		}
	}
	return w, paths.WritePrivate(w.Path, []byte(w.source))
}

// SaveRepairs writes mended steps into a workflow's file.
func (l Library) SaveRepairs(w *Workflow, repairs []Repair) error {
	if now, _, err := textfile.Read(w.Path); err != nil || now != w.source {
		return fmt.Errorf("%s has changed since the replay began, so the repair was not saved", w.Path)
	}
	mended, err := w.repaired(repairs)
	if err != nil {
		return err
	}
	return paths.WritePrivate(w.Path, []byte(mended.source))
}

// Remove deletes a workflow, even one that cannot be read, and the person's values for it.
func (l Library) Remove(ctx context.Context, name string) error {
	if !l.Has(name) {
		return l.missing(name)
	}
	if l.Store != nil {
		if err := l.Store.SetWorkflowDefaults(ctx, name, nil); err != nil {
			return err
		}
	}
	return os.Remove(l.path(name))
}

// Defaults returns the values that a replay uses unless it is given others: the
// person's own, and else the file's. A file from elsewhere never gets the person's.
func (l Library) Defaults(ctx context.Context, w *Workflow) (map[string]string, error) {
	var own map[string]string
	if l.Store != nil && w.Path == l.path(w.Name) {
		var err error
		if own, err = l.Store.WorkflowDefaults(ctx, w.Name); err != nil {
			return nil, err
		}
	}
	values := map[string]string{}
	for _, p := range w.Parameters {
		if value, has := own[p.Name]; has && !p.Secret {
			values[p.Name] = value
		} else if p.Default != "" {
			values[p.Name] = p.Default
		}
	}
	return values, nil
}

// Given spells the names in set as the workflow does, and refuses one that it does not have.
func (w *Workflow) Given(set map[string]string) (map[string]string, error) {
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		p, known := w.parameter(name)
		if !known {
			return nil, fmt.Errorf("%s has no parameter %.60q; it has %s", w.Path, name, w.ParameterNames())
		}
		values[p.Name] = set[name]
	}
	return values, nil
}

// Missing lists the parameters that steps use and values lacks. A secret is never missing: the person can type it.
func (w *Workflow) Missing(values map[string]string) []Parameter {
	return slices.DeleteFunc(slices.Clone(w.Parameters), func(p Parameter) bool {
		_, has := values[p.Name]
		return has || p.Secret || w.firstUse(p.Name) == 0
	})
}

// firstUse is the line of the first step that uses a parameter, or 0.
func (w *Workflow) firstUse(name string) int {
	if i := slices.IndexFunc(w.Steps, func(s Step) bool { return slices.Contains(s.uses(), name) }); i >= 0 {
		return max(w.Steps[i].line, 1)
	}
	return 0
}

// GivesSecret reports whether one of the values is a secret.
func (r Replay) GivesSecret() bool {
	return slices.ContainsFunc(r.Workflow.Parameters, func(p Parameter) bool { return p.Secret && r.Values[p.Name] != "" })
}

// Known returns the defaults overlaid with set.
func (l Library) Known(ctx context.Context, w *Workflow, set map[string]string) (map[string]string, error) {
	given, err := w.Given(set)
	if err != nil {
		return nil, err
	}
	values, err := l.Defaults(ctx, w)
	if err != nil {
		return nil, err
	}
	maps.Copy(values, given)
	return values, nil
}

// Values is Known for when nobody can be asked for what is missing.
func (l Library) Values(ctx context.Context, w *Workflow, set map[string]string) (map[string]string, error) {
	values, err := l.Known(ctx, w, set)
	if err != nil {
		return nil, err
	}
	return values, w.checkComplete(values)
}

func (w *Workflow) checkComplete(values map[string]string) error {
	missing := w.Missing(values)
	if len(missing) == 0 {
		return nil
	}
	names := (&Workflow{Parameters: missing}).ParameterNames()
	return &FileError{w.Path, w.firstUse(missing[0].Name), fmt.Sprintf("there is no value for %s; give one, as in --set %s=VALUE", names, missing[0].Name)}
}
