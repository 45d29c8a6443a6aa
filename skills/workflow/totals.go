package workflow

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const totalWords = `(?:grand |sub[- ]?|sous-)?totals?|sum|summe|zwischensumme|gesamt|(?:sub)?totale|(?:sub)?totaal|итого|[合小总總][计計]`

var (
	// totalLabel matches a word for a total, and captures what stands before or after it.
	totalLabel = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(?:` + totalWords + `)(?::? (?:for )?(.*))?|(.*?) (?:` + totalWords + `)):?$`)
	})
	amountShape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-?)\p{Sc}? ?(-?\d[\d.,' \x{a0}\x{202f}]*?)[ \x{a0}]?(?:\p{Sc}|%|[A-Z]{3})?$`)
	})
)

// dropTotals takes out the rows that plainly add up others. It returns the line of a row that only may, or 0.
func (t *Table) dropTotals() (doubtful int) {
	var records []Row
	var all, group sums
	seen := map[string]bool{}
	for _, row := range t.Rows {
		words := wordsIn(row.cells)
		addsUp := all.matches(row.cells) || group.matches(row.cells)
		switch {
		case len(records) == 0: // It has nothing to add up, so moving a row here has it run.
		case len(words) == 1 && namesTotal(words[0], seen) && addsUp:
			t.Totals, group = append(t.Totals, row.Line), sums{}
			continue
		case len(words) > 0 && namesTotal(words[0], seen):
			return row.Line
		case len(words) == 0 || slices.ContainsFunc(words, totalLabel().MatchString):
			// Total Energies is a customer, unless its row adds up or lacks what the others say.
			thinner := len(words) < len(wordsIn(records[len(records)-1].cells))
			if len(words) == 0 && thinner && addsUp || len(words) > 0 && (addsUp || thinner && len(words) == 1) {
				return row.Line
			}
		}
		records = append(records, row)
		all.add(row.cells)
		group.add(row.cells)
		for _, word := range words {
			seen[strings.ToLower(word)] = true
		}
	}
	t.Rows = records
	return 0
}

// namesTotal reports whether a cell is a word such as Total, alone or with a value of the rows above, as in East Total.
func namesTotal(cell string, seen map[string]bool) bool {
	match := totalLabel().FindStringSubmatch(cell)
	return match != nil && (match[1]+match[2] == "" || seen[strings.ToLower(match[1]+match[2])])
}

func wordsIn(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool {
		return !strings.ContainsFunc(cell, unicode.IsLetter) || amountShape().MatchString(cell)
	})
}

// column is a column's figures as read with one decimal mark.
type column struct {
	index int
	mark  rune
}

type sums map[column]float64

func (s *sums) add(cells []string) {
	if *s == nil {
		*s = sums{}
	}
	for at, amount := range amountsIn(cells) {
		(*s)[at] += amount
	}
}

// matches reports whether some cell is its column's sum, to the cent.
func (s *sums) matches(cells []string) bool {
	for at, amount := range amountsIn(cells) {
		if amount != 0 && math.Abs((*s)[at]-amount) < 0.011 {
			return true
		}
	}
	return false
}

func amountsIn(cells []string) map[column]float64 {
	amounts := map[column]float64{}
	for i, cell := range cells {
		match := amountShape().FindStringSubmatch(cell)
		if match == nil {
			continue
		}
		for _, mark := range ".," {
			plain := strings.Map(func(r rune) rune {
				if r == mark {
					return '.'
				} else if r == '-' || unicode.IsDigit(r) {
					return r
				}
				return -1
			}, match[1]+match[2])
			if amount, err := strconv.ParseFloat(plain, 64); err == nil {
				amounts[column{i, mark}] = amount
			}
		}
	}
	return amounts
}
