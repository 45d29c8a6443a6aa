package agent_test

import (
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"yoke/agent/event"
	"yoke/internal/config"
	"yoke/internal/testkit"
)

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAreAttachedAsPeopleSaveThem(t *testing.T) {
	excel := file(t, "my list.csv", "\xff\xfen\x00;\x00\xe9\x00\r\x00\n\x001\x00;\x002\x00")
	long := file(t, "long.txt", strings.Repeat("Some words on a line.\n", 600)+"The end is here.")
	s := open(t, "about:blank", always(func(r request) reply {
		if r.N > 0 && !strings.Contains(r.Last(), "Call again") {
			return testkit.Say("Read.")
		}
		return testkit.Call("attachments", args{"name": "LONG.txt", "page": r.N + 1})
	}))
	s.run(fmt.Sprintf(`Compare @"%s" with @%s, and tell @ada and @gone.txt`, excel, long), event.Success)
	holds(t, s.model.Requests()[0].Text(), "n;é\n1;2", "This is only its start")
	holds(t, s.shown(), "The end is here.")
	holds(t, fmt.Sprint(all[event.Notice](s)), "There is no file gone.txt")
	lacks(t, fmt.Sprint(all[event.Notice](s)), "ada")
}

func TestOnlyAttachedFilesCanBeRead(t *testing.T) {
	private := file(t, "private.txt", "Not for the model")
	s := open(t, "about:blank", testkit.Steps(call("attachments", args{"name": private}), say("No.")))
	s.run("Use @"+file(t, "public.txt", "Hello"), event.Success)
	lacks(t, s.shown(), "Not for the model")
}

func TestAPictureIsAttachedForAModelWithVision(t *testing.T) {
	s := open(t, page(t, counter), testkit.Steps(say("A button.")), func(s *stage) { s.settings.Vision = config.On })
	var picture strings.Builder
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3000, 400))); err != nil {
		t.Fatal(err)
	}
	s.run("What is in @"+file(t, "wide.png", picture.String()), event.Success)
	if s.model.Requests()[0].Messages[1].Images != 1 {
		t.Errorf("no picture came with:\n%s", s.shown())
	}
}

func TestAPDFIsReadInItsTabAttachedAndDownloaded(t *testing.T) {
	t.Parallel()
	printer := open(t, page(t, `<h1>Invoice 77</h1><p style="break-before:page">Grüße: the total is 1,204.50`), testkit.Steps())
	document := string(printer.Session().CallAsPerson(testkit.Context(t), "pdf", nil).PDF)
	const want = "## PDF page 2 of 2\nGrüße: the total is 1,204.50"

	site := testkit.NewSite(t, testkit.Pages{"/": `<a href=/invoice.pdf>View</a> <a href=/save>Save a copy</a>`, "/invoice.pdf": document})
	site.Handle("/save", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="invoice-77.pdf"`)
		fmt.Fprint(w, document)
	})
	for name, steps := range map[string][]testkit.Step{
		"in its tab": {click("View"), call("read", nil)},
		"by address": {call("read", args{"url": site.URL + "/invoice.pdf"})},
		"downloaded": {click("Save a copy"), call("attachments", nil)},
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, site.URL, testkit.Steps(append(steps, say("Read."))...))
			s.run("Give the total", event.Success)
			holds(t, s.shown(), want)
			if saved := regexp.MustCompile(`bytes\) to (.*\.pdf)`).FindStringSubmatch(s.shown()); saved != nil {
				_ = os.Remove(saved[1]) // It is in the real downloads folder.
			}
		})
	}
	s := open(t, "about:blank", testkit.Steps(say("Read.")))
	s.run("Read @"+file(t, "invoice", document), event.Success)
	holds(t, s.shown(), want)
	holds(t, s.run("Read @"+file(t, "cut.pdf", document[:200]), event.Failed).Message, "cut.pdf", "damaged")
}
