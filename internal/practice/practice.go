// Package practice is a small web site on loopback where nothing is real: a
// shop, an inbox, a sign-in, a table and some forms. Its data is drawn from a
// seed and lives in memory.
package practice

import (
	"embed"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// DemoSeed is the seed of the site that `yoke demo` shows.
const DemoSeed = 1

//go:embed pages static broken
var files embed.FS

// Site is a running practice site.
type Site struct {
	// URL is the home page, as http://127.0.0.1:PORT with no final slash.
	URL string

	server *http.Server
	pages  *template.Template

	mu     sync.Mutex
	state  State
	notice string // shown once, on the next page
}

// Start serves a fresh site on a free loopback port, until Close.
func Start(seed uint64) (*Site, error) {
	pages, err := template.New("").Funcs(templateFuncs()).ParseFS(files, "pages/*.html")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the practice site: %w", err)
	}
	s := &Site{URL: "http://" + listener.Addr().String(), pages: pages, state: NewState(seed)}
	s.server = &http.Server{Handler: s.routes(), ReadTimeout: 30 * time.Second, WriteTimeout: 30 * time.Second}
	go s.server.Serve(listener) //nolint:errcheck // It ends with Close.
	return s, nil
}

// Close stops the site, and its state is gone.
func (s *Site) Close() { _ = s.server.Close() }

// State returns a copy of the site's state.
func (s *Site) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Clone()
}

// Suggestions are tasks for a newcomer to try, easiest first.
func (s *Site) Suggestions() []string { return suggestions(s.State()) }

func suggestions(s State) []string {
	return []string{
		"What is the cheapest thing in the shop's Kitchen category?",
		fmt.Sprintf("Put two of the %s in my cart, in %s", s.Products[3].Name, Colours[2]),
		"Find the tracking number of my parcel in the inbox",
		"Reply to the message about the planning meeting: I can come",
		"Which part in the stock table has the lowest quantity?",
		"Find the coupon in my inbox and apply it to my cart",
		"Sign in and tell me my membership level",
	}
}

func (s *Site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/", http.FileServerFS(files))
	s.routeBroken(mux)
	for pattern, handle := range map[string]handler{
		"GET /":         func(*State, *http.Request) reply { return notFound() },
		"GET /{$}":      func(s *State, _ *http.Request) reply { return show("home", "Welcome", suggestions(*s)) },
		"GET /help":     static("help", "Help"),
		"POST /cookies": chooseCookies,

		"GET /shop":                listProducts,
		"GET /shop/{id}":           showProduct,
		"POST /shop/{id}/cart":     addToCart,
		"POST /shop/{id}/wishlist": toggleWishlist,
		"GET /cart":                static("cart", "Your cart"),
		"POST /cart/update":        updateCart,
		"POST /cart/coupon":        applyCoupon,
		"GET /checkout/{step}":     showCheckout,
		"POST /checkout/address":   saveAddress,
		"POST /checkout/delivery":  saveDelivery,
		"POST /checkout/order":     placeOrder,
		"GET /orders/{id}":         showOrder,

		"GET /inbox":                listMail,
		"GET /inbox/sent":           static("sent", "Sent"),
		"GET /inbox/compose":        static("compose", "New message"),
		"POST /inbox/send":          sendMail,
		"GET /inbox/{id}":           showMessage,
		"POST /inbox/{id}/{action}": actOnMessage,

		"GET /stock":       listParts,
		"GET /stock/new":   newPart,
		"POST /stock/new":  addPart,
		"GET /stock/{id}":  editPart,
		"POST /stock/{id}": savePart,

		"GET /contact":   static("contact", "Contact us"),
		"POST /contact":  sendEnquiry,
		"GET /settings":  static("settings", "Settings"),
		"POST /settings": saveSettings,

		"GET /account":      showAccount,
		"GET /signin":       static("signin", "Sign in"),
		"POST /signin":      checkPassword,
		"GET /signin/code":  askCode,
		"POST /signin/code": checkCode,
		"POST /signout":     signOut,
	} {
		mux.Handle(pattern, s.serve(handle))
	}
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, 1<<20))
}

func templateFuncs() template.FuncMap {
	choices := map[string][]string{
		"categories": Categories, "colours": Colours, "countries": Countries, "warehouses": Warehouses, "topics": Topics,
		"priorities": Priorities, "languages": Languages, "digests": Digests, "folders": {Inbox, Archive, Trash}, "orders": productOrders,
	}
	return template.FuncMap{
		"choices":    func(name string) []string { return choices[name] },
		"deliveries": func() []delivery { return deliveries },
		"contains":   slices.Contains[[]int],
		"list":       func(values ...any) []any { return values },
	}
}
