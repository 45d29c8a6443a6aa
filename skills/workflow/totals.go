package workflow

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"yoke/internal/safetext"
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

// label is how surely a row's words name a total.
type label int

const (
	noLabel    label = iota
	vagueLabel       // March total, or Total Energies
	groupLabel       // with a value of the rows above: East Total, or Colgate Total
	bareLabel        // Total
)

func labelOf(words []string, seen map[string]bool) (surest label) {
	for i, word := range words {
		match := totalLabel().FindStringSubmatch(word)
		if match == nil {
			continue
		}
		switch rest := strings.ToLower(match[1] + match[2]); {
		case i == 0 && rest == "":
			return bareLabel
		case i == 0 && seen[rest]:
			return groupLabel
		case rest == "" || !slices.Contains(strings.Fields(strings.ToLower(word)), "sum"): // Dim Sum is a name.
			surest = vagueLabel
		}
	}
	return surest
}

// dropTotals takes out the rows that plainly add up others. It returns the line of a row that only may, or 0.
func (t *Table) dropTotals() (doubtful int) {
	var records []Row
	var all, group sums
	seen, echoed := map[string]bool{}, false
	for _, row := range t.Rows {
		words := wordsIn(row.cells)
		if len(records) > 0 { // The first has nothing to add up, so moving a row there has it run.
			named := labelOf(words, seen)
			thinner := len(words) < len(wordsIn(records[len(records)-1].cells))
			// One row's figure, repeated, is a weak sign: many things are ordered one at a time.
			echoes := all.hasSome(row.cells) || group.hasSome(row.cells)
			addsUp := all.rows > 1 && all.hasSome(row.cells) || group.rows > 1 && group.hasSome(row.cells)
			plain := len(words) == 1 && (all.hasEvery(row.cells) || group.hasEvery(row.cells)) && (addsUp || thinner || len(t.Totals) > 0)
			switch {
			case plain && named >= groupLabel:
				if named == groupLabel {
					doubtful = cmp.Or(doubtful, row.Line)
				} else if all.hasEvery(row.cells) {
					doubtful = 0 // A grand total that leaves the groups' totals out proves them.
				}
				t.Totals, group = append(t.Totals, row.Line), sums{}
				continue
			case named == bareLabel, named == groupLabel && echoes && echoed,
				named != noLabel && (addsUp || thinner && len(words) == 1), len(words) == 0 && thinner && echoes:
				return row.Line
			case named == groupLabel && echoes:
				echoed = true // Once is a product beside its namesake.
			}
		}
		records = append(records, row)
		if all.add(row.cells); labelOf(words, seen) == groupLabel {
			group = sums{}
		} else {
			group.add(row.cells)
		}
		for _, word := range words {
			seen[strings.ToLower(word)] = true
		}
	}
	t.Rows = records
	return doubtful
}

// LeftOut names the lines that are not run, or is empty.
func (t *Table) LeftOut() string { return leftOut(t.Totals) }

func leftOut(totals []int) string {
	if len(totals) == 0 {
		return ""
	}
	return "Lines left out as totals: " + safetext.Clip(strings.Trim(fmt.Sprint(totals), "[]"), 200)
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

type sums struct {
	rows int
	of   map[column]float64
}

func (s *sums) add(cells []string) {
	if s.rows++; s.of == nil {
		s.of = map[column]float64{}
	}
	for at, amount := range amountsIn(cells) {
		s.of[at] += amount
	}
}

// compare counts a row's figures other than 0, and those that are their column's sum, to the cent.
func (s *sums) compare(cells []string) (figures, matching int) {
	all, matches := map[int]bool{}, map[int]bool{}
	for at, amount := range amountsIn(cells) {
		if amount == 0 {
			continue
		}
		if all[at.index] = true; math.Abs(s.of[at]-amount) < 0.011 {
			matches[at.index] = true
		}
	}
	return len(all), len(matches)
}

func (s *sums) hasSome(cells []string) bool {
	_, matching := s.compare(cells)
	return matching > 0
}

func (s *sums) hasEvery(cells []string) bool {
	figures, matching := s.compare(cells)
	return matching > 0 && matching == figures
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
