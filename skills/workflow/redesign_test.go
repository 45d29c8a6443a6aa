package workflow_test

import (
	"bytes"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"yoke/agent/event"
	"yoke/internal/practice"
	"yoke/skills/workflow"
)

//go:embed testdata/redesigns.js
var redesigns string

// studio serves the practice site in a design, and notes which controls are touched.
type studio struct {
	*httptest.Server
	mu      sync.Mutex
	site    *practice.Site
	design  string
	touched []string
}

func (s *studio) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	s.mu.Lock()
	site, design := s.site, s.design
	if request.URL.Path == "/touched" {
		s.touched = append(s.touched, request.FormValue("was"))
	}
	s.mu.Unlock()
	address, _ := url.Parse(site.URL)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.ModifyResponse = func(response *http.Response) error {
		page, err := io.ReadAll(response.Body)
		page = bytes.Replace(page, []byte("</body>"), fmt.Appendf(nil, "<script data-design=%q>{%s}</script></body>", design, redesigns), 1)
		response.Body = io.NopCloser(bytes.NewReader(page))
		response.Header.Del("Content-Length")
		response.Header.Del("Content-Security-Policy")
		return err
	}
	proxy.ServeHTTP(w, request)
}

// reset starts the site afresh in a design.
func (s *studio) reset(t *testing.T, design string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.site, s.design, s.touched = startPractice(t), design, nil
}

func (s *studio) outcome() (practice.State, []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.site.State(), slices.Clone(s.touched)
}

func TestRedesigns(t *testing.T) {
	r, s := newRig(t), &studio{}
	s.Server = httptest.NewServer(s)
	defer s.Close()
	seed := practice.NewState(practice.DemoSeed)
	type recording struct {
		*workflow.Workflow
		state   practice.State
		touched []string
	}
	var recordings []recording
	for name, task := range map[string]struct {
		start string
		moves []move
	}{
		"enquire": {"/contact", []move{enter("Name", "Ada"), enter("Email", "ada@example.com"), click("Urgent"), enter("Message", "Hello"), click("Send me a copy"), click("Send message")}},
		"buy":     {"/shop", []move{click(seed.Products[3].Name), choose("Colour", "Moss"), enter("Quantity", "2"), click("Add to cart")}},
		"recount": {"/stock", []move{click("Edit " + seed.Parts[2].Name), enter("Quantity", "77"), click("Save part")}},
	} {
		s.reset(t, "original")
		w := r.record(name, s.URL+task.start, task.moves...)
		state, touched := s.outcome()
		if reflect.DeepEqual(state, seed) || len(touched) < len(task.moves) {
			t.Fatalf("%s changed nothing, or was not watched: %q", name, touched)
		}
		recordings = append(recordings, recording{w, state, touched})
	}

	var designs, replayed int
	for _, match := range regexp.MustCompile(`(?m)^  '([^']+)':`).FindAllStringSubmatch(redesigns, -1) {
		design, failures := match[1], 0
		for _, recorded := range recordings {
			s.reset(t, design)
			replay := r.prepare(recorded.Workflow)
			replay.Mend = false
			report := r.run(replay)
			state, touched := s.outcome()
			for _, control := range touched {
				if !slices.Contains(recorded.touched, control) {
					t.Errorf("%s, %s: acted on %s", design, recorded.Name, control)
				}
			}
			if report.Outcome != event.Success {
				failures++
				t.Logf("%s: %s", design, report.Message)
			} else if !reflect.DeepEqual(state, recorded.state) {
				t.Errorf("%s, %s: it succeeded, and left the site otherwise than the recording did", design, recorded.Name)
			}
		}
		switch isTrap := strings.HasPrefix(design, "trap"); {
		case isTrap && failures == 0:
			t.Errorf("%s stopped no replay", design)
		case !isTrap && failures == 0:
			designs, replayed = designs+1, replayed+1
		case !isTrap:
			designs++
		}
	}
	t.Logf("%d of %d redesigns replayed all %d workflows", replayed, designs, len(recordings))
	if designs < 20 || replayed*10 < designs*9 {
		t.Error("at least 90% of at least 20 must")
	}
}
