// Package lend is what the CLI verbs, MCP and HTTP have in common: it takes a
// call to the right profile, session and tab, and runs whole tasks.
package lend

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/cdp"
	"yoke/internal/port"
	"yoke/launcher"
)

const (
	longestSessionName = 64
	// mostSessions bounds one client's connections to browsers.
	mostSessions = 256
)

// Options describes a client.
type Options struct {
	// Connect starts or joins a profile's browser.
	Connect func(ctx context.Context, profile string) (*port.Conn, error)
	Default Place // for calls that name no session or no profile
	// Attached says that there is one browser, someone else's, and so no profiles.
	Attached bool
	Routes   Routes

	Gate  gate.Options
	Tools tools.Options // Driver names the client; Connect and Gate are filled in
	// Person says that the calls are typed by hand, so that they ask nothing.
	Person bool
	Brief  bool // it makes one call and leaves
}

// Place is where a call is made. Either part may be empty.
type Place struct {
	Session string `json:"session"`
	Profile string `json:"profile"`
}

// Client is one conversation. It has one gate across all its sessions and
// profiles, so that naming another is no way around what it has read.
type Client struct {
	options Options
	gate    *gate.Gate

	mu       sync.Mutex
	seats    map[Place]*seat
	routedTo map[string]string // by session: the profile that its last address was routed to
	tasks    []*Task
}

// seat is a client's hold on one session in one browser.
type seat struct {
	*tools.Session
	place     Place
	announcer announcer
}

// New returns a client that connects when it is first used.
func New(options Options) *Client {
	options.Gate.Outside = true
	options.Gate.Yes = options.Gate.Yes || options.Person
	return &Client{options: options, gate: gate.New(options.Gate), seats: map[Place]*seat{}, routedTo: map[string]string{}}
}

// Gate returns the conversation's permissions.
func (c *Client) Gate() *gate.Gate { return c.gate }

// Close stops its tasks and lets go of the browsers. Tabs stay as they are.
func (c *Client) Close() {
	for _, task := range c.Tasks() {
		task.Stop()
	}
	c.mu.Lock()
	seats := c.seats
	c.seats = map[Place]*seat{}
	c.mu.Unlock()
	for _, s := range seats {
		s.Close()
	}
}

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == tools.ErrUsage }

// Usagef makes an error that is tools.ErrUsage.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// NeedsPerson reports whether a call failed only for want of a person.
func NeedsPerson(err error) bool {
	if refusal, ok := errors.AsType[*gate.Refusal](err); ok {
		return refusal.NeedsPerson || refusal.HandOver
	}
	// The keeper's refusals arrive as text.
	return errors.Is(err, cdp.ErrYielded) || err != nil && strings.HasPrefix(err.Error(), port.TakenOver)
}

// CheckSessionName reports a name that cannot be shown or stored. An empty one is no session.
func CheckSessionName(name string) error {
	if len(name) > longestSessionName || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return Usagef("a session's name is up to %d printable characters", longestSessionName)
	}
	return nil
}

type profileKey struct{}

// ProfileOf tells an Asker which profile's browser a card is about.
func ProfileOf(ctx context.Context) string {
	profile, _ := ctx.Value(profileKey{}).(string)
	return profile
}

// Call runs one tool.
func (c *Client) Call(ctx context.Context, at Place, tool string, args json.RawMessage) tools.Result {
	if len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	address := addressIn(tool, args)
	s, err := c.seatFor(at, address)
	if err == nil {
		err = s.Check(tool, args)
	}
	if err != nil {
		return tools.Result{Err: err, Summary: tool}
	}
	call := s.Call
	if c.options.Person {
		call = s.CallAsPerson
	}
	finished := s.announcer.begin(tool)
	result := call(context.WithValue(ctx, profileKey{}, s.place.Profile), tool, args)
	finished(result)
	if at.Profile == "" && address != "" && tool != "read" {
		c.Follow(s.place)
	}
	if at.Profile == "" && s.place.Profile != c.options.Default.Profile && result.Text != "" {
		result.Text += "\n(In the profile " + s.place.Profile + ".)"
	}
	return result
}

