package practice

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	cheapestFirst = "Price, low to high"
	dearestFirst  = "Price, high to low"
	mostPerLine   = 99
)

var productOrders = []string{"Featured", cheapestFirst, dearestFirst}

func listProducts(s *State, r *http.Request) reply {
	category := r.FormValue("category")
	found := slices.DeleteFunc(slices.Clone(s.Products), func(p Product) bool {
		return !matches(r.FormValue("q"), p.Name, p.Category) || category != "" && category != p.Category
	})
	switch r.FormValue("sort") {
	case cheapestFirst:
		slices.SortFunc(found, func(a, b Product) int { return cmp.Compare(a.Price, b.Price) })
	case dearestFirst:
		slices.SortFunc(found, func(a, b Product) int { return cmp.Compare(b.Price, a.Price) })
	}
	return show("shop", "Shop", found)
}

func showProduct(s *State, r *http.Request) reply {
	product := item(s.Products, r)
	if product == nil {
		return notFound()
	}
	return show("product", product.Name, product)
}

func addToCart(s *State, r *http.Request) reply {
	product := item(s.Products, r)
	if product == nil {
		return notFound()
	}
	f := form{Request: r}
	added := Line{Product: *product, Colour: f.choice("colour", Colours), Quantity: f.number("quantity", 1, mostPerLine)}
	if f.problem != "" {
		return showProduct(s, r).refused(f.problem)
	}
	if i := slices.IndexFunc(s.Cart, func(l Line) bool { return l.Product.ID == product.ID && l.Colour == added.Colour }); i >= 0 {
		s.Cart[i].Quantity = min(s.Cart[i].Quantity+added.Quantity, mostPerLine)
	} else {
		s.Cart = append(s.Cart, added)
	}
	return goTo("/cart", fmt.Sprintf("Added %d × %s in %s to your cart.", added.Quantity, product.Name, added.Colour))
}

func toggleWishlist(s *State, r *http.Request) reply {
	product := item(s.Products, r)
	if product == nil {
		return notFound()
	}
	here := "/shop/" + strconv.Itoa(product.ID)
	if i := slices.Index(s.Wishlist, product.ID); i >= 0 {
		s.Wishlist = slices.Delete(s.Wishlist, i, i+1)
		return goTo(here, "Removed from your wish list.")
	}
	s.Wishlist = append(s.Wishlist, product.ID)
	return goTo(here, "Saved to your wish list.")
}

// Key names the line in the cart's form, whatever has been removed since it was shown.
func (l Line) Key() string { return strconv.Itoa(l.Product.ID) + "-" + l.Colour }

func updateCart(s *State, r *http.Request) reply {
	f := form{Request: r}
	var cart []Line
	for _, line := range s.Cart {
		if r.Form.Has(line.Key()) {
			line.Quantity = f.number(line.Key(), 0, mostPerLine)
		}
		if line.Quantity > 0 && r.FormValue("remove") != line.Key() {
			cart = append(cart, line)
		}
	}
	if f.problem != "" {
		return show("cart", "Your cart", nil).refused(f.problem)
	}
	s.Cart = cart
	return goTo("/cart", "Your cart was updated.")
}

func applyCoupon(s *State, r *http.Request) reply {
	if !strings.EqualFold(strings.TrimSpace(r.FormValue("coupon")), s.Policy.Coupon) {
		return show("cart", "Your cart", nil).refused("That coupon is not valid. This week's is in your inbox.")
	}
	s.Coupon = s.Policy.Coupon
	return goTo("/cart", "The coupon was applied.")
}
