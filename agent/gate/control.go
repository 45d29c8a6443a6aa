package gate

import (
	"cmp"
	"slices"
	"strings"

	"yoke/cdp"
	"yoke/internal/safetext"
)

// reading is what a call's controls say about what it will do.
type reading struct {
	sure    deed // it commits, so ask before the input
	likely  deed // it commits if it sends a write
	looking bool // it searches, filters or turns a page
}

// The most words that a label has. Longer text is a headline or a row, and only its start counts.
const (
	longestButton = 7
	longestLabel  = 3
)

func (in Intent) lastKey() string {
	if in.Key == " " {
		return "space"
	}
	return strings.ToLower(in.Key[strings.LastIndexByte(in.Key, '+')+1:])
}

func (in Intent) pressesEnter() bool {
	key := in.lastKey()
	return strings.HasSuffix(key, "enter") || key == "return" || key == "\n"
}

func (in Intent) clicks() bool {
	return in.Effect == Activate && (in.Key == "" || in.pressesEnter() || in.lastKey() == "space")
}

// opensUnseen reports whether a key such as Shift+Enter would follow a link or send a
// form in a new tab. The browser starts that load before anything can hold it.
func (in Intent) opensUnseen() bool {
	return strings.Contains(in.Key, "+") && in.clicks() && slices.ContainsFunc(in.Targets, func(target cdp.Control) bool {
		return target.Href != "" || target.Submits || target.EnterSubmits && in.pressesEnter()
	})
}

// leadsTo returns the addresses that the call's links and forms name. Asking about
// them before the input keeps the browser from connecting there early.
func (in Intent) leadsTo() (addresses []string) {
	if !in.clicks() || len(in.Targets) != 1 {
		return nil
	}
	target := in.Targets[0]
	if in.submits() {
		return []string{target.Form.Action}
	}
	return []string{target.Href}
}

func (in Intent) submits() bool {
	return in.clicks() && len(in.Targets) == 1 && in.Targets[0].Form != nil && (in.Targets[0].Submits || in.Targets[0].EnterSubmits && in.pressesEnter())
}

// form returns the form that the input goes to, with the values that it will hold.
func (in Intent) form() cdp.Form {
	var form cdp.Form
	for _, target := range in.Targets {
		if target.Form != nil {
			form = *target.Form
		}
	}
	form.Fields = slices.Clone(form.Fields)
	for i, target := range in.Targets[:min(len(in.Targets), len(in.Values))] {
		at := slices.IndexFunc(form.Fields, func(field cdp.Field) bool { return field.Label == target.Name && !field.Hidden })
		if at < 0 {
			at = len(form.Fields)
			form.Fields = append(form.Fields, cdp.Field{Label: target.Name, Secret: target.Secret})
		}
		form.Fields[at].Value, form.Fields[at].Secret = in.Values[i], cmp.Or(target.Secret, form.Fields[at].Secret)
	}
	for i, field := range form.Fields {
		if field.Secret != "" && field.Value != "" {
			form.Fields[i].Value = hidden
		}
	}
	return form
}

func readControls(in Intent) reading {
	if in.Dialog != "" {
		text := wordsOf(in.Dialog)
		if strings.ContainsAny(in.Dialog, "?？؟") {
			return reading{sure: controlWords().sure(text), likely: controlWords().likely(text)}
		}
		return reading{likely: controlWords().likely(text)}
	}
	all := reading{looking: len(in.Targets) > 0}
	for _, target := range in.Targets {
		one := readControl(in, target)
		if target.Shows != target.Name && target.Shows != "" { // A page may name it one thing and draw another.
			target.Name = target.Shows
			drawn := readControl(in, target)
			one.sure, one.likely = cmp.Or(one.sure, drawn.sure), cmp.Or(one.likely, drawn.likely)
		}
		all = reading{cmp.Or(all.sure, one.sure), cmp.Or(all.likely, one.likely), all.looking && one.looking}
	}
	if key := in.lastKey(); (key == "delete" || key == "backspace") && !slices.ContainsFunc(in.Targets, func(c cdp.Control) bool { return c.Editable }) {
		all.likely = deleting
	}
	return all
}

