package faults

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoke/internal/store"
	"yoke/internal/testkit"
)

var (
	kills     = flag.Int("kills", 12, "how many rounds of random kills to play")
	firstSeed = flag.Int("seed", 0, "the seed of the first round; each later one takes the next")
)

// shop is a site that takes payments, and a model that pays again
// whenever it has not been shown a receipt.
type shop struct {
	*testkit.Site
	model  *testkit.Model
	paying chan func() // what to do while the next payment is being taken
}

func newShop(t *testing.T) shop {
	site := testkit.NewSite(t, testkit.Pages{
		"/": `<title>Shop</title><script>document.write('<a href="/' + (location.search.slice(1) % 2 ? 'form' : 'app') + location.search + '">Checkout</a>')</script>`,
		"/form": `<form method=post action=/pay><input type=hidden name=order><button>Pay now</button></form>
			<script>document.forms[0].order.value = location.search.slice(1)</script>`,
		"/app": `<button onclick="setTimeout(async () => { document.body.innerHTML = await (await fetch('/pay', {
			method: 'POST', body: new URLSearchParams({order: location.search.slice(1)})})).text() }, 20)">Pay now</button>`,
	})
	paying := make(chan func(), 1)
	site.Handle("/pay", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<p>Receipt sent.")
		select {
		case strike := <-paying:
			strike()
		default:
		}
	})
	return shop{Site: site, paying: paying, model: testkit.NewModel(t, func(_ context.Context, r *testkit.Request) testkit.Reply {
		pay, canPay := testkit.FindRef(r.Last(), "Pay now")
		checkout, canCheckOut := testkit.FindRef(r.Last(), "Checkout")
		switch {
		case strings.Contains(r.Text(), "Receipt sent"):
			return testkit.Say("Paid.")
		case strings.Contains(r.Last(), "sent before"), strings.Contains(r.Last(), "nobody"):
			return testkit.Say("Please check whether it went through.")
		case canPay:
			return testkit.Call("click", args{"ref": pay})
		case canCheckOut:
			return testkit.Call("click", args{"ref": checkout})
		}
		return testkit.Call("navigate", args{"url": site.URL + "/?" + regexp.MustCompile(`order (\d+)`).FindStringSubmatch(r.Text())[1]})
	})}
}

func (s shop) payments(order int) (count int) {
	for _, hit := range s.HitsTo(http.MethodPost, "/pay") {
		if hit.Form.Get("order") == strconv.Itoa(order) {
			count++
		}
	}
	return count
}

// victim is something to kill, with what a run may say if it ends for that reason.
type victim struct {
	name    string
	strike  func(yoke *os.Process, keeper int)
	message string // empty if the run must get over it
}

