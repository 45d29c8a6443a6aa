package devlog

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Rule is a style rule that applies to an element.
type Rule struct {
	Selector     string // after the conditions and layers that it lies in
	At           Frame  // without a URL for an inline style or an edit
	Declarations []Declaration
}

// Declaration is one property of a rule.
type Declaration struct {
	Name, Value string
	Remark      string // "invalid" or "overridden"

	important bool
	longhands []string
}

// Cascade reads the answer to CSS.getMatchedStylesForNode: the page's own rules, strongest
// first. sheet gives a style sheet's address, and the line before its first.
func Cascade(matched []byte, sheet func(id string) Frame) []Rule {
	var rules []Rule
	for _, rule := range gjson.GetBytes(matched, "matchedCSSRules.#.rule").Array() {
		if rule.Get("origin").String() == "user-agent" {
			continue
		}
		var within []string
		for _, kind := range [][2]string{{"layers", "@layer "}, {"media", "@media "}, {"containerQueries", "@container "}, {"nestingSelectors", ""}} {
			for _, outer := range rule.Get(kind[0]).Array() {
				if outer.IsObject() {
					outer = outer.Get("text")
				}
				within = append(within, kind[1]+outer.String())
			}
		}
		at := sheet(rule.Get("styleSheetId").String())
		at.Line += int(rule.Get("style.range.startLine").Int()) + 1
		rules = append(rules, Rule{strings.Join(append(within, rule.Get("selectorList.text").String()), " "), at, declarationsOf(rule.Get("style"))})
	}
	rules = append(rules, Rule{Selector: "style attribute", Declarations: declarationsOf(gjson.GetBytes(matched, "inlineStyle"))})
	rules = slices.DeleteFunc(rules, func(rule Rule) bool { return len(rule.Declarations) == 0 })
	slices.Reverse(rules)
	markOverridden(rules)
	return rules
}

func declarationsOf(style gjson.Result) []Declaration {
	properties := style.Get("cssProperties").Array()
	// The browser follows what was written with its own longhands, which have no range.
	if written := style.Get("cssProperties.#(range)#").Array(); len(written) > 0 {
		properties = written
	}
	var declarations []Declaration
	for _, property := range properties {
		if property.Get("disabled").Bool() {
			continue
		}
		d := Declaration{Name: property.Get("name").String(), Value: property.Get("value").String(), important: property.Get("important").Bool()}
		for _, name := range property.Get("longhandProperties.#.name").Array() {
			d.longhands = append(d.longhands, name.String())
		}
		if len(d.longhands) == 0 {
			d.longhands = []string{d.Name}
		}
		if property.Get("parsedOk").Type == gjson.False {
			d.Remark = "invalid"
		}
		declarations = append(declarations, d)
	}
	return declarations
}

func markOverridden(rules []Rule) {
	decided := map[string]bool{}
	for _, important := range []bool{true, false} {
		for _, rule := range rules {
			for i, d := range slices.Backward(rule.Declarations) {
				if d.important != important || d.Remark != "" {
					continue
				}
				if !slices.ContainsFunc(d.longhands, func(name string) bool { return !decided[name] }) {
					rule.Declarations[i].Remark = "overridden"
				}
				for _, name := range d.longhands {
					decided[name] = true
				}
			}
		}
	}
}
