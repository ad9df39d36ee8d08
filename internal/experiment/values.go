package experiment

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"credence/internal/record"
)

// Input is a file or folder that a spec reads: a path, or an upload known by
// its hash. A server stores what a path holds before it runs the spec. The
// zero value means that none was given. In a list, a folder stands for its files.
type Input struct {
	Name   string
	SHA256 string
	Path   string
}

const storedPrefix = "sha256:"

// InputAt returns the input that a path names; the empty path names none.
func InputAt(path string) Input {
	if path == "" {
		return Input{}
	}
	return Input{Name: filepath.Base(path), Path: path}
}

// InputOf returns the input that names a version of a library's item.
func InputOf(item record.Item) Input { return Input{Name: item.Name, SHA256: item.SHA256} }

// Given reports whether there is an input.
func (in Input) Given() bool { return in != Input{} }

// String returns the path, or "sha256:HASH/NAME". It identifies the input.
func (in Input) String() string {
	if in.SHA256 == "" {
		return in.Path
	}
	return storedPrefix + in.SHA256 + "/" + in.Name
}

// MarshalText writes what String returns.
func (in Input) MarshalText() ([]byte, error) { return []byte(in.String()), nil }

// UnmarshalText reads what String returns.
func (in *Input) UnmarshalText(text []byte) error {
	reference, stored := strings.CutPrefix(string(text), storedPrefix)
	if !stored {
		*in = InputAt(string(text))
		return nil
	}
	hash, name, _ := strings.Cut(reference, "/")
	if hash == "" || name == "" {
		return errors.New("an upload is written sha256:HASH/NAME")
	}
	*in = Input{Name: name, SHA256: strings.ToLower(hash)}
	return nil
}

// scalarText returns a JSON string, number or boolean as a form would send it.
func scalarText(raw json.RawMessage) (string, error) {
	switch raw[0] {
	case '"':
		var text string
		err := json.Unmarshal(raw, &text)
		return text, err
	case '{', '[', 'n':
		return "", errors.New("expected a number, a text, true or false")
	}
	return string(raw), nil
}