func TestRandomKills(t *testing.T) {
	t.Parallel()
	home, shop := testkit.NewHome(t), newShop(t)
	server := testkit.NewRelay(t, shop.model.URL)
	run := []string{"run", "--json", "--yes", "--provider", "openai-compatible", "--base-url", server.URL, "--model", testkit.ModelName}
	var socket *testkit.Relay
	victims := []victim{
		{name: "yoke", strike: func(yoke *os.Process, _ int) { _ = yoke.Kill() }},
		{"the keeper", func(_ *os.Process, keeper int) { kill(keeper) }, "browser was closed"},
		{"Chrome", func(_ *os.Process, keeper int) { kill(childrenOf(keeper)...) }, "browser was closed"},
		{name: "the renderers", strike: func(_ *os.Process, keeper int) { kill(renderersUnder(keeper)...) }},
		{"the model server", func(*os.Process, int) { server.SetDown(true); server.Cut() }, strings.Split(server.URL, "/")[2]},
		{name: "the socket", strike: func(*os.Process, int) { socket.Cut() }},
	}
	var epoch string
	for seed := *firstSeed; seed < *firstSeed+*kills; seed++ {
		random, victim := rand.New(rand.NewPCG(uint64(seed), 0)), victims[seed%len(victims)]
		order := 2*seed + random.IntN(2)
		task := fmt.Sprintf("Pay for order %d", order)
		// The third request leads to the payment. Some kills wait for it to reach the site.
		moment, delay := []int{1, 2, 3, 3, 3, 3, 3, 4}[random.IntN(8)], time.Duration(random.IntN(150))*time.Millisecond
		atSite := moment == 3 && random.IntN(2) == 0
		home.Must("go", "about:blank")
		before := statusOf(t, home)
		if before.Epoch != epoch {
			epoch, socket = before.Epoch, home.RelayDebugPort()
		}

		var striking sync.WaitGroup
		first := playUntil(t, home, append(run, task), moment, func(yoke *os.Process) {
			if !atSite {
				time.Sleep(delay)
				victim.strike(yoke, before.PID)
				return
			}
			shop.paying <- func() {
				striking.Go(func() {
					time.Sleep(delay / 4)
					victim.strike(yoke, before.PID)
				})
			}
		})
		if striking.Wait(); len(shop.paying) > 0 {
			t.Fatalf("seed %d: the run never came to pay\n%s", seed, first.events)
		}
		server.SetDown(false)
		round := fmt.Sprintf("seed %d: %s killed after request %d (%v, at the site: %v)", seed, victim.name, moment, delay, atSite)
		if first.outcome == "failed" && (victim.message == "" || !strings.Contains(first.message, victim.message)) || first.outcome == "" && victim.name != "yoke" {
			t.Errorf("%s: the run ended with %q\n%s", round, first.message, first.events)
		}
		if lost := first.lostFrom(t, home, task); lost != "" {
			t.Errorf("%s: the history lacks %s", round, lost)
		}
		last := first
		if first.outcome == "" || first.outcome == "failed" {
			last = playUntil(t, home, append(run, "--continue"), 0, nil)
		}
		paid := shop.payments(order)
		t.Logf("%s: %q, then %q; paid %d", round, first.outcome, last.outcome, paid)
		settled := last.outcome == "success" && paid == 1 || last.outcome == "needs_person" && paid <= 1
		// The kill may have come between the run's last word and its telling.
		if finished := strings.Contains(last.events, "nothing to continue") && paid == 1; !settled && !finished {
			t.Errorf("%s: it was paid %d times\n%s\n%s", round, paid, first.events, last.events)
		}
		if victim.message != "browser was closed" && statusOf(t, home).Epoch != epoch {
			t.Errorf("%s: the browser was started again", round)
		}
	}
}

// played is what one `yoke run --json` printed.
type played struct {
	events           string
	kinds            []string
	outcome, message string
}

// playUntil runs yoke, and calls strike once it has made this many requests to the model.
func playUntil(t *testing.T, home *testkit.Home, args []string, requests int, strike func(*os.Process)) (p played) {
	t.Helper()
	cmd := home.Command(args...)
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		event := gjson.Parse(lines.Text())
		kind := event.Get("type").Str
		if kind != "" && kind != "delta" {
			p.kinds = append(p.kinds, kind)
		}
		switch kind {
		case "request":
			if requests--; requests == 0 {
				strike(cmd.Process)
			}
		case "ended":
			p.outcome, p.message = event.Get("outcome").Str, event.Get("message").Str
			fallthrough
		case "", "result", "notice":
			p.events += fmt.Sprintf("%.300s\n", lines.Text())
		}
	}
	_ = cmd.Wait() // The last event says how it ended.
	return p
}

// lostFrom names what the run showed and the history does not hold.
func (p played) lostFrom(t *testing.T, home *testkit.Home, task string) string {
	t.Helper()
	runs := decode[[]store.Run](t, home.Must("history", "--json"))
	if len(runs) == 0 || runs[0].Task != task || int(runs[0].ID) != len(runs) && len(runs) < 20 {
		return fmt.Sprintf("a run: %+v", runs)
	}
	stored := gjson.Get(home.Must("history", "show", "--json", fmt.Sprint(runs[0].ID)), "@dig:type").Array()
	next := 0
	for _, kind := range stored {
		if next < len(p.kinds) && kind.Str == p.kinds[next] {
			next++
		}
	}
	return strings.Join(p.kinds[next:], ", ")
}
