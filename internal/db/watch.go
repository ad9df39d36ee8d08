package db

import "context"

// SignalBatch is some encoded signals that a graph received in a row.
type SignalBatch struct {
	// Position is the number of signals received up to the batch's end.
	Position int
	Signals  []byte
}

// WatchSettings returns how a graph is watched, or refusal.ErrNotFound if nobody has said.
func (db *DB) WatchSettings(ctx context.Context, graph int64) ([]byte, error) {
	return only(column[[]byte](ctx, db, `SELECT settings FROM watch_settings WHERE item_id = ?`, graph))
}

// SetWatchSettings stores how a graph is watched.
func (db *DB) SetWatchSettings(ctx context.Context, graph int64, settings []byte) error {
	return db.exec(ctx, `INSERT OR REPLACE INTO watch_settings (item_id, settings) VALUES (?, ?)`, graph, settings)
}

// SignalsReceived returns the position of a graph's last batch, or 0.
func (db *DB) SignalsReceived(ctx context.Context, graph int64) (int, error) {
	return only(column[int](ctx, db, `SELECT coalesce(max(position), 0) FROM watch_batches WHERE item_id = ?`, graph))
}

// SignalBatches returns the next few of a graph's batches that end after a position.
func (db *DB) SignalBatches(ctx context.Context, graph int64, after int) ([]SignalBatch, error) {
	fields := func(b *SignalBatch) []any { return []any{&b.Position, &b.Signals} }
	return collect(ctx, db, fields, `SELECT position, signals FROM watch_batches WHERE item_id = ? AND position > ? ORDER BY position LIMIT 32`, graph, after)
}

// AddSignalBatch stores a batch, and drops those that hold none of the latest
// keep signals.
func (db *DB) AddSignalBatch(ctx context.Context, graph int64, batch SignalBatch, keep int) error {
	return db.transact(ctx, func(t *tx) {
		t.exec(`INSERT INTO watch_batches (item_id, position, signals) VALUES (?, ?, ?)`, graph, batch.Position, batch.Signals)
		t.exec(`DELETE FROM watch_batches WHERE item_id = ? AND position <= ?`, graph, batch.Position-keep)
	})
}

// ClearSignals drops all that a graph has received.
func (db *DB) ClearSignals(ctx context.Context, graph int64) error {
	return db.exec(ctx, `DELETE FROM watch_batches WHERE item_id = ?`, graph)
}
