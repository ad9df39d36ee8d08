package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/hashzip"
	"credence/internal/jobs"
)

// stagingFolder is inside the data folder, which may be a volume of its own.
const stagingFolder = "restoring"

var blobName = regexp.MustCompile(`^` + BlobFolder + `/([0-9a-f]{64})$`)

// maxManifestBytes has room for over a million blobs.
const maxManifestBytes = 256 << 20

// Restore fills a new or empty data folder from a backup, once every part has
// been verified. After an error the folder is as it was.
func Restore(ctx context.Context, file, folder string) (err error) {
	archive, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("%s is not a Credence backup, or is cut short", file)
	} else if err != nil {
		return err
	}
	defer archive.Close()
	parts, err := readManifest(&archive.Reader)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	release, err := claim(folder)
	if err != nil {
		return err
	}
	defer func() { release(err != nil) }()
	staging := filepath.Join(folder, stagingFolder)
	defer os.RemoveAll(staging)
	if err := stage(ctx, archive, parts, staging); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	// The database comes last, so that it is never there without its blobs.
	for _, name := range []string{BlobFolder, jobs.SecretFile, DatabaseFile} {
		target := filepath.Join(folder, name)
		if err := os.Rename(filepath.Join(staging, name), target); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		blob.SyncFolder(folder)
		defer func() {
			if err != nil {
				_ = os.RemoveAll(target)
			}
		}()
	}
	return nil
}

// readManifest admits only the names that a data folder has, so none can lead
// out of it.
func readManifest(archive *zip.Reader) ([]part, error) {
	content, err := archive.Open(manifestFile)
	if err != nil {
		return nil, fmt.Errorf("this is not a Credence backup: %w", err)
	}
	defer content.Close()
	var m manifest
	if err := json.NewDecoder(io.LimitReader(content, maxManifestBytes)).Decode(&m); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", manifestFile, err)
	}
	names := make([]string, 0, len(m.Files)+len(archive.File))
	for _, p := range m.Files {
		if named := blobName.FindStringSubmatch(p.Name); named != nil && named[1] != p.SHA256 {
			return nil, fmt.Errorf("%s is listed with another hash", p.Name)
		}
		names = append(names, p.Name)
	}
	if !slices.Contains(names, DatabaseFile) {
		return nil, errors.New("this is not a Credence backup: it lists no database")
	}
	for _, entry := range archive.File {
		if entry.Name != manifestFile {
			names = append(names, entry.Name)
		}
	}
	for _, name := range names {
		if name != DatabaseFile && name != jobs.SecretFile && !blobName.MatchString(name) {
			return nil, fmt.Errorf("%q has no place in a data folder", name)
		}
	}
	return m.Files, nil
}

// claim locks a folder that holds no data. Its release can undo what claim made.
func claim(folder string) (release func(undo bool), err error) {
	var made []string
	for path := filepath.Join(folder, lockFile); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		made = append(made, path)
	}
	unlock, err := Lock(folder)
	if err != nil {
		return nil, err
	}
	release = func(undo bool) {
		_ = unlock()
		if undo {
			for _, path := range made {
				_ = os.Remove(path)
			}
		}
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		// A fresh volume has lost+found, and a killed restore leaves its staging.
		if !slices.Contains([]string{lockFile, stagingFolder, "lost+found"}, entry.Name()) {
			err = fmt.Errorf("%s is not empty; restore into a new folder with --data", folder)
		}
	}
	if err != nil {
		release(true)
	}
	return release, err
}

func stage(ctx context.Context, archive fs.FS, parts []part, staging string) error {
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(filepath.Join(staging, BlobFolder), 0o700)); err != nil {
		return err
	}
	for _, p := range parts {
		if err := extract(ctx, archive, p, filepath.Join(staging, p.Name)); err != nil {
			return fmt.Errorf("cannot restore %s: %w", p.Name, err)
		}
	}
	blob.SyncFolder(filepath.Join(staging, BlobFolder))
	database, err := db.Open(ctx, filepath.Join(staging, DatabaseFile))
	if err != nil {
		return err
	}
	return errors.Join(database.Check(ctx), database.Close())
}

func extract(ctx context.Context, archive fs.FS, p part, target string) error {
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(hashzip.Extract(ctx, out, archive, p.Name, p.SHA256), out.Sync(), out.Close())
}
