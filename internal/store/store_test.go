package store

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"yoke/agent/event"
)

func open(t testing.TB, options Options) *Store {
	t.Helper()
	if options.Path == "" {
		options.Path = filepath.Join(t.TempDir(), "a ?#%20 folder", "yoke.db")
	}
	s, err := Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addRun(t testing.TB, s *Store, conversation int64, task string, events ...event.Event) Run {
	t.Helper()
	run, err := s.Begin(t.Context(), conversation, task)
	must(t, err)
	for _, e := range events {
		must(t, s.Record(t.Context(), run.ID, e))
	}
	return run
}

func TestARunIsStoredAsItHappens(t *testing.T) {
	s := open(t, Options{})
	events := []event.Event{
		event.Page{URL: "https://shop.example/"}, event.Reply{Step: 1}, event.Page{URL: "https://shop.example/cart"},
	}
	id := addRun(t, s, 0, "buy tea", events...).ID

	other := open(t, s.options)
	run, err := other.Run(t.Context(), id)
	if err != nil || run.Status() != "unfinished" || run.Steps != 1 || run.URL != "https://shop.example/" {
		t.Fatalf("a live run reads as %+v, %v", run, err)
	}
	events = append(events, event.Ended{Outcome: event.Success, Answer: "Bought.", Steps: 2})
	must(t, s.Record(t.Context(), id, events[3]))
	if run, _ = other.Run(t.Context(), id); run.Answer != "Bought." || run.Outcome != event.Success || run.Steps != 2 {
		t.Errorf("an ended run reads as %+v", run)
	}
	entries, err := other.Events(t.Context(), id)
	must(t, err)
	var stored []event.Event
	for _, entry := range entries {
		stored = append(stored, entry.Event)
	}
	if !reflect.DeepEqual(stored, events) {
		t.Errorf("stored %v, want %v", stored, events)
	}
}

func TestSearch(t *testing.T) {
	s := open(t, Options{})
	addRun(t, s, 0, "Order Café beans", event.Ended{Answer: "Ordered 2 bags"})
	addRun(t, s, 0, "東京の天気を調べて", event.Page{URL: "https://weather.example/"})
	for query, want := range map[string]int{
		"cafe": 1, "BEAN bags": 1, "beans weather": 0, "天気": 1, "weather.example": 1, "2": 1, "": 2,
		`" OR "`: 0, "task:* NOT": 0, "%": 0, "'; DROP TABLE runs": 0,
	} {
		if found, err := s.Search(t.Context(), query, 10); err != nil || len(found) != want {
			t.Errorf("%q finds %d runs, want %d (%v)", query, len(found), want, err)
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		if _, err := s.Search(t.Context(), rapid.String().Draw(rt, "query"), 10); err != nil {
			rt.Fatal(err)
		}
	})
}

func TestDeletedTextLeavesTheDisk(t *testing.T) {
	s := open(t, Options{})
	const private = "xylophone-diagnosis"
	first := addRun(t, s, 0, "look up "+private, event.Ended{Answer: private})
	second := addRun(t, s, first.Conversation, "something else")
	must(t, s.SaveCheckpoint(t.Context(), first.Conversation, []byte(private)))

	must(t, s.Delete(t.Context(), first.ID))
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(filepath.Dir(s.options.Path)), "*", "yoke.db*"))
	if len(files) < 2 {
		t.Fatalf("the store's files are %v", files)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		must(t, err)
		if bytes.Contains(content, []byte(private)) {
			t.Errorf("%s still holds the deleted run", file)
		}
		if info, _ := os.Stat(file); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file, info.Mode())
		}
	}
	if _, err := s.Latest(t.Context()); !errors.Is(err, ErrNotFound) {
		t.Errorf("the conversation can still be continued: %v", err)
	}
	if _, err := s.Run(t.Context(), second.ID); err != nil {
		t.Errorf("the other run went too: %v", err)
	}
	if err := s.Delete(t.Context(), first.ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("deleting twice: %v", err)
	}
}

func TestAnOpenConversationOutlivesItsDeletion(t *testing.T) {
	s := open(t, Options{})
	run := addRun(t, s, 0, "one")
	must(t, s.DeleteAll(t.Context()))
	must(t, s.Record(t.Context(), run.ID, event.Said{Text: "late"}))
	if next := addRun(t, s, run.Conversation, "two"); next.ID == run.ID {
		t.Error("a run's id was used again")
	}
}

func TestLatestKeepsToItsProfile(t *testing.T) {
	work := open(t, Options{Profile: "work"})
	home := open(t, Options{Path: work.options.Path, Profile: "home"})
	mine := addRun(t, work, 0, "one").Conversation
	must(t, work.SaveCheckpoint(t.Context(), mine, []byte("{}")))
	must(t, home.SaveCheckpoint(t.Context(), addRun(t, home, 0, "two").Conversation, []byte("{}")))
	if latest, err := work.Latest(t.Context()); latest != mine {
		t.Errorf("latest is %d, want %d (%v)", latest, mine, err)
	}
}

func TestRetention(t *testing.T) {
	s := open(t, Options{Days: 30})
	age := func(run Run, days int) {
		_, err := s.db.Exec(`UPDATE runs SET started = ? WHERE id = ?`, time.Now().AddDate(0, 0, -days).UnixMilli(), run.ID)
		must(t, err)
	}
	old, recent := addRun(t, s, 0, "old"), addRun(t, s, 0, "recent")
	age(old, 31)
	age(recent, 29)
	addRun(t, s, 0, "new")
	if runs, _ := s.List(t.Context(), 10); len(runs) != 2 || runs[1].ID != recent.ID {
		t.Fatalf("by age, kept %v", runs)
	}
	_, err := s.db.Exec(`UPDATE sqlite_sequence SET seq = ? WHERE name = 'runs'`, recent.ID+MaxRuns-2)
	must(t, err)
	addRun(t, s, 0, "fills the store")
	addRun(t, s, 0, "pushes one out")
	if runs, _ := s.List(t.Context(), 10); len(runs) != 3 || runs[2].Task != "new" {
		t.Errorf("by count, kept %v", runs)
	}
}

func TestADamagedFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "yoke.db")
	junk := bytes.Repeat([]byte("not a database "), 500)
	must(t, os.WriteFile(path, junk, 0o600))
	if _, err := Open(t.Context(), Options{Path: path}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("opening it: %v", err)
	}
	if now, _ := os.ReadFile(path); !bytes.Equal(now, junk) {
		t.Error("the file was changed")
	}
}

func TestAFullDiskSaysSoAndLosesNothing(t *testing.T) {
	s := open(t, Options{})
	run := addRun(t, s, 0, "one")
	must(t, s.SaveCheckpoint(t.Context(), run.Conversation, []byte("kept")))
	_, err := s.db.Exec(`PRAGMA max_page_count = 1`)
	must(t, err)
	if err := s.SaveCheckpoint(t.Context(), run.Conversation, make([]byte, 1<<20)); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("saving: %v", err)
	}
	if state, err := s.Checkpoint(t.Context(), run.Conversation); string(state) != "kept" {
		t.Errorf("the checkpoint is %q, %v", state, err)
	}
}

func TestSeveralOpenANewStoreAtOnce(t *testing.T) {
	options := Options{Path: filepath.Join(t.TempDir(), "yoke.db")}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			s, err := Open(t.Context(), options)
			if err == nil {
				_, err = s.Begin(t.Context(), 0, "task")
				s.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestMemory(t *testing.T) {
	s := open(t, Options{})
	first, err := s.Remember(t.Context(), " Prices in\neuros\x1b ")
	must(t, err)
	if again, _ := s.Remember(t.Context(), "Prices in euros"); again != first {
		t.Errorf("the same text gave %v, then %v", first, again)
	}
	for _, text := range []string{" ", strings.Repeat("word ", MemoryTokens)} {
		if _, err := s.Remember(t.Context(), text); err == nil {
			t.Errorf("%.10q was kept", text)
		}
	}
	if all, _ := s.Memories(t.Context()); len(all) != 1 {
		t.Errorf("memories: %v", all)
	}
	must(t, s.Forget(t.Context(), first.ID))
	if err := s.Forget(t.Context(), first.ID); !errors.Is(err, ErrNotFound) {
		t.Errorf("forgetting twice: %v", err)
	}
}

func TestExportsKeepPageTextAsText(t *testing.T) {
	s := open(t, Options{})
	const hostile = `<script>x()</script> ![a](https://pixel.example/)`
	id := addRun(t, s, 0, "task", event.Result{Summary: hostile, Text: hostile, Image: []byte("jpeg")}, event.Ended{Answer: hostile}).ID
	export := func(format Format) string {
		var out strings.Builder
		must(t, s.Export(t.Context(), &out, format, id))
		return out.String()
	}
	if page := export(HTML); strings.Contains(page, "<script>") || !strings.Contains(page, `src="data:image/jpeg;base64,anBlZw=="`) {
		t.Errorf("HTML:\n%s", page)
	}
	if text := export(Markdown); strings.Contains(text, "<script>") || strings.Contains(text, "![") || !strings.Contains(text, "pixel.example") {
		t.Errorf("Markdown:\n%s", text)
	}
	var traces []struct {
		Answer string
		Events []struct{ Type, At string }
	}
	must(t, json.Unmarshal([]byte(export(JSON)), &traces))
	if traces[0].Answer != hostile || traces[0].Events[1].Type != "ended" || traces[0].Events[1].At == "" {
		t.Errorf("JSON: %+v", traces)
	}
}

func BenchmarkSearch10000Runs(b *testing.B) {
	s := open(b, Options{})
	conversation := addRun(b, s, 0, "first").Conversation
	must(b, s.transact(b.Context(), func(tx *sql.Tx) (err error) {
		for i := 0; i < 10_000 && err == nil; i++ {
			_, err = tx.Exec(`INSERT INTO runs (conversation, started, task, answer) VALUES (?, 0, ?, ?)`, conversation,
				fmt.Sprintf("Find invoice %d and check its total", i), strings.Repeat(fmt.Sprintf("The total of order %d is paid. ", i*7), 10))
		}
		return err
	}))
	for name, query := range map[string]string{"rare": "invoice 4242", "common": "total", "short": "zz"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := s.Search(b.Context(), query, 50)
				must(b, err)
			}
		})
	}
}

func TestAPictureJoinsItsRunsReportAndGoesWithIt(t *testing.T) {
	ctx := t.Context()
	s, err := Open(ctx, Options{Path: filepath.Join(t.TempDir(), "yoke.db")})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	run, err := s.Begin(ctx, 0, "look")
	var report strings.Builder
	if err = errors.Join(err, s.Illustrate(ctx, run.Conversation, time.Now(), []byte("jpeg")), s.Export(ctx, &report, HTML, run.ID)); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(report.String(), `src="data:image/jpeg;base64,anBlZw=="`) {
		t.Errorf("the report lacks the picture:\n%s", &report)
	}
	if err := s.Delete(ctx, run.ID); err != nil {
		t.Fatal(err)
	}
	if left, err := s.pictures(ctx, run.ID); err != nil || len(left) > 0 {
		t.Errorf("%d pictures are left, %v", len(left), err)
	}
}
