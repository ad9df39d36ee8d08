package testbedfile

import (
	"archive/zip"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// UploadsNamedIn returns the hashes of the uploads that a file names, if it is
// a manifest or a zip with one. Any other file names none.
func UploadsNamedIn(file string) (hashes []string) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return uploadsOf(os.DirFS(filepath.Dir(file)), filepath.Base(file))
	}
	defer archive.Close()
	for _, f := range archive.File {
		if name := strings.ReplaceAll(f.Name, `\`, "/"); strings.EqualFold(path.Base(name), ManifestName) {
			hashes = append(hashes, uploadsOf(archive, name)...)
		}
	}
	return hashes
}

func uploadsOf(fsys fs.FS, name string) (hashes []string) {
	manifest, _, err := readManifest(fsys, name)
	if err != nil {
		return nil
	}
	for _, scenario := range manifest.Scenarios {
		for _, file := range scenario.Files {
			if upload := uploadPattern.FindStringSubmatch(file.Path); upload != nil {
				hashes = append(hashes, upload[1])
			}
		}
	}
	return hashes
}
