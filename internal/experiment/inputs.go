package experiment

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"credence/internal/record"
	"credence/internal/refusal"
	"credence/internal/words"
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

// EachInput calls visit with every input that the spec gives, which it may
// replace. A refusal comes back as one of that field.
func EachInput(spec Spec, visit func(Field, *Input) error) error {
	for _, field := range spec.Kind().Fields {
		for _, input := range field.inputs(spec.value()) {
			if !input.Given() {
				continue
			}
			if err := visit(field, input); refusal.CodeOf(err) != "" {
				return spec.Kind().labelled(refusal.Field(field.Name, "%w", err))
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f Field) inputs(spec reflect.Value) (inputs []*Input) {
	switch target := spec.FieldByIndex(f.index).Addr().Interface().(type) {
	case *Input:
		inputs = append(inputs, target)
	case *[]Input:
		for i := range *target {
			inputs = append(inputs, &(*target)[i])
		}
	}
	return inputs
}

// Inputs returns the inputs that the spec gives.
func Inputs(spec Spec) (inputs []Input) {
	_ = EachInput(spec, func(_ Field, in *Input) error {
		inputs = append(inputs, *in)
		return nil
	})
	return inputs
}

// NameAfterData names a spec after the files that are its data, unless it has a name.
func NameAfterData(spec Spec) {
	var names []string
	kind := spec.Kind()
	_ = EachInput(spec, func(field Field, in *Input) error {
		if slices.Contains(kind.Design.Data, field.Name) {
			names = append(names, words.Cut(strings.TrimPrefix(filepath.Base(in.Name), record.LatestOf("")), 60))
		}
		return nil
	})
	if kind.RunName != "" && len(names) > 0 && spec.Name() == kind.Title {
		SetName(spec, kind.RunName+" "+words.ListSome(names, 2))
	}
}

// OpenFolders replaces each folder in the spec's lists of files with the files
// under it that are not hidden, by name. They are named as "FOLDER/FILE".
func OpenFolders(spec Spec) error {
	for _, field := range spec.Kind().Fields {
		list, ok := reflect.TypeAssert[*[]Input](spec.value().FieldByIndex(field.index).Addr())
		if !ok {
			continue
		}
		files, err := filesOf(*list)
		if err != nil {
			return spec.Kind().labelled(refusal.Field(field.Name, "%w", err))
		}
		*list = files
	}
	return nil
}

var errTooManyFiles = fmt.Errorf("takes at most %d files", MaxListLength)

func filesOf(list []Input) (files []Input, err error) {
	files = []Input{} // nil would be stored as null
	for _, in := range list {
		before := len(files)
		// Whoever reads a path that is no folder says what is wrong with it.
		if info, err := os.Stat(in.Path); err != nil || !info.IsDir() {
			files = append(files, in)
			continue
		}
		if files, err = appendFolder(files, in); err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("the folder %s holds no files", in.Path)
		}
	}
	if len(files) > MaxListLength {
		return nil, errTooManyFiles
	}
	return files, tellApart(files)
}

func appendFolder(files []Input, folder Input) ([]Input, error) {
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") }) {
		in := Input{Name: filepath.ToSlash(filepath.Join(folder.Name, entry.Name())), Path: filepath.Join(folder.Path, entry.Name())}
		info, err := os.Stat(in.Path) // through a link
		switch {
		case err != nil:
		case info.IsDir():
			files, err = appendFolder(files, in)
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is neither a file nor a folder", in.Path)
		case len(files) >= MaxListLength:
			err = errTooManyFiles
		default:
			files = append(files, in)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// tellApart refuses a path that comes twice, and names files by their paths
// where their names are the same, as those of many sensors' logs are.
func tellApart(files []Input) error {
	bearers, seen := map[string]int{}, map[string]bool{}
	for _, in := range files {
		bearers[in.Name]++
	}
	for i, in := range files {
		if in.Path == "" {
			continue
		}
		path, err := filepath.Abs(in.Path)
		if err != nil {
			return err
		}
		if seen[path] {
			return fmt.Errorf("lists %s twice", in.Path)
		}
		if seen[path] = true; bearers[in.Name] > 1 {
			files[i].Name = filepath.ToSlash(filepath.Clean(in.Path))
		}
	}
	return nil
}
