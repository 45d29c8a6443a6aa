package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"yoke/agent/event"
)

// Run is the summary of one task.
type Run struct {
	ID           int64         `json:"id"`
	Conversation int64         `json:"conversation"`
	Started      time.Time     `json:"started"`
	Task         string        `json:"task"`
	URL          string        `json:"url"` // where it began
	Answer       string        `json:"answer"`
	Outcome      event.Outcome `json:"outcome"` // empty while it is live, and after a crash
	Steps        int           `json:"steps"`
}

// Status is the outcome in words.
func (r Run) Status() string {
	if r.Outcome == "" {
		return "unfinished"
	}
	return strings.ReplaceAll(string(r.Outcome), "_", " ")
}

// Entry is an event with its time.
type Entry struct {
	At    time.Time
	Event event.Event
}

// MarshalJSON writes the event's own object, with "at" added.
func (e Entry) MarshalJSON() ([]byte, error) {
	encoded, err := event.Marshal(e.Event)
	if err != nil {
		return nil, err
	}
	at, err := json.Marshal(e.At)
	return append([]byte(`{"at":`+string(at)+`,`), encoded[1:]...), err
}

func (s *Store) runs(ctx context.Context, clauses string, args ...any) ([]Run, error) {
	return collect(ctx, s, func(rows *sql.Rows) (r Run, err error) {
		var started int64
		err = rows.Scan(&r.ID, &r.Conversation, &started, &r.Task, &r.URL, &r.Answer, &r.Outcome, &r.Steps)
		r.Started = time.UnixMilli(started)
		return r, err
	}, `SELECT id, conversation, started, task, url, answer, outcome, steps FROM runs `+clauses, args...)
}

// List returns the latest runs, newest first.
func (s *Store) List(ctx context.Context, limit int) ([]Run, error) {
	return s.Search(ctx, "", limit)
}

// Search returns the latest runs whose task, address or answer holds every word of query.
func (s *Store) Search(ctx context.Context, query string, limit int) ([]Run, error) {
	const trigram = 3
	var phrases []string
	where, args := `WHERE true`, []any{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(query, "\x00", " ")) {
		if utf8.RuneCountInString(word) >= trigram {
			phrases = append(phrases, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`)
			continue
		}
		where += ` AND instr(lower(task || ' ' || url || ' ' || answer), lower(?))`
		args = append(args, word)
	}
	if len(phrases) > 0 {
		where += ` AND id IN (SELECT rowid FROM run_text WHERE run_text MATCH ?)`
		args = append(args, strings.Join(phrases, " "))
	}
	return s.runs(ctx, where+` ORDER BY id DESC LIMIT ?`, append(args, limit)...)
}

// Run returns one run.
func (s *Store) Run(ctx context.Context, id int64) (Run, error) {
	found, err := s.runs(ctx, `WHERE id = ?`, id)
	if err != nil {
		return Run{}, err
	}
	if len(found) == 0 {
		return Run{}, ErrNotFound
	}
	return found[0], nil
}

// Runs returns a conversation's runs, oldest first.
func (s *Store) Runs(ctx context.Context, conversation int64) ([]Run, error) {
	return s.runs(ctx, `WHERE conversation = ? ORDER BY id`, conversation)
}

// Events returns what a run emitted, in order, apart from its deltas.
func (s *Store) Events(ctx context.Context, run int64) ([]Entry, error) {
	return collect(ctx, s, func(rows *sql.Rows) (Entry, error) {
		var at int64
		var encoded []byte
		if err := rows.Scan(&at, &encoded); err != nil {
			return Entry{}, err
		}
		e, err := event.Unmarshal(encoded)
		return Entry{time.UnixMilli(at), e}, err
	}, `SELECT at, event FROM events WHERE run = ? ORDER BY id`, run)
}

// Delete removes a run and its events. Its conversation can no longer be continued.
func (s *Store) Delete(ctx context.Context, run int64) error {
	if err := s.change(ctx, `DELETE FROM runs WHERE id = ?`, run); err != nil {
		return err
	}
	return s.scrub(ctx)
}

// DeleteAll removes every run. Memories stay.
func (s *Store) DeleteAll(ctx context.Context) error {
	if _, err := s.db.ExecContext(ctx, `DELETE FROM runs`); err != nil {
		return s.explain(err)
	}
	return s.scrub(ctx)
}

// scrub empties the write-ahead log, which still holds the text of deleted rows.
func (s *Store) scrub(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`)
	return s.explain(err)
}