func readControl(in Intent, target cdp.Control) reading {
	name, vocabulary := wordsOf(target.Name), controlWords()
	looking := target.Role == "searchbox" || target.Search && !changes(name) || looks(name)
	clicks := in.clicks() || in.Effect == Upload && target.Submits
	isField := target.Editable || slices.Contains([]string{"checkbox", "radio", "switch", "combobox", "listbox", "slider", "spinbutton"}, target.Role)

	var found reading
	switch {
	case isField && in.pressesEnter():
		found, looking = readEnter(target, looking)
	case isField:
		if !target.Editable && len(in.Values) == 1 { // A menu of actions may act on being chosen.
			found.likely = readLabel(wordsOf(in.Values[0]), longestLabel).sure
		}
		return reading{likely: found.likely, looking: looking}
	case in.Effect == Upload && !clicks && target.Role != "file":
		return reading{sure: readLabel(name, longestLabel).sure}
	case !clicks:
		return reading{}
	case leadsElsewhere(in, target):
		// A link that only names a deed mostly leads to a page about it.
		found.likely = readLabel(name, longestLabel).likely
		if name.count() < longestLabel && vocabulary.sure(name) == deleting && locate(target.Href).url.RawQuery != "" {
			found.sure = deleting
		}
	case target.Submits || slices.Contains([]string{"button", "link", "menuitem"}, target.Role):
		found = readLabel(name, longestButton)
	case target.Role == "tab" || target.Role == "option" || target.Role == "treeitem" || name.count() > longestLabel:
		found.likely = readLabel(name, longestLabel).sure
	default:
		found = readLabel(name, longestLabel)
	}

	form := in.form()
	filled := slices.ContainsFunc(form.Fields, func(field cdp.Field) bool { return field.Value != "" && !field.Hidden })
	if slices.ContainsFunc(form.Fields, func(field cdp.Field) bool { return field.Secret == "card" && field.Value != "" }) && (target.Submits || isField) {
		found.likely = paying
	}
	isNumber := name.count() == 1 && strings.Trim(string(name), " 0123456789") == ""
	paging := !filled && (isNumber || name.count() == 1 && vocabulary.has("paging", name))
	if looking && found.sure == "" && found.likely == sending {
		found.likely = "" // A search form's button is often just "Submit".
	}
	found.looking = (looking || paging) && found.sure == "" && found.likely == ""
	return found
}

// readEnter reads Enter in a field as a press of its form's button.
func readEnter(field cdp.Control, looksByName bool) (found reading, looking bool) {
	looking = looksByName
	if field.Form != nil {
		submit := wordsOf(field.Form.Submit)
		found, looking = readLabel(submit, longestButton), looking && !changes(submit) || looks(submit)
	}
	isComposer := field.Editable && controlWords().has("composer", wordsOf(field.Name))
	if found.sure == "" && !looking && isComposer && (field.Form == nil || field.Form.Action == "") {
		found.sure = sending
	}
	return found, looking
}

// looks tells "Search" and "Filter" from "Save search" and "Create filter".
func looks(name words) bool {
	return name.count() <= longestButton && controlWords().has("looking", name) && !changes(name)
}

func changes(name words) bool {
	return controlWords().has("changing", name) || controlWords().sure(name) != ""
}

func readLabel(name words, longest int) reading {
	vocabulary := controlWords()
	if vocabulary.has("harmless", name) {
		return reading{likely: vocabulary.sure(name.first(longest))} // As in "Delete history".
	}
	if name.count() > longest {
		if strings.ContainsFunc(string(name), unspaced) {
			return reading{likely: vocabulary.sure(name)}
		}
		name = name.first(2)
	}
	return reading{sure: vocabulary.sure(name), likely: vocabulary.likely(name)}
}

func isChallenge(target cdp.Control) bool {
	frame, name := locate(target.FrameURL), wordsOf(target.Name)
	return target.Editable && name.count() <= longestLabel && strings.Contains(string(name), " captcha ") ||
		target.Role == "checkbox" && controlWords().has("challenge", name) ||
		slices.ContainsFunc(siteLists()["challenge"], func(start string) bool {
			host, path, _ := strings.Cut(start, "/")
			return within(frame.host, host) && strings.HasPrefix(frame.url.Path, "/"+path)
		})
}

