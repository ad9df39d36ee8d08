package workbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/cve"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/record"
)

// NVD looks CVEs up in the files on the library's shelf for them.
type NVD struct {
	shelves   *library.Service
	databases *memo.Cache[string, *cve.Database]
}

// NewNVD returns the NVD files of a library.
func NewNVD(shelves *library.Service) *NVD {
	// NVD publishes a feed a year, and all of them should stay read.
	return &NVD{shelves, memo.New[string, *cve.Database](64)}
}

func (n *NVD) read(ctx context.Context, name, hash string) (*cve.Database, error) {
	return n.databases.Get(ctx, hash, func(context.Context) (*cve.Database, error) {
		file, err := n.shelves.Open(hash)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return cve.ReadNVD(ctx, name, file)
	})
}

// Add shelves an NVD file. NVD's downloads often share a name, so none replaces another.
func (n *NVD) Add(ctx context.Context, name string, content io.Reader) error {
	hash, err := n.shelves.Put(ctx, library.Copy(content))
	if err != nil {
		return err
	}
	database, err := n.read(ctx, name, hash)
	if err != nil {
		return err
	}
	files, err := n.shelves.Items(ctx, record.NVDShelf)
	if err != nil || slices.ContainsFunc(files, func(file record.Item) bool { return file.SHA256 == hash }) {
		return err
	}
	draft := library.Draft{Shelf: record.NVDShelf, Name: name, Numbered: true, Note: fmt.Sprint("CVEs: ", database.Len())}
	_, err = n.shelves.Shelve(ctx, draft, hash)
	return err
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
	files, err := n.shelves.Items(ctx, record.NVDShelf)
	if err != nil || len(files) == 0 {
		return rating, cmp.Or(err, withoutFiles)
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
		const advice = "upload one that does, or type its CVSS score or vector"
		return rating, fmt.Errorf("none of the %d NVD files rates %s; "+advice, len(files), strings.TrimSpace(text))
	}
	return rating, errors.New(reasons[0])
}
