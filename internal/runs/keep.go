package runs

import (
	"bytes"
	"cmp"
	"context"
	"net/url"

	"credence/internal/blob"
	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/record"
	"credence/internal/refusal"
)

// Keep puts what a run offers under the id, as the query selects, in the library
// under a name. Where that is long work it starts a run that does so, and returns that in place of the item.
func (s *Service) Keep(ctx context.Context, run record.Run, query url.Values, id, name string) (item record.Item, making record.Run, _ error) {
	keepsake, err := inTurn(ctx, s.exports, func() (experiment.Keepsake, error) {
		spec, err := specOf(run)
		if err != nil {
			return experiment.Keepsake{}, err
		}
		results, err := s.runner.Results(ctx, run)
		if err != nil {
			return experiment.Keepsake{}, err
		}
		return spec.Keep(ctx, results, query, id)
	})
	if err != nil {
		return item, making, err
	}
	if keepsake.Making == nil {
		item, err = s.runner.Library.Create(ctx, library.Draft{
			Shelf: keepsake.Shelf, Name: name, Note: keepsake.Note, Watch: keepsake.Watch, Write: blob.From(bytes.NewReader(keepsake.Content)),
		})
		return item, making, err
	}
	if name, err = s.db.FreeName(ctx, keepsake.Making.Kind().Shelf, name); err != nil {
		return item, making, err
	}
	experiment.SetName(keepsake.Making, name)
	making, err = s.submit(ctx, keepsake.Making, record.Run{})
	return item, making, err
}

// Made waits for a run that Keep started, and returns the item that it made.
func (s *Service) Made(ctx context.Context, making record.Run) (record.Item, error) {
	for {
		run, changed, err := s.Watch(ctx, making)
		switch {
		case err != nil:
			return record.Item{}, err
		case run.Status == record.Done:
			return s.runner.Shelved(ctx, run)
		case changed == nil:
			page, err := s.Page(ctx, run, nil)
			return record.Item{}, cmp.Or(err, refusal.Errorf("nothing was kept: %s", cmp.Or(page.FirstError, "its run was cancelled")))
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return record.Item{}, refusal.Conflict.Errorf("the call ended before the run %s, which goes on and keeps what it makes", run.PublicID)
		}
	}
}
