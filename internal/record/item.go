package record

import (
	"fmt"
	"time"
)

// The library's shelves. RunShelf stands for that of a BinEntry that is a run.
const (
	GraphShelf    = "graphs"
	DatasetShelf  = "datasets"
	DetectorShelf = "detectors"
	NVDShelf      = "nvd"
	RunShelf      = "runs"
)

// LatestOf returns what a spec writes in place of a path for the version that is an item's latest when the run starts.
func LatestOf(name string) string { return "library:" + name }

// Numbered returns a name with a number, as in "Plant (2)", within MaxNameLength. The first needs none.
func Numbered(name string, number int) string {
	if number == 1 {
		return name
	}
	suffix := fmt.Sprintf(" (%d)", number)
	return fmt.Sprintf("%.*s%s", MaxNameLength-len(suffix), name, suffix)
}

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

// BinEntry is a run or a library item in the bin.
type BinEntry struct {
	Shelf string `json:"shelf"`
	// ID is a run's public ID, or an item's number.
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Deleted time.Time `json:"deleted"`
}
