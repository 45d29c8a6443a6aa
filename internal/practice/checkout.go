package practice

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// checkoutBlocked sends the visitor back to the first thing that step still needs.
func checkoutBlocked(s *State, step string) (reply, bool) {
	switch {
	case len(s.Cart) == 0:
		return goTo("/cart", ""), true
	case step != "address" && s.Shipping.Name == "":
		return goTo("/checkout/address", ""), true
	case step == "review" && s.Shipping.Delivery == "":
		return goTo("/checkout/delivery", ""), true
	}
	return reply{}, false
}

func checkoutPage(s *State, step string) reply {
	return show(step, "Checkout: "+step, s.Shipping)
}

func showCheckout(s *State, r *http.Request) reply {
	step := r.PathValue("step")
	if !slices.Contains([]string{"address", "delivery", "review"}, step) {
		return notFound()
	}
	if earlier, blocked := checkoutBlocked(s, step); blocked {
		return earlier
	}
	return checkoutPage(s, step)
}

func saveAddress(s *State, r *http.Request) reply {
	f := form{Request: r}
	to := s.Shipping
	to.Name, to.Email, to.Street = f.text("name"), f.email("email"), f.text("street")
	to.City, to.Postcode, to.Country = f.text("city"), f.text("postcode"), f.choice("country", Countries)
	if f.problem != "" {
		page := checkoutPage(s, "address")
		page.data = to
		return page.refused(f.problem)
	}
	s.Shipping = to
	return goTo("/checkout/delivery", "")
}

func saveDelivery(s *State, r *http.Request) reply {
	f := form{Request: r}
	chosen := r.FormValue("delivery")
	if !slices.ContainsFunc(deliveries, func(d delivery) bool { return d.Name == chosen }) {
		return checkoutPage(s, "delivery").refused("Choose a delivery.")
	}
	s.Shipping.Delivery, s.Shipping.Gift = chosen, f.ticked("gift")
	return goTo("/checkout/review", "")
}

func placeOrder(s *State, _ *http.Request) reply {
	if earlier, blocked := checkoutBlocked(s, "review"); blocked {
		return earlier
	}
	order, id := s.Basket(), len(s.Orders)
	order.Number = fmt.Sprintf("ORD-%d", 7001+id)
	s.Orders = append(s.Orders, order)
	s.Cart, s.Coupon, s.Shipping = nil, "", Shipping{}
	return goTo("/orders/"+strconv.Itoa(id), "Thank you. Your order was placed.")
}

func showOrder(s *State, r *http.Request) reply {
	order := item(s.Orders, r)
	if order == nil {
		return notFound()
	}
	return show("order", "Order "+order.Number, order)
}
