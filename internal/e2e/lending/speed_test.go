package lending

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"yoke/internal/testkit"
)

// counterPage counts its clicks, and names itself by its address.
const counterPage = `<title>Counter</title><button id="add" onclick="count.textContent = location.search + ' has ' + ++window.clicks + '.'">Add</button>
<input id="note" aria-label="Note"><p id="count"></p><script>clicks = 0</script>`

// caller makes one call through a front end. It is safe on any goroutine.
type caller func(tool string, given args) (text string, ok bool)

func throughMCP(t testing.TB, session *mcp.ClientSession, at args) caller {
	return func(tool string, given args) (string, bool) {
		all := args{}
		maps.Copy(all, given)
		maps.Copy(all, at)
		return callTool(t, session, "browser_"+tool, all)
	}
}

func throughHTTP(s *server, at args) caller {
	return func(tool string, given args) (string, bool) {
		reply := s.post("/command", args{"action": tool, "args": given, "session": at["session"], "profile": at["profile"]})
		return reply.Get("data.text").Str + reply.Get("error").Str, reply.Get("ok").Bool()
	}
}

// crowd has clients, on every transport and two profiles, click in all their tabs at
// once. Each reply must name its own tab, with a count that shows no click lost or added.
func crowd(t testing.TB, clients, tabsEach, clicksEach int) (calls int64) {
	home, site := testkit.NewHome(t), testkit.NewSite(t, testkit.Pages{"/": counterPage})
	home.Must("profiles", "add", "work")
	home.Must("status", "--profile", "work")
	s := serve(t, home, "--allow", site.URL)
	var working sync.WaitGroup
	var right atomic.Int64
	for client := range clients {
		at := args{"session": fmt.Sprint("client ", client), "profile": []string{"default", "work"}[client%2]}
		call := throughHTTP(s, at)
		switch client % 3 {
		case 1:
			call = throughMCP(t, s.mcp(nil), at)
		case 2:
			call = throughMCP(t, overStdio(t, home, nil, "--allow", site.URL), at)
		}
		for tab := range tabsEach {
			working.Go(func() {
				name := fmt.Sprintf("?%d-%d", client, tab)
				opened, ok := call("tabs", args{"action": "new", "url": site.URL + "/" + name})
				add, found := testkit.FindRef(opened, "Add")
				if !ok || !found {
					t.Errorf("opening %s: %s", name, opened)
					return
				}
				for click := 1; click <= clicksEach; click++ {
					text, ok := call("click", args{"ref": add, "tab": strings.Fields(opened)[0]})
					if want := fmt.Sprintf("%s has %d.", name, click); !ok || !strings.Contains(text, want) {
						t.Errorf("want %q, got %q", want, text)
						return
					}
					right.Add(1)
				}
			})
		}
	}
	working.Wait()
	return right.Load()
}

func TestClientsOnManyTabsAndProfilesKeepApart(t *testing.T) { crowd(t, 3, 2, 10) }

func BenchmarkCrowd(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(crowd(b, 8, 3, 209)), "right-calls")
	}
}

// BenchmarkTools times each tool through each front end. A verb is a whole process.
func BenchmarkTools(b *testing.B) {
	rows := strings.Repeat(`<tr><td>Order<td>Ada Lovelace<td>12.50<td><a href="#">Open</a>`, 5000)
	site := testkit.NewSite(b, testkit.Pages{"/small": counterPage, "/large": counterPage + "<table>" + rows + "</table>"})
	for _, page := range []string{"small", "large"} {
		address := site.URL + "/" + page
		steps := []struct {
			tool  string
			given args
			verb  []string
		}{
			{"navigate", args{"url": address}, []string{"go", address}},
			{"snapshot", args{}, []string{"snapshot"}},
			{"click", args{"ref": "#add"}, []string{"click", "#add"}},
			{"type", args{"ref": "#note", "text": "tea"}, []string{"type", "#note", "tea"}},
			{"fill", args{"fields": []args{{"ref": "#note", "value": "tea"}}}, []string{"fill", "#note", "tea"}},
			{"press", args{"key": "End"}, []string{"press", "End"}},
			{"hover", args{"ref": "#add"}, []string{"hover", "#add"}},
			{"scroll", args{"direction": "top"}, []string{"scroll", "top"}},
			{"find", args{"query": "Note"}, []string{"find", "Note"}},
			{"read", args{}, []string{"read"}},
			{"tabs", args{"action": "list"}, []string{"tabs"}},
			{"eval", args{"code": "1"}, []string{"eval", "1"}},
			{"console", args{}, []string{"console"}},
			{"network", args{}, []string{"network"}},
			{"screenshot", args{"format": "jpeg"}, []string{"shot", "-"}},
		}
		for _, frontEnd := range []string{"cli", "mcp", "http"} {
			b.Run(page+"/"+frontEnd, func(b *testing.B) {
				home, flags := testkit.NewHome(b), []string{"--yes", "--mode", "dev"}
				home.Set("TMPDIR", testkit.TempDir(b))
				home.Must("go", address)
				var call caller
				switch frontEnd {
				case "mcp":
					call = throughMCP(b, overStdio(b, home, nil, flags...), nil)
				case "http":
					call = throughHTTP(serve(b, home, flags...), nil)
				}
				for _, step := range steps {
					b.Run(step.tool, func(b *testing.B) {
						for b.Loop() {
							if call == nil {
								home.Must(step.verb...)
							} else if text, ok := call(step.tool, step.given); !ok {
								b.Fatal(text)
							}
						}
					})
				}
			})
		}
	}
}
