package record

import "time"

// Item is one version of a named blob on a shelf of the library.
type Item struct {
	ID          int64
	Shelf, Name string
	// Version counts from 1.
	Version int
	SHA256  string
	// Note says what the version changed, or where it came from.
	Note    string
	Created time.Time
	// AuthorID is who made the version, or 0 if that is not recorded. Author is their present name.
	AuthorID int64
	Author   string
}

// BinnedError means that the run or item asked for is in the bin. Its fields are as in BinEntry.
type BinnedError struct{ Shelf, ID, Name string }

func (e BinnedError) Error() string { return "“" + e.Name + "” is in the bin. Restore it first." }

// RunShelf stands for the shelf of a BinEntry that is a run.
const RunShelf = "runs"

// BinEntry is a run or a library item in the bin.
type BinEntry struct {
	Shelf string
	// ID is a run's public ID, or an item's number.
	ID, Name string
	Deleted  time.Time
}
