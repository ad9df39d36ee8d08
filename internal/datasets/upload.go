package datasets

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/format/testbedfile"
	"credence/internal/library"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/words"
)

// logLocation is where an alert log goes unless the user says otherwise.
const logLocation = "alerts"

// AddFile stores a file, and adds it at a location of the scenario with a number.
func (s *Service) AddFile(ctx context.Context, id int64, scenario int, location, name string, content io.Reader) error {
	ctx, release := context.WithCancel(ctx)
	defer release()
	hash, err := s.shelves.Put(ctx, library.Copy(content))
	if err != nil {
		return refusal.About(name, err)
	}
	file := testbedfile.ManifestFile{Path: experiment.Input{Name: name, SHA256: hash}.String(), Location: location}
	if err := s.settle(ctx, &file); err != nil {
		return err
	}
	return s.Edit(ctx, id, InScenario(scenario, func(scenario *testbedfile.ManifestScenario) error {
		for _, other := range scenario.Files {
			if uploadOf(other).SHA256 == hash && words.Key(other.Location) == words.Key(file.Location) {
				return refusal.Errorf("%s is already here", name)
			}
		}
		scenario.Files = append(scenario.Files, file)
		return nil
	}))
}

// settle fills in a file's kind and location, unless it cannot be read.
func (s *Service) settle(ctx context.Context, file *testbedfile.ManifestFile) error {
	preview, err := s.preview(ctx, *file)
	file.Kind, file.Location = cmp.Or(file.Kind, preview.Kind), strings.TrimSpace(file.Location)
	if file.Kind == testbedfile.KindAlerts {
		file.Location = cmp.Or(file.Location, logLocation)
	}
	return err
}

// Import stores a manifest of uploads as a new data set.
func (s *Service) Import(ctx context.Context, name string, manifest io.Reader) (record.Item, error) {
	return s.importAs(ctx, library.Draft{Name: name}, manifest)
}

// ImportNumbered is Import under a name that gets a number if it is taken.
func (s *Service) ImportNumbered(ctx context.Context, name string, manifest testbedfile.Manifest) (record.Item, error) {
	text, err := json.Marshal(manifest)
	if err != nil {
		return record.Item{}, err
	}
	return s.importAs(ctx, library.Draft{Name: name, Numbered: true}, bytes.NewReader(text))
}

func (s *Service) importAs(ctx context.Context, draft library.Draft, manifest io.Reader) (item record.Item, err error) {
	sent, err := s.read(ctx, manifest)
	if err == nil {
		item, err = s.create(ctx, draft, sent)
	}
	if err == nil {
		s.shelves.Used(ctx, sent.uploadsBeyond(Set{})...)
	}
	return item, err
}

// Replace stores a manifest of uploads as a data set's next version.
func (s *Service) Replace(ctx context.Context, id int64, manifest io.Reader) error {
	sent, err := s.read(ctx, manifest)
	if err != nil {
		return err
	}
	var added []experiment.Input
	err = s.Edit(ctx, id, func(set *Set) error {
		added, set.Manifest = sent.uploadsBeyond(*set), sent.Manifest
		return nil
	})
	if err == nil {
		s.shelves.Used(ctx, added...)
	}
	return err
}

// uploadsBeyond returns, once each, the uploads that s names and an earlier version does not.
func (s Set) uploadsBeyond(earlier Set) (added []experiment.Input) {
	known := map[string]bool{}
	old := earlier.Manifest.Files()
	for i, file := range slices.Concat(old, s.Manifest.Files()) {
		upload := uploadOf(file)
		if i >= len(old) && !known[upload.SHA256] {
			added = append(added, upload)
		}
		known[upload.SHA256] = true
	}
	return added
}

// read takes a manifest's files as the editor would, and holds them until ctx ends.
func (s *Service) read(ctx context.Context, manifest io.Reader) (set Set, err error) {
	text, err := io.ReadAll(io.LimitReader(manifest, testbedfile.MaxManifestBytes+1))
	if err != nil {
		return set, err
	}
	if set.Manifest, err = testbedfile.ParseManifest(text); err != nil {
		return set, refusal.Wrap(err)
	}
	if set.Manifest.Table != nil {
		if err := s.hold(ctx, set.Manifest.Files()[0]); err != nil {
			return set, refusal.About("the table", err)
		}
	}
	for _, scenario := range set.Manifest.Scenarios {
		for i, file := range scenario.Files {
			if err = s.hold(ctx, file); err == nil {
				err = s.settle(ctx, &scenario.Files[i])
			}
			if err != nil {
				return set, refusal.About(fmt.Sprintf("scenario %.60q: file %d", scenario.Name, i+1), err)
			}
		}
	}
	return set, refusal.Wrap(set.Manifest.Validate())
}

func (s *Service) hold(ctx context.Context, file testbedfile.ManifestFile) error {
	upload := uploadOf(file)
	if upload.SHA256 == "" {
		return refusal.Errorf("upload it first, and give the upload's input as its path")
	}
	_, err := s.shelves.Hold(ctx, upload)
	return err
}
