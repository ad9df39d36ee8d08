package db

import (
	"context"
	"database/sql"
	"time"

	"credence/internal/record"
	"credence/internal/refusal"
)

// BinExperiment moves a run that has ended to the bin. An unfinished one gives ErrStale.
func (db *DB) BinExperiment(ctx context.Context, id int64) error {
	defer db.announceWithdrawal()
	return db.changeOne(ctx, ErrStale, `UPDATE experiments SET binned_at = ? WHERE id = ? AND NOT `+isUnfinished, time.Now().UnixMilli(), id)
}

// RestoreExperiment takes a run out of the bin.
func (db *DB) RestoreExperiment(ctx context.Context, publicID string) error {
	return db.changeOne(ctx, refusal.ErrNotFound, `UPDATE experiments SET binned_at = 0 WHERE public_id = ?`, publicID)
}

// BinItem moves an item to the bin. There it has a shelf to itself, so its name
// is free and no query of its old shelf finds it.
func (db *DB) BinItem(ctx context.Context, shelf string, id int64) error {
	defer db.announceWithdrawal()
	if _, err := db.Item(ctx, shelf, id); err != nil {
		return err
	}
	return db.changeOne(ctx, refusal.ErrNotFound, `
		UPDATE library_items SET binned_at = ?, binned_from = shelf, shelf = 'bin ' || id
		WHERE id = ? AND shelf = ? AND binned_at = 0`, time.Now().UnixMilli(), id, shelf)
}

func (db *DB) changeOne(ctx context.Context, ifNone error, statement string, args ...any) error {
	result, err := db.writer.ExecContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	if changed, _ := result.RowsAffected(); changed == 0 {
		return ifNone
	}
	return nil
}

// RestoreItem puts an item back on the shelf that it came from. If its name has
// been taken meanwhile, it gets a number, as in "Plant (2)".
func (db *DB) RestoreItem(ctx context.Context, shelf string, id int64) (record.Item, error) {
	const binned = `WHERE id = ? AND binned_from = ?`
	name, err := only(collect(ctx, db, scanValue[string], `SELECT name FROM library_items `+binned, id, shelf))
	if err != nil {
		return record.Item{}, err
	}
	err = db.transact(ctx, func(tx *sql.Tx) error {
		free := name
		for number := 2; ; number++ {
			var taken bool
			err := tx.QueryRow(`SELECT count(*) FROM library_items WHERE shelf = ? AND name = ?`, shelf, free).Scan(&taken)
			if err != nil {
				return err
			}
			if !taken {
				_, err = tx.Exec(`UPDATE library_items SET name = ?, shelf = binned_from, binned_from = '', binned_at = 0 `+binned, free, id, shelf)
				return err
			}
			free = record.Numbered(name, number)
		}
	})
	if err != nil {
		return record.Item{}, err
	}
	return db.Item(ctx, shelf, id)
}

// Bin returns a page of what is in the bin, the latest first, and the number of
// entries in all.
func (db *DB) Bin(ctx context.Context, offset, limit int) (entries []record.BinEntry, total int, err error) {
	entries, err = collect(ctx, db, func(rows *sql.Rows) (entry record.BinEntry, err error) {
		var deleted int64
		err = rows.Scan(&entry.Shelf, &entry.ID, &entry.Name, &deleted, &total)
		entry.Deleted = time.UnixMilli(deleted)
		return entry, err
	}, `SELECT *, count(*) OVER () FROM (
			SELECT ?, public_id, name, binned_at FROM experiments WHERE binned_at > 0
			UNION ALL SELECT binned_from, id, name, binned_at FROM library_items WHERE binned_at > 0
		) ORDER BY binned_at DESC, 2 LIMIT ? OFFSET ?`, record.RunShelf, limit, offset)
	return entries, total, err
}

// EmptyBin removes for good what was moved to the bin up to a time. Blobs stay.
func (db *DB) EmptyBin(ctx context.Context, until time.Time) error {
	for _, table := range []string{"library_items", "experiments"} {
		// One at a time, so that running sweeps can write in between.
		for removed := int64(1); removed > 0; {
			result, err := db.writer.ExecContext(ctx,
				`DELETE FROM `+table+` WHERE id = (SELECT id FROM `+table+` WHERE binned_at BETWEEN 1 AND ? LIMIT 1)`, until.UnixMilli())
			if err != nil {
				return err
			}
			removed, _ = result.RowsAffected()
		}
	}
	return nil
}
