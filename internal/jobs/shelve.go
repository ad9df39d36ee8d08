package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/library"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
)

// shelve puts the file that a trial made in the library, if the run's kind has a
// shelf. It comes before the result is stored, so that no crash can lose it, and may be repeated.
func (c Config) shelve(ctx context.Context, run record.Run, stored db.Detail) (record.Item, error) {
	kind, known := pipelines.Find(run.Kind)
	if !known || kind.Shelf == "" {
		return record.Item{}, nil
	}
	// The spec has the name that was asked for, whatever the run is called by now.
	spec, specErr := pipelines.Restore(run.Spec)
	content, err := c.openDetail(stored)
	if err = cmp.Or(specErr, err); err != nil {
		return record.Item{}, err
	}
	return c.Library.Create(person.With(ctx, person.User{ID: run.OwnerID}), library.Draft{
		Shelf: kind.Shelf, Name: spec.Name(), Note: strings.Join(run.Notes, " "), Numbered: true, Once: true, Write: blob.From(content),
	})
}

// Made finds the item that holds what a finished run made, under whatever name it has now. It is zero if there is none.
func (r *Runner) Made(ctx context.Context, run record.Run, shelf, name string) (made record.Item, _ error) {
	stored, err := r.DB.Detail(ctx, db.TrialKey{Experiment: run.ID, Number: 1})
	if errors.Is(err, refusal.ErrNotFound) {
		return made, nil
	} else if err != nil {
		return made, err
	}
	content, err := r.openDetail(stored)
	if err != nil {
		return made, err
	}
	hash := sha256.New()
	_, copyErr := io.Copy(hash, content)
	items, err := r.Library.Items(ctx, shelf)
	for _, item := range items {
		if item.SHA256 == hex.EncodeToString(hash.Sum(nil)) && (made.Name == "" || strings.HasPrefix(item.Name, name)) {
			made = item
		}
	}
	return made, cmp.Or(copyErr, err)
}

// Shelved returns the item that a finished run of a kind with a shelf has made.
func (r *Runner) Shelved(ctx context.Context, run record.Run) (record.Item, error) {
	stored, err := r.DB.Detail(ctx, db.TrialKey{Experiment: run.ID, Number: 1})
	if err != nil {
		return record.Item{}, err
	}
	return r.shelve(ctx, run, stored)
}
