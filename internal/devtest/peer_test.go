package devtest

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/internal/practice"
	"yoke/internal/testkit"
	"yoke/internal/testkit/mcpclient"
	"yoke/internal/tokens"
)

var devtoolsMCP = flag.String("devtools-mcp", "", "the chrome-devtools-mcp executable to time beside yoke")

// probe is one call. In its arguments, $1 stands for what pick matched in the reply before.
type probe struct{ tool, arguments, pick string }

// route is the shortest way found from an open page to its cause, and words that show the cause.
type route struct {
	cause  string
	probes []probe
}

var yokeRoutes = map[string]route{
	"total":   {"cart.js:7", []probe{{"browser_console", `{}`, ""}}},
	"orders":  {"no such column", []probe{{"browser_network", `{}`, ""}}},
	"rates":   {"Access-Control-Allow-Origin", []probe{{"browser_network", `{}`, ""}}},
	"sale":    {"dimgray", []probe{{"browser_inspect", `{"ref":".sale","styles":"color"}`, ""}}},
	"button":  {"toast-area", []probe{{"browser_inspect", `{"ref":"button"}`, ""}}},
	"slow":    {"reviews.js", []probe{{"browser_perf", `{}`, ""}}},
	"chart":   {"chart.v2.js", []probe{{"browser_console", `{}`, ""}}},
	"jump":    {"moved", []probe{{"browser_perf", `{}`, ""}}},
	"clock":   {"Content Security Policy", []probe{{"browser_console", `{}`, ""}}},
	"profile": {"session has expired", []probe{{"browser_network", `{}`, ""}, {"browser_network", `{"id":"$1"}`, `(r\d+) .*expired`}}},
}

var (
	peerConsole  = probe{"list_console_messages", `{"pageId":1,"includeStackTraces":true}`, ""}
	peerRequests = probe{"list_network_requests", `{"pageId":1}`, ""}
	peerSnapshot = probe{"take_snapshot", `{"pageId":1}`, ""}
	peerTrace    = probe{"performance_start_trace", `{"pageId":1}`, ""}
	peerRoutes   = map[string]route{
		"total":  {"cart.js:7", []probe{peerConsole}},
		"orders": {"no such column", []probe{peerRequests, {"get_network_request", `{"pageId":1,"reqid":$1}`, `reqid=(\d+) .*api/orders`}}},
		"rates":  {"Access-Control-Allow-Origin", []probe{peerConsole}},
		"sale":   {"dimgray", []probe{peerSnapshot, {"get_css_styles", `{"pageId":1,"uid":"$1"}`, `uid=(\w+) .*12\.00`}}},
		"button": {"toast-area", []probe{{"evaluate_script", `{"pageId":1,"function":"() => { const box = document.querySelector('button').getBoundingClientRect(); return document.elementFromPoint(box.x + 9, box.y + 9).outerHTML }"}`, ""}}},
		"slow":   {"reviews.js", []probe{peerTrace, {"performance_analyze_insight", `{"pageId":1,"insightSetId":"$1","insightName":"NetworkDependencyTree"}`, `insight set id: (\w+)`}}},
		"chart":  {"chart.v2.js", []probe{peerConsole}},
		"jump":   {"Score", []probe{peerTrace, {"performance_analyze_insight", `{"pageId":1,"insightSetId":"$1","insightName":"CLSCulprits"}`, `insight set id: (\w+)`}}},
		"clock":  {"Content Security Policy", []probe{peerConsole}},
		"profile": {"session has expired", []probe{
			peerRequests, {"get_network_request", `{"pageId":1,"reqid":$1}`, `reqid=(\d+) .*api/expired`},
		}},
	}
)

// The target is half of chrome-devtools-mcp's time and tokens.
func BenchmarkBrokenPages(b *testing.B) {
	site, err := practice.Start(practice.DemoSeed)
	if err != nil {
		b.Fatal(err)
	}
	defer site.Close()
	b.Run("yoke", func(b *testing.B) {
		client := mcpclient.Start(b, testkit.NewHome(b), "--mode", "dev", "--allow", site.URL)
		diagnoseAll(b, client.Session, site.URL, probe{tool: "browser_navigate", arguments: `{"url":"$1"}`}, yokeRoutes)
	})
	if *devtoolsMCP != "" {
		b.Run("chrome-devtools-mcp", func(b *testing.B) {
			diagnoseAll(b, startPeer(b), site.URL, probe{tool: "navigate_page", arguments: `{"pageId":1,"url":"$1"}`}, peerRoutes)
		})
	}
}

func startPeer(b *testing.B) *mcp.ClientSession {
	cmd := exec.Command(*devtoolsMCP, "--headless", "--isolated", "--executablePath", testkit.Chromium(b), "--viewport", "1280x800",
		"--no-usage-statistics", "--no-performance-crux", "--chromeArg=--no-sandbox")
	for flag := range strings.SplitSeq(strings.TrimPrefix(testkit.LoopbackFlags, "--"), " --") {
		cmd.Args = append(cmd.Args, "--chromeArg=--"+flag)
	}
	cmd.Env = append(os.Environ(), "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = session.Close() }) // How it ends is not measured.
	return session
}

func diagnoseAll(b *testing.B, session *mcp.ClientSession, site string, open probe, routes map[string]route) {
	open.send(b, session, site+"/broken") // Starting the browser is not counted.
	var spent int
	for b.Loop() {
		spent = 0
		for _, page := range practice.BrokenPages() {
			began, way := time.Now(), routes[page.Name]
			reply := open.send(b, session, site+"/broken/"+page.Name)
			cost := tokens.Estimate(reply)
			for _, next := range way.probes {
				found := regexp.MustCompile(next.pick + "()").FindStringSubmatch(reply)
				if found == nil {
					b.Fatalf("%s: nothing matches %s in:\n%s", page.Name, next.pick, reply)
				}
				reply = next.send(b, session, found[1])
				cost += tokens.Estimate(reply)
			}
			if !strings.Contains(reply, way.cause) {
				b.Errorf("%s: %q is not in:\n%s", page.Name, way.cause, reply)
			}
			spent += cost
			b.Logf("%-8s %5d tokens %6d ms", page.Name, cost, time.Since(began).Milliseconds())
		}
	}
	b.ReportMetric(float64(spent), "tokens")
}

func (p probe) send(b *testing.B, session *mcp.ClientSession, value string) string {
	result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: p.tool, Arguments: json.RawMessage(strings.ReplaceAll(p.arguments, "$1", value))})
	if err != nil {
		b.Fatalf("%s: %v", p.tool, err)
	}
	return mcpclient.Read(result).Text
}
