// Package datasets keeps the data sets that users import. A data set is a
// manifest in the library, whose files are uploads; each edit is a new version.
package datasets

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/format/testbedfile"
	"credence/internal/memo"
	"credence/internal/record"
	"credence/internal/stale"
)

// Shelf is the library's shelf of data sets.
const Shelf = "datasets"

// Set is one version of a data set, which may be unfinished.
type Set struct {
	record.Item
	Manifest testbedfile.Manifest
	Numbers  Numbers
}

// Service stores, edits and previews data sets.
type Service struct {
	db       *db.DB
	blobs    *blob.Store
	previews *memo.Cache[string, reading]
	// numbered holds, by ID, the version of a set that was last given its Numbers.
	numbered *lru.Cache[int64, Set]
	// editing makes edits that arrive together build on each other.
	editing sync.Mutex
}

// New returns a service on the given stores.
func New(database *db.DB, blobs *blob.Store) *Service {
	numbered, _ := lru.New[int64, Set](64) // Only a size below 1 fails.
	return &Service{db: database, blobs: blobs, numbered: numbered, previews: memo.New[string, reading](testbedfile.MaxFiles)}
}

// Create stores a data set with one empty scenario.
func (s *Service) Create(ctx context.Context, name string) (record.Item, error) {
	var set Set
	if err := AddScenario(&set); err != nil {
		return record.Item{}, err
	}
	hash, err := s.store(set.Manifest)
	if err != nil {
		return record.Item{}, err
	}
	return s.db.CreateItem(ctx, record.Item{Shelf: Shelf, Name: name, SHA256: hash, Note: summary(set.Manifest)})
}

// Get returns a data set's latest version.
func (s *Service) Get(ctx context.Context, id int64) (set Set, err error) {
	if set.Item, err = s.db.Item(ctx, Shelf, id); err != nil {
		return set, err
	}
	if err := s.blobs.ReadJSON(set.SHA256, &set.Manifest); err != nil {
		return set, err
	}
	return s.number(ctx, set)
}

// Rename changes a data set's name, which belongs to no version.
func (s *Service) Rename(ctx context.Context, id int64, edit stale.Edit[stale.Name]) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	item, err := s.db.Item(ctx, Shelf, id)
	if err != nil {
		return err
	}
	merged, err := edit.Merge(stale.Name{Name: item.Name})
	if err != nil {
		return err
	}
	return s.db.RenameItem(ctx, id, merged.Name)
}

// Edit applies a change to the latest version, and stores the result.
func (s *Service) Edit(ctx context.Context, id int64, change Change) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	set, err := s.Get(ctx, id)
	if err != nil {
		return err
	}
	if err := change(&set); err != nil {
		return err
	}
	hash, err := s.store(set.Manifest)
	if err != nil || hash == set.SHA256 {
		return err
	}
	_, err = s.db.ReviseItem(ctx, set.Item, hash, summary(set.Manifest))
	return err
}

func (s *Service) store(manifest testbedfile.Manifest) (string, error) {
	return s.blobs.Put(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(manifest)
	})
}
