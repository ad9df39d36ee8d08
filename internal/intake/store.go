package intake

import (
	"archive/zip"
	"cmp"
	"context"
	"io"
	"path"
	"strings"

	"credence/internal/detect"
	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/format/testbedfile"
	"credence/internal/format/textfile"
	"credence/internal/library"
	"credence/internal/lists"
	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/view"
)

// Stem returns a file's name without its folders and extensions, to name what is made of it.
func Stem(file view.Dropped) string {
	name := strings.TrimSuffix(path.Base(file.Name), ".gz")
	return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
}

// Read passes on the content of a file.
func (s *Service) Read(file view.Dropped, use func(io.Reader) error) error {
	content, err := s.library.Open(file.SHA256)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

// Pack uploads a zip of the files of a folder, which is named after that.
func (s *Service) Pack(ctx context.Context, files []view.Dropped) (experiment.Input, error) {
	folder, _, _ := strings.Cut(files[0].Name, "/")
	return s.library.UploadWritten(ctx, folder+".zip", func(w io.Writer) error {
		archive, room := zip.NewWriter(w), int64(testbedfile.MaxBytes)
		for _, file := range files {
			if room -= file.Size; room < 0 {
				return library.ErrInputTooLarge
			}
			member, err := archive.CreateHeader(&zip.FileHeader{Name: file.Name})
			if err != nil {
				return refusal.Wrap(err)
			}
			if err := s.Read(file, func(content io.Reader) error { return library.Copy(textfile.Guard(ctx, content, file.Size))(member) }); err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

// SaveDetector adds a detector's file to the library.
func (s *Service) SaveDetector(ctx context.Context, file view.Dropped) error {
	return s.Read(file, func(content io.Reader) error {
		if _, err := detect.Read(content); err != nil {
			return refusal.Wrap(err)
		}
		draft := library.Draft{Shelf: record.DetectorShelf, Name: Stem(file), Numbered: true, Once: true, Note: "Imported from " + file.Name}
		_, err := s.library.Shelve(ctx, draft, file.SHA256)
		return err
	})
}

// ManifestOf returns a data set of one scenario. Captures are at one location and tables at another, as a baseline takes them.
func (s *Service) ManifestOf(ctx context.Context, files []view.Dropped) (_ testbedfile.Manifest, err error) {
	locations := map[view.Content]string{view.Capture: "network", view.TimedTable: "process"}
	scenario := testbedfile.ManifestScenario{Name: "Scenario 1"}
	for _, file := range files {
		if file.Content == view.MarkedAttacks {
			scenario.Attacks, err = s.attacksIn(ctx, file)
			continue
		}
		entry := testbedfile.ManifestFile{Path: file.String(), Location: locations[file.Content]}
		if file.Content == view.AlertLog {
			entry.Kind = testbedfile.KindAlerts
		}
		scenario.Files = append(scenario.Files, entry)
	}
	return testbedfile.Manifest{Scenarios: []testbedfile.ManifestScenario{scenario}}, err
}

func (s *Service) attacksIn(ctx context.Context, file view.Dropped) (attacks []testbedfile.ManifestAttack, err error) {
	err = s.Read(file, func(content io.Reader) error {
		marks, err := alertlog.ReadMarks(ctx, file.Name, content, nil)
		attacks = lists.Map(marks, func(m alertlog.Mark) testbedfile.ManifestAttack {
			return testbedfile.ManifestAttack{Start: m.Start, End: m.End}
		})
		return err
	})
	return attacks, err
}

// Resolve reads a manifest, and puts the files that came with it in place of its paths.
func (s *Service) Resolve(file view.Dropped, beside []view.Dropped) (manifest testbedfile.Manifest, err error) {
	err = s.Read(file, func(content io.Reader) error {
		manifest, err = readManifest(content)
		return refusal.Wrap(err)
	})
	var paths []*string
	if manifest.Table != nil {
		paths = append(paths, &manifest.Table.Path)
	}
	for _, scenario := range manifest.Scenarios {
		for i := range scenario.Files {
			paths = append(paths, &scenario.Files[i].Path)
		}
	}
	for _, written := range paths {
		if err == nil && !strings.HasPrefix(*written, "sha256:") {
			*written, err = uploadAt(path.Join(path.Dir(file.Name), strings.ReplaceAll(*written, `\`, "/")), beside)
		}
	}
	return manifest, err
}

func uploadAt(name string, files []view.Dropped) (string, error) {
	for _, file := range files {
		if file.Name == name {
			return file.String(), nil
		}
	}
	return "", refusal.Errorf("the manifest names %.200s, which is not among the files; drop the folder that holds them all", name)
}
