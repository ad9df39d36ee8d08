package experiment

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"credence/internal/format/textfile"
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
	// Token by token, as json.Unmarshal would let a repeated member pass.
	decoder := json.NewDecoder(bytes.NewReader(document))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, refusal.Errorf(`a spec is a JSON object, such as {"kind": "fusion"}`)
	}
	var settings []Setting
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name := strings.ToLower(key.(string))
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return nil, err
		}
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

func itemTexts(raw json.RawMessage) (texts []string, err error) {
	var items []json.RawMessage
	if raw[0] != '[' {
		items = append(items, raw)
	} else if err := json.Unmarshal(raw, &items); err != nil {
		return nil, err
	}
	texts = make([]string, len(items))
	for i, item := range items {
		if texts[i], err = scalarText(item); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Indent lays a stored spec out with one field a line.
func Indent(stored []byte) string {
	var lines []string
	decoder := json.NewDecoder(bytes.NewReader(stored))
	_, _ = decoder.Token() // a stored spec is a valid object
	for decoder.More() {
		name, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		lines = append(lines, fmt.Sprintf("  %q: %s", name, value))
	}
	return "{\n" + strings.Join(lines, ",\n") + "\n}\n"
}
