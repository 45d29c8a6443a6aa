package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// mostReports bounds what waits for a screen that may never be opened.
const mostReports = 50

// Schedule is a row whose Job only the scheduler reads.
type Schedule struct {
	Name string
	Due  time.Time // when a scheduler should look at it; zero is never
	Job  []byte    // nil if there is no such schedule
}

// Schedules returns them all, by name, without Due.
func (s *Store) Schedules(ctx context.Context) ([]Schedule, error) {
	return collect(ctx, s, func(rows *sql.Rows) (row Schedule, err error) {
		err = rows.Scan(&row.Name, &row.Job)
		return row, err
	}, `SELECT name, job FROM schedules ORDER BY name`)
}

// DueSchedules names those due by now, the longest waiting first.
func (s *Store) DueSchedules(ctx context.Context, now time.Time) ([]string, error) {
	return collect(ctx, s, func(rows *sql.Rows) (name string, err error) {
		err = rows.Scan(&name)
		return name, err
	}, `SELECT name FROM schedules WHERE due <= ? ORDER BY due`, now.UnixMilli())
}

// ChangeSchedule lets change make, alter or (by clearing Job) remove a schedule
// while no other process can. change must set Due. Its error undoes the change, and is returned as it is.
func (s *Store) ChangeSchedule(ctx context.Context, name string, change func(*Schedule) error) error {
	var refusal error
	err := s.transact(ctx, func(tx *sql.Tx) error {
		row := Schedule{Name: name}
		err := tx.QueryRowContext(ctx, `SELECT job FROM schedules WHERE name = ?`, name).Scan(&row.Job)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if refusal = change(&row); refusal != nil {
			return refusal
		}
		if row.Job == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM schedules WHERE name = ?`, name)
			return err
		}
		due := sql.NullInt64{Int64: row.Due.UnixMilli(), Valid: !row.Due.IsZero()}
		_, err = tx.ExecContext(ctx, `REPLACE INTO schedules (name, due, job) VALUES (?, ?, ?)`, name, due, row.Job)
		return err
	})
	if refusal != nil {
		return refusal
	}
	return err
}

// AddReport keeps a report for the next screen to take.
func (s *Store) AddReport(ctx context.Context, report []byte) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO reports (report) VALUES (?)`, report)
		if err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM reports WHERE id <= (SELECT max(id) FROM reports) - ?`, mostReports)
		}
		return err
	})
}

// TakeReport removes and returns the oldest report, or ErrNotFound.
func (s *Store) TakeReport(ctx context.Context) (report []byte, err error) {
	// Looking first spares an idle screen the write lock.
	var id int64
	if err = s.db.QueryRowContext(ctx, `SELECT id FROM reports ORDER BY id LIMIT 1`).Scan(&id); err == nil {
		err = s.db.QueryRowContext(ctx, `DELETE FROM reports WHERE id = ? RETURNING report`, id).Scan(&report)
	}
	return report, s.explain(err)
}
