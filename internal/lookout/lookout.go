// Package lookout is a front end's own line to the browser, which drives no
// tab: it lists tabs, and carries other clients' actions and approval cards to a person.
package lookout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"yoke/agent/event"
	"yoke/agent/gate"
	engine "yoke/cdp"
	"yoke/internal/port"
	"yoke/launcher"
)

const callLimit = 15 * time.Second

// Link describes a browser that is being watched.
type Link struct {
	Notice   string // what to tell the person, as on first start
	Headless bool
	// CanReopen says that the browser is headless although it could have a window.
	CanReopen bool
	// HeadlessAsked says that the person wanted no window.
	HeadlessAsked bool
	Closed        <-chan struct{}
}

// Listener hears what other clients and the tabs do. Its functions must not wait on the Lookout.
type Listener struct {
	Asked    func(port.Question)
	Answered func(id string)
	Did      func(client string, e event.Event)
	Moved    func() // a tab has gone to another page, or has closed
}

func (l Listener) hear(e *port.Event) {
	if method := string(e.Method); method == target.TargetInfoChanged.Method || method == target.TargetDestroyed.Method {
		l.Moved()
	} else if question, ok := port.Decode(e, port.Asked); ok {
		l.Asked(question)
	} else if answer, ok := port.Decode(e, port.Answered); ok {
		l.Answered(answer.ID)
	} else if published, ok := port.Decode(e, port.Published); ok {
		if did, err := event.Unmarshal(published.Event); err == nil { // Another version of yoke may know other events.
			l.Did(published.From, did)
		}
	}
}

// Lookout watches one browser. It is safe for concurrent use.
type Lookout struct {
	options launcher.Options

	mu   sync.Mutex
	conn *port.Conn
}

// New returns a Lookout that has not connected yet.
func New(options launcher.Options) *Lookout { return &Lookout{options: options} }

// Watch starts or joins the browser, and tells listener of other clients until Link.Closed.
func (l *Lookout) Watch(ctx context.Context, listener Listener) (Link, error) {
	conn, started, err := launcher.Connect(ctx, l.options)
	if err != nil {
		return Link{}, err
	}
	l.replace(conn)
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		l.stayConnected(context.WithoutCancel(ctx), conn, listener)
	}()
	return Link{
		Notice: started.Notice, Headless: started.Headless, Closed: closed,
		CanReopen: started.Headless && l.options.Attach == "" && launcher.HasDisplay(), HeadlessAsked: l.options.Headless,
	}, l.subscribe(ctx, conn, listener)
}

// stayConnected replaces a connection that drops, until the browser has gone or the watch has ended.
func (l *Lookout) stayConnected(ctx context.Context, conn *port.Conn, listener Listener) {
	for {
		<-conn.Done()
		dialling, cancel := context.WithTimeout(ctx, callLimit)
		next, err := conn.Redial(dialling)
		if cancel(); err != nil {
			return
		}
		l.mu.Lock()
		wanted := l.conn == conn
		if wanted {
			l.conn = next
		}
		l.mu.Unlock()
		if conn = next; !wanted || l.subscribe(ctx, conn, listener) != nil {
			conn.Close()
			return
		}
	}
}

func (l *Lookout) subscribe(ctx context.Context, conn *port.Conn, listener Listener) error {
	conn.Listen(listener.hear)
	if _, err := call(ctx, l, port.Subscribe, port.SubscribeParams{Answers: true}); err != nil {
		return err
	}
	port.Send(conn.Browser(), target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true, Filter: target.Filter{{Type: "page"}}})
	waiting, err := call(ctx, l, port.GetQuestions, cdp.Empty{})
	for _, question := range waiting.Questions {
		listener.Asked(question)
	}
	return err
}

func (l *Lookout) replace(conn *port.Conn) {
	l.mu.Lock()
	old := l.conn
	l.conn = conn
	l.mu.Unlock()
	if old != nil {
		old.Close()
	}
}

// Close ends the watch. The browser stays as it is.
func (l *Lookout) Close() { l.replace(nil) }

// Conn is the connection that Watch made.
func (l *Lookout) Conn() (*port.Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil {
		return nil, port.ErrClosed
	}
	return l.conn, nil
}

func call[P, R any](ctx context.Context, l *Lookout, command cdp.Command[P, R], params P) (result R, err error) {
	conn, err := l.Conn()
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, callLimit, errors.New("the browser did not answer in time"))
	defer cancel()
	return port.Call(ctx, conn.Browser(), command, params)
}

// Answer settles another client's question.
func (l *Lookout) Answer(ctx context.Context, id string, answer gate.Answer) error {
	_, err := call(ctx, l, port.AnswerQuestion, port.Answer{ID: id, Choice: string(answer)})
	return err
}

// Tabs lists the open tabs, oldest first.
func (l *Lookout) Tabs(ctx context.Context) ([]port.Tab, error) {
	open, err := call(ctx, l, port.GetTabs, cdp.Empty{})
	for i, tab := range open.Tabs {
		open.Tabs[i].Title = engine.WithoutTitlePrefix(tab.Title)
	}
	return open.Tabs, err
}

// Front is the tab that the person is looking at. It is "" when the browser
// does not say, or names several, as it does with several windows. The
// browser is asked, not the pages, which could each claim to be in front.
func (l *Lookout) Front(ctx context.Context) (string, error) {
	strip, err := call(ctx, l, target.GetTargets, target.GetTargetsParams{Filter: target.Filter{{Type: "tab"}}})
	if err != nil {
		return "", err
	}
	tabs, err := l.Tabs(ctx)
	var front []string
	for _, info := range strip.TargetInfos {
		var state struct {
			Active bool `json:"tabActive"`
		}
		if json.Unmarshal(info.EmbedderData, &state) != nil || !state.Active {
			continue
		}
		for _, tab := range tabs {
			if tab.Context == "" && tab.URL == info.URL {
				front = append(front, tab.ID)
			}
		}
	}
	if len(front) != 1 {
		return "", err
	}
	return front[0], nil
}

// Reopen gives a headless browser a window. Watch must be called again.
func (l *Lookout) Reopen(ctx context.Context) error {
	conn, err := launcher.Reopen(ctx, l.options)
	if err == nil {
		l.replace(conn)
	}
	return err
}

// Press does what one of the page's buttons does, to whoever drives a tab.
func (l *Lookout) Press(ctx context.Context, id string, button port.Button) error {
	tabs, err := l.Tabs(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tabs, func(tab port.Tab) bool { return tab.ID == id })
	if i < 0 {
		return fmt.Errorf("tab %s has been closed", id)
	}
	_, err = call(ctx, l, port.Press, port.PressParams{TargetID: tabs[i].TargetID, Button: button})
	return err
}
