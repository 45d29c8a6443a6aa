package workflow

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"yoke/cdp"
)

// Target says which control a step acts on. Row, To and Frame must hold, and so must Under
// unless Leads does. Near and Leads are evidence.
type Target struct {
	Role  string   `json:"role,omitempty"`
	Name  string   `json:"name"`
	Row   []string `json:"row,omitempty"`   // whole texts of its row
	Under string   `json:"under,omitempty"` // its heading
	Near  string   `json:"near,omitempty"`  // its heading, when it was the only control of its name
	Leads string   `json:"leads,omitempty"` // a link's path, or a form's path and the control's name in it
	To    string   `json:"to,omitempty"`    // Leads, when only that told it from its twins
	Frame string   `json:"frame,omitempty"`
	Any   bool     `json:"any,omitempty"` // several buttons that send one form are as good as one

	particular bool // its name came from a parameter, so it names an item and has no rewording
}

func (t Target) String() string {
	if role, _ := parseHeading(t.Name); t.Role == "" && role == "" && !strings.HasPrefix(t.Name, `"`) {
		return t.Name
	}
	return strings.TrimSpace(t.Role + ` "` + t.Name + `"`)
}

func (t Target) texts() []string { return append([]string{t.Name, t.Under, t.Near}, t.Row...) }

func (t Target) with(values map[string]string) Target {
	t.particular, t.Row = placeholder().MatchString(t.Name), slices.Clone(t.Row)
	for _, text := range []*string{&t.Name, &t.Under, &t.Near} {
		*text = expand(*text, values, asText)
	}
	for i := range t.Row {
		t.Row[i] = expand(t.Row[i], values, asText)
	}
	return t
}

// described is the target in words, for a person or a model.
func (t Target) described() string {
	words := t.String()
	if len(t.Row) > 0 {
		words += fmt.Sprintf(" in the row of %q", strings.Join(t.Row, ", "))
	}
	if t.Under != "" {
		words += fmt.Sprintf(" under %q", t.Under)
	}
	return words
}

// family groups the roles that a restyling swaps for each other.
func family(role string) string {
	switch role {
	case "button", "link", "clickable", "menuitem", "tab", "option", "item", "treeitem", "hoverable", "draggable":
		return "pressed"
	case "textbox", "searchbox", "combobox", "spinbutton", "listbox":
		return "field"
	case "checkbox", "switch", "menuitemcheckbox":
		return "toggle"
	case "menuitemradio":
		return "radio"
	}
	return role
}

// relative drops an address's query, which may hold a token, and its origin if that is the page's.
func relative(address, page string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		scheme, _, _ := strings.Cut(address, ":")
		return scheme
	}
	path := cmp.Or(parsed.Path, "/")
	if base, err := url.Parse(page); err == nil && base.Host == parsed.Host {
		return path
	}
	return parsed.Host + path
}

// anyNumber makes a path fit every item of its kind.
func anyNumber(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if i > 0 && strings.ContainsFunc(segment, unicode.IsDigit) {
			segments[i] = "*"
		}
	}
	return strings.Join(segments, "/")
}

// leadsOf is Target.Leads for a spot. A form's has a #, and a link's has none.
func leadsOf(spot cdp.Spot, page string) string {
	address, name, _ := strings.Cut(spot.Leads, "#")
	switch {
	case spot.Leads == "" || spot.Role == "link" && name != "":
		return ""
	case spot.Role == "link" || address == spot.Leads:
		return relative(address, page)
	}
	return anyNumber(relative(address, page)) + "#" + name
}

func frameOf(spot cdp.Spot, page string) string {
	if spot.Frame == "" {
		return ""
	}
	return anyNumber(relative(spot.Frame, page))
}

func destination(leads string) string {
	path, _, _ := strings.Cut(leads, "#")
	return path
}

// choiceIn is the value that a button or a toggle sends.
func choiceIn(leads string) string {
	_, choice, _ := strings.Cut(leads, "=")
	return choice
}

func hostOf(frame string) string {
	host, _, _ := strings.Cut(frame, "/")
	return host
}

// hasRow reports whether each wanted text is a whole text of the row, or several side by side.
func hasRow(row, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(text string) bool {
		for start := range row {
			for end := start + 1; end <= min(len(row), start+4); end++ {
				if sameWords(strings.Join(row[start:end], " "), text) {
					return false
				}
			}
		}
		return true
	})
}

// LostError says that a step's target could not be told on the page.
type LostError struct {
	Target Target
	Ties   int  // how many controls fit equally, if several do
	Absent bool // the item that it belongs to is not there, so no other control will do
}

