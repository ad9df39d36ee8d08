package db

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"time"
)

// Share is a read-only link to one run, or to the comparison of several.
type Share struct {
	ID int64
	// Runs are public IDs.
	Runs []string
	// Label says whom the link is for, and Maker who made it.
	Label, Maker string
	Created      time.Time
}

func shareHash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// CreateShare stores a link from its Runs, Label and Maker, and returns it with
// its token, of which only the hash is kept.
func (db *DB) CreateShare(ctx context.Context, share Share) (_ Share, token string, err error) {
	runs, err := json.Marshal(share.Runs)
	if err != nil {
		return share, "", err
	}
	token, share.Created = rand.Text(), time.Now()
	err = db.writer.QueryRowContext(ctx, `INSERT INTO shares (token_hash, runs, label, maker, created_at) VALUES (?, ?, ?, ?, ?) RETURNING id`,
		shareHash(token), string(runs), share.Label, share.Maker, share.Created.UnixMilli()).Scan(&share.ID)
	return share, token, err
}

const selectShares = `SELECT id, runs, label, maker, created_at FROM shares `

func scanShare(rows *sql.Rows) (share Share, err error) {
	var runs []byte
	var created int64
	if err := rows.Scan(&share.ID, &runs, &share.Label, &share.Maker, &created); err != nil {
		return share, err
	}
	share.Created = time.UnixMilli(created)
	return share, json.Unmarshal(runs, &share.Runs)
}

// Share returns the link that a token opens.
func (db *DB) Share(ctx context.Context, token string) (Share, error) {
	return only(collect(ctx, db, scanShare, selectShares+`WHERE token_hash = ?`, shareHash(token)))
}

// SharesOf returns the links that show any of the runs, newest first.
func (db *DB) SharesOf(ctx context.Context, publicIDs []string) ([]Share, error) {
	runs, err := json.Marshal(publicIDs)
	if err != nil {
		return nil, err
	}
	return collect(ctx, db, scanShare, selectShares+`
		WHERE EXISTS (SELECT 1 FROM json_each(runs) WHERE value IN (SELECT value FROM json_each(?))) ORDER BY shares.id DESC`, string(runs))
}

// RevokeShare deletes a link, or returns ErrNotFound.
func (db *DB) RevokeShare(ctx context.Context, id int64) error {
	result, err := db.writer.ExecContext(ctx, `DELETE FROM shares WHERE id = ?`, id)
	if err != nil {
		return err
	}
	if deleted, _ := result.RowsAffected(); deleted == 0 {
		return ErrNotFound
	}
	return nil
}
