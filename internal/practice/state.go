package practice

import (
	"fmt"
	"slices"
)

// State is everything that the site knows. It has one visitor, and no cookies.
type State struct {
	Cookies string // "", "accepted" or "rejected"

	Products []Product
	Wishlist []int // product ids
	Cart     []Line
	Coupon   string // the code applied to the cart
	Shipping Shipping
	Orders   []Order

	Mail []Message
	Sent []Draft

	Parts     []Part
	Enquiries []Enquiry
	Settings  Settings
	Account   Account
	Policy    Policy
}

// Cents is an amount of money.
type Cents int

func (c Cents) String() string { return "$" + c.Plain() }

// Plain is the amount without its currency sign.
func (c Cents) Plain() string { return fmt.Sprintf("%d.%02d", c/100, c%100) }

// Product is something in the shop. Its ID is its index in Products.
type Product struct {
	ID                         int
	Name, Category, Icon, Code string
	Price                      Cents
	Grams, WarrantyMonths, Hue int
}

// Line is some of one product in one colour.
type Line struct {
	Product  Product
	Colour   string
	Quantity int
}

// Total is the line's price.
func (l Line) Total() Cents { return l.Product.Price * Cents(l.Quantity) }

// Shipping is what checkout collects.
type Shipping struct {
	Name, Email, Street, City, Postcode, Country string
	Delivery                                     string
	Gift                                         bool
}

// Order is a cart with its shipping. Number is empty until it is placed.
type Order struct {
	Number   string
	Lines    []Line
	Coupon   string
	Shipping Shipping
}

// Subtotal is the price of the goods.
func (o Order) Subtotal() (sum Cents) {
	for _, line := range o.Lines {
		sum += line.Total()
	}
	return sum
}

// Discount is what the coupon saves.
func (o Order) Discount() Cents {
	if o.Coupon == "" {
		return 0
	}
	return o.Subtotal() / 10
}

// Postage is the price of the chosen delivery.
func (o Order) Postage() Cents {
	for _, delivery := range deliveries {
		if delivery.Name == o.Shipping.Delivery {
			return delivery.Price
		}
	}
	return 0
}

// Total is what there is to pay.
func (o Order) Total() Cents { return o.Subtotal() - o.Discount() + o.Postage() }

// The folders of the inbox.
const (
	Inbox   = "Inbox"
	Archive = "Archive"
	Trash   = "Trash"
)

// Message is a received mail. Its ID is its index in Mail.
type Message struct {
	ID                                   int
	Sender, Address, Subject, Body, Date string
	// Detail is the one value in Body that is drawn from the seed.
	Detail        string
	Folder        string
	Read, Starred bool
}

// Draft is a mail that the visitor wrote.
type Draft struct{ To, Subject, Body string }

// Part is a row of the stock table.
type Part struct {
	Code, Name, Warehouse string
	Quantity              int
	Price                 Cents
}

// Enquiry is a sent contact form.
type Enquiry struct {
	Name, Email, Topic, Priority, Message string
	Copy                                  bool
}

// Settings are the visitor's preferences.
type Settings struct {
	DisplayName, Language, Digest string
	Newsletter, OrderUpdates      bool
}

// Account is the one account, and how far its sign-in has come.
type Account struct {
	Email, Password, Code      string
	PasswordAccepted, SignedIn bool
}

// Policy holds the values that the help page and the shop's offer state.
type Policy struct {
	ReturnDays          int
	SupportLine, Coupon string
}

// Basket is the cart as an order that has not been placed.
func (s State) Basket() Order { return Order{Lines: s.Cart, Coupon: s.Coupon, Shipping: s.Shipping} }

// Unread counts the unread messages in the inbox.
func (s State) Unread() (count int) {
	for _, message := range s.Mail {
		if message.Folder == Inbox && !message.Read {
			count++
		}
	}
	return count
}

// CartSize counts the items in the cart.
func (s State) CartSize() (count int) {
	for _, line := range s.Cart {
		count += line.Quantity
	}
	return count
}

// Clone returns a copy that later changes to s do not reach.
func (s State) Clone() State {
	s.Products = slices.Clone(s.Products)
	s.Wishlist = slices.Clone(s.Wishlist)
	s.Cart = slices.Clone(s.Cart)
	s.Orders = slices.Clone(s.Orders)
	s.Mail = slices.Clone(s.Mail)
	s.Sent = slices.Clone(s.Sent)
	s.Parts = slices.Clone(s.Parts)
	s.Enquiries = slices.Clone(s.Enquiries)
	return s
}
