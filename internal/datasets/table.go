package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"

	"credence/internal/blob"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/fusion"
	"credence/internal/library"
	"credence/internal/omission"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/stale"
	"credence/internal/view"
)

// tableReading is what a labelled table gives under its roles. A fault is kept too, as the user may yet mend the roles.
type tableReading struct {
	testbedfile.TablePreview
	notes   []string
	leftOut omission.List
	fault   error
}

// CreateTable stores one labelled table as a data set that is named after it.
func (s *Service) CreateTable(ctx context.Context, name string, content io.Reader) (record.Item, error) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	hash, err := s.shelves.Put(ctx, library.Copy(content))
	if err != nil {
		return record.Item{}, refusal.About(name, err)
	}
	set := Set{Manifest: testbedfile.Manifest{Table: &testbedfile.ManifestTable{Path: experiment.Input{Name: name, SHA256: hash}.String()}}}
	read, err := s.readTable(ctx, set.Manifest)
	if err != nil {
		return record.Item{}, err
	}
	if !read.Whole {
		return record.Item{}, refusal.Wrap(read.fault)
	}
	set.Manifest.Table.Label = read.LikelyLabel()
	return s.shelves.Create(ctx, library.Draft{Shelf: record.DatasetShelf, Name: name, Numbered: true, Note: summary(set.Manifest), Write: set.encode})
}

func (s *Service) readTable(ctx context.Context, m testbedfile.Manifest) (tableReading, error) {
	upload := uploadOf(m.Files()[0])
	return s.tables.Get(ctx, fmt.Sprintf("%q", *m.Table), func(ctx context.Context) (tableReading, error) {
		open := func() (io.ReadCloser, error) { return s.shelves.Open(upload.SHA256) }
		dataset, preview, fault := testbedfile.ReadTable(ctx, upload.Name, 0, open, testbedfile.Options{Roles: m.Table.Roles})
		read := tableReading{TablePreview: preview, fault: fault}
		if _, onDisk := errors.AsType[syscall.Errno](fault); onDisk || errors.Is(fault, blob.ErrNotFound) {
			return read, refusal.Wrap(fault)
		}
		if fault != nil {
			return read, ctx.Err()
		}
		coverage, fault := evaluate.Cover(dataset, evaluate.DefaultSettings())
		if read.notes, read.leftOut = dataset.Notes, slices.Concat(coverage.LeftOut, dataset.LeftOut); !dataset.Untimed() {
			unseen, _ := coverage.UnseenAttacks(fusion.DefaultSettings().Window)
			read.leftOut = append(read.leftOut, unseen...)
		}
		// With times, the baseline stands in for classifiers that have no attack to learn from.
		if dataset.Untimed() || !evaluate.LacksAttacks(fault) {
			read.fault = fault
		}
		return read, nil
	})
}

func (s *Service) reviewTable(ctx context.Context, review view.Dataset) (view.Dataset, error) {
	read, err := s.readTable(ctx, review.Manifest)
	form := view.TableFormOf(review.Manifest.Table.Roles, read.Columns)
	review.Table = &view.LabelledTable{TablePreview: read.TablePreview, Name: uploadOf(review.Manifest.Files()[0]).Name, Form: form, Notes: read.notes}
	if review.LeftOut = read.leftOut; read.fault != nil {
		review.Unjudged = []string{read.fault.Error()}
	}
	return review, err
}

// SetTable changes what a table's columns stand for. Roles that do not yet fit are stored too, as the user chooses one at a time.
func (s *Service) SetTable(ctx context.Context, id int64, edit stale.Edit[view.TableForm]) error {
	review, err := s.Review(ctx, id)
	if err != nil {
		return err
	}
	return s.Edit(ctx, id, func(set *Set) error {
		if set.Manifest.Table == nil || review.Table == nil {
			return errGone
		}
		stored := view.TableFormOf(set.Manifest.Table.Roles, review.Table.Columns)
		form, err := edit.Merge(stored)
		if form.Label != stored.Label {
			form.Normal = nil
		}
		var uses testbedfile.ManifestFile
		fill(view.FileForm{Columns: form.Columns}, &uses)
		set.Manifest.Table.Roles = testbedfile.Roles{
			Label: form.Label, Normal: form.Normal, Time: form.Time, Scenario: form.Scenario, Sensor: form.Sensor, Physical: uses.Physical, Ignore: uses.Ignore,
		}
		return err
	})
}
