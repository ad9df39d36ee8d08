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
	"credence/internal/record"
)

func (l *Library) readNVD(ctx context.Context, name, hash string) (*cve.Database, error) {
	return l.databases.Get(ctx, hash, func(context.Context) (*cve.Database, error) {
		file, err := l.shelves.Open(hash)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return cve.ReadNVD(ctx, name, file)
	})
}

// AddNVD shelves an NVD file. NVD's downloads often share a name, so none replaces another.
func (l *Library) AddNVD(ctx context.Context, name string, content io.Reader) error {
	hash, err := l.shelves.Put(ctx, library.Copy(content))
	if err != nil {
		return err
	}
	database, err := l.readNVD(ctx, name, hash)
	if err != nil {
		return err
	}
	files, err := l.shelves.Items(ctx, record.NVDShelf)
	if err != nil || slices.ContainsFunc(files, func(file record.Item) bool { return file.SHA256 == hash }) {
		return err
	}
	draft := library.Draft{Shelf: record.NVDShelf, Name: name, Numbered: true, Note: fmt.Sprint("CVEs: ", database.Len())}
	_, err = l.shelves.Shelve(ctx, draft, hash)
	return err
}

// Scorer returns a Scorer that takes a CVE from the last NVD file added that rates it.
func (l *Library) Scorer(ctx context.Context) Scorer {
	return func(text string, exploit *bayes.Exploit) error {
		rating, err := l.rate(ctx, text)
		exploit.Probability, exploit.Vector, exploit.CVE = rating.Probability, rating.Vector, rating.CVE
		return err
	}
}

func (l *Library) rate(ctx context.Context, text string) (cve.Rating, error) {
	rating, withoutFiles := cve.Score(text, nil)
	if withoutFiles == nil {
		return rating, nil
	}
	files, err := l.shelves.Items(ctx, record.NVDShelf)
	if err != nil || len(files) == 0 {
		return rating, cmp.Or(err, withoutFiles)
	}
	slices.SortFunc(files, func(a, b record.Item) int { return int(b.ID - a.ID) })
	var reasons []string
	for _, file := range files {
		database, err := l.readNVD(ctx, file.Name, file.SHA256)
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
