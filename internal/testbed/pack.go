package testbed

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"os"

	"credence/internal/ingest/textfile"
)

// Pack writes the data set in a folder to w as a zip that Open reads. The bytes
// depend only on the names and contents of the data set's own files, so their
// hash identifies it. Nothing is written if the folder is no data set, is past
// the limits or holds a symbolic link.
func Pack(ctx context.Context, folder string, w io.Writer) error {
	if _, err := os.Stat(folder); err != nil {
		return cannotRead("the data set", err)
	}
	found, err := survey(ctx, os.DirFS(folder))
	if err != nil {
		return err
	}
	if len(found.links) > 0 {
		return fmt.Errorf("%s is a symbolic link; put a copy of what it points to in its place", found.links[0])
	}
	archive := zip.NewWriter(w)
	for _, name := range found.files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			return err
		}
		err = withFile(found.root, name, func(r io.Reader) error {
			_, err := io.Copy(entry, textfile.Guard(ctx, r, MaxBytes))
			return err
		})
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
