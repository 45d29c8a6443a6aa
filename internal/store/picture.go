package store

import (
	"context"
	"database/sql"
	"time"
)

// picture is a JPEG of the page, taken during a run for its report.
type picture struct {
	at   time.Time
	jpeg []byte
}

// Illustrate adds a picture to the run that a conversation had reached at that time.
func (s *Store) Illustrate(ctx context.Context, conversation int64, at time.Time, jpeg []byte) error {
	_, err := s.db.ExecContext(ctx, `INSERT INTO pictures (run, at, jpeg)
		SELECT id, ?1, ?2 FROM runs WHERE conversation = ?3 AND started <= ?1 ORDER BY id DESC LIMIT 1`, at.UnixMilli(), jpeg, conversation)
	return s.explain(err)
}

func (s *Store) pictures(ctx context.Context, run int64) ([]picture, error) {
	return collect(ctx, s, func(rows *sql.Rows) (p picture, err error) {
		var at int64
		err = rows.Scan(&at, &p.jpeg)
		p.at = time.UnixMilli(at)
		return p, err
	}, `SELECT at, jpeg FROM pictures WHERE run = ? ORDER BY at`, run)
}
