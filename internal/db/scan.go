package db

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"credence/internal/refusal"
)

// each runs a query on the readers, and calls read at each row.
func (db *DB) each(ctx context.Context, read func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.readers.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		err = read(rows)
	}
	return cmp.Or(err, rows.Err())
}

// collect scans each row of a query into the fields of a new T.
func collect[T any](ctx context.Context, db *DB, fields func(*T) []any, query string, args ...any) (values []T, _ error) {
	err := db.each(ctx, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(fields(&values[len(values)-1])...)
	}, query, args...)
	return values, err
}

// only returns the first of the values, or refusal.ErrNotFound.
func only[T any](values []T, err error) (value T, _ error) {
	switch {
	case err != nil:
		return value, err
	case len(values) == 0:
		return value, refusal.ErrNotFound
	}
	return values[0], nil
}

// column collects a query of one column.
func column[T any](ctx context.Context, db *DB, query string, args ...any) ([]T, error) {
	return collect(ctx, db, func(value *T) []any { return []any{value} }, query, args...)
}

// millis scans a time in Unix milliseconds, where 0 stands for none.
type millis struct{ time *time.Time }

func (m millis) Scan(value any) error {
	if count, _ := value.(int64); count != 0 {
		*m.time = time.UnixMilli(count).UTC()
	}
	return nil
}

// fromJSON scans a text of JSON into what it points to.
type fromJSON struct{ target any }

func (j fromJSON) Scan(value any) error {
	text, _ := value.(string)
	return json.Unmarshal([]byte(text), j.target)
}

// toJSON encodes plain data, which cannot fail.
func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// jsonList never gives null, which json_each takes for a value.
func jsonList[T any](values []T) string { return toJSON(append([]T{}, values...)) }
