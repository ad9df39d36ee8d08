package db

import (
	"database/sql"
	"encoding/json"
	"time"
)

// into returns a function that scans a row into the fields of a new T.
func into[T any](fields func(*T) []any) func(*sql.Rows) (T, error) {
	return func(rows *sql.Rows) (value T, err error) {
		err = rows.Scan(fields(&value)...)
		return value, err
	}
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
