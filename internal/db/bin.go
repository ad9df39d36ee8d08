package db

import (
	"context"
	"errors"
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

// RestoreItem puts an item back on the shelf that it came from. If its name has
// been taken meanwhile, it gets a number, as in "Plant (2)".
func (db *DB) RestoreItem(ctx context.Context, shelf string, id int64) error {
	const binned = `WHERE id = ? AND binned_from = ? AND binned_at > 0`
	const restore = `UPDATE OR IGNORE library_items SET name = ?, shelf = binned_from, binned_from = '', binned_at = 0 ` + binned
	for number := 1; ; number++ {
		name, err := only(column[string](ctx, db, `SELECT name FROM library_items `+binned, id, shelf))
		if err == nil {
			err = db.changeOne(ctx, ErrNameTaken, restore, record.Numbered(name, number), id, shelf)
		}
		if !errors.Is(err, ErrNameTaken) {
			return err
		}
	}
}

// Bin returns a page of what is in the bin, the latest first, and the number of
// entries in all.
func (db *DB) Bin(ctx context.Context, offset, limit int) (entries []record.BinEntry, total int, err error) {
	fields := func(e *record.BinEntry) []any { return []any{&e.Shelf, &e.ID, &e.Name, millis{&e.Deleted}, &total} }
	entries, err = collect(ctx, db, fields, `SELECT *, count(*) OVER () FROM (
			SELECT ?, public_id, name, binned_at FROM experiments WHERE binned_at > 0
			UNION ALL SELECT binned_from, id, name, binned_at FROM library_items WHERE binned_at > 0
		) ORDER BY binned_at DESC, 2 LIMIT ? OFFSET ?`, record.RunShelf, limit, offset)
	return entries, total, err
}

// EmptyBin removes for good what was moved to the bin up to a time, but for the runs that have
// one of the public IDs. It reports whether any of those, or a trace in the log, is left.
func (db *DB) EmptyBin(ctx context.Context, until time.Time, spare []string) (left bool, err error) {
	const due = ` WHERE binned_at BETWEEN 1 AND ?1 `
	for _, statement := range []string{
		`DELETE FROM library_items WHERE id = (SELECT id FROM library_items` + due + `)`,
		`DELETE FROM experiments WHERE id = (SELECT id FROM experiments` + due + `AND public_id NOT IN (SELECT value FROM json_each(?2)))`,
	} {
		// One at a time, so that running sweeps can write in between.
		for err = nil; err == nil; {
			err = db.changeOne(ctx, refusal.ErrNotFound, statement, until.UnixMilli(), jsonList(spare))
		}
		if !errors.Is(err, refusal.ErrNotFound) {
			return true, err
		}
	}
	if left, err = only(column[bool](ctx, db, `SELECT count(*) > 0 FROM experiments`+due, until.UnixMilli())); err != nil {
		return true, err
	}
	busy, err := db.truncateLog(ctx)
	return left || busy || err != nil, err
}

// truncateLog drops the old pages in the write-ahead log; secure_delete has wiped the others.
// It gives way to a slow reader, since writers wait meanwhile.
func (db *DB) truncateLog(ctx context.Context) (busy bool, err error) {
	defer func() { _, _ = db.writer.Exec(`PRAGMA busy_timeout = ` + busyMilliseconds) }()
	if err = db.exec(ctx, `PRAGMA busy_timeout = 100`); err == nil {
		err = db.writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	}
	return busy, err
}
