package capture

import (
	"bytes"
	"encoding/binary"
	"image/gif"
	"image/jpeg"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"yoke/internal/port"
	"yoke/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// tallRedPage opens a page, then another in front of it.
func tallRedPage(t *testing.T) (camera Camera, tab string) {
	ctx, conn := testkit.Context(t), testkit.Connect(t, testkit.SharedBrowser(t))
	site := testkit.NewSite(t, testkit.Pages{"/": `<body style="margin:0;height:3000px;background:#f00" onload="document.title='loaded'">`})
	created, err := port.Call(ctx, conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: site.URL})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, "the page to load", func() bool {
		open, _ := port.Call(ctx, conn.Browser(), port.GetTabs, cdp.Empty{})
		i := slices.IndexFunc(open.Tabs, func(tab port.Tab) bool { return tab.TargetID == created.TargetID && tab.Title == "loaded" })
		if i >= 0 {
			tab = open.Tabs[i].ID
		}
		return i >= 0
	})
	if _, err := port.Call(ctx, conn.Browser(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank"}); err != nil {
		t.Fatal(err)
	}
	return Camera{Conn: func() (*port.Conn, error) { return conn, nil }}, tab
}

func TestPictureOfATabInTheBackground(t *testing.T) {
	camera, tab := tallRedPage(t)
	data, err := camera.Picture(testkit.Context(t), tab)
	if err != nil {
		t.Fatal(err)
	}
	shown, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if r, g, _, _ := shown.At(50, 50).RGBA(); r < 0xf000 || g > 0x1000 {
		t.Errorf("the page is %v, not red", shown.At(50, 50))
	}
	if _, err := camera.Picture(testkit.Context(t), "t999"); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("a missing tab gave %v", err)
	}
}

func TestRecordingWithoutFFmpegIsAGIFOfThePage(t *testing.T) {
	camera, tab := tallRedPage(t)
	t.Setenv("PATH", "")
	stop := make(chan struct{})
	close(stop)
	data, extension, err := camera.Record(testkit.Context(t), tab, stop)
	if err != nil || extension != "gif" {
		t.Fatal(extension, err)
	}
	animation, err := gif.DecodeAll(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if r, g, b, _ := animation.Image[len(animation.Image)-1].At(50, 50).RGBA(); r != 0xffff || g != 0 || b != 0 {
		t.Errorf("the page is %x %x %x, not red", r, g, b)
	}
}

func TestSaveOverwritesNothing(t *testing.T) {
	folder := t.TempDir()
	for _, text := range []string{"one", "two", "three"} {
		if _, err := Save(folder, "txt", []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := os.ReadDir(folder); len(files) != 3 {
		t.Errorf("got %v", files)
	}
}

func TestListenWrapsTheRecordersSamples(t *testing.T) {
	file, err := listen(t.Context(), []string{"printf", "12345"}, nil)
	if err != nil || len(file) != 48 || binary.LittleEndian.Uint32(file[40:]) != 4 || string(file[44:]) != "1234" {
		t.Errorf("got %q, %v", file, err)
	}
	if _, err := listen(t.Context(), []string{"sh", "-c", "echo no device >&2; exit 1"}, nil); err == nil || !strings.Contains(err.Error(), "no device") {
		t.Errorf("a failing recorder gave %v", err)
	}
}
