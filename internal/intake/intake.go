// Package intake tells what the files that a user drops are, and what can be done with them.
// It asks the readers of each format, and gives them only the start of a file.
package intake

import (
	"context"
	"errors"
	"io"
	"syscall"

	"credence/internal/experiment"
	"credence/internal/library"
	"credence/internal/memo"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
)

// Service recognises uploads.
type Service struct {
	library *library.Service
	known   *memo.Cache[experiment.Input, view.Dropped]
}

// New returns the intake of a library's uploads.
func New(library *library.Service) *Service {
	return &Service{library, memo.New[experiment.Input, view.Dropped](4 * experiment.MaxListLength)}
}

// Describe recognises uploads, and holds them until ctx ends. A fault in a file is its Problem, and no error.
func (s *Service) Describe(ctx context.Context, uploads []experiment.Input) (files []view.Dropped, err error) {
	for _, upload := range uploads {
		if upload.SHA256 == "" {
			return nil, refusal.Errorf("%.80q is not an upload", upload.Path)
		}
		if err := s.library.HoldFile(ctx, upload); err != nil {
			return nil, err
		}
		file, err := s.known.Get(ctx, upload, func(ctx context.Context) (view.Dropped, error) { return s.describe(ctx, upload) })
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *Service) describe(ctx context.Context, upload experiment.Input) (view.Dropped, error) {
	content, err := s.library.Open(upload.SHA256)
	if err != nil {
		return view.Dropped{}, err
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return view.Dropped{}, err
	}
	file, fault := recognise(ctx, upload.Name, io.NewSectionReader(content, 0, info.Size()))
	if _, onDisk := errors.AsType[syscall.Errno](fault); onDisk {
		return file, fault
	}
	if file.Input, file.Size = upload, info.Size(); fault != nil {
		file.Problem = sentence(upload.Name, fault)
	}
	return file, ctx.Err()
}

// Offers returns what can be done with files, the likeliest first.
func (s *Service) Offers(ctx context.Context, files []view.Dropped) ([]view.DropOffer, error) {
	saved, err := s.library.Items(ctx, record.DetectorShelf)
	return offersFor(files, len(saved) > 0), err
}
