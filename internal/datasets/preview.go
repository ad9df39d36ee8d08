package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"credence/internal/blob"
	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/refusal"
)

// reading keeps a file's fault too, so that a bad file is read only once.
type reading struct {
	preview testbedfile.FilePreview
	fault   error
}

// uploadOf returns the upload that a file's path names, or one that is not stored.
func uploadOf(file testbedfile.ManifestFile) (upload experiment.Input) {
	_ = upload.UnmarshalText([]byte(file.Path))
	return upload
}

type previewer func(context.Context) (testbedfile.FilePreview, error)

// remember computes a preview once for each variant of the settings that bear on it.
func (s *Service) remember(ctx context.Context, file testbedfile.ManifestFile, variant string, compute previewer) (testbedfile.FilePreview, error) {
	key := fmt.Sprintf("%q %q %d %q %q %s", file.Path, file.Kind, file.Year, file.Zone, file.Ignore, variant)
	result, err := s.previews.Get(ctx, key, func(ctx context.Context) (reading, error) {
		preview, fault := compute(ctx)
		// The disk may recover, and a lost file be uploaded again.
		if _, onDisk := errors.AsType[syscall.Errno](fault); onDisk || errors.Is(fault, blob.ErrNotFound) {
			return reading{}, refusal.Wrap(fault)
		}
		return reading{preview, fault}, nil
	})
	if result.fault != nil {
		err = refusal.Wrap(result.fault)
	}
	return result.preview, err
}

// preview shares the reading that told the file's kind, and applies the offset
// afterwards, so that a large capture is read just once.
func (s *Service) preview(ctx context.Context, file testbedfile.ManifestFile) (testbedfile.FilePreview, error) {
	upload := uploadOf(file)
	read := func(kind testbedfile.Kind) (testbedfile.FilePreview, error) {
		entry := testbedfile.ManifestFile{Path: file.Path, Kind: kind, Year: file.Year, Zone: file.Zone, Ignore: file.Ignore}
		return s.remember(ctx, entry, "", func(ctx context.Context) (testbedfile.FilePreview, error) {
			return testbedfile.Preview(ctx, upload.Name, func() (io.ReadCloser, error) { return s.shelves.Open(upload.SHA256) }, entry)
		})
	}
	preview, err := read("")
	if file.Kind != "" && file.Kind != preview.Kind {
		preview, err = read(file.Kind)
	}
	if offset := time.Duration(file.Offset); !preview.First.IsZero() {
		preview.First, preview.Last = preview.First.Add(offset), preview.Last.Add(offset)
	}
	return preview, err
}

// previewWithin previews a log in the year and zone that put it inside a recording.
func (s *Service) previewWithin(ctx context.Context, file testbedfile.ManifestFile, first, last time.Time) (testbedfile.FilePreview, error) {
	return s.remember(ctx, file, fmt.Sprint(file.Offset, first, last), func(ctx context.Context) (preview testbedfile.FilePreview, err error) {
		upload := uploadOf(file)
		log, err := s.shelves.Open(upload.SHA256)
		if err != nil {
			return preview, err
		}
		defer log.Close()
		inferred, err := file.InferClock(ctx, upload.Name, log, first, last)
		if err != nil {
			return preview, err
		}
		preview, err = s.preview(ctx, file)
		preview.Notes = slices.Concat([]string{fmt.Sprintf("Inferred %s from the recording.", inferred)}, preview.Notes)
		return preview, err
	})
}
