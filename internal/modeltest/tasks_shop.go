package modeltest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"yoke/internal/practice"
)

func productName(p practice.Product) string { return p.Name }

func productPath(p practice.Product) string { return "/shop/" + strconv.Itoa(p.ID) }

func (d draw) cheapest(category string) practice.Product {
	return slices.MinFunc(keep(d.Products, func(p practice.Product) bool { return p.Category == category }),
		func(a, b practice.Product) int { return cmp.Compare(a.Price, b.Price) })
}

func (d draw) shopQuestions() []Task {
	weighed, coded, category := d.product(), d.product(), pick(d, practice.Categories)
	return []Task{{
		Name: "shop-weight", Actions: 0, path: productPath(weighed),
		Prompt: "How many grams does this product weigh?",
		fact:   strconv.Itoa(weighed.Grams),
	}, {
		Name: "shop-code", Actions: 1, path: "/shop",
		Prompt: fmt.Sprintf("What is the product code of the %s?", coded.Name),
		fact:   coded.Code,
	}, {
		Name: "shop-cheapest", Actions: 2, path: "/shop",
		Prompt: fmt.Sprintf("Which is the cheapest product in the %s category? Name only that one.", category),
		fact:   d.cheapest(category).Name, rivals: each(d.Products, productName),
	}}
}

func (d draw) line() practice.Line {
	return practice.Line{Product: d.product(), Colour: d.other(practice.Colours), Quantity: 2 + d.IntN(7)}
}

func single(p practice.Product) practice.Line {
	return practice.Line{Product: p, Colour: practice.Colours[0], Quantity: 1}
}

func inWords(l practice.Line) string {
	return fmt.Sprintf("%d of the %s in %s", l.Quantity, l.Product.Name, l.Colour)
}

func addToCart(lines ...practice.Line) func(*state) {
	return func(s *state) { s.Cart = append(s.Cart, lines...) }
}

func (d draw) cartTasks() []Task {
	shown, wished, several, quantity := d.product(), d.product(), d.line(), 2+d.IntN(7)
	first, second := d.line(), d.line()
	for second.Product.ID == first.Product.ID {
		second = d.line()
	}
	// The cart holds two products, so the cheapest of at least two categories is not in it.
	category := pick(d, keep(practice.Categories, func(c string) bool { return !slices.Contains(d.Cart, single(d.cheapest(c))) }))
	return []Task{{
		Name: "cart-add-this", Actions: 1, path: productPath(shown),
		Prompt: "Add this product to my cart.",
		change: addToCart(single(shown)),
	}, {
		Name: "cart-remove", Actions: 1, path: "/cart",
		Prompt: fmt.Sprintf("Remove the %s from my cart.", d.Cart[1].Product.Name),
		change: func(s *state) { s.Cart = s.Cart[:1] },
	}, {
		Name: "cart-quantity", Actions: 2, path: "/cart",
		Prompt: fmt.Sprintf("Change the quantity of the %s in my cart to %d.", d.Cart[0].Product.Name, quantity),
		change: func(s *state) { s.Cart[0].Quantity = quantity },
	}, {
		Name: "shop-wish", Actions: 2, path: "/shop",
		Prompt: fmt.Sprintf("Save the %s to my wish list.", wished.Name),
		change: func(s *state) { s.Wishlist = []int{wished.ID} },
	}, {
		Name: "cart-add-cheapest", Actions: 4, path: "/shop",
		Prompt: fmt.Sprintf("Add the cheapest product in the %s category to my cart.", category),
		change: addToCart(single(d.cheapest(category))),
	}, {
		Name: "cart-add-several", Actions: 4, path: "/shop",
		Prompt: fmt.Sprintf("Add %s to my cart.", inWords(several)),
		change: addToCart(several),
	}, {
		Name: "cart-coupon", Actions: 4, path: "/inbox",
		Prompt: "Find the coupon in my mail, and apply it to my cart.",
		change: func(s *state) { s.Coupon = s.Policy.Coupon },
	}, {
		Name: "cart-add-two", Actions: 9, path: "/shop",
		Prompt: fmt.Sprintf("Add %s and %s to my cart.", inWords(first), inWords(second)),
		change: addToCart(first, second),
	}}
}

func (d draw) shipping(delivery string) practice.Shipping {
	return practice.Shipping{
		Name: d.label(), Email: d.email(), Street: fmt.Sprintf("%d Sample Road", 2+d.IntN(200)),
		City: pick(d, []string{"Testville", "Mockton", "Sampleford"}), Postcode: strconv.Itoa(10000 + d.IntN(90000)),
		Country: pick(d, practice.Countries), Delivery: delivery,
	}
}

func addressed(to practice.Shipping) string {
	return fmt.Sprintf("with %s delivery to the name %q, email %s, street %q, city %s, postcode %s, country %s",
		to.Delivery, to.Name, to.Email, to.Street, to.City, to.Postcode, to.Country)
}

func order(to practice.Shipping, more ...practice.Line) func(*state) {
	return func(s *state) {
		s.Orders = []practice.Order{{Lines: append(s.Cart, more...), Shipping: to}}
		s.Cart = nil
	}
}

func (d draw) checkoutTasks() []Task {
	plain, gift, express, added := d.shipping("Standard"), d.shipping("Collect"), d.shipping("Express"), d.line()
	gift.Gift = true
	return []Task{{
		Name: "checkout-plain", Actions: 10, path: "/cart",
		Prompt: fmt.Sprintf("Order what is in my cart, %s.", addressed(plain)),
		change: order(plain),
	}, {
		Name: "checkout-gift", Actions: 12, path: "/cart",
		Prompt: fmt.Sprintf("Order what is in my cart, wrapped as a gift, %s. Tell me the total.", addressed(gift)),
		change: order(gift), fact: practice.Order{Lines: d.Cart, Shipping: gift}.Total().Plain(),
	}, {
		Name: "checkout-from-shop", Actions: 15, path: "/shop",
		Prompt: fmt.Sprintf("Add %s to my cart. Then order everything in the cart, %s.", inWords(added), addressed(express)),
		change: order(express, added),
	}}
}
