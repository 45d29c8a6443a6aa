package launcher_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/tidwall/gjson"

	"yoke/internal/port"
	"yoke/internal/testkit"
	"yoke/launcher"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type args = map[string]any

// client is a front end that speaks the bare protocol.
type client struct {
	*port.Conn
	t      testing.TB
	events chan *port.Event
}

func connect(t testing.TB, browser launcher.Options) *client {
	t.Helper()
	c := &client{Conn: testkit.Connect(t, browser), t: t, events: make(chan *port.Event, 1000)}
	c.Listen(func(event *port.Event) {
		select {
		case c.events <- event:
		default:
		}
	})
	return c
}

func send(s port.Session, method string, params args) port.Reply[jsonv2.Value] {
	return port.Send(s, cdp.Command[args, jsonv2.Value]{Method: method}, params)
}

func (c *client) do(s port.Session, method string, params args) gjson.Result {
	c.t.Helper()
	result, err := send(s, method, params).Wait(testkit.Context(c.t))
	if err != nil {
		c.t.Fatalf("%s: %v", method, err)
	}
	return gjson.ParseBytes(result)
}

func must[P, R any](c *client, command cdp.Command[P, R], params P) R {
	c.t.Helper()
	result, err := try(c, command, params)
	if err != nil {
		c.t.Fatalf("%s: %v", command.Method, err)
	}
	return result
}

func try[P, R any](c *client, command cdp.Command[P, R], params P) (R, error) {
	return port.Call(testkit.Context(c.t), c.Browser(), command, params)
}

// await returns the parameters of the next event of this kind.
func (c *client) await(method string) gjson.Result {
	c.t.Helper()
	ctx := testkit.Context(c.t)
	for {
		select {
		case event := <-c.events:
			if string(event.Method) == method {
				return gjson.ParseBytes(event.Params)
			}
		case <-ctx.Done():
			c.t.Fatalf("no %s came", method)
		}
	}
}

func (c *client) awaitClosed() {
	c.t.Helper()
	select {
	case <-c.Done():
	case <-testkit.Context(c.t).Done():
		c.t.Fatal("the connection stayed open")
	}
}

// suspendAt makes the client stop reading at its first event of this kind, as a stopped process does.
func (c *client) suspendAt(method string) {
	ctx := c.t.Context()
	c.Listen(func(event *port.Event) {
		if string(event.Method) == method {
			<-ctx.Done()
		}
	})
}

func (c *client) newTab() target.ID {
	c.t.Helper()
	return target.ID(c.do(c.Browser(), "Target.createTarget", args{"url": "about:blank"}).Get("targetId").Str)
}

func (c *client) attach(tab target.ID) port.Session {
	c.t.Helper()
	attached := c.do(c.Browser(), "Target.attachToTarget", args{"targetId": tab, "flatten": true})
	return c.Session(target.SessionID(attached.Get("sessionId").Str))
}

func (c *client) load(page port.Session, url string) {
	c.t.Helper()
	c.do(page, "Page.navigate", args{"url": url})
	c.eval(page, `new Promise(done => document.readyState == "complete" ? done() : addEventListener("load", done))`)
}

func (c *client) open(url string) (target.ID, port.Session) {
	c.t.Helper()
	tab := c.newTab()
	page := c.attach(tab)
	c.load(page, url)
	return tab, page
}

func evaluation(code string) args {
	return args{"expression": code, "awaitPromise": true, "returnByValue": true, "userGesture": true}
}

func (c *client) eval(page port.Session, code string) string {
	c.t.Helper()
	result := c.do(page, "Runtime.evaluate", evaluation(code))
	if thrown := result.Get("exceptionDetails"); thrown.Exists() {
		c.t.Fatalf("%s: %s", code, thrown)
	}
	return result.Get("result.value").String()
}

// tab returns the keeper's view of a tab; it is empty if the tab is not open.
func (c *client) tab(id target.ID) port.Tab {
	c.t.Helper()
	for _, tab := range must(c, port.GetTabs, cdp.Empty{}).Tabs {
		if tab.TargetID == id {
			return tab
		}
	}
	return port.Tab{}
}

func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func failsWith(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}
