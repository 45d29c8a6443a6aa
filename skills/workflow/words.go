package workflow

import (
	"slices"
	"strings"
	"unicode"
)

// The word lists are English. In other languages names must match exactly, or by where they lead.
const (
	// fillers can come and go without changing what a name means.
	fillers = " the a an your my our this please here optional required "
	// padding can be added to a name, or taken from it.
	padding = " changes settings message address number details form full now "
	// reversals turn an action into another.
	reversals = " not no don't never without all every everything off stop cancel undo remove delete discard disable hide unsubscribe other new confirm repeat old current "
	// rowVerbs begin the names that mean nothing without their row.
	rowVerbs = " edit delete remove view open show details more select choose download approve reject accept decline cancel archive reply pay buy add update manage "
)

func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// wordsOf folds case and drops the punctuation around words, but keeps signs: "+1" is not "-1".
func wordsOf(name string) []string {
	fields := strings.Fields(strings.ReplaceAll(strings.ToLower(name), "’", "'"))
	var words []string
	for _, field := range fields {
		if word := strings.Trim(field, `.,:;!?…*'"“”‘()→›»←‹«`); word != "" {
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return fields
	}
	return words
}

func sameWords(a, b string) bool { return slices.Equal(wordsOf(a), wordsOf(b)) }

// gist is a name's words less its fillers, with common synonyms made one.
func gist(name string) []string {
	text := " " + strings.Join(wordsOf(name), " ") + " "
	for _, pair := range [][2]string{
		{"e-mail", "email"}, {"log in", "sign in"}, {"login", "sign in"}, {"log out", "sign out"}, {"logout", "sign out"},
		{"basket", "cart"}, {"bag", "cart"}, {"colour", "color"}, {"qty", "quantity"}, {"telephone", "phone"}, {"&", "and"},
		{"postal code", "postcode"}, {"post code", "postcode"}, {"zip code", "postcode"}, {"check out", "checkout"}, {"proceed", "continue"},
	} {
		text = strings.ReplaceAll(text, " "+pair[0]+" ", " "+pair[1]+" ")
	}
	words := strings.Fields(text)
	var kept []string
	for i, word := range words {
		if isLetter := len(word) == 1 && i == len(words)-1; isLetter || !among(fillers, word) { // "Plan A" keeps its A.
			kept = append(kept, word)
		}
	}
	return kept
}

// saysTheSame reports whether two names differ only in ways that cannot change their meaning.
func saysTheSame(a, b string) bool {
	shorter, longer := gist(a), gist(b)
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	longer = slices.DeleteFunc(longer, func(word string) bool { return among(padding, word) && !slices.Contains(shorter, word) })
	return len(shorter) > 0 && slices.Equal(shorter, longer)
}

// mayBeReworded is a looser test, for a control that is known to lead where the old one did.
func mayBeReworded(was, now, role string) bool {
	before, after := gist(was), gist(now)
	if len(before) == 0 || len(after) == 0 {
		return false
	}
	for _, word := range slices.Concat(before, after) {
		changed := slices.Contains(before, word) != slices.Contains(after, word)
		// A number in a link is a count. In a button it may be a price.
		if changed && (among(reversals, word) || role != "link" && strings.ContainsFunc(word, unicode.IsDigit)) {
			return false
		}
	}
	if role == "button" {
		return before[0] == after[0] // One button often does opposite things by turns, and says so by its verb.
	}
	return slices.ContainsFunc(before, func(word string) bool { return !isFigure(word) && slices.Contains(after, word) })
}

// sameButForCounts holds for "Issues" and "Issues 3".
func sameButForCounts(a, b string) bool {
	words := slices.DeleteFunc(wordsOf(a), isFigure)
	return len(words) > 0 && slices.Equal(words, slices.DeleteFunc(wordsOf(b), isFigure))
}

// isFigure reports whether text has no word in it, as a price, a date or a count has none.
func isFigure(text string) bool {
	letters := 0
	for _, r := range text {
		if letters++; !unicode.IsLetter(r) {
			letters = 0
		} else if letters == 2 {
			return false
		}
	}
	return true
}
