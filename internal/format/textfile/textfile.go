// Package textfile turns a user's file into lines of text, and names places
// in it.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a text file, after unpacking.
const (
	MaxBytes     = 4 << 30
	MaxLineBytes = 4 << 20
	// MaxExpansion limits how many times its size a gzip file unpacks to, once
	// past freeBytes. Only endless repetition packs tighter, up to 1032 times.
	MaxExpansion = 500
	freeBytes    = 128 << 20
)

const bufferBytes = 64 << 10

// Decode returns the text of r: unpacked if it is gzipped, and converted to
// UTF-8 if a byte order mark announces UTF-16. Reading fails once ctx is done,
// and past MaxBytes or MaxExpansion.
func Decode(ctx context.Context, r io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(r, bufferBytes)
	magic, err := buffered.Peek(2)
	text := &guard{ctx: ctx, r: buffered, limit: MaxBytes}
	if string(magic) == "\x1f\x8b" {
		text = &guard{ctx: ctx, packed: text, limit: MaxBytes}
		text.r, err = gzip.NewReader(text.packed)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return broken{err}
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// broken is a file that failed at its very start.
type broken struct{ err error }

func (b broken) Read([]byte) (int, error) { return 0, b.err }

// Guard returns a reader of r that fails once ctx is done, or when r holds
// more than limit bytes.
func Guard(ctx context.Context, r io.Reader, limit int64) io.Reader {
	return &guard{ctx: ctx, r: r, limit: limit}
}

type guard struct {
	ctx         context.Context
	r           io.Reader
	read, limit int64
	// packed, if set, is the gzip file that r unpacks. Its count stops a bomb long before the limit.
	packed *guard
}

func (g *guard) Read(p []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := g.r.Read(p)
	if g.read += int64(n); g.read > g.limit {
		return 0, fmt.Errorf("the file holds more than the limit of %d MiB", g.limit>>20)
	}
	if g.packed != nil && g.read > max(freeBytes, MaxExpansion*g.packed.read) {
		return 0, fmt.Errorf("the file unpacks to more than the limit of %d times its size", MaxExpansion)
	}
	return n, err
}

// ErrNotText is the cause of the error for a line that is not text. The lines
// after it can still be read.
var ErrNotText = errors.New("this is not UTF-8 text; save the file as UTF-8")

// Lines reads a file line by line. A line ends with LF, CR LF or CR.
type Lines struct {
	name    string
	scanner *bufio.Scanner
	number  int
}

// NewLines returns the lines of a text from Decode. Errors call the file name.
func NewLines(name string, text io.Reader) *Lines {
	scanner := bufio.NewScanner(text)
	scanner.Buffer(make([]byte, bufferBytes), MaxLineBytes)
	scanner.Split(new(lineSplitter).split)
	return &Lines{name: name, scanner: scanner}
}

// Next returns the next line without its ending, or io.EOF after the last.
func (l *Lines) Next() (string, error) {
	more := l.scanner.Scan()
	// After a failed read the scanner still yields the fragment that it holds.
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", Errorf(l.name, l.number+1, "the line is longer than the limit of %d MiB", MaxLineBytes>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "", Errorf(l.name, l.number+1, "the file is cut off")
	case err != nil:
		return "", Errorf(l.name, 0, "%w", err)
	case !more:
		return "", io.EOF
	}
	l.number++
	line := l.scanner.Bytes()
	if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
		return "", Errorf(l.name, l.number, "%w", ErrNotText)
	}
	return string(line), nil
}

// Number returns the number of the line last read, counting from 1.
func (l *Lines) Number() int { return l.number }

// lineSplitter remembers how far the buffer is free of line feeds, so that it
// searches no byte twice for one.
type lineSplitter struct{ noFeed int }

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexByte(data[s.noFeed:], '\n'); i >= 0 {
		s.noFeed += i
	} else {
		s.noFeed = len(data)
	}
	end := s.noFeed
	if i := bytes.IndexByte(data[:end], '\r'); i >= 0 {
		end = i
	}
	switch {
	case end+1 == s.noFeed && s.noFeed < len(data):
		advance = end + 2
	case end+1 < len(data), end < len(data) && data[end] == '\n':
		advance = end + 1
	case atEOF && len(data) > 0:
		advance = len(data)
	default:
		return 0, nil, nil
	}
	s.noFeed = max(s.noFeed-advance, 0)
	return advance, data[:end], nil
}
