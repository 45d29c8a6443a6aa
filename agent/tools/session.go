package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"yoke/agent/gate"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/skills"
)

const (
	defaultViewTokens = 4000
	// restAfter is how long a tab that no run is working in stays driven after a call.
	restAfter = 15 * time.Second
)

// Options describes a conversation's hold on the browser.
type Options struct {
	Connect func(context.Context) (*port.Conn, error)
	Joined  func(*port.Conn) // if set, is given each connection before it is used
	Gate    *gate.Gate
	Driver  string // its name in the overlay and to other clients

	ViewTokens int           // the budget of a view; 0 suits a large model
	Timeout    time.Duration // for each action
	SearchURL  string        // the search engine, with %s for the query
	Downloads  string        // where PDFs are saved
	Skills     *skills.Library
	// Resume starts in the tab that the last hand-typed command used, not the one in front.
	Resume bool
	// ReturnsPDF leaves the saving of a PDF to the caller.
	ReturnsPDF bool
	// Name makes it a named session, which keeps to the tabs that it opened or was lent.
	// Joined must have told the keeper the same name.
	Name string
	// Continues says that the gate's scope has begun already, so the first tab adds nothing to it.
	Continues bool
	// Background keeps to tabs of its own, behind the person's, and closes them at Close.
	Background bool

	// Signal hears what the person does in a driven tab, and must not block. Without
	// it, a take-over lasts until the person presses Resume in the page.
	Signal func(cdp.Signal)
	Host   Host // the agent, for the tools that speak to it
}

// Session is one conversation's way to the browser. It is safe for concurrent
// use: calls on different tabs run side by side, and calls on one tab in turn.
type Session struct {
	options    Options
	connecting sync.Mutex // also held while the first tab is picked

	mu       sync.Mutex
	browser  *cdp.Browser
	current  *cdp.Tab
	private  *cdp.Tab   // the latest current tab that has the person's cookies
	earlier  []*cdp.Tab // the tabs that were current before, oldest first
	presence cdp.Presence
	resting  map[*cdp.Tab]*time.Timer
	begun    bool

	keyboardKept        context.Context // ends when the person takes over, or the window is raised on purpose
	stopKeepingKeyboard context.CancelFunc
}

// NewSession returns a session that connects when it is first used, and again if the browser has closed.
func NewSession(options Options) *Session {
	options.Driver = cmp.Or(options.Driver, "yoke")
	s := &Session{options: options, resting: map[*cdp.Tab]*time.Timer{}, begun: options.Continues || options.Name != ""}
	s.keyboardKept, s.stopKeepingKeyboard = context.WithCancel(context.Background())
	return s
}

// Close lets go of the browser, and leaves its tabs as they are.
func (s *Session) Close() {
	s.mu.Lock()
	b := s.browser
	s.browser, s.current, s.private = nil, nil, nil
	for _, timer := range s.resting {
		timer.Stop()
	}
	s.mu.Unlock()
	if b != nil {
		s.closeOwnTabs(b)
		b.Close()
	}
}

// SetViewTokens changes the budget of a view.
func (s *Session) SetViewTokens(tokens int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.ViewTokens = tokens
}

func (s *Session) viewTokens() (tokens int, limited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.options.ViewTokens, defaultViewTokens), s.options.ViewTokens != 0
}

// signal runs on the connection's reader.
func (s *Session) signal(signal cdp.Signal) {
	s.releaseKeyboard()
	tab := signal.Tab
	switch {
	case s.options.Signal == nil && signal.Kind == cdp.ResumePressed:
		go func() { // It ends at once: the tab is engaged already.
			_ = tab.Show(context.Background(), s.atWork())
			s.rest(tab, restAfter)
		}()
	case s.options.Signal == nil:
	case signal.Kind == cdp.PersonNavigated && tab.Presence() != cdp.Yielded:
		tab.Yield()
		s.options.Signal(cdp.Signal{Kind: cdp.PersonActed, Detail: "opened another address", Tab: tab})
	default:
		s.options.Signal(signal)
	}
}

func (s *Session) atWork() cdp.Presence {
	if s.options.Gate.Mode() == gate.Ask {
		return cdp.Reading
	}
	return cdp.Driving
}

