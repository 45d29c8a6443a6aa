package store

import (
	"context"
	"database/sql"
	"time"

	"yoke/agent/event"
)

// Retention: whenever a run begins, the oldest runs go until these and Options.Days hold.
const (
	MaxRuns  = 20_000
	MaxBytes = 1 << 30
)

// Begin adds a run to a conversation, or to a new one when conversation is 0.
func (s *Store) Begin(ctx context.Context, conversation int64, task string) (Run, error) {
	run := Run{Task: task, Started: time.Now()}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := s.prune(ctx, tx, run.Started); err != nil {
			return err
		}
		// The conversation may have been deleted while it was open.
		err := tx.QueryRowContext(ctx, `INSERT INTO conversations (id, profile) VALUES (NULLIF(?, 0), ?)
			ON CONFLICT DO UPDATE SET profile = excluded.profile RETURNING id`,
			conversation, s.options.Profile).Scan(&run.Conversation)
		if err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `INSERT INTO runs (conversation, started, task) VALUES (?, ?, ?) RETURNING id`,
			run.Conversation, run.Started.UnixMilli(), task).Scan(&run.ID)
	})
	if err != nil {
		return Run{}, err
	}
	return run, nil
}

func (s *Store) prune(ctx context.Context, tx *sql.Tx, now time.Time) error {
	var oldest time.Time
	if s.options.Days > 0 {
		oldest = now.AddDate(0, 0, -s.options.Days)
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM runs WHERE started < ? OR id <= (SELECT max(id) + 1 - ? FROM runs)`,
		oldest.UnixMilli(), MaxRuns)
	for err == nil {
		var over bool
		err = tx.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size > ? AND EXISTS (SELECT 1 FROM runs)
			FROM pragma_page_count, pragma_freelist_count, pragma_page_size`, MaxBytes).Scan(&over)
		if !over {
			break
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM runs WHERE id = (SELECT min(id) FROM runs)`)
	}
	return err
}

// Record appends an event to a run, and keeps the run's summary in step. It
// does nothing for a run that has been deleted.
func (s *Store) Record(ctx context.Context, run int64, e event.Event) error {
	encoded, err := event.Marshal(e)
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO events (run, at, event) SELECT id, ?, ? FROM runs WHERE id = ?`,
			time.Now().UnixMilli(), encoded, run)
		if err != nil {
			return err
		}
		switch e := e.(type) {
		case event.Page:
			_, err = tx.ExecContext(ctx, `UPDATE runs SET url = ? WHERE id = ? AND url = ''`, e.URL, run)
		case event.Reply:
			_, err = tx.ExecContext(ctx, `UPDATE runs SET steps = ? WHERE id = ?`, e.Step, run)
		case event.Ended:
			_, err = tx.ExecContext(ctx, `UPDATE runs SET outcome = ?, answer = ?, steps = ? WHERE id = ?`,
				e.Outcome, e.Answer, e.Steps, run)
		}
		return err
	})
}

// SaveCheckpoint replaces the state from which a conversation carries on.
func (s *Store) SaveCheckpoint(ctx context.Context, conversation int64, state []byte) error {
	_, err := s.db.ExecContext(ctx, `UPDATE conversations SET checkpoint = ? WHERE id = ?`, state, conversation)
	return s.explain(err)
}

// Checkpoint returns what SaveCheckpoint last stored.
func (s *Store) Checkpoint(ctx context.Context, conversation int64) ([]byte, error) {
	var state []byte
	err := s.db.QueryRowContext(ctx, `SELECT checkpoint FROM conversations WHERE id = ? AND checkpoint IS NOT NULL`,
		conversation).Scan(&state)
	return state, s.explain(err)
}

// Latest returns this profile's most recent conversation that can carry on.
func (s *Store) Latest(ctx context.Context) (conversation int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT c.id FROM runs r JOIN conversations c ON c.id = r.conversation
		WHERE c.profile = ? AND c.checkpoint IS NOT NULL ORDER BY r.id DESC LIMIT 1`, s.options.Profile).Scan(&conversation)
	return conversation, s.explain(err)
}
