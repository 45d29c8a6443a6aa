// Package tokens estimates how much of a model's window a text takes.
package tokens

import "sort"

// Estimate leans high for the tokenizers in common use, which give each digit
// a token and most ideographs one. It never falls as text is appended.
func Estimate(text string) int {
	const token = 20 // costs are in twentieths
	cost, word := 0, 0
	for _, r := range text {
		switch {
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z':
			switch word++; {
			case word == 1:
				cost += token
			case word > 12: // no longer a word
				cost += token / 2
			case word > 5:
				cost += token / 5
			}
			continue
		case r == ' ':
			if word == 0 {
				cost += token / 4
			}
		case r >= '0' && r <= '9', r == '\n':
			cost += token
		case r < 0x800:
			cost += token / 2
		case r < 0x10000:
			cost += token
		default:
			cost += 2 * token
		}
		word = 0
	}
	return (cost + token - 1) / token
}

// Split returns the longest head of text that takes at most limit tokens, and the rest.
func Split(text string, limit int) (head, rest string) {
	const longestToken = 8 // bytes, by Estimate
	end := min(len(text), max(limit, 0)*longestToken+longestToken)
	var cuts []int
	for i := range text[:end] {
		cuts = append(cuts, i)
	}
	if end == len(text) {
		cuts = append(cuts, end)
	}
	over := sort.Search(len(cuts), func(i int) bool { return Estimate(text[:cuts[i]]) > limit })
	cut := cuts[max(over-1, 0)]
	return text[:cut], text[cut:]
}
