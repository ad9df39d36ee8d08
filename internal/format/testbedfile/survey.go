package testbedfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"credence/internal/testbed"
)

// contents is what a data set holds, found without opening any file but its manifest.
type contents struct {
	root fs.FS
	// load reads the data set, as its layout says.
	load func(context.Context, Options) (*testbed.Dataset, error)
	// files are named by their paths below the root, and in an order that only these decide.
	files []source
	bytes int64
	// manifest is the text of the manifest, if there is one.
	manifest []byte
	// links are the symbolic links that were followed.
	links []string
}

// survey finds the data set in fsys, below any folders that merely wrap it.
// It looks no further, so that a wrong folder is refused at once.
func survey(ctx context.Context, fsys fs.FS) (*contents, error) {
	for range MaxDepth {
		entries, err := listFolder(fsys, ".")
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(entries, isManifest); i >= 0 {
			return surveyManifest(ctx, fsys, entries[i].Name())
		}
		if own := publishedFolders(entries); own != nil {
			c := &contents{root: fsys}
			if err := c.add(ctx, ".", own); err != nil {
				return nil, err
			}
			plan, err := planPublished(c.files)
			c.load = plan.load
			return c, err
		}
		folders := slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() })
		if len(folders) != 1 {
			break
		}
		if fsys, err = fs.Sub(fsys, folders[0].Name()); err != nil {
			return nil, cannotRead(folders[0].Name(), err)
		}
	}
	return nil, errNotADataset
}

func isManifest(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), ManifestName) && !e.IsDir() }

// surveyManifest finds the files that a manifest in root names, and no others.
func surveyManifest(ctx context.Context, root fs.FS, name string) (*contents, error) {
	manifest, text, err := readManifest(ctx, root, name)
	if err != nil {
		return nil, err
	}
	c := &contents{root: root, manifest: text}
	c.load = func(ctx context.Context, options Options) (*testbed.Dataset, error) {
		return manifest.load(ctx, root, options)
	}
	names := map[string]bool{}
	for _, file := range manifest.Files() {
		if !uploadPattern.MatchString(file.Path) {
			names[file.localPath()] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		file, err := confinedSource(root, name)
		if err != nil {
			return nil, err
		}
		c.files = append(c.files, file)
		if c.bytes += file.size; c.bytes > MaxBytes {
			return nil, errTooLarge
		}
	}
	return c, nil
}

func readManifest(ctx context.Context, root fs.FS, name string) (manifest Manifest, text []byte, err error) {
	err = fileIn(root, name, 0).read(ctx, func(r io.Reader) error {
		if text, err = io.ReadAll(io.LimitReader(r, MaxManifestBytes+1)); err != nil {
			return cannotRead("the manifest", err)
		}
		manifest, err = ParseManifest(text)
		return err
	})
	if errors.Is(err, errNoObject) && !strings.EqualFold(name, ManifestName) {
		err = errWrongFile
	}
	return manifest, text, err
}

// add records the files among and below the entries of a folder.
func (c *contents) add(ctx context.Context, folder string, entries []fs.DirEntry) error {
	for _, entry := range entries {
		if err := ctx.Err(); err != nil {
			return err
		}
		name := path.Join(folder, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			c.links = append(c.links, name)
		}
		info, err := fs.Stat(c.root, name)
		if err != nil {
			return cannotRead(name, err)
		}
		if info.IsDir() {
			err = c.addFolder(ctx, name)
		} else if info.Mode().IsRegular() {
			c.files = append(c.files, fileIn(c.root, name, info.Size()))
			c.bytes += info.Size()
		}
		switch {
		case err != nil:
			return err
		case len(c.files)+len(c.links) > MaxFiles:
			return errTooManyFiles
		case c.bytes > MaxBytes:
			return errTooLarge
		}
	}
	return nil
}

func (c *contents) addFolder(ctx context.Context, name string) error {
	if strings.Count(name, "/") >= MaxDepth {
		return errTooDeep(name)
	}
	entries, err := listFolder(c.root, name)
	if err != nil {
		return err
	}
	return c.add(ctx, name, entries)
}

// listFolder leaves out what file managers and office programs leave behind.
func listFolder(fsys fs.FS, name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(fsys, name)
	if err != nil {
		return nil, cannotRead("the folder "+name, err)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		name := strings.ToLower(e.Name())
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
			name == "__macosx" || name == "thumbs.db" || name == "desktop.ini"
	}), nil
}
