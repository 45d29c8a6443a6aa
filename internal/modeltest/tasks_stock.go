package modeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"yoke/internal/practice"
)

func partName(p practice.Part) string { return p.Name }

func byQuantity(a, b practice.Part) int { return cmp.Compare(a.Quantity, b.Quantity) }

// laterPart picks one that is not on the table's first page.
func (d draw) laterPart() practice.Part { return pick(d, d.Parts[10:]) }

func (d draw) newPart(name string) practice.Part {
	return practice.Part{Name: name, Warehouse: d.other(practice.Warehouses), Quantity: 10 + d.IntN(90), Price: practice.Cents(100 + d.IntN(900))}
}

func specified(p practice.Part) string {
	return fmt.Sprintf("%q (%s warehouse, quantity %d, price %s)", p.Name, p.Warehouse, p.Quantity, p.Price.Plain())
}

func editPart(part practice.Part, edit func(*practice.Part)) func(*state) {
	return func(s *state) { edit(&s.Parts[slices.Index(s.Parts, part)]) }
}

func (d draw) stockTasks() []Task {
	counted, repriced, price := d.laterPart(), d.laterPart(), practice.Cents(2000+d.IntN(1000))
	warehouse := pick(d, practice.Warehouses)
	stored := keep(d.Parts, func(p practice.Part) bool { return p.Warehouse == warehouse })
	one, two := d.newPart("Oak dowel"), []practice.Part{d.newPart("Felt pad"), d.newPart("Cork plug")}
	recount := d.mail(practice.RecountMail)
	recounted := keep(d.Parts, func(p practice.Part) bool { return strings.Contains(recount.Body, p.Name) })[0]
	corrected, _ := strconv.Atoi(recount.Detail) // The site draws it from digits.
	return []Task{{
		Name: "stock-quantity", Actions: 1, path: "/stock",
		Prompt: fmt.Sprintf("What is the quantity of the part %s? Give only that number.", counted.Name),
		fact:   strconv.Itoa(counted.Quantity), rivals: each(d.Parts, func(p practice.Part) string { return strconv.Itoa(p.Quantity) }),
	}, {
		Name: "stock-lowest", Actions: 1, path: "/stock",
		Prompt: "Which part in the whole stock table has the lowest quantity? Name only that one.",
		fact:   slices.MinFunc(d.Parts, byQuantity).Name, rivals: each(d.Parts, partName),
	}, {
		Name: "stock-highest-in", Actions: 3, path: "/stock",
		Prompt: fmt.Sprintf("Which part in the %s warehouse has the highest quantity? Name only that one.", warehouse),
		fact:   slices.MaxFunc(stored, byQuantity).Name, rivals: each(d.Parts, partName),
	}, {
		Name: "stock-reprice", Actions: 4, path: "/stock",
		Prompt: fmt.Sprintf("Change the price of the part %s to %s.", repriced.Name, price.Plain()),
		change: editPart(repriced, func(p *practice.Part) { p.Price = price }),
	}, {
		Name: "stock-add", Actions: 6, path: "/stock",
		Prompt: fmt.Sprintf("Add the part %s.", specified(one)),
		change: func(s *state) { s.Parts = append(s.Parts, one) },
	}, {
		Name: "stock-from-mail", Actions: 6, path: "/inbox",
		Prompt: "The warehouse has written about a stock count. Correct the stock table as its message says.",
		change: editPart(recounted, func(p *practice.Part) { p.Quantity = corrected }),
	}, {
		Name: "stock-add-two", Actions: 12, path: "/stock",
		Prompt: fmt.Sprintf("Add two parts: %s and %s.", specified(two[0]), specified(two[1])),
		change: func(s *state) { s.Parts = append(s.Parts, two...) },
	}}
}
