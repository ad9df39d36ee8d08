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
	"credence/internal/format/testbedfile"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/record"
)

// Set is one version of a data set, which may be unfinished.
type Set struct {
	record.Item
	Manifest testbedfile.Manifest
	Numbers  Numbers
}

// Service stores, edits and previews data sets.
type Service struct {
	shelves  *library.Service
	previews *memo.Cache[string, reading]
	tables   *memo.Cache[string, tableReading]
	// numbered holds, by ID, the version of a set that was last given its Numbers.
	numbered *lru.Cache[int64, Set]
	// editing makes edits that arrive together build on each other.
	editing sync.Mutex
}

// New returns the data sets of a library.
func New(shelves *library.Service) *Service {
	numbered, _ := lru.New[int64, Set](64) // Only a size below 1 fails.
	return &Service{shelves: shelves, numbered: numbered, previews: memo.New[string, reading](testbedfile.MaxFiles), tables: memo.New[string, tableReading](64)}
}

// Create stores a data set with one empty scenario.
func (s *Service) Create(ctx context.Context, name string) (record.Item, error) {
	return s.create(ctx, library.Draft{Name: name}, Set{Manifest: testbedfile.Manifest{Scenarios: []testbedfile.ManifestScenario{{Name: "Scenario 1"}}}})
}

func (s *Service) create(ctx context.Context, draft library.Draft, set Set) (record.Item, error) {
	draft.Shelf, draft.Note, draft.Write = record.DatasetShelf, summary(set.Manifest), set.encode
	return s.shelves.Create(ctx, draft)
}

// Get returns a data set's latest version.
func (s *Service) Get(ctx context.Context, id int64) (set Set, err error) {
	if set.Item, err = s.shelves.Item(ctx, record.DatasetShelf, id); err != nil {
		return set, err
	}
	if err := s.shelves.ReadJSON(set.SHA256, &set.Manifest); err != nil {
		return set, err
	}
	return s.number(ctx, set)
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
	if hash, err := blob.Sum(io.Discard, set.encode); err != nil || hash == set.SHA256 {
		return err
	}
	_, err = s.shelves.Revise(ctx, set.Item, summary(set.Manifest), set.encode)
	return err
}

func (s Set) encode(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s.Manifest)
}