// Show says who has the current tab, until it is called again. Idle lets go of every tab.
func (s *Session) Show(ctx context.Context, presence cdp.Presence) error {
	if presence == cdp.Yielded {
		s.releaseKeyboard()
	}
	var current *cdp.Tab
	if presence != cdp.Idle {
		var err error
		if current, err = s.currentTab(ctx); err != nil {
			return err
		}
	}
	s.mu.Lock()
	s.presence = presence
	b := s.browser
	s.mu.Unlock()
	if b == nil {
		return nil
	}
	for _, tab := range b.Attached() {
		if tab == current || tab.Presence() != cdp.Idle {
			if err := tab.Show(ctx, presence); err != nil {
				return err
			}
		}
	}
	return nil
}

// engage takes a tab for one call.
func (s *Session) engage(ctx context.Context, tab *cdp.Tab, byPerson bool) error {
	s.mu.Lock()
	if timer := s.resting[tab]; timer != nil {
		timer.Stop()
	}
	yielded := s.presence == cdp.Yielded || tab.Presence() == cdp.Yielded
	s.mu.Unlock()
	switch {
	case yielded && byPerson:
		return tab.Show(ctx, cdp.Yielded)
	case yielded:
		return cdp.ErrYielded
	}
	return tab.Show(ctx, s.atWork())
}

// rest gives a tab back after a while, unless a run is working in it by then.
func (s *Session) rest(tab *cdp.Tab, after time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if timer := s.resting[tab]; timer != nil {
		timer.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		ctx, cancel := context.WithTimeout(context.Background(), restAfter)
		defer cancel()
		release, err := tab.Take(ctx)
		if err != nil {
			return // The call that has the tab will rest it.
		}
		defer release()
		s.mu.Lock()
		kept := s.resting[tab] != timer || tab == s.current && s.presence != cdp.Idle
		if s.resting[tab] == timer {
			delete(s.resting, tab)
		}
		s.mu.Unlock()
		if awaitsResume := s.options.Signal == nil && tab.Presence() == cdp.Yielded; !kept && !awaitsResume {
			_ = tab.Show(ctx, cdp.Idle) // Going idle does not fail.
		}
	})
	s.resting[tab] = timer
}

// Page says what the current tab shows. It is for the person, and passes no gate.
func (s *Session) Page(ctx context.Context) (cdp.Page, error) {
	tab, err := s.currentTab(ctx)
	if err != nil {
		return cdp.Page{}, err
	}
	const patience = time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	page, _ := tab.Refresh(ctx) // A page that cannot answer is as it was last seen.
	return page, nil
}

// Open shows an address that the person gave, in a new tab unless the current one is blank.
func (s *Session) Open(ctx context.Context, address string) error {
	tab, err := s.currentTab(ctx)
	if err != nil {
		return err
	}
	st := open(address)
	st.tab.fresh = gate.Site(tab.Page().URL) != ""
	st.look = func(context.Context, *call) (cdp.Sight, error) { return cdp.Sight{}, nil }
	if err := s.carryOut(ctx, Lookup("navigate"), st, true).Err; err != nil || !st.tab.fresh {
		return err
	}
	return s.Raise(ctx)
}

// Raise brings the current tab and its window to the front.
func (s *Session) Raise(ctx context.Context) error {
	tab, err := s.currentTab(ctx)
	if err != nil || s.options.Background {
		return err
	}
	s.releaseKeyboard()
	return tab.Raise(ctx)
}

// Frontmost returns the id of the tab that the person is looking at, or "".
func (s *Session) Frontmost(ctx context.Context) (string, error) {
	b, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	list, err := b.Tabs(ctx)
	tab, _ := b.Frontmost(ctx, list.Tabs)
	return tab.ID, err
}

// currentTab returns the tab that calls work in, and picks one if there is none.
func (s *Session) currentTab(ctx context.Context) (*cdp.Tab, error) {
	b, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	s.connecting.Lock()
	defer s.connecting.Unlock()
	s.mu.Lock()
	tab, running := s.current, s.presence != cdp.Idle
	s.mu.Unlock()
	// During a run a closed tab is reported, never swapped for one of the person's.
	if tab != nil && (!tab.Closed() || running || s.options.Signal == nil) {
		return tab, nil
	}
	if tab, err = s.firstTab(ctx, b); err != nil {
		return nil, err
	}
	s.makeCurrent(tab)
	return tab, nil
}

