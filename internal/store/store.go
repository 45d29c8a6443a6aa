// Package store keeps yoke's lasting state in one private SQLite file, which
// several processes may have open at once.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"yoke/internal/paths"
)

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNotFound is the answer for an id that the store does not hold.
var ErrNotFound = errors.New("not found")

const lockWait = 10 * time.Second

// Options says where a store is and what it keeps.
type Options struct {
	Path string
	// Profile is the browser profile that new conversations belong to.
	Profile string
	// Days is how long a run is kept. Zero sets no limit of age.
	Days int
}

// Store is the open file. It is safe for concurrent use.
type Store struct {
	db      *sql.DB
	options Options
}

// Open opens the store, creating it or bringing it up to date. A file that it
// cannot read is left as it is.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{options: options}
	if err := s.open(ctx); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	path := s.options.Path
	if err := paths.MakePrivate(filepath.Dir(path)); err != nil {
		return err
	}
	// Turning on WAL and migrating both fail when two processes do them at once.
	lock := flock.New(path + ".lock")
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another yoke has not finished opening it; try again")
	} else if err != nil {
		return err
	}
	defer lock.Close()

	// SQLite would create the file readable by all; its journals copy the file's mode.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {
			fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()),
			"journal_mode(WAL)", "synchronous(NORMAL)", "foreign_keys(ON)", "secure_delete(ON)",
		},
	}.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(ctx, db); err != nil {
		return errors.Join(err, db.Close())
	}
	s.db = db
	return nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	current, target, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case current > target:
		return errors.New("a newer yoke wrote it; upgrade yoke")
	case current < target:
		_, err = provider.Up(ctx)
	}
	return err
}

// Close closes the file.
func (s *Store) Close() error { return s.db.Close() }

// explain gives a failure its cause and the next step.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xff {
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
			return fmt.Errorf("the history file %s is damaged and was left as it is; move it away to start a new one", s.options.Path)
		case codes.SQLITE_FULL:
			return fmt.Errorf("the disk that holds %s is full; free some space", s.options.Path)
		}
	}
	return fmt.Errorf("cannot use the history file %s: %w", s.options.Path, paths.Explain(err))
}

// change runs a statement that must touch a row.
func (s *Store) change(ctx context.Context, statement string, args ...any) error {
	result, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return s.explain(err)
	}
	if touched, _ := result.RowsAffected(); touched == 0 { // SQLite always knows the count.
		return ErrNotFound
	}
	return nil
}

func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error is the one worth reporting.
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

func collect[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, s.explain(err)
		}
		all = append(all, one)
	}
	return all, s.explain(rows.Err())
}
