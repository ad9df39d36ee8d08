// Package library keeps uploads, and the named, versioned items on its shelves:
// graphs, data sets, detectors and NVD files. Pages and the API share it.
package library

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/memo"
	"credence/internal/person"
	"credence/internal/record"
	"credence/internal/stale"
)

// shelves is what the database answers by itself. For an item in the bin it gives a record.BinnedError.
type shelves interface {
	Items(ctx context.Context, shelf string) ([]record.Item, error)
	Item(ctx context.Context, shelf string, id int64) (record.Item, error)
	ItemNamed(ctx context.Context, shelf, name string) (record.Item, error)
	ItemVersions(ctx context.Context, shelf string, id int64) ([]record.Item, error)
	Bin(ctx context.Context, offset, limit int) (entries []record.BinEntry, total int, err error)
	BinItem(ctx context.Context, shelf string, id int64) error
	RestoreItem(ctx context.Context, shelf string, id int64) error
}

// files is content by its hash. What is put lasts until ctx ends, and then only if something names it.
type files interface {
	Put(ctx context.Context, write func(io.Writer) error) (hash string, err error)
	Open(hash string) (*os.File, error)
	ReadJSON(hash string, into any) error
}

// Service is the library. A data folder has one.
type Service struct {
	shelves
	files
	db    *db.DB
	blobs *blob.Store
	// inner holds the uploads that each input names.
	inner             *memo.Cache[string, []string]
	renaming, freeing sync.Mutex
	// emptyUntil, under freeing, is the time up to which the bin is still to be emptied.
	emptyUntil time.Time
	// unfinished is set while something in use waits to be freed.
	unfinished atomic.Bool
}

// New returns the library that a database and its blobs hold.
func New(database *db.DB, blobs *blob.Store) *Service {
	return &Service{shelves: database, files: blobs, db: database, blobs: blobs, inner: memo.New[string, []string](1 << 16)}
}

// Draft is an item that is yet to be stored.
type Draft struct {
	Shelf, Name string
	// Note says where it came from.
	Note string
	// Numbered lets a name that is taken get a number, as in "Plant (2)".
	Numbered bool
	// Once takes an item that has such a name and the same content for this one.
	Once bool
	// Watch holds a graph's watch settings as they are stored, if it has any.
	Watch []byte
	Write func(io.Writer) error
}

// Create stores an item's first version, by the person in ctx.
func (s *Service) Create(ctx context.Context, draft Draft) (record.Item, error) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	hash, err := s.blobs.Put(ctx, draft.Write)
	if err != nil {
		return record.Item{}, err
	}
	return s.Shelve(ctx, draft, hash)
}

// Shelve is Create for content that was put under ctx.
func (s *Service) Shelve(ctx context.Context, draft Draft, hash string) (record.Item, error) {
	item := record.Item{Shelf: draft.Shelf, Name: draft.Name, SHA256: hash, Note: draft.Note, AuthorID: person.Of(ctx).ID}
	for number := 2; ; number++ {
		created, err := s.db.CreateItem(ctx, item, draft.Watch)
		if !draft.Numbered || !errors.Is(err, db.ErrNameTaken) {
			return created, err
		}
		if like, err := s.ItemNamed(ctx, item.Shelf, item.Name); err == nil && draft.Once && like.SHA256 == hash {
			return like, nil
		}
		item.Name = record.Numbered(draft.Name, number)
	}
}

// Revise stores the version after the given one, which must be the latest.
func (s *Service) Revise(ctx context.Context, item record.Item, note string, write func(io.Writer) error) (_ record.Item, err error) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	if item.SHA256, err = s.blobs.Put(ctx, write); err != nil {
		return item, err
	}
	item.Note, item.AuthorID = note, person.Of(ctx).ID
	return s.db.ReviseItem(ctx, item)
}

// Rename changes an item's name, which belongs to no version.
func (s *Service) Rename(ctx context.Context, shelf string, id int64, edit stale.Edit[stale.Name]) error {
	s.renaming.Lock()
	defer s.renaming.Unlock()
	item, err := s.Item(ctx, shelf, id)
	if err != nil {
		return err
	}
	merged, err := edit.Merge(stale.Name{Name: item.Name})
	if err != nil {
		return err
	}
	return s.db.RenameItem(ctx, id, merged.Name)
}
