package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/jobs"
	"credence/internal/tempdir"
	"credence/internal/version"
)

var blobName = regexp.MustCompile(`^` + BlobFolder + `/([0-9a-f]{64})$`)

// Write backs a data folder up into a new file, which appears whole or not at
// all. A server may be using the folder. It returns a warning for each blob
// that it left out because its content no longer matches its hash.
func Write(ctx context.Context, folder, file string) (warnings []string, err error) {
	database := filepath.Join(folder, DatabaseFile)
	if _, err := os.Stat(database); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no Credence database; name the data folder with --data", folder)
	}
	if _, err := os.Lstat(file); err == nil {
		return nil, fmt.Errorf("%s exists already; choose a new name", file)
	}
	scratch, remove, err := tempdir.New(filepath.Dir(file), ".credence-backup-")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", file, err)
	}
	defer remove()
	// A blob is stored before any row names it, is never changed, and is not freed while
	// the folder is frozen. So the blobs found after the snapshot include all that it needs.
	thaw, err := blob.Freeze(ctx, filepath.Join(folder, BlobFolder))
	if err != nil {
		return nil, err
	}
	defer func() { _ = thaw() }()
	snapshot := filepath.Join(scratch, DatabaseFile)
	if err := db.Snapshot(ctx, database, snapshot); err != nil {
		return nil, err
	}
	out, err := os.OpenFile(filepath.Join(scratch, "backup"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	a := archive{Writer: zip.NewWriter(out), manifest: manifest{Version: version.String()}}
	if err := a.fill(ctx, folder, snapshot); err != nil {
		return nil, err
	}
	if err := errors.Join(a.Close(), out.Sync(), out.Close()); err != nil {
		return nil, err
	}
	return a.warnings, os.Rename(out.Name(), file)
}

type archive struct {
	*zip.Writer
	manifest manifest
	warnings []string
}

func (a *archive) fill(ctx context.Context, folder, snapshot string) error {
	a.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	if err := a.add(ctx, DatabaseFile, snapshot); err != nil {
		return err
	}
	// The secret is missing between its revocation and the next start.
	if err := a.add(ctx, jobs.SecretFile, filepath.Join(folder, jobs.SecretFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hashes, err := blob.List(filepath.Join(folder, BlobFolder))
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		if err := a.add(ctx, path.Join(BlobFolder, hash), filepath.Join(folder, BlobFolder, hash)); err != nil {
			return err
		}
	}
	entry, err := a.create(manifestFile)
	if err != nil {
		return err
	}
	return json.NewEncoder(entry).Encode(a.manifest)
}

func (a *archive) create(name string) (io.Writer, error) {
	return a.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
}

func (a *archive) add(ctx context.Context, name, source string) error {
	content, err := os.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	entry, err := a.create(name)
	if err != nil {
		return err
	}
	hash, err := copyHashed(ctx, entry, content)
	if err != nil {
		return err
	}
	// One rotten upload must not cost the backup of everything else.
	if blob := blobName.FindStringSubmatch(name); blob != nil && blob[1] != hash {
		a.warnings = append(a.warnings, source+" is damaged, and will not be restored; delete it and upload its original again.")
		return nil
	}
	a.manifest.Files = append(a.manifest.Files, part{name, hash})
	return nil
}
