package alertlog

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"credence/internal/format/textfile"
)

// Sensors repeat names and cut characters in two, and checks would cost time.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (r *Reader) readJSON(text string, wrapped *stamp) error {
	var c record
	if err := r.json.read(text, r.names, &c); err != nil {
		return err
	}
	err := r.addRecord(&c, cmp.Or(c.product(), formatJSON), wrapped)
	switch {
	case r.format != "" || r.tally.firstFault != nil:
	case errors.Is(err, errNoSignature) && strings.Contains(text, `"layers"`):
		return errors.New("this is not an alert but a packet, as tshark writes it")
	case errors.Is(err, errNoSignature) && c.values[fieldRaw] == "":
		return errUnnamed("field", r.json.topNames(), "signature")
	case errors.Is(err, errNoTime):
		return errUnnamed("field", r.json.topNames(), "time")
	}
	return err
}

// readSensorJSON leaves out the JSON of other programs, which may have a time and a message too.
func (r *Reader) readSensorJSON(text string, wrapped *stamp) error {
	var c record
	if err := r.json.read(text, r.names, &c); err != nil {
		return err
	}
	if c.product() == "" && c.values[fieldName] == "" {
		return errOtherRecord
	}
	return r.addRecord(&c, cmp.Or(c.product(), formatJSON), wrapped)
}

// jsonWalker fills records from JSON objects.
type jsonWalker struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	text    string
	names   names
	root    *jsonPath
	paths   int
}

// jsonPath is a field at some depth. The tree of them grows as records show new names.
type jsonPath struct {
	// quoted is the last name as written, and dotted all of them.
	quoted, dotted string
	meanings       []meaning
	// leadsOn is set if a field within this one may have a meaning.
	leadsOn  bool
	children map[string]*jsonPath
	// first and next are the names that came last time. Most records repeat their order.
	first, next *jsonPath
}

func (w *jsonWalker) read(text string, names names, c *record) error {
	const mostPaths = 10_000
	if w.root == nil || w.paths > mostPaths {
		w.root, w.paths, w.names = &jsonPath{}, 0, names
	}
	w.text = text
	w.input.Reset()
	w.input.WriteString(text)
	w.decoder.Reset(&w.input, lenient...)
	err := w.object(w.root, c)
	if err == nil && strings.Trim(text[w.decoder.InputOffset():], ", \t") != "" {
		err = errors.New("text follows the record")
	}
	if err != nil {
		return fmt.Errorf("expected one whole JSON record on each line (%w)", syntaxCause(err))
	}
	return nil
}

func syntaxCause(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return textfile.JSONCause(syntax.Err)
	}
	return err
}

func (w *jsonWalker) object(parent *jsonPath, c *record) error {
	if _, err := w.decoder.ReadToken(); err != nil {
		return err
	}
	for expected := &parent.first; w.decoder.PeekKind() != '}'; expected = &(*expected).next {
		name, err := w.decoder.ReadValue()
		if err != nil {
			return err
		}
		if *expected == nil || (*expected).quoted != string(name) {
			*expected = w.child(parent, name)
		}
		if path := *expected; path.leadsOn && w.decoder.PeekKind() == '{' {
			err = w.object(path, c)
		} else {
			err = w.value(path, c)
		}
		if err != nil {
			return err
		}
	}
	_, err := w.decoder.ReadToken()
	return err
}

func (w *jsonWalker) value(path *jsonPath, c *record) error {
	value, err := w.decoder.ReadValue()
	if err != nil || path.meanings == nil {
		return err
	}
	end := int(w.decoder.InputOffset())
	for _, meaning := range path.meanings {
		c.set(meaning, plainText(w.text[end-len(value):end], meaning.field))
	}
	return nil
}

