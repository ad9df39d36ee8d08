package library

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/person"
	"credence/internal/pipelines"
	"credence/internal/record"
	"credence/internal/refusal"
)

// MaxInputBytes bounds one uploaded or named file.
const MaxInputBytes = 8 << 30

// ErrInputTooLarge refuses a file past MaxInputBytes.
var ErrInputTooLarge = refusal.TooLarge.Errorf("a file may take at most %d GiB", MaxInputBytes>>30)

// Upload stores a file for a later request, and returns the input by which a spec or a manifest can name it.
// It lasts for uploadLifetime, or until it is Used.
func (s *Service) Upload(ctx context.Context, name string, content io.Reader) (experiment.Input, error) {
	return s.UploadWritten(ctx, name, Copy(content))
}

// UploadWritten is Upload for a file that the server makes.
func (s *Service) UploadWritten(ctx context.Context, name string, write func(io.Writer) error) (experiment.Input, error) {
	ctx, release := context.WithCancel(ctx)
	defer release()
	hash, err := s.blobs.Put(ctx, write)
	if err == nil {
		err = s.db.AddUpload(ctx, hash, person.Of(ctx).ID)
	}
	return experiment.Input{Name: name, SHA256: hash}, err
}

// Used tells that a new run or version names uploads of the person in ctx, which from now on last only as long as it does.
func (s *Service) Used(ctx context.Context, inputs ...experiment.Input) {
	ctx = context.WithoutCancel(ctx)
	// After a fault an upload merely lasts its lifetime.
	for _, input := range inputs {
		if input.SHA256 != "" && s.db.UseUpload(ctx, input.SHA256, person.Of(ctx).ID) == nil {
			inner, _ := s.namedIn(ctx, input.SHA256, false)
			for _, hash := range slices.Compact(slices.Sorted(slices.Values(inner))) {
				_ = s.db.UseUpload(ctx, hash, person.Of(ctx).ID)
			}
		}
	}
}

// Hold keeps an input and the uploads that it names until ctx ends, and returns the hashes of them all. It refuses one that is gone.
func (s *Service) Hold(ctx context.Context, input experiment.Input) ([]string, error) {
	if err := s.HoldFile(ctx, input); err != nil {
		return nil, err
	}
	inner, err := s.namedIn(ctx, input.SHA256, false)
	for _, hash := range inner {
		if err := s.HoldFile(ctx, experiment.Input{Name: input.Name + " names the file " + hash, SHA256: hash}); err != nil {
			return nil, err
		}
	}
	return append(slices.Clip(inner), input.SHA256), err
}

// HoldFile is Hold for one file, which it does not read.
func (s *Service) HoldFile(ctx context.Context, input experiment.Input) error {
	s.blobs.Hold(ctx, input.SHA256)
	_, err := s.blobs.Path(input.SHA256)
	return refusal.About(input.Name, err)
}

// Copy returns a function that writes a user's file, or refuses it.
func Copy(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		written, err := io.Copy(w, io.LimitReader(content, MaxInputBytes+1))
		switch {
		case err != nil:
			return refusal.Malformed.Errorf("the file did not arrive whole: %w", err)
		case written > MaxInputBytes:
			return ErrInputTooLarge
		}
		return nil
	}
}

// StoreInputs replaces each path and library name in a spec with the hash of what
// it holds now, so that no later change reaches the run and any worker can fetch it.
// The inputs are held until ctx ends.
func (s *Service) StoreInputs(ctx context.Context, spec experiment.Spec) error {
	// Nobody else may learn what the server's folders hold.
	if person.Has(ctx, person.Admin) {
		if err := experiment.OpenFolders(spec); err != nil {
			return err
		}
	}
	err := experiment.EachInput(spec, func(field experiment.Field, in *experiment.Input) (err error) {
		if name, saved := strings.CutPrefix(in.Path, record.LatestOf("")); saved {
			*in, err = s.latest(ctx, field.Shelf, name)
		} else if in.Path != "" {
			in.SHA256, err = s.snapshot(ctx, field, in.Path)
		}
		if err != nil {
			return err
		}
		in.Path = ""
		_, err = s.Hold(ctx, *in)
		return err
	})
	if err != nil {
		return err
	}
	// With hashes for paths the spec may be too long, or list a file twice, and then could never be read back.
	stored, err := spec.MarshalJSON()
	if err == nil {
		_, err = pipelines.Restore(stored)
	}
	return err
}

func (s *Service) latest(ctx context.Context, shelf, name string) (experiment.Input, error) {
	item, err := s.ItemNamed(ctx, shelf, name)
	if errors.Is(err, refusal.ErrNotFound) {
		err = refusal.Errorf("the library has nothing named %q for this field", name)
	}
	return experiment.InputOf(item), err
}

// snapshot stores a file or a folder of the server.
func (s *Service) snapshot(ctx context.Context, field experiment.Field, path string) (hash string, err error) {
	if !person.Has(ctx, person.Admin) {
		return "", refusal.Errorf("only an admin can name a path on the server; upload the file instead")
	}
	write, err := ContentAt(ctx, field, path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", refusal.Errorf("there is no %s on the server", path)
	}
	if err != nil {
		return "", err
	}
	return s.blobs.Put(ctx, write)
}