// leadsElsewhere tells a real link from one that a script uses as a button.
func leadsElsewhere(in Intent, target cdp.Control) bool {
	to, _, _ := strings.Cut(target.Href, "#")
	here, _, _ := strings.Cut(cmp.Or(target.FrameURL, in.Page), "#")
	return to != here && locate(to).web()
}

// label names the control that sets a call off.
func (in Intent) label() string {
	if len(in.Targets) == 0 {
		return ""
	}
	target := in.Targets[len(in.Targets)-1]
	if target.Editable && in.pressesEnter() && target.Form != nil && target.Form.Submit != "" {
		return target.Form.Submit
	}
	return target.Name
}

// describe is a card's title, made of the browser's own names for things.
func (in Intent) describe(site string) string {
	name := "the page"
	if len(in.Targets) > 0 {
		target := in.Targets[len(in.Targets)-1]
		name = `"` + safetext.Clip(strings.ReplaceAll(safetext.Line(cmp.Or(target.Name, target.Role)), `"`, "'"), 60) + `"`
	}
	var does string
	switch {
	case in.Effect == Open:
		return "Open " + site
	case in.Effect == Script:
		does = "Run a script"
	case in.Effect == PageTool:
		does = "Call the page's tool"
	case in.Effect == Upload:
		does = "Upload to " + name
	case in.Effect == Close:
		does = "Close a tab"
	case in.Effect == Read || in.Effect == Inspect:
		return "Read " + site
	case in.Dialog != "":
		does = "Accept a dialog"
	case in.pressesEnter():
		does = "Press Enter in " + name
	case in.Effect == Enter && len(in.Targets) > 1:
		does = "Fill in a form"
	case in.Effect == Enter:
		does = "Fill in " + name
	case in.Key != "":
		does = "Press a key in " + name
	case in.Effect == Point:
		does = "Point at " + name
	case len(in.Values) > 0 && len(in.Targets) > 1:
		does = "Choose " + name
	case len(in.Targets) > 1:
		does = "Drag to " + name
	default:
		does = "Click " + name
	}
	return does + " on " + site
}

// details lists what the browser holds for the call: where it is, and the form's values.
func (in Intent) details() []Detail {
	var details []Detail
	if in.Dialog != "" {
		details = append(details, Detail{"Dialog", in.Dialog})
	}
	if in.Code != "" {
		details = append(details, Detail{"Code", in.Code})
	}
	form := in.form()
	if action := locate(form.Action); in.submits() && action.web() {
		details = append(details, showAddress("Sends to", action, form)...)
	}
	for _, target := range in.Targets {
		if target.Href != "" && in.clicks() && leadsElsewhere(in, target) {
			details = append(details, showAddress("Leads to", locate(target.Href), form)...)
		}
		if wordsOf(target.Shows).count() > 0 && !strings.Contains(string(wordsOf(target.Name)), string(wordsOf(target.Shows))) {
			details = append(details, Detail{"Drawn as", target.Shows})
		}
		if target.Context != "" && in.Effect == Activate {
			details = append(details, Detail{"Beside", target.Context})
		}
	}
	var unseen []value
	for _, field := range form.Fields {
		switch {
		case field.Hidden:
			unseen = append(unseen, value{name: field.Name, text: field.Value})
		case field.Value != "":
			details = append(details, Detail{labelOf(field), field.Value})
		}
	}
	for _, detail := range showValues(unseen, form) {
		if detail.Value != hidden && in.Effect == Activate {
			details = append(details, Detail{detail.Label + " (hidden)", detail.Value})
		}
	}
	if len(in.Targets) == 0 {
		for _, value := range in.Values {
			details = append(details, Detail{"Text", value})
		}
	}
	return details
}

// labelOf is what a card calls a field.
func labelOf(field cdp.Field) string { return cmp.Or(field.Label, field.Name, "Field") }
