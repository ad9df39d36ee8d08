package db

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/refusal"
)

// CreateShare stores a link from its Runs and Label, and returns it with
// its token, of which only the hash is kept.
func (db *DB) CreateShare(ctx context.Context, maker person.User, share record.Share) (_ record.Share, token string, err error) {
	token, share.Maker, share.Created = rand.Text(), maker.Name, time.Now().UTC()
	err = db.writer.QueryRowContext(ctx, `INSERT INTO shares (token_hash, runs, label, maker, maker_id, created_at) VALUES (?, ?, ?, ?, ?, ?) RETURNING id`,
		hashOf(token), jsonList(share.Runs), share.Label, maker.Name, maker.ID, share.Created.UnixMilli()).Scan(&share.ID)
	return share, token, err
}

// selectShares leaves out the links of which a run is gone for good.
const selectShares = `
	SELECT shares.id, runs, label, coalesce(users.name, maker), created_at, CASE
		WHEN disabled THEN 'its maker is disabled'
		WHEN role = 'viewer' THEN 'its maker is only a viewer now'
		WHEN EXISTS (SELECT 1 FROM json_each(runs) JOIN experiments ON public_id = value WHERE binned_at > 0) THEN 'a run of it is in the bin'
		ELSE '' END
	FROM shares LEFT JOIN users ON users.id = maker_id
	WHERE NOT EXISTS (SELECT 1 FROM json_each(runs) WHERE value NOT IN (SELECT public_id FROM experiments)) `

func shareFields(s *record.Share) []any {
	return []any{&s.ID, fromJSON{&s.Runs}, &s.Label, &s.Maker, millis{&s.Created}, &s.Stopped}
}

// Share returns the link that has a token.
func (db *DB) Share(ctx context.Context, token string) (record.Share, error) {
	return only(collect(ctx, db, shareFields, selectShares+`AND token_hash = ?`, hashOf(token)))
}

// Shares returns the links that show any of the runs, or without runs all links, newest first.
func (db *DB) Shares(ctx context.Context, runs ...record.Run) ([]record.Share, error) {
	links, err := collect(ctx, db, shareFields, selectShares+`ORDER BY shares.id DESC`)
	return slices.DeleteFunc(links, func(link record.Share) bool {
		return len(runs) > 0 && !slices.ContainsFunc(runs, func(run record.Run) bool { return slices.Contains(link.Runs, run.PublicID) })
	}), err
}

// RevokeShare deletes a link, or returns refusal.ErrNotFound.
func (db *DB) RevokeShare(ctx context.Context, id int64) error {
	defer db.announceWithdrawal()
	return db.changeOne(ctx, refusal.ErrNotFound, `DELETE FROM shares WHERE id = ?`, id)
}
