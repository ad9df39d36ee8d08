package experiment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"credence/internal/format/textfile"
	"credence/internal/lists"
	"credence/internal/refusal"
)

// MaxSpecBytes bounds a spec, which travels with each of its trials. An escape
// such as \u003c counts as one byte, so that a spec still fits once it is stored.
const MaxSpecBytes = 256 << 10

// MaxEscapedSpecBytes is the most that a spec can then take.
const MaxEscapedSpecBytes = len(`\u003c`) * MaxSpecBytes

// Setting is a field's name and its items as text.
type Setting struct {
	Name  string
	Texts []string
	// Typed texts come from a form or a flag, where people group digits. In JSON, 1.000 is one.
	Typed bool
}

// ReadSettings reads a JSON object whose members are scalars or lists of
// scalars. A null member is left out, and so takes its default.
func ReadSettings(r io.Reader) ([]Setting, error) {
	document, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), int64(MaxEscapedSpecBytes)+1))
	if err != nil {
		return nil, err
	}
	if len(document) > MaxEscapedSpecBytes || len(document)-5*bytes.Count(document, []byte(`\u`)) > MaxSpecBytes {
		return nil, refusal.Errorf("a spec may take at most %d KiB", MaxSpecBytes>>10)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(document, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(document[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, refusal.Errorf("line %d: not valid JSON: %v", line, textfile.JSONCause(syntax))
	}
	if bytes.TrimSpace(document)[0] != '{' {
		return nil, refusal.Errorf(`a spec is a JSON object, such as {"kind": "fusion"}`)
	}
	var settings []Setting
	for key, raw := range members(document) {
		name := strings.ToLower(key)
		if slices.ContainsFunc(settings, func(s Setting) bool { return s.Name == name }) {
			return nil, refusal.Field(name, "is given twice")
		}
		if string(raw) == "null" {
			continue
		}
		texts, err := itemTexts(raw)
		if err != nil {
			return nil, refusal.Field(name, "%w", err)
		}
		settings = append(settings, Setting{Name: name, Texts: texts})
	}
	return settings, nil
}

// members yields those of a valid JSON object in order. Unlike json.Unmarshal, it shows a repeated one.
func members(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		for _, _ = decoder.Token(); decoder.More(); {
			name, _ := decoder.Token()
			var value json.RawMessage
			if decoder.Decode(&value) != nil || !yield(fmt.Sprint(name), value) {
				return
			}
		}
	}
}

var errNoScalar = errors.New("expected a number, a text, true or false")

// itemTexts returns a valid JSON scalar, or a list of them, as a form would send it.
func itemTexts(raw json.RawMessage) (texts []string, _ error) {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	for _, item := range items {
		text := string(item)
		switch item[0] {
		case '[':
			// One of several values of a list of numbers.
			var numbers []json.Number
			if json.Unmarshal(item, &numbers) != nil {
				return nil, errNoScalar
			}
			text = strings.Join(lists.Map(numbers, json.Number.String), "x") + "x"
		case '{', 'n':
			return nil, errNoScalar
		case '"':
			_ = json.Unmarshal(item, &text)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// Indent lays a stored spec out with one field a line.
func Indent(stored []byte) string {
	var lines []string
	for name, value := range members(stored) {
		lines = append(lines, fmt.Sprintf("  %q: %s", name, value))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}\n"
}