func (s *Session) firstTab(ctx context.Context, b *cdp.Browser) (*cdp.Tab, error) {
	if s.options.Background {
		return b.NewTab(ctx, false)
	}
	list, err := b.Tabs(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(list.Tabs, func(tab port.Tab) bool { return tab.TargetID == list.Current }); i >= 0 && s.options.Resume {
		return b.Attach(ctx, list.Tabs[i])
	}
	if s.options.Name != "" {
		if own := s.ownedAmong(list.Tabs); len(own) > 0 {
			return b.Attach(ctx, own[len(own)-1])
		}
		return b.NewTab(ctx, false)
	}
	if front, ok := b.Frontmost(ctx, list.Tabs); ok && front.Driver == "" && (front.Owner == "" || s.options.Host != nil) {
		tab, err := b.Attach(ctx, front)
		if err != nil {
			return nil, err
		}
		// Two clients that start together must not both settle on one tab.
		if tab.Reserve(ctx) == nil {
			s.rest(tab, restAfter)
			return tab, nil
		}
	}
	return b.NewTab(ctx, false)
}

func (s *Session) makeCurrent(tab *cdp.Tab) {
	s.mu.Lock()
	previous, b := s.current, s.browser
	if s.current = tab; !tab.Public() {
		s.private = tab
	}
	if previous != nil && previous != tab {
		s.earlier = append(slices.DeleteFunc(s.earlier, func(other *cdp.Tab) bool { return other == previous || other.Closed() }), previous)
	}
	first := !s.begun
	s.begun = true
	s.mu.Unlock()
	if first && s.options.Host == nil {
		// Outside clients have no message from the person to start their scope.
		s.options.Gate.Begin(tab.Page().URL, "")
	}
	if previous != nil && previous != tab {
		s.rest(previous, restAfter)
	}
	if b != nil && previous != tab && !tab.Public() && !s.options.Background {
		port.Send(b.Conn().Browser(), port.SetCurrent, port.TabParams{TargetID: tab.Target()})
	}
}

// tabChoice says where a step runs. The zero value is the current tab.
type tabChoice struct {
	id      string
	fresh   bool // a new tab
	public  bool // without cookies
	private bool // with them, even if the current tab has none
	keep    bool // it becomes the current tab
	aside   bool // it is closed afterwards
	close   bool // closing it is the step
}

// existingTab returns the open tab that a choice names, or nil if it takes a new one.
func (s *Session) existingTab(ctx context.Context, choice tabChoice) (*cdp.Tab, error) {
	if choice.close && s.options.Name != "" {
		return s.ownTab(ctx, choice.id)
	}
	if choice.id != "" {
		return s.tabByID(ctx, choice.id)
	}
	if choice.fresh && s.options.Name != "" {
		return nil, nil //nolint:nilnil // As below. Picking a current tab first would leave a blank one behind.
	}
	tab, err := s.currentTab(ctx)
	if err != nil || choice.fresh {
		return nil, err
	}
	if choice.private && tab.Public() {
		s.mu.Lock()
		tab = s.private
		s.mu.Unlock()
	}
	if tab == nil || choice.public && !tab.Public() || (choice.public || choice.private) && tab.Closed() {
		return nil, nil //nolint:nilnil // No tab and no error: the step takes a new one.
	}
	return tab, nil
}

func (s *Session) tabByID(ctx context.Context, id string) (*cdp.Tab, error) {
	b, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	id = tabID(id)
	for _, tab := range b.Attached() {
		if tab.Page().Tab == id {
			return tab, nil
		}
	}
	list, err := b.Tabs(ctx)
	if err != nil {
		return nil, err
	}
	for _, tab := range list.Tabs {
		if tab.ID == id && s.options.Background {
			return nil, errors.New(id + " is the person's tab; open its address in a tab of your own")
		} else if tab.ID == id {
			if err := s.borrow(ctx, b, tab); err != nil {
				return nil, err
			}
			return b.Attach(ctx, tab)
		}
	}
	return nil, usagef("there is no tab %q; list the tabs to see their ids", id)
}