// Tabs lists a browser's tabs, leaving out the address and title of those that the client may not read.
func (c *Client) Tabs(ctx context.Context, at Place) (port.Tabs, error) {
	s, err := c.seatFor(at, "")
	if err != nil {
		return port.Tabs{}, err
	}
	list, err := s.Tabs(ctx)
	for i, tab := range list.Tabs {
		if list.Tabs[i].Dialog = nil; !c.options.Person && !c.gate.InScope(tab.URL) {
			list.Tabs[i].URL, list.Tabs[i].Title = gate.Site(tab.URL), ""
		}
	}
	return list, err
}

// Frontmost returns the id of the tab that the person is looking at, or "".
func (c *Client) Frontmost(ctx context.Context, at Place) (string, error) {
	s, err := c.seatFor(at, "")
	if err != nil {
		return "", err
	}
	return s.Frontmost(ctx)
}

// End closes a named session's tabs, in the profile named or else in each that it has used.
func (c *Client) End(ctx context.Context, at Place) (closed int, err error) {
	here, err := c.seatFor(at, "")
	if err != nil {
		return 0, err
	}
	if here.place.Session == "" {
		return 0, Usagef("name the session to close: only a named session owns tabs")
	}
	var ending []*seat
	c.mu.Lock()
	for place, s := range c.seats {
		if s == here || at.Profile == "" && place.Session == here.place.Session {
			ending = append(ending, s)
			delete(c.seats, place)
		}
	}
	delete(c.routedTo, here.place.Session)
	c.mu.Unlock()
	for _, s := range ending {
		count, failure := s.End(ctx)
		closed, err = closed+count, errors.Join(err, failure)
		s.Close()
	}
	return closed, err
}

// seatFor returns the seat for a call, which opens address unless that is empty.
func (c *Client) seatFor(at Place, address string) (*seat, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.options.Attached && at.Profile != "" && at.Profile != c.options.Default.Profile {
		return nil, Usagef("yoke is attached to one browser, so there is no profile %q", at.Profile)
	}
	at.Session = cmp.Or(at.Session, c.options.Default.Session)
	if address != "" {
		at.Profile = cmp.Or(at.Profile, c.options.Routes.For(address), c.options.Default.Profile)
	}
	at.Profile = cmp.Or(at.Profile, c.routedTo[at.Session], c.options.Default.Profile)
	if s := c.seats[at]; s != nil {
		return s, nil
	}
	if err := CheckSessionName(at.Session); err != nil {
		return nil, err
	}
	if at.Profile != c.options.Default.Profile {
		if err := launcher.CheckProfile(at.Profile); err != nil {
			return nil, usageError{err}
		}
	}
	if len(c.seats) >= mostSessions {
		return nil, fmt.Errorf("%d sessions are open; close one first", mostSessions)
	}
	s := &seat{place: at}
	options := c.toolOptions(at, port.Identity{Session: at.Session, Outside: !c.options.Person, Brief: c.options.Brief}, &s.announcer)
	options.Gate = c.gate
	s.Session = tools.NewSession(options)
	c.seats[at] = s
	return s, nil
}

func (c *Client) toolOptions(at Place, identity port.Identity, announcer *announcer) tools.Options {
	options := c.options.Tools
	options.Name, options.Driver = at.Session, cmp.Or(at.Session, options.Driver)
	options.Resume = options.Resume || at.Session != ""
	// The caller picks its profile, so only the one that the person picked can start its scope.
	options.Continues = options.Continues || at.Profile != c.options.Default.Profile
	announcer.from = options.Driver
	options.Connect = func(ctx context.Context) (*port.Conn, error) { return c.options.Connect(ctx, at.Profile) }
	options.Joined = func(conn *port.Conn) {
		port.Send(conn.Browser(), port.Identify, identity)
		announcer.conn.Store(conn)
	}
	return options
}
