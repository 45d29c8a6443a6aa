package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"yoke/internal/paths"
	"yoke/internal/safetext"
)

// GrantKind is what a standing grant is about.
type GrantKind string

// The kinds of standing grant.
const (
	SiteGrant  GrantKind = "site"
	FlowGrant  GrantKind = "flow"
	WriteGrant GrantKind = "write"
	FormGrant  GrantKind = "form"
	BlockGrant GrantKind = "block"
)

// Grant is an "always" or a "never" that a person answered.
type Grant struct {
	Kind GrantKind `json:"kind"`
	Site string    `json:"site"`
	From string    `json:"from,omitempty"` // a flow's source
	Form string    `json:"form,omitempty"` // a form's button and path
}

func (g Grant) String() string {
	return safetext.Line(map[GrantKind]string{
		SiteGrant:  "use " + g.Site,
		FlowGrant:  "carry what was read on " + g.From + " to " + g.Site,
		WriteGrant: "make changes on " + g.Site,
		FormGrant:  "send " + g.Form + " on " + g.Site,
		BlockGrant: "never use " + g.Site,
	}[g.Kind])
}

// Grants is the file of standing grants, which all of a person's yoke processes
// share. A change takes effect in each at its next decision. A nil *Grants is empty.
type Grants struct {
	path string

	mu     sync.Mutex
	read   fs.FileInfo
	cached []Grant
}

// OpenGrants uses the file at path, which need not exist yet.
func OpenGrants(path string) *Grants { return &Grants{path: path} }

// List returns the grants, oldest first. The caller must not change them.
func (g *Grants) List() ([]Grant, error) {
	if g == nil {
		return nil, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	info, err := os.Stat(g.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && g.read != nil && os.SameFile(info, g.read) && info.ModTime().Equal(g.read.ModTime()) && info.Size() == g.read.Size() {
		return g.cached, nil
	}
	grants, err := g.load()
	if err != nil {
		return nil, err
	}
	g.read, g.cached = info, grants
	return grants, nil
}

func (g *Grants) load() (grants []Grant, err error) {
	content, err := os.ReadFile(g.path)
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &grants)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the standing grants in %s cannot be read (%w): mend or delete that file", g.path, err)
	}
	return grants, nil
}

// Add keeps grants for good.
func (g *Grants) Add(ctx context.Context, grants ...Grant) error {
	return g.update(ctx, func(kept []Grant) []Grant {
		for _, grant := range grants {
			if !slices.Contains(kept, grant) {
				kept = append(kept, grant)
			}
		}
		return kept
	})
}

// Revoke removes grants.
func (g *Grants) Revoke(ctx context.Context, grants ...Grant) error {
	return g.update(ctx, func(kept []Grant) []Grant {
		return slices.DeleteFunc(kept, func(grant Grant) bool { return slices.Contains(grants, grant) })
	})
}

func (g *Grants) update(ctx context.Context, change func([]Grant) []Grant) error {
	if err := paths.MakePrivate(filepath.Dir(g.path)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	lock := flock.New(g.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", g.path, err)
	}
	defer func() { _ = lock.Unlock() }() // The lock ends with the process in any case.

	grants, err := g.load()
	if err != nil {
		return err
	}
	content, err := json.MarshalIndent(change(grants), "", "  ")
	if err != nil {
		return err
	}
	return paths.WritePrivate(g.path, append(content, '\n'))
}
