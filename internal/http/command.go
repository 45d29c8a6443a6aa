package http

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"yoke/agent/gate"
	"yoke/agent/tools"
	"yoke/internal/lend"
	"yoke/internal/port"
)

// command is the body of POST /command. Its action is a tool's name, or one of agent-webbridge's.
type command struct {
	lend.Place
	Action string                     `json:"action"`
	Args   map[string]json.RawMessage `json:"args"`
	TabID  json.RawMessage            `json:"tabId"`

	client *lend.Client
}

func (s *server) command(w http.ResponseWriter, r *http.Request) {
	c := command{Args: map[string]json.RawMessage{}}
	if !readBody(w, r, &c) {
		return
	}
	var data object
	var err error
	if c.Action == "" {
		err = lend.Usagef("action is missing; GET /tools lists them")
	} else if c.client, err = s.client(c.Session); err == nil {
		data, err = c.run(r.Context())
	}
	if err != nil {
		body := failure(err)
		if text, _ := data["text"].(string); text != "" {
			body["data"] = data // What the page did, or shows now.
		}
		reply(w, statusOf(err), body)
		return
	}
	data["success"] = true
	body := object{"ok": true, "data": data}
	for _, name := range []string{"tabs", "closed"} { // agent-webbridge has these at the top.
		if value, ok := data[name]; ok {
			body[name], body["success"] = value, true
		}
	}
	if c.Action == "close_session" {
		s.forget(c.client)
	}
	reply(w, http.StatusOK, body)
}

func (c *command) run(ctx context.Context) (object, error) {
	if c.Args == nil {
		c.Args = map[string]json.RawMessage{}
	}
	if c.TabID != nil {
		c.Args["tab"] = c.TabID
	}
	for theirs, ours := range map[string]string{"tabId": "tab", "_tabId": "tab", "selector": "ref", "files": "paths", "requestId": "id"} {
		if value, ok := c.Args[theirs]; ok {
			c.Args[ours] = value
		}
	}
	switch c.Action {
	case "navigate":
		if string(c.Args["newTab"]) == "true" && c.text("url") != "" {
			return c.call(ctx, "tabs", object{"action": "new"})
		}
	case "snapshot":
		data, err := c.call(ctx, "snapshot", nil)
		data["tree"] = data["text"]
		return data, err
	case "trusted_click":
		return c.call(ctx, "click", nil)
	case "fill":
		if c.Args["fields"] == nil && c.Args["ref"] != nil && c.Args["value"] != nil {
			return c.call(ctx, "fill", object{"fields": []object{{"ref": c.Args["ref"], "value": c.Args["value"]}}})
		}
	case "evaluate":
		return c.call(ctx, "eval", nil)
	case "screenshot":
		return c.save(ctx, "screenshot", cmp.Or(c.text("format"), "png"))
	case "pdf", "save_as_pdf":
		return c.save(ctx, "pdf", "pdf")
	case "list_tabs":
		return c.listTabs(ctx)
	case "find_tab":
		return c.findTab(ctx)
	case "close_tab":
		data, err := c.call(ctx, "tabs", object{"action": "close"})
		data["closed"] = err == nil
		return data, err
	case "close_session":
		closed, err := c.client.End(ctx, c.Place)
		return object{"closed": closed}, err
	}
	return c.call(ctx, c.Action, nil)
}

func (c *command) text(name string) (text string) {
	_ = json.Unmarshal(c.Args[name], &text) // Anything else is no text.
	return text
}

func (c *command) result(ctx context.Context, tool string, more object) tools.Result {
	args := object{}
	for name, value := range c.Args {
		args[name] = value
	}
	maps.Copy(args, more)
	encoded, err := json.Marshal(args)
	if err != nil {
		return tools.Result{Err: err}
	}
	return c.client.Call(ctx, c.Place, tool, encoded)
}

func (c *command) call(ctx context.Context, tool string, more object) (object, error) {
	result := c.result(ctx, tool, more)
	return dataOf(result), result.Err
}

