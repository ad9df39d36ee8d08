package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"credence/internal/blob"
	"credence/internal/db"
	"credence/internal/hashzip"
	"credence/internal/jobs"
	"credence/internal/tempdir"
	"credence/internal/version"
)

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
	if warnings, err = pack(ctx, out, folder, snapshot); err != nil {
		return nil, err
	}
	if err := errors.Join(out.Sync(), out.Close()); err != nil {
		return nil, err
	}
	defer blob.SyncFolder(filepath.Dir(file))
	return warnings, os.Rename(out.Name(), file)
}

func pack(ctx context.Context, w io.Writer, folder, snapshot string) (warnings []string, _ error) {
	archive, listed := hashzip.NewWriter(w, time.Now()), manifest{Version: version.String()}
	add := func(name, source string) part {
		return part{name, archive.Add(name, hashzip.Copy(ctx, os.Open, source))}
	}
	listed.Files = []part{add(DatabaseFile, snapshot)}
	// The secret is missing between its revocation and the next start.
	secret := filepath.Join(folder, jobs.SecretFile)
	if _, err := os.Stat(secret); !errors.Is(err, fs.ErrNotExist) {
		listed.Files = append(listed.Files, add(jobs.SecretFile, secret))
	}
	hashes, err := blob.List(filepath.Join(folder, BlobFolder))
	for _, hash := range hashes {
		source := filepath.Join(folder, BlobFolder, hash)
		if added := add(path.Join(BlobFolder, hash), source); added.SHA256 == hash {
			listed.Files = append(listed.Files, added)
		} else { // One rotten upload must not cost the backup of everything else.
			warnings = append(warnings, source+" is damaged, and will not be restored; delete it and upload its original again.")
		}
	}
	archive.Add(manifestFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(listed) })
	return warnings, cmp.Or(err, archive.Close())
}
