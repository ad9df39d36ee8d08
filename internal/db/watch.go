package db

import (
	"context"
	"database/sql"
)

// SignalBatch is some encoded signals that a graph received in a row.
type SignalBatch struct {
	// Position is the number of signals received up to the batch's end.
	Position int
	Signals  []byte
}

// WatchSettings returns how a graph is watched, or refusal.ErrNotFound if nobody has said.
func (db *DB) WatchSettings(ctx context.Context, graph int64) ([]byte, error) {
	scan := func(rows *sql.Rows) (settings []byte, err error) {
		err = rows.Scan(&settings)
		return settings, err
	}
	return only(collect(ctx, db, scan, `SELECT settings FROM watch_settings WHERE item_id = ?`, graph))
}

// SetWatchSettings stores how a graph is watched.
func (db *DB) SetWatchSettings(ctx context.Context, graph int64, settings []byte) error {
	_, err := db.writer.ExecContext(ctx, `INSERT OR REPLACE INTO watch_settings (item_id, settings) VALUES (?, ?)`, graph, settings)
	return err
}

// SignalsReceived returns the position of a graph's last batch, or 0.
func (db *DB) SignalsReceived(ctx context.Context, graph int64) (position int, err error) {
	err = db.readers.QueryRowContext(ctx, `SELECT coalesce(max(position), 0) FROM watch_batches WHERE item_id = ?`, graph).Scan(&position)
	return position, err
}

// SignalBatches returns the next few of a graph's batches that end after a position.
func (db *DB) SignalBatches(ctx context.Context, graph int64, after int) ([]SignalBatch, error) {
	scan := func(rows *sql.Rows) (batch SignalBatch, err error) {
		err = rows.Scan(&batch.Position, &batch.Signals)
		return batch, err
	}
	return collect(ctx, db, scan, `SELECT position, signals FROM watch_batches WHERE item_id = ? AND position > ? ORDER BY position LIMIT 32`, graph, after)
}

// AddSignalBatch stores a batch, and drops those that hold none of the latest
// keep signals.
func (db *DB) AddSignalBatch(ctx context.Context, graph int64, batch SignalBatch, keep int) error {
	return db.transact(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO watch_batches (item_id, position, signals) VALUES (?, ?, ?)`, graph, batch.Position, batch.Signals)
		if err == nil {
			_, err = tx.Exec(`DELETE FROM watch_batches WHERE item_id = ? AND position <= ?`, graph, batch.Position-keep)
		}
		return err
	})
}

// ClearSignals drops all that a graph has received.
func (db *DB) ClearSignals(ctx context.Context, graph int64) error {
	_, err := db.writer.ExecContext(ctx, `DELETE FROM watch_batches WHERE item_id = ?`, graph)
	return err
}
