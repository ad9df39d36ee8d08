package testbedfile

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"credence/internal/format/alertlog"
	"credence/internal/format/capture"
	"credence/internal/format/textfile"
	"credence/internal/testbed"
)

// source is a file of a data set, with what the manifest says about it.
type source struct {
	ManifestFile
	// name is what messages call the file.
	name    string
	size    int64
	open    func() (io.ReadCloser, error)
	options Options
	// reached, if set, is told how far into the file a reading has come.
	reached func(offset int64)
	// span, if set, receives the time from the file's first row to its last.
	span *testbed.Interval
	// sketch, if set, stands in for the content.
	sketch *sketch
}

func (s source) cover(first, last int64) {
	if s.span != nil {
		*s.span = testbed.Interval{Start: first, End: last}
	}
}

func fileIn(root fs.FS, name string, size int64) source {
	return source{name: name, size: size, open: func() (io.ReadCloser, error) { return root.Open(name) }}
}

// confinedSource follows no link, which could lead out of root.
func confinedSource(root fs.FS, name string) (source, error) {
	for part := name; part != "."; part = path.Dir(part) {
		if info, err := fs.Lstat(root, part); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return source{}, errLink(part)
		}
	}
	info, err := fs.Stat(root, name)
	if err != nil {
		return source{}, cannotRead(name, err)
	}
	if !info.Mode().IsRegular() {
		return source{}, fmt.Errorf("%s is not a file", name)
	}
	return fileIn(root, name, info.Size()), nil
}

func errLink(name string) error {
	return fmt.Errorf("%s is a symbolic link; put a copy of what it points to in its place", name)
}

// decideKind fills in the kind from the content, unless it is stated.
func (s *source) decideKind(ctx context.Context) error {
	if s.Kind != "" {
		return nil
	}
	err := s.read(ctx, func(r io.Reader) error {
		content, head, err := capture.Unpack(ctx, r)
		switch {
		case err != nil:
			return cannotRead(s.name, err)
		case capture.Is(head):
			s.Kind = KindCapture
		case alertlog.IsSensorLog(ctx, content):
			s.Kind = KindAlerts
		}
		return nil
	})
	if err != nil || s.Kind != "" {
		return err
	}
	// The first rows tell scores from features.
	const enough = 1000
	shape, err := scanTable(ctx, *s, enough)
	if shape != nil && shape.long != nil {
		s.Kind = KindFeatures
		return nil
	} else if err == nil {
		s.Kind = shape.kind()
		return nil
	}
	// A table that gives no feature may have a row for each alert.
	return s.read(ctx, func(r io.Reader) error {
		log, unfit := alertlog.Open(ctx, s.name, r, alertlog.Options{Clock: s.clock()})
		if unfit != nil {
			return err
		}
		s.Kind = KindAlerts
		return log.Close()
	})
}

// read opens the file anew and passes it to use.
func (s source) read(ctx context.Context, use func(io.Reader) error) error {
	file, err := s.open()
	if err != nil {
		return cannotRead(s.name, err)
	}
	defer file.Close()
	r := textfile.Guard(ctx, file, MaxBytes)
	if s.reached != nil {
		r = &watchedReader{Reader: r, reached: s.reached}
	}
	return use(r)
}

func (s source) readAlerts(ctx context.Context) (alerts []alertlog.Alert, notes []string, err error) {
	err = s.read(ctx, func(r io.Reader) error {
		alerts, notes, err = alertlog.Read(ctx, s.name, r, alertlog.Options{Clock: s.clock(), MayBeEmpty: true})
		return err
	})
	return alerts, notes, err
}

// about returns notes that each begin with the file's name.
func (s source) about(notes ...string) []string {
	var named []string
	for _, note := range notes {
		if !strings.HasPrefix(note, s.name) {
			note = s.name + ": " + note
		}
		named = append(named, note)
	}
	return named
}

type watchedReader struct {
	io.Reader
	offset  int64
	reached func(offset int64)
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.offset += int64(n)
	w.reached(w.offset)
	return n, err
}
