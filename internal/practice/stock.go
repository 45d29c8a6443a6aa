package practice

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const rowsPerPage = 10

// table is one page of the stock table.
type table struct {
	Columns            []column
	Rows               []row
	Found, Page, Pages int
	Previous, Next     string
}

type column struct{ Name, Link, Sorted string }

type row struct {
	Part
	ID int
}

func compareParts(by string, a, b Part) int {
	switch by {
	case "Part":
		return cmp.Compare(a.Name, b.Name)
	case "Warehouse":
		return cmp.Compare(a.Warehouse, b.Warehouse)
	case "Quantity":
		return cmp.Compare(a.Quantity, b.Quantity)
	case "Price":
		return cmp.Compare(a.Price, b.Price)
	}
	return cmp.Compare(a.Code, b.Code)
}

func listParts(s *State, r *http.Request) reply {
	var rows []row
	for id, part := range s.Parts {
		if warehouse := r.FormValue("warehouse"); matches(r.FormValue("q"), part.Code, part.Name) && (warehouse == "" || warehouse == part.Warehouse) {
			rows = append(rows, row{part, id})
		}
	}
	by, descending := strings.CutPrefix(cmp.Or(r.FormValue("sort"), "Code"), "-")
	slices.SortStableFunc(rows, func(a, b row) int { return compareParts(by, a.Part, b.Part) })
	if descending {
		slices.Reverse(rows)
	}

	t := table{Found: len(rows), Pages: max(1, (len(rows)+rowsPerPage-1)/rowsPerPage)}
	asked, _ := strconv.Atoi(r.FormValue("page")) // Anything but a number means the first page.
	t.Page = min(max(asked, 1), t.Pages)
	t.Rows = rows[(t.Page-1)*rowsPerPage : min(t.Page*rowsPerPage, len(rows))]
	if t.Page > 1 {
		t.Previous = stockLink(r.URL, "page", strconv.Itoa(t.Page-1))
	}
	if t.Page < t.Pages {
		t.Next = stockLink(r.URL, "page", strconv.Itoa(t.Page+1))
	}
	for _, name := range []string{"Code", "Part", "Warehouse", "Quantity", "Price"} {
		c := column{Name: name, Link: stockLink(r.URL, "sort", name)}
		switch {
		case name == by && descending:
			c.Sorted = "descending"
		case name == by:
			c.Sorted, c.Link = "ascending", stockLink(r.URL, "sort", "-"+name)
		}
		t.Columns = append(t.Columns, c)
	}
	return show("stock", "Stock", t)
}

// stockLink changes one parameter of here, and starts again from the first page.
func stockLink(here *url.URL, name, value string) string {
	query := here.Query()
	query.Del("page")
	query.Set(name, value)
	return "/stock?" + query.Encode()
}

func newPart(*State, *http.Request) reply { return show("part", "Add a part", Part{}) }

func addPart(s *State, r *http.Request) reply {
	part, problem := readPart(r)
	if problem != "" {
		return show("part", "Add a part", part).refused(problem)
	}
	part.Code = partCode(len(s.Parts))
	s.Parts = append(s.Parts, part)
	return goTo("/stock", "Added "+part.Name+" as "+part.Code+".")
}

func editPart(s *State, r *http.Request) reply {
	part := item(s.Parts, r)
	if part == nil {
		return notFound()
	}
	return show("part", "Edit "+part.Code, part)
}

func savePart(s *State, r *http.Request) reply {
	part := item(s.Parts, r)
	if part == nil {
		return notFound()
	}
	edited, problem := readPart(r)
	if problem != "" {
		return show("part", "Edit "+part.Code, edited).refused(problem)
	}
	edited.Code = part.Code
	*part = edited
	return goTo("/stock", "Saved "+part.Code+", "+part.Name+".")
}

func readPart(r *http.Request) (Part, string) {
	f := form{Request: r}
	part := Part{Name: f.text("name"), Warehouse: f.choice("warehouse", Warehouses), Quantity: f.number("quantity", 0, 99999)}
	if dollars, err := strconv.ParseFloat(f.text("price"), 64); err == nil && dollars >= 0.01 && dollars <= 99999 {
		part.Price = Cents(math.Round(dollars * 100))
	}
	f.check(part.Price > 0, "Enter a price such as 4.50.")
	return part, f.problem
}