func (e *LostError) Error() string {
	if e.Ties > 0 {
		return fmt.Sprintf("%d controls fit %s equally well, so none was used; add `row` or `under` to the step", e.Ties, e.Target.described())
	}
	return "the page has no " + e.Target.described()
}

// candidate is a control that may be the target, with the evidence for it.
type candidate struct {
	cdp.Spot
	evidence []bool
}

// outranks reports whether c has all the evidence that other has, and more.
func (c candidate) outranks(other candidate) bool {
	for i := range c.evidence {
		if other.evidence[i] && !c.evidence[i] {
			return false
		}
	}
	return !slices.Equal(c.evidence, other.evidence)
}

// search holds what the page as a whole says about a target.
type search struct {
	Target
	page          string
	sectionStands bool // its heading is still there
	formStands    bool // and its form
	leadingThere  int  // how many controls lead where it did
}

// find returns the one control that is the target. Evidence is never added up:
// when two controls each have something that the other lacks, that is a tie.
func (t Target) find(spots []cdp.Spot, page string) (cdp.Spot, error) {
	t.Leads = cmp.Or(t.To, t.Leads)
	s := search{Target: t, page: page}
	spots = slices.DeleteFunc(slices.Clone(spots), func(spot cdp.Spot) bool { return !t.inFrame(frameOf(spot, page)) })
	for _, spot := range spots {
		leads := leadsOf(spot, page)
		s.sectionStands = s.sectionStands || s.isPlaced(spot)
		s.formStands = s.formStands || strings.Contains(t.Leads, "#") && strings.Contains(leads, "#") && destination(leads) == destination(t.Leads)
		if t.Leads != "" && leads == t.Leads && (spot.Role != "link" || s.isPlaced(spot)) {
			s.leadingThere++
		}
	}
	var candidates []candidate
	for _, spot := range spots {
		if c, fits := s.weigh(spot); fits {
			candidates = append(candidates, c)
		}
	}
	best := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		return slices.ContainsFunc(candidates, func(other candidate) bool { return other.outranks(c) })
	})
	if len(best) == 0 {
		return cdp.Spot{}, &LostError{Target: t, Absent: t.isAbsent(spots)}
	}
	if slices.ContainsFunc(best[1:], func(c candidate) bool { return !interchangeable(c.Spot, best[0].Spot, t.Any) }) {
		return cdp.Spot{}, &LostError{Target: t, Ties: len(best)}
	}
	return best[0].Spot, nil
}

// inFrame keeps a control in another site's frame, such as an advertisement, from ever standing in.
func (t Target) inFrame(frame string) bool { return hostOf(frame) == hostOf(t.Frame) }

func (t Target) isAbsent(spots []cdp.Spot) bool {
	return t.particular || len(t.Row) > 0 && !slices.ContainsFunc(spots, func(spot cdp.Spot) bool { return hasRow(append(spot.Row, spot.Name), t.Row) })
}

// interchangeable reports whether pressing either does just the same.
func interchangeable(a, b cdp.Spot, buttonsToo bool) bool {
	isLink := a.Role == "link" && b.Role == "link" && !strings.Contains(a.Leads, "#")
	return a.Leads != "" && a.Leads == b.Leads && (isLink || buttonsToo && a.Submits && b.Submits && slices.Equal(a.Row, b.Row))
}

func (s search) isPlaced(spot cdp.Spot) bool {
	heading := cmp.Or(s.Under, s.Near)
	return heading == "" || sameWords(heading, spot.Section) || saysTheSame(heading, spot.Section)
}

func (s search) weigh(spot cdp.Spot) (candidate, bool) {
	// Until the page's script has given a menu its role, it is only something to click.
	isSameKind := s.Role == "" || family(s.Role) == family(spot.Role) || s.Role == "clickable" && spot.Role == "combobox"
	if !isSameKind || !hasRow(spot.Row, s.Row) {
		return candidate{}, false
	}
	leads := leadsOf(spot, s.page)
	named := sameWords(s.Name, spot.Name) || len(s.Row) > 0 && spot.Shows != "" && sameWords(s.Name, spot.Shows)
	placed, sameRole, leadsThere := s.isPlaced(spot), s.Role == spot.Role, s.Leads != "" && leads == s.Leads
	leadsElsewhere := s.Leads != "" && leads != "" && destination(leads) != destination(s.Leads)

	var fits bool
	switch {
	case s.Under != "" && !placed && !leadsThere, s.To != "" && !leadsThere, s.formStands && leadsElsewhere:
	case named:
		// A heading may be gone because it was an item's name, or was reworded.
		fits = placed || leadsThere || !s.sectionStands && sameRole && !leadsElsewhere && !spot.Dialog
	case s.particular || leadsElsewhere:
	case leadsThere && spot.Role == "link" && sameButForCounts(s.Name, spot.Name),
		leadsThere && s.leadingThere <= 1 && len(spot.Row) == 0 && mayBeReworded(s.Name, spot.Name, spot.Role):
		fits = true
	default:
		isOtherField := s.formStands && !leadsThere && s.leadingThere > 0
		fits = (placed || leadsThere) && !isOtherField && saysTheSame(s.Name, spot.Name) && (len(spot.Row) == 0 || len(s.Row) > 0 || leadsThere)
	}
	return candidate{spot, []bool{named, placed, sameRole, leadsThere, frameOf(spot, s.page) == s.Frame}}, fits
}

