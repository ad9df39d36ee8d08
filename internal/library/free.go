package library

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/format/testbedfile"
	"credence/internal/halt"
	"credence/internal/record"
	"credence/internal/refusal"
)

// uploadLifetime is how long an upload waits to be used.
const uploadLifetime = 24 * time.Hour

// EmptyBin removes for good the runs and items that were moved to the bin up to a
// time, and frees the files that nothing else names. What is in use follows by Tend.
func (s *Service) EmptyBin(ctx context.Context, until time.Time) error {
	now := time.Now()
	return s.free(ctx, now, slices.MinFunc([]time.Time{now, until}, time.Time.Compare))
}

// HoldRun keeps a run, and so its files, from being removed for good until ctx ends.
func (s *Service) HoldRun(ctx context.Context, run record.Run) { s.blobs.Hold(ctx, run.PublicID) }

// Tend frees what nothing names, until ctx ends: at once, each hour, and each minute while something waits to be freed.
func (s *Service) Tend(ctx context.Context) {
	for due := (time.Time{}); ctx.Err() == nil; {
		if now := time.Now(); now.After(due) || s.unfinished.Load() {
			due = now.Add(time.Hour)
			if err := s.free(ctx, now, time.Time{}); err != nil && ctx.Err() == nil {
				slog.Error("cannot free unused files", "error", err)
			}
		}
		halt.Pause(ctx, time.Minute)
	}
}

func (s *Service) free(ctx context.Context, now, emptyUntil time.Time) error {
	s.freeing.Lock()
	defer s.freeing.Unlock()
	var left bool
	var err error
	if s.emptyUntil = slices.MaxFunc([]time.Time{s.emptyUntil, emptyUntil}, time.Time.Compare); !s.emptyUntil.IsZero() {
		left, err = s.db.EmptyBin(ctx, s.emptyUntil, s.blobs.Held())
	}
	if !left {
		s.emptyUntil = time.Time{}
	}
	if err == nil {
		err = s.blobs.Sweep(func(stored []string) ([]string, error) { return s.unnamed(ctx, now, stored) })
	}
	s.unfinished.Store(left || errors.Is(err, blob.ErrInUse) || ctx.Err() != nil)
	if errors.Is(err, blob.ErrInUse) {
		return nil
	}
	return err
}

var inputInSpec = regexp.MustCompile(`"sha256:([0-9a-fA-F]{64})/`)

// unnamed returns those of the stored blobs that nothing names.
func (s *Service) unnamed(ctx context.Context, now time.Time, stored []string) ([]string, error) {
	// This write also waits for any other that began under a hold which has ended.
	adopted, err := s.db.ExpireUploads(ctx, now.Add(-uploadLifetime))
	if err != nil {
		return nil, err
	}
	// mayName holds the blobs that may be manifests, each with what names it.
	named, mayName := map[string]bool{}, map[string]db.Root{}
	err = s.db.EachRoot(ctx, func(root db.Root) {
		switch root.Kind {
		case record.RunShelf:
			for _, input := range inputInSpec.FindAllStringSubmatch(root.Text, -1) {
				hash := strings.ToLower(input[1])
				mayName[hash] = cmp.Or(mayName[hash], db.Root{Name: root.Name})
			}
		case record.DatasetShelf:
			mayName[root.Text] = root
		case db.UploadRoot:
			mayName[root.Text] = cmp.Or(mayName[root.Text], root)
		default:
			named[root.Text] = true
		}
	})
	if err != nil {
		return nil, err
	}
	for hash, root := range mayName {
		inner, err := s.namedIn(ctx, hash, root.Kind == record.DatasetShelf)
		if err != nil {
			return nil, refusal.Conflict.Errorf("No file was freed, as it is not known which ones “%s” needs: %s: %w", root.Name, hash, err)
		}
		named[hash] = true
		for _, hash := range inner {
			named[hash] = true
		}
	}
	stored = slices.DeleteFunc(stored, func(hash string) bool { return named[hash] })
	if !adopted {
		return nil, s.db.AdoptBlobs(ctx, stored)
	}
	return stored, nil
}

// namedIn returns the uploads that a blob names, if it is a manifest or a zip with one.
// A data set of the library may have outgrown the size of a manifest.
func (s *Service) namedIn(ctx context.Context, hash string, isDataset bool) ([]string, error) {
	read := func(limit int64) ([]string, error) {
		path, err := s.blobs.Intact(hash, limit)
		if err != nil {
			return nil, err
		}
		return testbedfile.UploadsNamedIn(path, limit)
	}
	if isDataset {
		return read(MaxInputBytes)
	}
	return s.inner.Get(ctx, hash, func(context.Context) ([]string, error) { return read(testbedfile.MaxManifestBytes) })
}
