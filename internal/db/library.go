package db

import (
	"context"
	"time"

	"credence/internal/record"
	"credence/internal/refusal"
)

// Errors of the library.
var (
	ErrNameTaken = refusal.Conflict.Errorf("that name is taken; choose another")
	ErrBadName   = refusal.Errorf("a name takes 1 to 200 characters")
	ErrStale     = refusal.Conflict.Errorf("someone changed this meanwhile; reload, and try again")
)

// CreateItem stores version 1 of a new item from its Shelf, Name, SHA256, Note and AuthorID.
// It stores any watch settings in the same transaction.
func (db *DB) CreateItem(ctx context.Context, item record.Item, settings []byte) (record.Item, error) {
	name, err := tidyName(item.Name)
	if err != nil {
		return item, err
	}
	item.Name, item.Version = name, 0
	err = db.transact(ctx, func(t *tx) {
		t.scan(ErrNameTaken, `INSERT INTO library_items (shelf, name) VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING id`, []any{item.Shelf, name}, &item.ID)
		if settings != nil {
			t.exec(`INSERT INTO watch_settings (item_id, settings) VALUES (?, ?)`, item.ID, settings)
		}
		t.insertVersion(&item)
	})
	return item, err
}

// ReviseItem stores the version after the given one, which must be the latest, from its SHA256, Note and AuthorID.
func (db *DB) ReviseItem(ctx context.Context, item record.Item) (record.Item, error) {
	err := db.transact(ctx, func(t *tx) { t.insertVersion(&item) })
	return item, err
}

func (t *tx) insertVersion(item *record.Item) {
	item.Version, item.Created = item.Version+1, time.Now()
	const insert = `INSERT INTO library_versions (item_id, version, sha256, note, created_at, author_id) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`
	if !t.exec(insert, item.ID, item.Version, item.SHA256, item.Note, item.Created.UnixMilli(), item.AuthorID) {
		t.fail(ErrStale)
	}
}

const (
	selectItems = `SELECT id, shelf, name, version, sha256, note, created_at,
		author_id, coalesce((SELECT users.name FROM users WHERE users.id = author_id), '')
		FROM library_items JOIN library_versions ON item_id = id WHERE shelf = ? `
	onlyLatest = `AND version = (SELECT max(version) FROM library_versions WHERE item_id = id) `
)

func itemFields(i *record.Item) []any {
	return []any{&i.ID, &i.Shelf, &i.Name, &i.Version, &i.SHA256, &i.Note, millis{&i.Created}, &i.AuthorID, &i.Author}
}

// Items returns the latest version of each item on a shelf, by name.
func (db *DB) Items(ctx context.Context, shelf string) ([]record.Item, error) {
	return collect(ctx, db, itemFields, selectItems+onlyLatest+`ORDER BY name`, shelf)
}

// Item returns an item's latest version. Like the next two, it gives a BinnedError for one in the bin.
func (db *DB) Item(ctx context.Context, shelf string, id int64) (record.Item, error) {
	return only(db.findItem(ctx, shelf, `AND id = ? `, id, onlyLatest))
}

// ItemNamed returns the latest version of the item with a name, in any letter case.
func (db *DB) ItemNamed(ctx context.Context, shelf, name string) (record.Item, error) {
	return only(db.findItem(ctx, shelf, `AND name = ? `, name, onlyLatest))
}

// ItemVersions returns every version of an item, newest first.
func (db *DB) ItemVersions(ctx context.Context, shelf string, id int64) ([]record.Item, error) {
	return db.findItem(ctx, shelf, `AND id = ? `, id, `ORDER BY version DESC`)
}

// findItem returns some versions of the item that meets a condition on a key.
func (db *DB) findItem(ctx context.Context, shelf, condition string, key any, versions string) ([]record.Item, error) {
	items, err := collect(ctx, db, itemFields, selectItems+condition+versions, shelf, key)
	if err != nil || len(items) > 0 {
		return items, err
	}
	fields := func(b *record.BinnedError) []any { return []any{&b.Shelf, &b.ID, &b.Name} }
	binned, err := only(collect(ctx, db, fields, `SELECT binned_from, id, name FROM library_items WHERE binned_at > 0 AND binned_from = ? `+condition, shelf, key))
	if err != nil {
		return nil, err
	}
	return nil, refusal.Gone.Wrap(binned)
}

// FreeName returns a name as it would be stored, if a new item on the shelf could have it now.
func (db *DB) FreeName(ctx context.Context, shelf, name string) (string, error) {
	name, err := tidyName(name)
	if _, missing := db.ItemNamed(ctx, shelf, name); missing == nil {
		err = ErrNameTaken
	}
	return name, err
}

// RenameItem gives an item a name that no other on its shelf has.
func (db *DB) RenameItem(ctx context.Context, id int64, name string) error {
	name, err := tidyName(name)
	if err != nil {
		return err
	}
	return db.changeOne(ctx, ErrNameTaken, `UPDATE OR IGNORE library_items SET name = ? WHERE id = ?`, name, id)
}
