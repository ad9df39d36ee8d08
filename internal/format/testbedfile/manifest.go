package testbedfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"credence/internal/duration"
	"credence/internal/format/alertlog"
	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/words"
)

// ManifestName is the name of the manifest in a folder or zip.
const ManifestName = "manifest.json"

// MaxManifestBytes limits the size of a manifest.
const MaxManifestBytes = 8 << 20

// Manifest describes a lab's own data set.
type Manifest struct {
	Scenarios []ManifestScenario `json:"scenarios,omitzero"`
	// Table takes the place of the scenarios.
	Table *ManifestTable `json:"table,omitempty"`
}

// ManifestTable is one labelled table that is a whole data set.
type ManifestTable struct {
	// Path is as that of a ManifestFile.
	Path string `json:"path"`
	Roles
}

// Files returns all that the manifest names.
func (m Manifest) Files() (files []ManifestFile) {
	for _, scenario := range m.Scenarios {
		files = append(files, scenario.Files...)
	}
	if m.Table != nil {
		files = append(files, ManifestFile{Path: m.Table.Path, Kind: KindFeatures})
	}
	return files
}

// ManifestScenario lists the files of one recording.
type ManifestScenario struct {
	Name  string         `json:"name"`
	Files []ManifestFile `json:"files"`
	// Attacks is nil if nobody marked them, and empty if there was none.
	Attacks []ManifestAttack `json:"attacks,omitzero"`
}

// ManifestAttack is the time of an attack, with both ends.
type ManifestAttack struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// UnmarshalJSON reads times in any spelling that a table may use, with a zone.
func (a *ManifestAttack) UnmarshalJSON(data []byte) error {
	var written struct {
		Start string `json:"start"`
		End   string `json:"end"`
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&written) != nil {
		return &valueError{string(data), errors.New(`an attack has the fields "start" and "end", as text in quotes, and no others`)}
	}
	start, startErr := parseAttackTime(written.Start)
	end, endErr := parseAttackTime(written.End)
	*a = ManifestAttack{Start: start, End: end}
	return cmp.Or(startErr, endErr)
}

// parseAttackTime leaves an absent time for Validate to report.
func parseAttackTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	t, err := table.ParseTime(strings.TrimSpace(text))
	if err != nil || !table.StatesZone(text) {
		return time.Time{}, &valueError{strconv.Quote(text), fmt.Errorf(`%.60q is not a time with a zone, such as "2020-10-17T18:05:21Z"`, text)}
	}
	return t, nil
}

// Kind says what a file holds.
type Kind string

// The kinds of file.
const (
	KindCapture  Kind = "capture"
	KindAlerts   Kind = "alerts"
	KindFeatures Kind = "features"
	KindScores   Kind = "scores"
)

