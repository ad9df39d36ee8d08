package testbedfile

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"syscall"

	"credence/internal/format/textfile"
)

// UploadsNamedIn returns the hashes of the uploads that a file names, if it is a manifest of
// at most limit bytes, even an unfinished one, or a zip with one. Any other file names none.
// An error means that the system could not read it.
func UploadsNamedIn(file string, limit int64) (hashes []string, fault error) {
	note := func(err error) bool {
		if _, failed := errors.AsType[syscall.Errno](err); failed {
			fault = err
		}
		return err == nil
	}
	read := func(content io.ReadCloser, err error) {
		if note(err) {
			defer content.Close()
			named, err := uploadsOf(content, limit)
			hashes = append(hashes, named...)
			note(err)
		}
	}
	archive, err := zip.OpenReader(file)
	if !note(err) {
		read(os.Open(file))
		return hashes, fault
	}
	defer archive.Close()
	for _, f := range archive.File {
		if strings.EqualFold(path.Base(strings.ReplaceAll(f.Name, `\`, "/")), ManifestName) {
			read(f.Open())
		}
	}
	return hashes, fault
}

func uploadsOf(content io.Reader, limit int64) (hashes []string, err error) {
	var manifest struct {
		Scenarios []struct{ Files []struct{ Path string } }
		Table     struct{ Path string }
	}
	err = json.NewDecoder(io.LimitReader(textfile.Decode(context.Background(), content), limit)).Decode(&manifest)
	files := []struct{ Path string }{manifest.Table}
	for _, scenario := range manifest.Scenarios {
		files = append(files, scenario.Files...)
	}
	for _, file := range files {
		if upload := uploadPattern.FindStringSubmatch(file.Path); upload != nil {
			hashes = append(hashes, upload[1])
		}
	}
	return hashes, err
}