// targetOf describes a spot by as little as tells it from its twins. isValue says which
// texts were typed earlier: a row is best known by those. It reports whether that sufficed.
func targetOf(spot cdp.Spot, page string, isValue func(string) bool) (t Target, distinct bool) {
	t = Target{Role: spot.Role, Name: spot.Name, Near: spot.Section, Leads: leadsOf(spot, page), Frame: frameOf(spot, page)}
	rivals := slices.DeleteFunc(slices.Clone(spot.Twins), func(twin cdp.Spot) bool { return interchangeable(spot, twin, false) })
	// Items with headings of their own are in one list too, if their controls lead to the same kind of place.
	inSameList := func(twin cdp.Spot) bool {
		return twin.Section == spot.Section || len(twin.Row) > 0 && destination(anyNumber(leadsOf(twin, page))) == destination(anyNumber(t.Leads))
	}
	typed := slices.IndexFunc(spot.Row, isValue)
	switch {
	case typed >= 0 && spot.Shows != "" && len(rivals) == 0:
		// "Edit Bolt" in the row that was searched for is "Edit" in whichever row is searched for next.
		t.Name, t.Row = spot.Shows, []string{spot.Row[typed]}
	case slices.ContainsFunc(rivals, inSameList) || len(rivals) == 0 && needsRow(spot):
		t.Row = rowKey(spot.Row, rivals, typed)
	}
	if len(t.Row) > 0 {
		t.Leads = ""
	}
	rivals = slices.DeleteFunc(rivals, func(twin cdp.Spot) bool { return !hasRow(twin.Row, t.Row) })
	elsewhere := func(twin cdp.Spot) bool { return spot.Section != "" && twin.Section != spot.Section }
	leadsAlike := func(twin cdp.Spot) bool { return t.Leads == "" || leadsOf(twin, page) == t.Leads }
	if slices.ContainsFunc(rivals, elsewhere) {
		if slices.ContainsFunc(rivals, func(twin cdp.Spot) bool { return elsewhere(twin) && leadsAlike(twin) }) {
			t.Leads = ""
		}
		t.Under, t.Near, rivals = t.Near, "", slices.DeleteFunc(rivals, elsewhere)
	}
	if apart := func(twin cdp.Spot) bool { return !leadsAlike(twin) }; slices.ContainsFunc(rivals, apart) {
		rivals = slices.DeleteFunc(rivals, apart)
		t.To, t.Leads = t.Leads, ""
	}
	t.Any = len(rivals) > 0 && !slices.ContainsFunc(rivals, func(twin cdp.Spot) bool { return !interchangeable(spot, twin, true) })
	return t, len(rivals) == 0 || t.Any
}

// needsRow reports whether a control with no twin today could have one in another row tomorrow.
func needsRow(spot cdp.Spot) bool {
	name := strings.ToLower(spot.Name)
	if slices.ContainsFunc(spot.Row, func(text string) bool { return !isFigure(text) && strings.Contains(name, strings.ToLower(text)) }) {
		return false
	}
	words := wordsOf(name)
	return spot.Role == "button" || isFigure(name) || len(words) <= 3 && among(rowVerbs, words[0])
}

// rowKey picks few and lasting texts of a row that no rival's row has all of.
func rowKey(row []string, rivals []cdp.Spot, typed int) []string {
	var words, figures []string
	for i, text := range row {
		switch {
		case i == typed:
			words = slices.Insert(words, 0, text)
		case isFigure(text):
			figures = append(figures, text)
		default:
			words = append(words, text)
		}
	}
	var key []string
	for _, text := range append(words, figures...) {
		left := slices.DeleteFunc(slices.Clone(rivals), func(rival cdp.Spot) bool { return !hasRow(rival.Row, []string{text}) })
		if len(left) < len(rivals) || len(rivals) == 0 {
			key, rivals = append(key, text), left
			if len(rivals) == 0 {
				break
			}
		}
	}
	return key
}