// plainText returns a string's or a number's text. Of a list, which is how Kibana
// and Splunk may give any field, it returns the first item, or all of a class.
func plainText(value string, of field) string {
	switch value[0] {
	case '"':
		if strings.IndexByte(value, '\\') < 0 {
			return strings.TrimSpace(value[1 : len(value)-1])
		}
		// The only fault left is half a surrogate pair, which becomes U+FFFD.
		text, _ := jsontext.AppendUnquote(nil, value)
		return strings.TrimSpace(string(text))
	case '[':
		var items []string
		list := jsontext.NewDecoder(strings.NewReader(value), lenient...)
		for _, err := list.ReadToken(); err == nil && list.PeekKind() == '"' && (of == fieldClass || items == nil); {
			var item jsontext.Token
			if item, err = list.ReadToken(); err == nil {
				items = append(items, item.String())
			}
		}
		return strings.Join(items, ", ")
	case '{', 't', 'f', 'n':
		return ""
	}
	return value
}

func (w *jsonWalker) child(parent *jsonPath, quoted []byte) *jsonPath {
	if known := parent.children[string(quoted)]; known != nil {
		return known
	}
	path := &jsonPath{quoted: string(quoted)}
	name := plainText(path.quoted, fieldName)
	path.dotted = parent.dotted + name + "."
	key := nameKey(path.dotted)
	path.meanings = w.names.of(path.dotted)
	const longestPath = 200
	if len(path.dotted) < longestPath {
		path.leadsOn = slices.ContainsFunc(wrappers[:], func(wrapper string) bool { return strings.HasPrefix(wrapper, unwrap(path.dotted)) })
		for known := range w.names {
			path.leadsOn = path.leadsOn || len(known) > len(key) && strings.HasPrefix(known, key)
		}
	}
	if parent.children == nil {
		parent.children = map[string]*jsonPath{}
	}
	// Long names count for more, so that the tree's bytes are bounded too.
	parent.children[path.quoted], w.paths = path, w.paths+1+len(quoted)/longestPath
	return path
}

// topNames lists the outer fields of the records so far.
func (w *jsonWalker) topNames() []string {
	var names []string
	for _, path := range w.root.children {
		names = append(names, strings.TrimSuffix(path.dotted, "."))
	}
	slices.Sort(names)
	return names
}

// isJSONDocument reports whether text starts with a list of records, or with a
// record that is spread over lines. It waits for no byte beyond those that tell.
func isJSONDocument(text *bufio.Reader) bool {
	for n := 1; ; n++ {
		head, err := text.Peek(n)
		if err != nil {
			return false
		}
		switch start := strings.TrimLeft(string(head), " \t\r\n"); {
		case start == "" || start == "{" || start == "[":
		case start[0] == '{':
			return start[1] == '\r' || start[1] == '\n'
		case start[0] != '[':
			return false
		case !strings.ContainsAny(start[len(start)-1:], " \t\r\n"):
			return start[len(start)-1] == '{' || start[len(start)-1] == ']'
		}
	}
}

// startDocument reads JSON whose records are not one to a line. A fault in its
// syntax ends the reading, as nothing shows where the next record starts.
func (r *Reader) startDocument(text io.Reader) {
	room := &io.LimitedReader{R: text}
	decoder := jsontext.NewDecoder(room, lenient...)
	r.unit = unitRecord
	r.step = func() (err error) {
		room.N = 2 * textfile.MaxLineBytes
		if kind := decoder.PeekKind(); kind == '[' || kind == ']' {
			_, err = decoder.ReadToken()
		} else {
			err = r.readElement(decoder)
		}
		switch {
		case err != nil && room.N == 0:
			return textfile.Errorf(r.name, 0, "record %d is longer than the limit of %d MiB", r.place+1, textfile.MaxLineBytes>>20)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return textfile.Errorf(r.name, 0, "the file is cut off in record %d", r.place+1)
		case err != nil && !errors.Is(err, io.EOF):
			return textfile.Errorf(r.name, 0, "record %d is not JSON: %w", r.place+1, syntaxCause(err))
		}
		return err
	}
}

func (r *Reader) readElement(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	switch r.place++; {
	case !utf8.Valid(value):
		r.skip(r.place, textfile.ErrNotText)
	case value.Kind() != '{':
		r.skip(r.place, errNotAlert)
	default:
		r.skip(r.place, r.readJSON(string(value), nil))
	}
	return nil
}
