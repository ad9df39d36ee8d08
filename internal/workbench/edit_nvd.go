package workbench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/db"
	"credence/internal/format/cve"
	"credence/internal/memo"
	"credence/internal/record"
	"credence/internal/refusal"
)

// NVDShelf is the library's shelf of NVD files, as they were uploaded.
const NVDShelf = "nvd"

// NVD looks CVEs up in the files on NVDShelf.
type NVD struct {
	library   *Library
	databases *memo.Cache[string, *cve.Database]
}

// NewNVD returns the NVD files of a library.
func NewNVD(library *Library) *NVD {
	// NVD publishes a feed a year, and all of them should stay read.
	return &NVD{library, memo.New[string, *cve.Database](64)}
}

func (n *NVD) read(ctx context.Context, name, hash string) (*cve.Database, error) {
	return n.databases.Get(ctx, hash, func(context.Context) (*cve.Database, error) {
		file, err := n.library.Blobs.Open(hash)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		database, err := cve.ReadNVD(name, file)
		return database, refusal.Wrap(err)
	})
}

// Add shelves a stored NVD file. NVD's downloads often share a name, so none
// replaces another.
func (n *NVD) Add(ctx context.Context, name, hash string) error {
	database, err := n.read(ctx, name, hash)
	if err != nil {
		return err
	}
	files, err := n.library.DB.Items(ctx, NVDShelf)
	if err != nil || slices.ContainsFunc(files, func(file record.Item) bool { return file.SHA256 == hash }) {
		return err
	}
	_, err = UnderFreeName(name, func(name string) (record.Item, error) {
		return n.library.DB.CreateItem(ctx, record.Item{Shelf: NVDShelf, Name: name, SHA256: hash, Note: fmt.Sprint("CVEs: ", database.Len())})
	})
	return err
}

// UnderFreeName creates an item under a name, numbered if that is taken.
func UnderFreeName(name string, create func(name string) (record.Item, error)) (record.Item, error) {
	item, err := create(name)
	for number := 2; errors.Is(err, db.ErrNameTaken); number++ {
		item, err = create(fmt.Sprintf("%s (%d)", name, number))
	}
	return item, err
}

// Scorer returns a Scorer that takes a CVE from the last file added that rates it.
func (n *NVD) Scorer(ctx context.Context) Scorer {
	return func(text string, exploit *bayes.Exploit) error {
		rating, err := n.rate(ctx, text)
		exploit.Probability, exploit.Vector, exploit.CVE = rating.Probability, rating.Vector, rating.CVE
		return err
	}
}

func (n *NVD) rate(ctx context.Context, text string) (cve.Rating, error) {
	rating, withoutFiles := cve.Score(text, nil)
	if withoutFiles == nil {
		return rating, nil
	}
	files, err := n.library.DB.Items(ctx, NVDShelf)
	if err != nil {
		return rating, err
	}
	if len(files) == 0 {
		return rating, withoutFiles
	}
	slices.SortFunc(files, func(a, b record.Item) int { return int(b.ID - a.ID) })
	var reasons []string
	for _, file := range files {
		database, err := n.read(ctx, file.Name, file.SHA256)
		if err != nil {
			return rating, err
		}
		if rating, err = cve.Score(text, database); err == nil {
			return rating, nil
		}
		if !slices.Contains(reasons, err.Error()) {
			reasons = append(reasons, err.Error())
		}
	}
	// A reason that names its file differs from file to file.
	if len(reasons) > 1 {
		return rating, fmt.Errorf("none of the %d NVD files rates %s; upload one that does, or type its CVSS score or vector", len(files), strings.TrimSpace(text))
	}
	return rating, errors.New(reasons[0])
}
