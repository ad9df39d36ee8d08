package testbedfile

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"credence/internal/format/capture"
	"credence/internal/format/textfile"
	"credence/internal/testbed"
)

// IsDataset reports whether a path holds a data set, as against a bare capture or table, or a folder of them.
func IsDataset(ctx context.Context, path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	if info.IsDir() {
		_, err := survey(ctx, os.DirFS(path))
		return !errors.Is(err, errNotADataset)
	}
	if !info.Mode().IsRegular() {
		return false
	}
	if archive, err := zip.NewReader(reopened(path), info.Size()); err == nil {
		return !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" })
	}
	head, _ := io.ReadAll(textfile.Decode(ctx, io.NewSectionReader(reopened(path), 0, 256)))
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
}

// BareFile is a capture or a table that no manifest describes.
type BareFile struct{ Name, Path string }

// OpenBare reads files as one scenario, which is named after the first. Each is at the location that locate gives it.
func OpenBare(ctx context.Context, files []BareFile, options Options, locate func(name string, isCapture bool) (string, error)) (*testbed.Dataset, error) {
	l, known, scenario := &loader{Options: options}, locations{}, ManifestScenario{Name: files[0].Name}
	sources := make([]source, len(files))
	for i, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil {
			return nil, cannotRead(file.Name, err)
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a file, and a pipe can be read only once", file.Name)
		}
		s := source{name: file.Name, size: info.Size(), options: options, open: func() (io.ReadCloser, error) { return os.Open(file.Path) }}
		if err := s.decideKind(ctx); err != nil {
			return nil, err
		}
		switch s.Kind {
		case KindAlerts:
			return nil, fmt.Errorf("%s is an alert log; triage it, or put it in a data set", file.Name)
		case KindScores:
			s.Kind = KindFeatures
		}
		if s.Location, err = locate(file.Name, s.Kind == KindCapture); err == nil {
			err = known.add(s)
		}
		if sources[i] = s; err != nil {
			return nil, err
		}
	}
	if len(files) > 1 {
		scenario.Name += fmt.Sprintf(" and %d more", len(files)-1)
	}
	dataset := &testbed.Dataset{Input: l.input(slices.ContainsFunc(sources, func(s source) bool { return s.Kind == KindCapture }))}
	d := l.draft(scenario, sources, known, dataset.Input)
	// Bare files need not be of one time.
	d.files = nil
	return l.load(ctx, dataset, []*draft{d})
}

// IsCapture returns what a stream holds, gunzipped, and whether that is a capture. It waits for no more than tells.
func IsCapture(ctx context.Context, r io.Reader) (content io.Reader, is bool, _ error) {
	head := make([]byte, 4)
	n, err := io.ReadFull(r, head)
	if r = io.MultiReader(bytes.NewReader(head[:n]), r); err != nil || head[0] != '[' && head[0] != 0x1f {
		return r, capture.Is(head), ctx.Err()
	}
	content, head, err = capture.Unpack(ctx, r)
	return content, capture.Is(head), err
}
