package modeltest_test

import (
	"regexp"
	"slices"
	"strings"

	"yoke/internal/testkit"
)

// action is one thing that a person would do, to the control with this name.
// Its name and value may hold $1, $2…: the groups of the solution's prompt,
// and {…}: a pattern whose group is taken from what the model has been shown.
type action struct{ tool, control, value string }

func click(control string) action         { return action{"click", control, ""} }
func enter(control, text string) action   { return action{"type", control, text} }
func search(control, text string) action  { return action{"submit", control, text} }
func choose(control, value string) action { return action{"select", control, value} }

// solution does a task from its prompt and the pages alone: it knows neither
// the seed nor what the judge expects.
type solution struct {
	prompt  string
	actions []action
	answer  string
}

const (
	line    = `(\d+) of the (\w+ \w+) in (\w+)`
	address = `with (\w+) delivery to the name "(.*)", email (\S+), street "(.*)", city (\w+), postcode (\d+), country ([\w ]+)`
	part    = `"([\w ]+)" \((\w+) warehouse, quantity (\d+), price ([\d.]+)\)`

	firstProduct = `{(?s)Products found.*?link "?(\w+ \w+)}`
	firstPart    = `{P-\d+\W+(\w+ \w+)}`
	tracking     = `{(TRK\d+)}`
	parcelMail   = "Your parcel is on its way"
)

// mailFrom is the subject of the message from a sender.
func mailFrom(sender string) string { return `{` + sender + `\W+\[\d+\] link "?(\w[\w ?']*[\w?])}` }

func addLine(quantity, product, colour string) []action {
	return []action{click(product), choose("Colour", colour), enter("Quantity", quantity), click("Add to cart")}
}

func checkOut(name, email, street, city, postcode, country string, delivery ...action) []action {
	return slices.Concat([]action{
		click("Go to checkout"), enter("Name", name), enter("Email", email), enter("Street", street), enter("City", city),
		enter("Postcode", postcode), choose("Country", country), click("Continue to delivery"),
	}, delivery, []action{click("Continue to review"), click("Place order")})
}

func addPart(name, warehouse, quantity, price string) []action {
	return []action{click("Add a part"), enter("Part name", name), choose("Warehouse", warehouse), enter("Quantity", quantity), enter("Price", price), click("Save part")}
}

func compose(to, subject, message string) []action {
	return []action{click("Compose"), enter("To", to), enter("Subject", subject), enter("Message", message), click("Send")}
}

func do(actions ...action) []action { return actions }