func dataOf(result tools.Result) object {
	data := object{"text": result.Text}
	if page := result.Page; page.Tab != "" {
		data["tab"], data["tabId"], data["url"], data["title"] = page.Tab, tabNumber(page.Tab), page.URL, page.Title
	}
	if value := result.Value; value != nil && result.Err == nil {
		if data["type"], data["value"] = value.Type, value.Text; value.Type == "undefined" {
			data["value"] = nil
		} else if (value.Type != "string" || value.Text == `""`) && json.Valid([]byte(value.Text)) {
			data["value"] = json.RawMessage(value.Text)
		}
	}
	return data
}

func tabNumber(id string) int {
	number, _ := strconv.Atoi(strings.TrimPrefix(id, "t")) // The keeper made it.
	return number
}

// save writes a picture or a PDF to the path given, or else to the temporary folder.
func (c *command) save(ctx context.Context, tool, format string) (object, error) {
	if c.Args["ref"] != nil {
		return nil, lend.Usagef("%s takes no selector: it holds the screen or, with full, the page", c.Action)
	}
	file := c.text("path")
	path, err := c.client.Writable(cmp.Or(file, filepath.Join(os.TempDir(), "yoke-"+tool+"."+format)))
	if err != nil {
		return nil, err
	}
	result := c.result(ctx, tool, nil)
	if result.Err != nil {
		return dataOf(result), result.Err
	}
	if file != "" {
		file = path
	}
	if path, err = lend.Save(result, file, path); err != nil {
		return nil, err
	}
	saved, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	data := dataOf(result)
	switch data["path"], data["sizeBytes"] = path, saved.Size(); {
	case tool == "pdf":
		data["format"], data["mimeType"] = "pdf", "application/pdf"
	case strings.EqualFold(filepath.Ext(path), ".png"):
		data["format"], data["mimeType"] = "png", "image/png"
	default:
		data["format"], data["mimeType"] = "jpeg", "image/jpeg"
	}
	return data, nil
}

func (c *command) listTabs(ctx context.Context) (object, error) {
	list, err := c.client.Tabs(ctx, c.Place)
	tabs := []object{}
	for _, tab := range list.Tabs {
		if c.Session == "" || c.holds(tab) {
			tabs = append(tabs, object{
				"tab": tab.ID, "tabId": tabNumber(tab.ID), "url": tab.URL, "title": tab.Title,
				"active": tab.TargetID == list.Current, "session": tab.Owner,
			})
		}
	}
	return object{"tabs": tabs}, err
}

func (c *command) holds(tab port.Tab) bool {
	return tab.Owner == c.Session || tab.Borrower == c.Session
}

// findTab selects a tab by its address, the session's own first, or with active the one in front.
func (c *command) findTab(ctx context.Context) (object, error) {
	wanted, inFront := withoutScheme(c.text("url")), string(c.Args["active"]) == "true"
	if wanted == "" && !inFront {
		return nil, lend.Usagef("give url, or active")
	}
	list, err := c.client.Tabs(ctx, c.Place)
	front := ""
	if inFront && err == nil {
		front, err = c.client.Frontmost(ctx, c.Place)
	}
	if err != nil {
		return nil, err
	}
	var found port.Tab
	for _, tab := range list.Tabs {
		// Of a tab that may not be read yet, the list has only the site.
		matches := strings.HasPrefix(withoutScheme(tab.URL), wanted) || tab.URL == gate.Site("https://"+wanted)
		if matches && (!inFront || tab.ID == front) && (found.ID == "" || c.holds(tab) && !c.holds(found)) {
			found = tab
		}
	}
	if found.ID == "" {
		return nil, errors.New("no open tab found at that address; use navigate with newTab")
	}
	return c.call(ctx, "tabs", object{"action": "select", "tab": found.ID, "url": ""})
}

func withoutScheme(address string) string {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	return strings.TrimPrefix(address, "www.")
}
