// Package method runs users' own learners and classifiers, which are programs that read a CSV and print one.
//
// A command comes only from the file that Load is given. What travels in specs, tasks and
// greetings is a name, which selects among the methods that a process has loaded.
package method

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"credence/internal/lists"
	"credence/internal/menu"
)

// Role is what a method stands in for.
type Role string

// The roles.
const (
	Learner    Role = "learner"
	Classifier Role = "classifier"
)

// Method is a user's program. Only one that was loaded here has its command.
type Method struct {
	Role     Role      `json:"role"`
	Name     string    `json:"name"`
	Version  string    `json:"version"`
	Settings []Setting `json:"settings,omitempty"`

	command []string
	folder  string
}

// Setting is a method's parameter with a value, which in a Method is the default.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// unstated stands for a version that the file does not give.
const unstated = "unstated"

// String identifies a method among all workers'.
func (m Method) String() string {
	return fmt.Sprintf("the %s %s, version %s", m.Role, m.Name, m.Version)
}

var (
	namePattern    = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]{0,39}$`)
	settingPattern = regexp.MustCompile(`^[A-Za-z]\w{0,39}$`)
)

// IsName reports whether a method could be called so.
func IsName(text string) bool { return namePattern.MatchString(text) }

// SplitKey parts a spec's METHOD.SETTING, if the key is one.
func SplitKey(key string) (name, setting string, ok bool) {
	at := strings.LastIndexByte(key, '.')
	name, setting = key[:max(at, 0)], key[at+1:]
	return name, setting, IsName(name) && settingPattern.MatchString(setting)
}

// Set is some methods. Of two with one name, the first stands.
type Set []Method

// Find disregards letter case.
func (s Set) Find(role Role, name string) (Method, bool) {
	if at := slices.IndexFunc(s, func(m Method) bool { return m.Role == role && strings.EqualFold(m.Name, name) }); at >= 0 {
		return s[at], true
	}
	return Method{}, false
}

// Options offers each name of a role once.
func (s Set) Options(role Role) (options menu.Options) {
	for _, alike := range lists.GroupBy(lists.Where(s, func(m Method) bool { return m.Role == role }), func(m Method) string { return m.Name }) {
		options = append(options, menu.Plain(alike.Key))
	}
	return options
}

// Check refuses a value that is not of the same sort as the setting's default.
func (s Setting) Check(value string) error {
	isNumber := func(text string) bool { _, err := strconv.ParseFloat(text, 64); return err == nil }
	isTruth := func(text string) bool { return text == "true" || text == "false" }
	switch {
	case isNumber(s.Value) && !isNumber(value):
		return fmt.Errorf("%.60q is not a number", value)
	case isTruth(s.Value) && !isTruth(value):
		return fmt.Errorf("%.60q is neither true nor false", value)
	}
	return nil
}

// entry is a method as its file has it.
type entry struct {
	Name     string            `json:"name"`
	Version  scalar            `json:"version"`
	Command  []string          `json:"command"`
	Settings map[string]scalar `json:"settings"`
}

// scalar is a JSON text, number or truth, as text.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	if *s = scalar(raw); raw[0] == '[' || raw[0] == '{' || raw[0] == 'n' {
		return fmt.Errorf("%.40s is not a number, a text, true or false", raw)
	} else if raw[0] == '"' {
		return json.Unmarshal(raw, (*string)(s))
	}
	return nil
}

// Load reads a file of methods. Their names must differ from the built-in ones.
func Load(path string, builtIn []string) (set Set, _ error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Learners, Classifiers []entry }
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
			err = fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "the whole"), wrong.Value)
		}
		return nil, fmt.Errorf(`%s: %w; it should be like {"learners": [{"name": "mine", "command": ["python", "mine.py"]}]}`, path, err)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	for i, e := range slices.Concat(file.Learners, file.Classifiers) {
		m := Method{Role: Learner, Name: e.Name, Version: cmp.Or(string(e.Version), unstated), command: e.Command, folder: folder}
		if i >= len(file.Learners) {
			m.Role = Classifier
		}
		for _, name := range slices.Sorted(maps.Keys(e.Settings)) {
			m.Settings = append(m.Settings, Setting{strings.ToLower(name), string(e.Settings[name])})
		}
		if err := m.check(set, builtIn); err != nil {
			return nil, fmt.Errorf("%s: the %s %.60q %w", path, m.Role, m.Name, err)
		}
		set = append(set, m)
	}
	return set, nil
}

func (m Method) check(earlier Set, builtIn []string) error {
	_, repeated := earlier.Find(m.Role, m.Name)
	switch {
	case !IsName(m.Name):
		return errors.New("needs a name of up to 40 letters, digits, and . _ + -")
	case repeated || slices.Contains(builtIn, strings.ToLower(m.Name)):
		return errors.New("has the name of another method")
	case len(m.command) == 0 || m.command[0] == "":
		return errors.New(`needs a command, such as ["python", "mine.py"]`)
	case len(m.Version) > 100:
		return errors.New("has a version of over 100 characters")
	case slices.ContainsFunc(m.Settings, func(s Setting) bool { return !settingPattern.MatchString(s.Name) }):
		return errors.New("has a setting whose name is not letters, digits and _")
	}
	return nil
}
