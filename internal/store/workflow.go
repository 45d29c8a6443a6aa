package store

import (
	"context"
	"database/sql"
)

// WorkflowDefaults returns the person's own values for a workflow's parameters.
func (s *Store) WorkflowDefaults(ctx context.Context, workflow string) (map[string]string, error) {
	pairs, err := collect(ctx, s, func(rows *sql.Rows) (pair [2]string, err error) {
		err = rows.Scan(&pair[0], &pair[1])
		return pair, err
	}, `SELECT parameter, value FROM workflow_defaults WHERE workflow = ?`, workflow)
	values := map[string]string{}
	for _, pair := range pairs {
		values[pair[0]] = pair[1]
	}
	return values, err
}

// SetWorkflowDefaults replaces all of a workflow's values. With none, it erases them.
func (s *Store) SetWorkflowDefaults(ctx context.Context, workflow string, values map[string]string) error {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM workflow_defaults WHERE workflow = ?`, workflow); err != nil {
			return err
		}
		for parameter, value := range values {
			if _, err := tx.ExecContext(ctx, `INSERT INTO workflow_defaults VALUES (?, ?, ?)`, workflow, parameter, value); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.scrub(ctx)
}
