package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"yoke/internal/safetext"
	"yoke/internal/tokens"
)

// MemoryTokens caps all memories together, since every prompt carries them.
const MemoryTokens = 300

// Memory is a preference that the person stated.
type Memory struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// Memories returns every memory, oldest first.
func (s *Store) Memories(ctx context.Context) ([]Memory, error) {
	return collect(ctx, s, func(rows *sql.Rows) (m Memory, err error) {
		err = rows.Scan(&m.ID, &m.Text)
		return m, err
	}, `SELECT id, text FROM memories ORDER BY id`)
}

// Remember keeps text, as one line. Keeping the same text again changes nothing.
func (s *Store) Remember(ctx context.Context, text string) (Memory, error) {
	memory := Memory{Text: safetext.Line(text)}
	if memory.Text == "" {
		return Memory{}, errors.New("there is nothing to remember; give the preference in words")
	}
	var size int
	err := s.transact(ctx, func(tx *sql.Tx) error {
		var others string
		err := tx.QueryRowContext(ctx, `SELECT coalesce(group_concat(text, char(10)), '') FROM memories WHERE text != ?`,
			memory.Text).Scan(&others)
		if size = tokens.Estimate(others + "\n" + memory.Text); err != nil || size > MemoryTokens {
			return err
		}
		return tx.QueryRowContext(ctx, `INSERT INTO memories (text) VALUES (?)
			ON CONFLICT DO UPDATE SET text = excluded.text RETURNING id`, memory.Text).Scan(&memory.ID)
	})
	if err == nil && size > MemoryTokens {
		err = fmt.Errorf("memory would take %d tokens and holds %d; shorten this one or remove another", size, MemoryTokens)
	}
	return memory, err
}

// Forget removes a memory.
func (s *Store) Forget(ctx context.Context, id int64) error {
	if err := s.change(ctx, `DELETE FROM memories WHERE id = ?`, id); err != nil {
		return err
	}
	return s.scrub(ctx)
}
