package practice

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

type visitor struct {
	*Site
	t *testing.T
}

func visit(t *testing.T) visitor {
	site, err := Start(DemoSeed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(site.Close)
	return visitor{site, t}
}

// send follows redirects, and returns the page reached and its path.
func (v visitor) send(method, path, fields string, status int) (page, reached string) {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.URL+path, strings.NewReader(fields))
	if err != nil {
		v.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		v.t.Fatalf("%s %s: %s, want %d (%v)\n%s", method, path, response.Status, status, err, body)
	}
	return string(body), response.Request.URL.Path
}

func (v visitor) get(path string) string {
	v.t.Helper()
	page, _ := v.send(http.MethodGet, path, "", http.StatusOK)
	return page
}

func (v visitor) post(path, fields, wantNext string) string {
	v.t.Helper()
	page, reached := v.send(http.MethodPost, path, fields, http.StatusOK)
	if reached != wantNext {
		v.t.Fatalf("POST %s led to %s, want %s", path, reached, wantNext)
	}
	return page
}

func TestEveryLinkLeadsToAPageOnTheSite(t *testing.T) {
	v := visit(t)
	link := regexp.MustCompile(`(?:href|src)="([^"]*)"`)
	seen := map[string]bool{"/": true}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		page := v.get(queue[0])
		if strings.HasPrefix(queue[0], "/broken/") {
			continue // Dead links are among what is wrong with these.
		}
		for _, found := range link.FindAllStringSubmatch(page, -1) {
			path := html.UnescapeString(found[1])
			if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
				t.Fatalf("%s links off the site, to %s", queue[0], path)
			}
			if !seen[path] {
				seen[path] = true
				queue = append(queue, path)
			}
		}
	}
	if state := v.State(); len(seen) < len(state.Products)+len(state.Mail)+len(state.Parts) {
		t.Errorf("only %d pages can be reached", len(seen))
	}
}

func TestTheSeedDecidesTheData(t *testing.T) {
	if first, again := NewState(7), NewState(7); !reflect.DeepEqual(first, again) {
		t.Error("one seed gave two states")
	}
	if reflect.DeepEqual(NewState(7).Products, NewState(8).Products) {
		t.Error("two seeds gave the same products")
	}
}

func TestCheckoutCannotBeSkippedOrRepeated(t *testing.T) {
	v := visit(t)
	start := v.State()
	v.post("/checkout/order", "", "/checkout/address")
	v.post("/cart/coupon", "coupon="+strings.ToLower(start.Policy.Coupon), "/cart")
	v.post("/checkout/address", "name=Studio&email=a@example.com&street=1+Road&city=Town&postcode=123&country=Japan", "/checkout/delivery")
	v.post("/checkout/order", "", "/checkout/delivery")
	v.post("/checkout/delivery", "delivery=Express", "/checkout/review")
	page := v.post("/checkout/order", "", "/orders/0")
	v.post("/checkout/order", "", "/cart")

	goods := start.Cart[0].Product.Price + start.Cart[1].Product.Price
	if total := goods - goods/10 + 1200; !strings.Contains(page, total.String()) {
		t.Errorf("the order does not show its total, %s:\n%s", total, page)
	}
	if end := v.State(); len(end.Orders) != 1 || len(end.Cart) != 0 {
		t.Errorf("there are %d orders and %d lines in the cart", len(end.Orders), len(end.Cart))
	}
}

func TestSignInNeedsThePasswordAndThenTheCode(t *testing.T) {
	v := visit(t)
	account := v.State().Account
	v.post("/signin/code", "code="+account.Code, "/signin")
	v.send(http.MethodPost, "/signin", "email="+account.Email+"&password=wrong", http.StatusUnprocessableEntity)
	v.post("/signin", "email="+account.Email+"&password="+account.Password, "/signin/code")
	v.send(http.MethodPost, "/signin/code", "code=0", http.StatusUnprocessableEntity)
	if v.State().Account.SignedIn {
		t.Fatal("signed in without the code")
	}
	v.post("/signin/code", "code="+account.Code, "/account")
	v.post("/signout", "", "/signin")
}

func TestARefusedFormChangesNothingAndSaysWhy(t *testing.T) {
	v := visit(t)
	start := v.State()
	for _, bad := range []struct{ path, fields, want string }{
		{"/shop/0/cart", "colour=Slate&quantity=0", "from 1 to 99"},
		{"/cart/update", start.Cart[0].Key() + "=-1", "from 0 to 99"},
		{"/cart/coupon", "coupon=FREE", "not valid"},
		{"/checkout/address", "name=Kept&email=nobody", `value="Kept"`},
		{"/checkout/delivery", "delivery=Drone", "Choose a delivery"},
		{"/inbox/send", "recipient=a@example.com&subject=Kept", "Fill in the message"},
		{"/stock/new", "name=Pin&warehouse=North&quantity=1&price=NaN", "Enter a price"},
		{"/stock/3", "name=Pin&warehouse=Moon&quantity=1&price=1", "Choose a warehouse"},
		{"/contact", "name=Kept&email=", "Fill in the email"},
		{"/settings", "name=+", "Fill in the name"},
	} {
		if page, _ := v.send(http.MethodPost, bad.path, bad.fields, http.StatusUnprocessableEntity); !strings.Contains(page, bad.want) {
			t.Errorf("POST %s does not say %q", bad.path, bad.want)
		}
	}
	for _, path := range []string{"/shop/24", "/shop/-1", "/inbox/x", "/orders/0", "/checkout/top", "/nowhere"} {
		v.send(http.MethodGet, path, "", http.StatusNotFound)
	}
	if !reflect.DeepEqual(v.State(), start) {
		t.Error("the state changed")
	}
}

func TestTypedTextStaysText(t *testing.T) {
	v := visit(t)
	page := v.post("/inbox/send", "recipient=a@example.com&subject=Hi&message="+url.QueryEscape("<b>bold</b>"), "/inbox/sent")
	if !strings.Contains(page, "&lt;b&gt;bold") {
		t.Errorf("the message was not shown as text:\n%s", page)
	}
}

func TestTheTableFiltersSortsAndPages(t *testing.T) {
	v := visit(t)
	var most Part
	for _, part := range v.State().Parts {
		if part.Warehouse == "East" && part.Quantity > most.Quantity {
			most = part
		}
	}
	code := regexp.MustCompile(`P-\d+`)
	if first := code.FindString(v.get("/stock?warehouse=East&sort=-Quantity")); first != most.Code {
		t.Errorf("the first row is %s, want %s", first, most.Code)
	}
	if rows := code.FindAllString(v.get("/stock?page=99"), -1); len(rows) != 8 || rows[0] != "P-1041" {
		t.Errorf("the last page holds %v", rows)
	}
}
