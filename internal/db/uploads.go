package db

import (
	"context"
	"database/sql"
	"time"

	"credence/internal/record"
	"credence/internal/refusal"
)

// AddUpload records that a person is about to use a blob.
func (db *DB) AddUpload(ctx context.Context, hash string, user int64) error {
	return db.exec(ctx, `INSERT INTO uploads VALUES (?, ?, ?)`, hash, user, time.Now().UnixMilli())
}

// UseUpload drops the oldest of a person's uploads of a blob, or gives refusal.ErrNotFound.
func (db *DB) UseUpload(ctx context.Context, hash string, user int64) error {
	const oldest = `SELECT min(rowid) FROM uploads WHERE sha256 = ? AND user_id = ?`
	return db.changeOne(ctx, refusal.ErrNotFound, `DELETE FROM uploads WHERE rowid = (`+oldest+`)`, hash, user)
}

// ExpireUploads drops the uploads from before a time, and reports whether AdoptBlobs was ever called.
func (db *DB) ExpireUploads(ctx context.Context, before time.Time) (adopted bool, err error) {
	if err := db.exec(ctx, `DELETE FROM uploads WHERE uploaded_at < ?`, before.UnixMilli()); err != nil {
		return false, err
	}
	return only(column[bool](ctx, db, `SELECT swept FROM instance`))
}

// AdoptBlobs counts blobs as the owner's uploads of this moment.
func (db *DB) AdoptBlobs(ctx context.Context, hashes []string) error {
	const adopt = `INSERT INTO uploads SELECT value, 1, ? FROM json_each(?); UPDATE instance SET swept = 1`
	return db.exec(ctx, adopt, time.Now().UnixMilli(), jsonList(hashes))
}

// UploadRoot is the Kind of an unused upload.
const UploadRoot = "upload"

// Root is a place in the database that names blobs.
type Root struct {
	// Kind is an item's shelf, record.RunShelf for a spec, UploadRoot or "detail".
	Kind string
	// Name is that of the item or the run, and Text a spec or else a hash.
	Name, Text string
}

// EachRoot visits all that names blobs at one moment, whether or not it is in the bin.
func (db *DB) EachRoot(ctx context.Context, visit func(Root)) error {
	return db.each(ctx, func(rows *sql.Rows) error {
		var root Root
		err := rows.Scan(&root.Kind, &root.Name, &root.Text)
		visit(root)
		return err
	}, `SELECT iif(binned_at > 0, binned_from, shelf), name, sha256 FROM library_items JOIN library_versions ON item_id = id
		UNION ALL SELECT ?, name, json_remove(spec, '$.name') FROM experiments
		UNION ALL SELECT 'detail', '', blob_hash FROM details WHERE blob_hash != ''
		UNION ALL SELECT ?, 'an unused upload', sha256 FROM uploads`, record.RunShelf, UploadRoot)
}
