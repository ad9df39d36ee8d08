package library

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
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

// Upload stores a file and returns the input by which a spec or a manifest can name it.
func (s *Service) Upload(ctx context.Context, name string, content io.Reader) (experiment.Input, error) {
	hash, err := s.blobs.Put(ctx, Copy(content))
	return experiment.Input{Name: name, SHA256: hash}, err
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
			in.SHA256, err = s.snapshot(ctx, in.Path)
		}
		if err != nil {
			return err
		}
		in.Path = ""
		_, err = s.blobs.Path(in.SHA256)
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
func (s *Service) snapshot(ctx context.Context, path string) (hash string, err error) {
	if !person.Has(ctx, person.Admin) {
		return "", refusal.Errorf("only an admin can name a path on the server; upload the file instead")
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", refusal.Errorf("there is no %s on the server", path)
	case err != nil:
		return "", refusal.Wrap(err)
	case info.IsDir():
		return s.blobs.Put(ctx, func(w io.Writer) error { return refusal.Wrap(pipelines.PackFolder(ctx, path, w)) })
	case !info.Mode().IsRegular():
		return "", refusal.Errorf("%s is neither a file nor a folder", path)
	case info.Size() > MaxInputBytes:
		return "", ErrInputTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return "", refusal.Wrap(err)
	}
	defer file.Close()
	return s.blobs.Put(ctx, Copy(file))
}
