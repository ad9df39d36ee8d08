package testbedfile

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
)

// Pack writes the data set in a folder, or that of a manifest, to w as a zip
// that Open reads. The bytes depend only on the names and contents of the data
// set's own files, so their hash identifies it. Nothing is written if path is
// no data set, is past the limits or holds a symbolic link.
func Pack(ctx context.Context, path string, w io.Writer) error {
	info, err := os.Stat(path)
	if err != nil {
		return cannotRead("the data set", err)
	}
	var found *contents
	if info.IsDir() {
		found, err = survey(ctx, os.DirFS(path))
	} else {
		found, err = surveyManifest(ctx, os.DirFS(filepath.Dir(path)), filepath.Base(path))
	}
	if err != nil {
		return err
	}
	if len(found.links) > 0 {
		return errLink(found.links[0])
	}
	archive := zip.NewWriter(w)
	store := func(name string, r io.Reader) error {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = io.Copy(entry, r)
		}
		return err
	}
	if found.manifest != nil {
		if err := store(ManifestName, bytes.NewReader(found.manifest)); err != nil {
			return err
		}
	}
	for _, file := range found.files {
		if err := file.read(ctx, func(r io.Reader) error { return store(file.name, r) }); err != nil {
			return err
		}
	}
	return archive.Close()
}
