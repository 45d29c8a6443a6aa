// Package gate decides every call that a model or an outside client makes, with
// no model in the decision. It assumes that a page has talked the model into
// anything, and tracks where data was read instead of what it looks like.
//
// Check decides a call and returns the Guard for the requests that it sets off.
// Reveal decides what may be read. Both work out a need, drop the parts that
// are already granted, and put what is left to a person as one Card.
package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Options is what a gate is told before a conversation starts.
type Options struct {
	Mode  Mode  // Act if empty
	Asker Asker // nil refuses whatever needs a person
	// Outside is set when the caller is not yoke's own agent, and so cannot hand over.
	Outside bool
	// Unattended ignores what the person answered "always" to; their "never" still holds.
	Unattended bool

	Yes    bool      // answer yes to every card
	Allow  []Pattern // in scope, with the flows among them
	Trust  []Pattern // as Allow, with writes, commits and scripts
	Scope  []Pattern // in scope, and no more: the config's allow list
	Block  []Pattern // refused, whatever else is said
	Grants *Grants   // nil offers no "always"

	Forbidden     []string // see Forbid
	OwnFolders    []string // yoke's config and data
	UploadFolders []string // the working and downloads folders
}

// Gate holds one conversation's permissions. It is safe for concurrent use.
type Gate struct {
	options Options
	asking  chan struct{} // held while a card is up

	mu           sync.Mutex
	mode         Mode
	asker        Asker
	onCommit     func(State) error
	forbidden    map[string]place
	state        State
	denied       set // what the person has refused since their last message
	secrets      set // what an outside client typed into secret fields, to keep off cards
	stopped      set // where refused writes were going, so that a page's own retry is judged too
	unedited     unedited
	last         *action
	cardsShown   int
	neededPerson bool
}

type set map[string]bool

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// New starts a conversation with nothing in scope.
func New(options Options) *Gate {
	g := &Gate{options: options, asking: make(chan struct{}, 1), mode: Act, asker: options.Asker, forbidden: map[string]place{}}
	if options.Mode != "" {
		g.mode = options.Mode
	}
	for _, address := range options.Forbidden {
		g.Forbid(address)
	}
	g.Reset()
	return g
}

// ParseMode reads a mode's name.
func ParseMode(name string) (Mode, error) {
	mode := Mode(strings.ToLower(strings.TrimSpace(name)))
	if mode != Ask && mode != Act && mode != Dev {
		return "", fmt.Errorf("there is no mode %q: use ask, act or dev", name)
	}
	return mode, nil
}

// Mode returns the mode in force.
func (g *Gate) Mode() Mode {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.mode
}

// SetMode changes the mode, even for a call whose card is up.
func (g *Gate) SetMode(mode Mode) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.mode = mode
}

// SetAsker changes who is asked.
func (g *Gate) SetAsker(asker Asker) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asker = asker
}

// OnCommit has notify hear of each commit or POST just before it is let go. ifLost
// is the state to resume from should the process die before the outcome is known.
// If notify fails, the commit is refused.
func (g *Gate) OnCommit(notify func(ifLost State) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.onCommit = notify
}

// NeededPerson reports whether, since the person's last message, something was
// refused only because nobody could be asked.
func (g *Gate) NeededPerson() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.neededPerson
}

// CardsShown counts the cards put to a person, so that a caller can tell whether a check waited for one.
func (g *Gate) CardsShown() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.cardsShown
}