// ManifestFile says how to read one file.
type ManifestFile struct {
	// Path is relative to the manifest, or is sha256:HASH/NAME for an upload.
	Path string `json:"path"`
	// Location names the sensor. An alert log or a table of scores without one is
	// named after its kind.
	Location string `json:"location,omitempty"`
	// Kind is decided by the content if it is empty.
	Kind Kind `json:"kind,omitempty"`
	// Offset is added to the file's times.
	Offset duration.Duration `json:"offset,omitempty"`
	// Year and Zone apply to times that are written without them.
	Year int    `json:"year,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Physical lists a table's columns of the physical domain; the rest are cyber.
	Physical []string `json:"physical,omitempty"`
	// Ignore lists a table's columns that are not to be read.
	Ignore []string `json:"ignore,omitempty"`
}

// valueError carries a faulty value's JSON, by which its line is found.
type valueError struct {
	written string
	error
}

// uploadPattern matches the path of an upload, and captures its hash and name.
var uploadPattern = regexp.MustCompile(`^sha256:([0-9a-f]{64})/(.+)$`)

var errNoObject = errors.New(`the manifest does not start with a brace; expected JSON such as {"scenarios": [...]}`)

// ParseManifest reads and validates a manifest.
func ParseManifest(data []byte) (Manifest, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.Decode(context.Background(), bytes.NewReader(data)), MaxManifestBytes+1))
	if err != nil || !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return Manifest{}, errNoObject
	}
	if len(data) > MaxManifestBytes {
		return Manifest{}, fmt.Errorf("the manifest is larger than the limit of %d MiB", MaxManifestBytes>>20)
	}
	var m Manifest
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&m); err != nil {
		return Manifest{}, explainJSON(data, err)
	}
	end := int(decoder.InputOffset())
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return Manifest{}, manifestErrorAt(data, end, "text follows the closing brace")
	}
	return m, m.Validate()
}

func manifestErrorAt(data []byte, offset int, format string, args ...any) error {
	line := 0
	if offset >= 0 {
		line = 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
	}
	return textfile.Errorf("the manifest", line, format, args...)
}

// explainJSON puts a decoder's error in a user's words, and finds its line.
func explainJSON(data []byte, err error) error {
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return manifestErrorAt(data, int(e.Offset)-1, "this is not JSON: %w", textfile.JSONCause(e))
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := "text in quotes"
		switch e.Type.Kind() {
		case reflect.Slice:
			want = "a list in square brackets"
		case reflect.Struct:
			want = "an object in braces"
		case reflect.Int:
			want = "a whole number"
		}
		return manifestErrorAt(data, int(e.Offset), "%s: expected %s", e.Field, want)
	}
	if e, ok := errors.AsType[*duration.SyntaxError](err); ok {
		return manifestErrorAt(data, bytes.Index(data, []byte(strconv.Quote(e.Text))), "the offset %w", err)
	}
	if e, ok := errors.AsType[*valueError](err); ok {
		return manifestErrorAt(data, bytes.Index(data, []byte(e.written)), "%w", err)
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return manifestErrorAt(data, bytes.Index(data, []byte(field)), "the field %.60s is unknown", field)
	}
	return manifestErrorAt(data, len(data), "the text ends before the closing brace")
}

// Validate reports the first fault that shows without opening a file.
func (m Manifest) Validate() error {
	switch {
	case m.Table != nil && len(m.Scenarios) > 0:
		return errors.New("the manifest has both a table and scenarios; keep one")
	case m.Table != nil:
		if err := m.Files()[0].validate(); err != nil {
			return fmt.Errorf("the table: %w", err)
		}
	case len(m.Scenarios) == 0:
		return errors.New("the manifest lists no scenarios")
	}
	names, files := map[string]bool{}, 0
	for i, scenario := range m.Scenarios {
		if files += len(scenario.Files); files > MaxFiles {
			return errTooManyFiles
		}
		name := nameKey(scenario.Name)
		if name == "" {
			return fmt.Errorf("scenario %d has no name", i+1)
		}
		if names[name] {
			return fmt.Errorf("two scenarios have the name %.60q", scenario.Name)
		}
		names[name] = true
		if err := scenario.validate(); err != nil {
			return fmt.Errorf("scenario %.60q: %w", scenario.Name, err)
		}
	}
	return nil
}

func nameKey(name string) string { return words.Key(strings.TrimSpace(name)) }

// compareNames keeps letter case out of the order, and so out of the results.
func compareNames(a, b string) int {
	return cmp.Or(cmp.Compare(nameKey(a), nameKey(b)), cmp.Compare(a, b))
}

// The years that an attack or a log may state.
const firstYear, lastYear = 1970, 2200

func (s ManifestScenario) validate() error {
	if len(s.Files) == 0 {
		return errors.New("it lists no files")
	}
	listed := map[[2]string]bool{}
	for i, file := range s.Files {
		if err := file.validate(); err != nil {
			return fmt.Errorf("file %d: %w", i+1, err)
		}
		identity := file.localPath()
		if upload := uploadPattern.FindStringSubmatch(file.Path); upload != nil {
			identity = upload[1]
		}
		key := [2]string{identity, nameKey(file.Location)}
		if listed[key] {
			return fmt.Errorf("file %d: %.200s is listed twice at one location", i+1, file.Path)
		}
		listed[key] = true
	}
	for i, attack := range s.Attacks {
		switch {
		case attack.End.Before(attack.Start) && !attack.End.IsZero():
			return fmt.Errorf("attack %d: its end lies before its start", i+1)
		case min(attack.Start.Year(), attack.End.Year()) < firstYear || attack.End.Year() > lastYear:
			return fmt.Errorf("attack %d: it needs a start and an end between the years %d and %d", i+1, firstYear, lastYear)
		}
	}
	return nil
}

func (f ManifestFile) validate() error {
	switch {
	case f.Path == "":
		return errors.New("it has no path")
	case strings.HasPrefix(f.Path, "sha256:"):
		if !uploadPattern.MatchString(f.Path) {
			return fmt.Errorf("the path %.200q is not sha256:HASH/NAME, with 64 hexadecimal digits in lower case", f.Path)
		}
	case !fs.ValidPath(f.localPath()) || strings.Index(f.Path, ":") == 1:
		return fmt.Errorf("the path %.200q leads out of the manifest's folder", f.Path)
	case strings.Count(f.localPath(), "/") > MaxDepth:
		return errTooDeep(f.Path)
	case strings.EqualFold(f.localPath(), ManifestName):
		return errors.New("it is the manifest itself")
	}
	return f.validateSettings()
}

func (f ManifestFile) validateSettings() error {
	const maxOffset = duration.Duration(60 * 366 * 24 * time.Hour)
	switch {
	case !slices.Contains([]Kind{"", KindCapture, KindAlerts, KindFeatures, KindScores}, f.Kind):
		return fmt.Errorf("the kind %.40q is none of capture, alerts, features and scores", f.Kind)
	case f.Year != 0 && (f.Year < firstYear || f.Year > lastYear):
		return fmt.Errorf("the year %d is not between %d and %d", f.Year, firstYear, lastYear)
	case f.Offset < -maxOffset || f.Offset > maxOffset:
		return errors.New("the offset is more than the limit of 60 years")
	}
	_, err := alertlog.ParseZone(cmp.Or(f.Zone, "UTC"))
	return err
}

// localPath returns the path as a file system spells it, even if it was typed on Windows.
func (f ManifestFile) localPath() string { return path.Clean(strings.ReplaceAll(f.Path, `\`, "/")) }

// clock takes valid settings, in which only an empty zone fails to parse.
func (f ManifestFile) clock() alertlog.Clock {
	zone, _ := alertlog.ParseZone(f.Zone)
	return alertlog.Clock{Year: f.Year, Zone: zone}
}
