// Package datasets keeps the data sets that users import. A data set is a
// manifest in the library, whose files are uploads; each edit is a new version.
package datasets

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/memo"
	"credence/internal/testbed"
)

// Shelf is the library's shelf of data sets.
const Shelf = "datasets"

// Set is one version of a data set, which may be unfinished.
type Set struct {
	db.Item
	Manifest testbed.Manifest
}

// Service stores, edits and previews data sets.
type Service struct {
	db       *db.DB
	blobs    *blob.Store
	previews *memo.Cache[reading]
	// editing makes edits that arrive together build on each other.
	editing sync.Mutex
}

// New returns a service on the given stores.
func New(database *db.DB, blobs *blob.Store) *Service {
	return &Service{db: database, blobs: blobs, previews: memo.New[reading](testbed.MaxFiles)}
}

// Create stores a data set with one empty scenario.
func (s *Service) Create(ctx context.Context, name string) (db.Item, error) {
	var manifest testbed.Manifest
	if err := AddScenario(&manifest); err != nil {
		return db.Item{}, err
	}
	hash, err := s.store(manifest)
	if err != nil {
		return db.Item{}, err
	}
	return s.db.CreateItem(ctx, db.Item{Shelf: Shelf, Name: name, SHA256: hash, Note: summary(manifest)})
}

// Get returns a data set's latest version.
func (s *Service) Get(ctx context.Context, id int64) (set Set, err error) {
	if set.Item, err = s.db.Item(ctx, Shelf, id); err != nil {
		return set, err
	}
	err = s.blobs.ReadJSON(set.SHA256, &set.Manifest)
	return set, err
}

// Edit applies a change to the latest version, and stores the result.
func (s *Service) Edit(ctx context.Context, id int64, change Change) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	set, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := change(&set.Manifest); err != nil {
		return err
	}
	hash, err := s.store(set.Manifest)
	if err != nil || hash == set.SHA256 {
		return err
	}
	_, err = s.db.ReviseItem(ctx, set.Item, hash, summary(set.Manifest))
	return err
}

func (s *Service) store(manifest testbed.Manifest) (string, error) {
	return s.blobs.Put(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(manifest)
	})
}
