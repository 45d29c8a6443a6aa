package skills

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"yoke/internal/tokens"
)

// How strongly something calls for a skill. A task's triggers count one each.
const (
	byName    = 1000
	byPage    = 100
	byAddress = 50
	ownBonus  = 200
)

const (
	mostPlaybooks = 2
	// shortestPart is the least of a long skill, in tokens, that is worth telling.
	shortestPart = 80
)

// Occasion is what skills are chosen for.
type Occasion struct {
	Task     string
	ReadOnly bool // the mode lets nothing be changed
	PageURL  string
	Shown    string // what the model is about to be shown of the page
}

// Select returns the skills that a task or a page calls for, the most wanted
// first. Their Texts together take at most limit tokens: a skill of the person's
// that is too long is cut, and says how to read on.
func (l *Library) Select(occasion Occasion, limit int) []*Skill {
	type candidate struct {
		skill *Skill
		score int
	}
	var candidates []candidate
	skills, _ := l.All()
	asked := readTask(occasion.Task, occasion.ReadOnly)
	page, _ := url.Parse(occasion.PageURL) // An address that cannot be read matches nothing.
	for _, skill := range skills {
		if score := skill.score(asked, page, occasion.Shown); score > 0 {
			if skill.Folder != "" {
				score += ownBonus
			}
			candidates = append(candidates, candidate{skill, score})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })

	var chosen []*Skill
	playbooks := 0
	for _, c := range candidates {
		isPlaybook := c.skill.Folder == "" && len(c.skill.URLs) == 0
		if isPlaybook && playbooks == mostPlaybooks {
			continue
		}
		if skill := c.skill.within(limit); skill != nil {
			chosen, limit = append(chosen, skill), limit-tokens.Estimate(skill.Text())
			if isPlaybook {
				playbooks++
			}
		}
	}
	return chosen
}

// within returns as much of the skill as fits, or nil.
func (s *Skill) within(limit int) *Skill {
	if tokens.Estimate(s.Text()) <= limit {
		return s
	}
	if s.Folder == "" {
		return nil
	}
	part := *s
	pointer := fmt.Sprintf("\n(It goes on. For all of it, call skill {\"name\":%q}.)", s.Name)
	if part.Body = pointer; tokens.Estimate(part.Text())+shortestPart > limit {
		part.Tools = nil
	}
	for room := limit - tokens.Estimate(part.Text()); room > 0; room -= shortestPart / 8 {
		head, _ := tokens.Split(s.Body, room)
		if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
			head = head[:end]
		}
		if part.Body = head + pointer; tokens.Estimate(part.Text()) <= limit {
			return &part
		}
	}
	return nil
}

// task is what the person asked, read once for all the skills.
type task struct {
	stems     string // of its words outside addresses; see stemsOf
	orders    string // the same, of the sentences that want something done
	addresses []*url.URL
}

func readTask(text string, readOnly bool) task {
	const longest = 4000 // A pasted document says nothing more of what is wanted.
	var t task
	for _, sentence := range sentenceEnd.Split(text[:min(len(text), longest)], -1) {
		stems, addresses := readSentence(sentence)
		t.stems, t.addresses = t.stems+stems, append(t.addresses, addresses...)
		if !readOnly && !question.MatchString(sentence) {
			t.orders += stems
		}
	}
	return t
}

var (
	sentenceEnd = regexp.MustCompile(`[.?!;]\s+|\n|,? (and )?then `)
	// "Can you" and "would you" start requests, so they are not here.
	question = regexp.MustCompile(`(?i)^\W*(who|whose|what|which|where|why|how|is|are|was|were|did|does|has|tell me|` +
		`(when|do|have) (is|are|was|were|did|does|will|i|we|they))\b`)
)

func readSentence(sentence string) (stems string, addresses []*url.URL) {
	var words []string
	for word := range strings.FieldsSeq(sentence) {
		word = strings.Trim(word, `.,;:!?()<>"'`)
		address, err := url.Parse(word)
		if !strings.Contains(word, "://") {
			address, err = url.Parse("https://" + word)
		}
		isAddress := err == nil && address.User == nil && strings.ContainsAny(address.Host, ".:")
		if isAddress {
			addresses = append(addresses, address)
		}
		if !isAddress || !strings.Contains(word, "/") {
			words = append(words, word)
		}
	}
	return stemsOf(strings.Join(words, " ")), addresses
}

// stemsOf gives a text's words without their English endings, each between
// spaces, so that a phrase is found by substring. An ideograph is a word.
func stemsOf(text string) string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	words := strings.Fields(spaced.String())
	for i := range words {
		const shortestStem = 3
		for _, ending := range []string{"s", "ing", "ed", "e"} {
			if stem, ok := strings.CutSuffix(words[i], ending); ok && len(stem) >= shortestStem {
				words[i] = stem
			}
		}
	}
	return " " + strings.Join(words, " ") + " "
}

func (t task) says(phrase string) bool { return hasPhrase(t.stems, phrase) }

func hasPhrase(stems, phrase string) bool {
	wanted := stemsOf(phrase)
	return strings.TrimSpace(wanted) != "" && strings.Contains(stems, wanted)
}

func (s *Skill) score(t task, page *url.URL, shown string) int {
	if t.says(s.Name+" skill") || t.says("skill "+s.Name) {
		return byName
	}
	score := 0
	if s.covers(page) || slices.ContainsFunc(s.Marks, func(mark string) bool { return strings.Contains(shown, mark) }) {
		score += byPage
	}
	if slices.ContainsFunc(t.addresses, s.covers) {
		score += byAddress
	}
	for _, trigger := range s.Triggers {
		if t.says(trigger) {
			score++
		}
	}
	for _, action := range s.Actions {
		if hasPhrase(t.orders, action) {
			score++
		}
	}
	if len(s.Triggers)+len(s.Actions)+len(s.URLs)+len(s.Marks) == 0 && s.describes(t) {
		score++
	}
	return score
}

// describes serves skills written for other agents, which have a name and a description alone.
func (s *Skill) describes(t task) bool {
	const common = "the and for with that this from when into use user ask want need about any all are you your how what " +
		"skill help page site web website browser open find get make should can will their them then also such like not"
	ignored := stemsOf(common)
	shared := map[string]bool{}
	for word := range strings.FieldsSeq(stemsOf(s.Name + " " + s.Description)) {
		if spaced := " " + word + " "; len(word) > 2 && strings.Contains(t.stems, spaced) && !strings.Contains(ignored, spaced) {
			shared[word] = true
		}
	}
	return t.says(s.Name) || len(shared) >= 2
}

func (s *Skill) covers(address *url.URL) bool {
	return address != nil && address.Host != "" &&
		slices.ContainsFunc(s.URLs, func(pattern string) bool { return matches(pattern, address) })
}

func splitPattern(pattern string) (host, path string) {
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "https://"), "http://")
	host, path, _ = strings.Cut(pattern, "/")
	return strings.TrimPrefix(strings.ToLower(host), "www."), "/" + path
}

// matches reads a pattern as a host, with its subdomains, and the start of a path. A * is any text.
func matches(pattern string, address *url.URL) bool {
	host, path := splitPattern(pattern)
	actual := address.Hostname()
	if strings.Contains(host, ":") {
		actual = address.Host
	}
	actual = strings.ToLower(actual)
	return (glob(host, actual) || glob("*."+host, actual)) && glob(path+"*", address.RequestURI())
}

func glob(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}
