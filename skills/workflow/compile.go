package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"yoke/agent/event"
	"yoke/cdp"
)

// Draft is a compiled workflow that has yet to be saved.
type Draft struct {
	Workflow *Workflow
	Values   map[string]string // what was entered, less the secrets
	Source   string            // what it was made from, if not from a lesson
	Warnings []string
}

// Receipt tells the person what was saved.
func (d *Draft) Receipt(saved *Workflow) string {
	lines := []string{fmt.Sprintf("Saved %s as %s", cmp.Or(d.Source, "the lesson"), saved.Path)}
	for i, step := range saved.Steps {
		lines = append(lines, fmt.Sprintf("%3d. %s", i+1, step))
	}
	lines = append(lines, "Parameters: "+saved.ParameterNames())
	return strings.Join(append(lines, d.Warnings...), "\n")
}

// shortestValue is the length from which a value is recognised inside other text.
const shortestValue = 3

type compiler struct {
	Draft
	tabs    []string // in the order in which steps reach them
	current string
}

// Compile makes a workflow of deeds. start is the page to open if none of them says where it was done.
func Compile(start string, deeds []Deed) (*Draft, error) {
	c := &compiler{Draft: Draft{Workflow: &Workflow{}, Values: map[string]string{}}}
	deeds = withoutDetours(asChoices(afterSignIn(deeds)))
	if i := slices.IndexFunc(deeds, func(d Deed) bool { return d.Trail.Tab != "" }); i < 0 && isWeb(start) {
		c.add(Step{Verb: "go", Subject: c.address(start)})
	} else if i > 0 {
		c.reach(deeds[i])
	}
	for i, deed := range deeds {
		// A page may move on by itself after it has settled.
		if i+1 < len(deeds) && deeds[i+1].Trail.Tab == deed.Trail.Tab && deed.Trail.Tab != "" {
			deed.Trail.To = deeds[i+1].Trail.From
		}
		c.compile(deed)
	}
	switch steps := c.Workflow.Steps; {
	case len(steps) == 0 || len(steps) == 1 && steps[0].Subject == "":
		return nil, errors.New("nothing was done on a web page, so there is nothing to save")
	case len(steps) > MaxSteps:
		return nil, fmt.Errorf("that took %d steps, and a workflow holds at most %d", len(steps), MaxSteps)
	}
	return &c.Draft, nil
}

// afterSignIn starts afresh where the person took the tab to another page before anything was changed.
// That was a sign-in, which most replays will not meet.
func afterSignIn(deeds []Deed) []Deed {
	for i, deed := range deeds {
		if deed.Trail.Wrote {
			break
		}
		if deed.Verb == "hand_over" && (i == 0 || i+1 < len(deeds) && deeds[i+1].Trail.From != deeds[i-1].Trail.To) {
			return afterSignIn(deeds[i+1:])
		}
	}
	return deeds
}