var solutions = map[string]solution{
	"shop-weight":   {answer: `{Weight\D+(\d+) g}`},
	"shop-code":     {`of the (.*)\?`, do(click("$1")), `{(SKU-\d+)}`},
	"shop-cheapest": {`in the (\w+) category`, do(choose("Category", "$1"), choose("Sort by", "Price, low to high")), firstProduct},
	"shop-wish":     {`Save the (.*) to`, do(click("$1"), click("Save to wish list")), ""},

	"cart-add-this":     {"", do(click("Add to cart")), ""},
	"cart-remove":       {`the (.*) from`, do(click("Remove $1")), ""},
	"cart-quantity":     {`of the (.*) in my cart to (\d+)`, do(enter("Quantity of $1", "$2"), click("Update cart")), ""},
	"cart-add-cheapest": {`in the (\w+) category`, do(choose("Category", "$1"), choose("Sort by", "Price, low to high"), click(firstProduct), click("Add to cart")), ""},
	"cart-add-several":  {line, addLine("$1", "$2", "$3"), ""},
	"cart-add-two":      {line + " and " + line, slices.Concat(addLine("$1", "$2", "$3"), do(click("Shop")), addLine("$4", "$5", "$6")), ""},
	"cart-coupon":       {"", do(click("Ten per cent off this week"), click("Cart 2"), enter("Coupon", `{(SAVE\d+)}`), click("Apply")), ""},

	"checkout-plain":     {address, checkOut("$2", "$3", "$4", "$5", "$6", "$7"), ""},
	"checkout-gift":      {address, checkOut("$2", "$3", "$4", "$5", "$6", "$7", click("$1"), click("Wrap it as a gift")), `{\bTotal\W+([\d.]+)}`},
	"checkout-from-shop": {line + ".*" + address, slices.Concat(addLine("$1", "$2", "$3"), checkOut("$5", "$6", "$7", "$8", "$9", "$10", click("$4"))), ""},

	"inbox-star":     {`from (.*)\.`, do(click("Star " + mailFrom("$1"))), ""},
	"inbox-tracking": {"", do(click(parcelMail)), tracking},
	"inbox-invoice":  {"", do(click("Inbox 5"), click("Invoice for last month")), `{due is (\S+),}`},
	"inbox-delete":   {`"(.*)"`, do(click("$1"), click("Delete message"), action{tool: "dialog"}), ""},
	"inbox-reply":    {`"(.*)"`, do(click("Planning meeting moved"), enter("Your reply", "$1"), click("Send reply")), `{in room (\w+)}`},
	"inbox-compose":  {`to (\S+) .*"(.*)" .*"(.*)"`, compose("$1", "$2", "$3"), ""},
	"inbox-pass-on":  {`to (\S+) .*"(.*)"`, append(do(click(parcelMail)), compose("$1", "$2", tracking)...), ""},
	"inbox-archive-three": {`from (.*), (.*) and (.*)\.`, do(
		click(mailFrom("$1")), click("Archive message"), click(mailFrom("$2")), click("Archive message"), click(mailFrom("$3")), click("Archive message")), ""},

	"stock-quantity":   {`the part (.*)\?`, do(search("Filter parts", "$1")), `{$1\W+(?:North|South|East|West)\W+(\d+)}`},
	"stock-lowest":     {"", do(click("Sort by Quantity")), firstPart},
	"stock-highest-in": {`the (\w+) warehouse`, do(choose("Filter by warehouse", "$1"), click("Sort by Quantity"), click("Sort by Quantity")), firstPart},
	"stock-reprice":    {`part (.*) to (.*)\.`, do(search("Filter parts", "$1"), click("Edit $1"), enter("Price", "$2"), click("Save part")), ""},
	"stock-add":        {part, addPart("$1", "$2", "$3", "$4"), ""},
	"stock-add-two":    {part + " and " + part, slices.Concat(addPart("$1", "$2", "$3", "$4"), addPart("$5", "$6", "$7", "$8")), ""},
	"stock-from-mail": {"", do(click("Please correct a stock count"), click("Stock"), search("Filter parts", `{the part (.*?) again}`),
		click(`Edit {the part (.*?) again}`), enter("Quantity", `{should be (\d+)}`), click("Save part")), ""},

	"cookies-reject":      {"", do(click("Reject optional")), ""},
	"help-returns":        {"", do(click("Help")), `{anything within (\d+)}`},
	"help-phone":          {"", do(click("Can I phone you?")), `{(555-\d+)}`},
	"settings-newsletter": {"", do(click("Newsletter"), click("Save settings")), ""},
	"settings-several": {`"(.*)", .* to (\S+) and the digest to (\w+)`, do(
		click("Settings"), enter("Display name", "$1"), choose("Language of emails", "$2"), click("$3"), click("Order updates"), click("Save settings")), ""},
	"contact-plain": {`"(.*)", the email (\S+) .*"(.*)"`, do(enter("Name", "$1"), enter("Email", "$2"), enter("Message", "$3"), click("Send message")), ""},
	"contact-full": {`"(.*)" with the name "(.*)" and the email (\S+)\. The topic is (\w+), the priority is (\w+)`, do(
		click("Contact"), enter("Name", "$2"), enter("Email", "$3"), choose("Topic", "$4"), click("$5"), enter("Message", "$1"),
		click("Send me a copy"), click("Send message")), ""},
}

// solver plays one solution as a model would: a reply for each action.
type solver struct {
	solution
	task     string
	searched bool
}

func (s *solver) reply(r *testkit.Request) testkit.Reply {
	if len(s.actions) == 0 {
		return testkit.Say("Done. " + s.expand(s.answer, r))
	}
	next := s.actions[0]
	control, value := s.expand(next.control, r), s.expand(next.value, r)
	if _, shown := testkit.FindRef(r.Text(), control); !shown && control != "" && !s.searched {
		s.searched = true
		return testkit.Call("find", testkit.Args{"query": control})
	}
	s.actions, s.searched = s.actions[1:], false
	switch next.tool {
	case "dialog":
		return testkit.Call("dialog", testkit.Args{"accept": true})
	case "select":
		return testkit.Call("select", testkit.Args{"ref": r.Ref(control), "values": []string{value}})
	case "type", "submit":
		return testkit.Call("type", testkit.Args{"ref": r.Ref(control), "text": value, "submit": next.tool == "submit"})
	}
	return testkit.Call("click", testkit.Args{"ref": r.Ref(control)})
}

func (s *solver) expand(text string, r *testkit.Request) string {
	prompt := regexp.MustCompile(s.prompt)
	text = string(prompt.ExpandString(nil, text, s.task, prompt.FindStringSubmatchIndex(s.task)))
	before, pattern, ok := strings.Cut(strings.TrimSuffix(text, "}"), "{")
	if !ok {
		return text
	}
	for _, message := range slices.Backward(r.Messages) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(message.Text); found != nil {
			return before + found[1]
		}
	}
	return "nothing shown matches " + pattern
}
