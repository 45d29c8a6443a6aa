package practice

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The choices that the site's forms offer. The first of each is the default.
var (
	Categories = []string{"Kitchen", "Outdoors", "Desk", "Home"}
	Colours    = []string{"Slate", "Sand", "Moss", "Coral"}
	Countries  = []string{"Canada", "Germany", "Ireland", "Japan", "New Zealand", "United States"}
	Warehouses = []string{"North", "South", "East", "West"}
	Topics     = []string{"General", "Billing", "Delivery", "Returns"}
	Priorities = []string{"Normal", "Low", "Urgent"}
	Languages  = []string{"English", "Deutsch", "Español", "Français"}
	Digests    = []string{"Daily", "Weekly", "Never"}
)

type delivery struct {
	Name, Takes string
	Price       Cents
}

var deliveries = []delivery{{"Standard", "4 to 6 days", 400}, {"Express", "next day", 1200}, {"Collect", "from the counter", 0}}

// The subjects of the inbox's messages that have a Detail.
const (
	ParcelMail  = "Your parcel is on its way"
	InvoiceMail = "Invoice for last month"
	MeetingMail = "Planning meeting moved"
	CouponMail  = "Ten per cent off this week"
	RecountMail = "Please correct a stock count"
)

// NewState returns the site as it starts. One seed always gives the same state.
func NewState(seed uint64) State {
	r := rand.New(rand.NewPCG(seed, 0))
	s := State{
		Products: drawProducts(r),
		Parts:    drawParts(r),
		Settings: Settings{DisplayName: "Visitor", Language: Languages[0], Digest: Digests[0], OrderUpdates: true},
		Account:  Account{Email: "visitor@example.com", Password: "practice-" + digits(r, 4), Code: digits(r, 6)},
		Policy:   Policy{ReturnDays: 31 + r.IntN(59), SupportLine: fmt.Sprintf("555-01%02d", r.IntN(100)), Coupon: "SAVE" + digits(r, 4)},
	}
	for _, id := range r.Perm(len(s.Products))[:2] {
		s.Cart = append(s.Cart, Line{Product: s.Products[id], Colour: Colours[0], Quantity: 1})
	}
	s.Mail = drawMail(r, s)
	return s
}

// digits returns a number of n digits that does not start with zero.
func digits(r *rand.Rand, n int) string {
	number := []byte{byte('1' + r.IntN(9))}
	for len(number) < n {
		number = append(number, byte('0'+r.IntN(10)))
	}
	return string(number)
}

// drawProducts gives no two products the same price, so "the cheapest" has one answer.
func drawProducts(r *rand.Rand) []Product {
	ranges := strings.Fields("Alder Basalt Cirrus Delta Ember Fjord Garnet Harbour Indigo Juniper Kestrel Lichen Mistral Nimbus Onyx Pebble Quartz Ripple Sorrel Tundra Umber Vale Willow Zephyr")
	kinds := strings.Fields(`
		🫖Teapot 🍳Skillet ☕Mug 🥣Bowl 🔪Knife 🧂Grinder
		⛺Tent 🎒Backpack 🔦Torch 🧭Compass 🧢Cap 🛶Canoe
		📓Notebook 📐Ruler 🎧Headphones 💡Lamp 📎Clips 🧮Abacus
		⏰Clock 🧺Basket 🪴Planter 🪑Chair 🧹Broom 🪞Mirror`)
	dollars, names := r.Perm(140), r.Perm(len(ranges))
	products := make([]Product, len(kinds))
	for id, k := range r.Perm(len(kinds)) {
		kind := []rune(kinds[k])
		products[id] = Product{
			ID: id, Name: ranges[names[id]] + " " + string(kind[1:]), Icon: string(kind[0]),
			Category: Categories[k*len(Categories)/len(kinds)], Code: "SKU-" + digits(r, 5),
			Price: Cents((dollars[id]+8)*100 + 5 + 10*r.IntN(10)),
			Grams: 110 + r.IntN(880), WarrantyMonths: 6 * (2 + r.IntN(7)), Hue: r.IntN(360),
		}
	}
	return products
}

// drawParts gives no two parts the same quantity, for the same reason.
func drawParts(r *rand.Rand) []Part {
	metals := strings.Fields("Brass Copper Nylon Steel Zinc Rubber")
	shapes := strings.Fields("bolt hinge washer bracket spring gasket rivet clamp")
	quantities := r.Perm(880)
	parts := make([]Part, len(metals)*len(shapes))
	for i, k := range r.Perm(len(parts)) {
		parts[i] = Part{
			Code: partCode(i), Name: metals[k%len(metals)] + " " + shapes[k/len(metals)],
			Warehouse: Warehouses[k/2%len(Warehouses)], Quantity: 100 + quantities[i], Price: Cents(25 + r.IntN(1900)),
		}
	}
	return parts
}

func partCode(index int) string { return fmt.Sprintf("P-%d", 1001+index) }

func drawMail(r *rand.Rand, s State) []Message {
	recount := s.Parts[10+r.IntN(len(s.Parts)-10)]
	letters := []struct{ sender, subject, body, detail string }{
		{"Dispatch", ParcelMail, "Your parcel left our warehouse this morning.\n\nIts tracking number is %s.", "TRK" + digits(r, 8)},
		{"Billing", InvoiceMail, "Thank you for your custom.\n\nThe amount due is $%s, payable within two weeks.", Cents(10000 + r.IntN(80000)).Plain()},
		{"Facilities", MeetingMail, "The planning meeting is now on Thursday at ten, in room %s.\n\nPlease reply to say whether you can come.", "B" + digits(r, 3)},
		{"Offers", CouponMail, "Enter the coupon %s in your cart to save ten per cent on everything.", s.Policy.Coupon},
		{"Warehouse", RecountMail, "We counted the part " + recount.Name + " again.\n\nIts quantity in the stock table should be %s.", "1" + digits(r, 3)},
		{"Library", "A book is due back", "Please return or renew your loan by the end of the week.", ""},
		{"Garden club", "Seed swap on Saturday", "Bring what you have spare. There will be tea.", ""},
		{"Helpdesk", "Maintenance tonight", "The printers will be off between midnight and two.", ""},
		{"Canteen", "Next week's menu", "Soup on Monday, curry on Wednesday and pie on Friday.", ""},
		{"Surveys", "How did we do?", "Tell us about your last visit. It takes two minutes.", ""},
		{"Travel desk", "Your tickets are ready", "Collect them from the front desk before you leave.", ""},
		{"Newsletter", "Five ways to tidy a desk", "The first is to put things away. So are the other four.", ""},
	}
	mail := make([]Message, len(letters))
	for id, k := range r.Perm(len(letters)) {
		letter := letters[k]
		mail[id] = Message{
			ID: id, Sender: letter.sender, Address: strings.ToLower(strings.ReplaceAll(letter.sender, " ", "-")) + "@example.com",
			Subject: letter.subject, Body: strings.Replace(letter.body, "%s", letter.detail, 1), Detail: letter.detail,
			Date: fmt.Sprintf("%d March", 26-2*id), Folder: Inbox, Read: id > 4,
		}
	}
	return mail
}