func isWeb(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

func (c *compiler) add(step Step) { c.Workflow.Steps = append(c.Workflow.Steps, step) }

// reach adds the step that gets to a deed's tab, and reports whether that is the deed itself.
func (c *compiler) reach(deed Deed) (done bool) {
	trail := deed.Trail
	if trail.Tab == "" || trail.Tab == c.current {
		return false
	}
	c.current = trail.Tab
	if known := slices.Index(c.tabs, trail.Tab); known >= 0 {
		c.add(Step{Verb: "tab", Subject: strconv.Itoa(known + 1)})
		return false
	}
	step := Step{Verb: "open", Public: trail.Public}
	if c.tabs = append(c.tabs, trail.Tab); len(c.tabs) == 1 {
		step.Verb = "go"
	}
	address, shown := trail.From, trail.From
	if done = deed.Verb == "go"; done {
		address, shown = deed.Subject, trail.To
	}
	if !isWeb(address) {
		address = shown
	}
	step.Subject, step.Expect.Page = c.address(address), c.pagePattern(shown)
	c.add(step)
	return done
}

func (c *compiler) compile(deed Deed) {
	if c.reach(deed) {
		return
	}
	step, trail := deed.Step, deed.Trail
	step.Target, step.Onto = c.target(trail, 0), c.target(trail, 1)
	switch step.Verb {
	case "go", "read":
		if step.Public = step.Verb == "go" && trail.Public; isWeb(step.Subject) {
			step.Subject = c.address(step.Subject)
		}
	case "type", "select", "set", "upload":
		if spot := deed.spot(); step.Value != "" || spot.Secret != "" || step.Verb == "upload" {
			step.Value = c.parameter(cmp.Or(spot.Name, map[string]string{"upload": "File"}[step.Verb]), step.Value, spot.Secret != "")
		}
	case "amend":
		if step.Old != "" {
			step.Old = c.parameter("Old text", step.Old, false)
		}
		if step.Value != "" {
			step.Value = c.parameter("New text", step.Value, false)
		}
	case "paste":
		step.Subject, step.Value = c.parameter("Pasted text", step.Value, false), ""
	case "dialog":
		if step.Value != "" {
			step.Value = c.parameter("Answer", step.Value, false)
		}
	case "wait":
		step.Subject = c.template(step.Subject)
	case "eval":
		c.Warnings = append(c.Warnings, fmt.Sprintf("Step %d keeps a script as it was run, with any values in it.", len(c.Workflow.Steps)+1))
	}
	step.Expect = c.expectation(deed)
	if trail.Opened != "" {
		c.tabs = append(c.tabs, trail.Opened)
	}
	c.add(step)
}

func (c *compiler) expectation(deed Deed) Expect {
	trail := deed.Trail
	// A field's own check is that it holds the value. It sends nothing if it held that before.
	sends := trail.Wrote && trail.Status < http.StatusBadRequest && (!deed.enters() || deed.Submit)
	expect := Expect{Sends: sends, Dialog: trail.Dialog, Tab: trail.Opened != "", Download: trail.Fetched}
	if page := c.pagePattern(trail.To); !trail.Dialog && (sends || deed.Verb == "go" || page != c.pagePattern(trail.From)) {
		expect.Page = page
	}
	expect.Changes = expect == Expect{} && trail.Changed && deed.Verb == "click"
	return expect
}

func (c *compiler) target(trail event.Trail, i int) Target {
	if i >= len(trail.Spots) {
		return Target{}
	}
	t, distinct := c.describe(trail.Spots[i], trail.From)
	if !distinct {
		c.Warnings = append(c.Warnings, fmt.Sprintf("Step %d: nothing tells %s from others like it, so a replay will stop there.", len(c.Workflow.Steps)+1, t))
	}
	return t
}

func (c *compiler) describe(spot cdp.Spot, page string) (Target, bool) {
	t, distinct := targetOf(spot, page, func(text string) bool { return c.isValue(text) != "" })
	// Someone may type "Search" in a field, and that does not rename the form's own controls.
	if isLabel := family(spot.Role) == "field" || spot.Submits; isLabel && c.isValue(t.Name) != "" {
		t.Name = literal(t.Name)
	} else {
		t.Name = c.template(t.Name)
	}
	t.Under, t.Near = c.template(t.Under), c.template(t.Near)
	for i := range t.Row {
		t.Row[i] = c.template(t.Row[i])
	}
	if path := destination(t.Leads + t.To); placeholder().MatchString(t.Name) || c.hidingValues(path) != path || c.isValue(choiceIn(t.Leads+t.To)) != "" {
		distinct = distinct && t.To == ""
		t.Leads, t.To = "", ""
	}
	t.Frame = c.hidingValues(t.Frame)
	return t, distinct
}

// parameter returns the placeholder for a value. One value under one label is one parameter.
func (c *compiler) parameter(label, value string, secret bool) string {
	const mostWords = 4
	if c.template(label) != label && c.isValue(label) == "" {
		label = placeholder().ReplaceAllString(c.template(label), "")
	}
	words := alphanumerics(label)
	stem := cmp.Or(strings.Join(words[:min(len(words), mostWords)], "_"), "value")
	name := stem
	for n := 2; ; n++ {
		p, taken := c.Workflow.parameter(name)
		if !taken {
			break
		}
		if !secret && !p.Secret && c.Values[p.Name] == value {
			return placeholderFor(p.Name)
		}
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	c.Workflow.Parameters = append(c.Workflow.Parameters, Parameter{Name: name, Label: strings.TrimSpace(label), Secret: secret})
	if !secret && value != "" {
		c.Values[name] = value
	}
	return placeholderFor(name)
}

// isValue returns the parameter whose value text is, or "".
func (c *compiler) isValue(text string) string {
	for _, p := range slices.Backward(c.Workflow.Parameters) {
		if value := strings.TrimSpace(c.Values[p.Name]); utf8.RuneCountInString(value) >= shortestValue && strings.EqualFold(value, text) {
			return p.Name
		}
	}
	return ""
}

// literal keeps a page's own braces from passing for a placeholder.
func literal(text string) string {
	return placeholder().ReplaceAllStringFunc(text, func(match string) string { return "{ " + match[1:] })
}

// template puts placeholders where the page repeats what was entered.
func (c *compiler) template(text string) string {
	values := slices.SortedFunc(maps.Values(c.Values), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var choices []string
	for _, value := range values {
		if value = strings.TrimSpace(value); c.isValue(value) != "" && len(value) <= len(text) && utf8.ValidString(value) {
			choices = append(choices, regexp.QuoteMeta(value))
		}
	}
	if text = literal(text); len(choices) == 0 {
		return text
	}
	const edge = `[^\p{Latin}\p{Cyrillic}\p{Greek}\p{N}]`
	known := regexp.MustCompile(`(?i)(^|` + edge + `)(` + strings.Join(choices, "|") + `)($|` + edge + `)`)
	var out strings.Builder
	for at := known.FindStringSubmatchIndex(text); at != nil; at = known.FindStringSubmatchIndex(text) {
		out.WriteString(text[:at[4]] + placeholderFor(c.isValue(text[at[4]:at[5]])))
		text = text[at[5]:]
	}
	return out.String() + text
}

// hidingValues puts * for each part of a path that was made from a value, as the names of new pages are.
func (c *compiler) hidingValues(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		for _, value := range c.Values {
			made, from := spelling(segment), spelling(value)
			whole := len(from) >= shortestValue && strings.Contains(made, from)
			if cutShort := len(made) >= 3*shortestValue && strings.Contains(from, made); i > 0 && (whole || cutShort) {
				segments[i] = "*"
			}
		}
	}
	return strings.Join(segments, "/")
}

func (c *compiler) pagePattern(address string) string {
	if !isWeb(address) {
		return ""
	}
	return literal(c.hidingValues(anyNumber(relative(address, address))))
}

// address keeps a sign-in, and what was searched for, out of an address: the values of its query become parameters.
func (c *compiler) address(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return literal(address)
	}
	segments := strings.Split(parsed.EscapedPath(), "/")
	for i, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil && c.isValue(plain) != "" {
			segments[i] = placeholderFor(c.isValue(plain))
		}
	}
	var query []string
	for pair := range strings.SplitSeq(parsed.RawQuery, "&") {
		key, escaped, _ := strings.Cut(pair, "=")
		value, _ := url.QueryUnescape(escaped) // What cannot be read is left out.
		switch {
		case pair == "" || strings.HasPrefix(key, "utm_"):
		case value == "":
			query = append(query, literal(key)+pair[len(key):len(pair)-len(escaped)])
		case c.isValue(value) != "":
			query = append(query, literal(key)+"="+placeholderFor(c.isValue(value)))
		case key == "action" || key == "veaction": // It names the page, as a path does.
			query = append(query, literal(pair))
		case slices.ContainsFunc([]string{"token", "secret", "pass", "auth", "session", "sig", "apikey"}, func(word string) bool { return strings.Contains(spelling(key), word) }):
			query = append(query, literal(key)+"="+c.parameter(key, "", false))
		default:
			query = append(query, literal(key)+"="+c.parameter(key, value, false))
		}
	}
	address = parsed.Scheme + "://" + parsed.Host + strings.Join(segments, "/")
	if len(query) > 0 {
		address += "?" + strings.Join(query, "&")
	}
	if fragment := parsed.EscapedFragment(); fragment != "" && !strings.Contains(fragment, "=") {
		address += "#" + c.template(fragment)
	}
	return address
}
