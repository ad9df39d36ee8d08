// Package capture reads packet captures.
package capture

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
)

const (
	timeKey = `"frame.time_epoch"`
	// fieldBytes is room for the key, white space and the value.
	fieldBytes = 256
	chunkBytes = 64 << 10
)

// Span returns the times of the earliest and the latest packet in the output
// of tshark -T json. It searches for the one field and parses nothing else,
// which is sound because a JSON string cannot hold the key's bare quotes.
func Span(ctx context.Context, name string, r io.Reader) (first, last time.Time, err error) {
	text, err := textfile.Decode(ctx, r)
	if err != nil {
		return first, last, &textfile.Error{File: name, Err: err}
	}
	search := timeSearch{name: name, line: 1}
	buffer := make([]byte, chunkBytes)
	for kept, atEnd := 0, false; !atEnd; {
		n, err := text.Read(buffer[kept:])
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return first, last, &textfile.Error{File: name, Err: err}
		}
		chunk := buffer[:kept+n]
		// A field that starts near the end waits for the next chunk.
		searched := len(chunk)
		if !atEnd {
			searched = max(searched-fieldBytes, 0)
		}
		if err := search.scan(chunk, searched); err != nil {
			return first, last, err
		}
		kept = copy(buffer, chunk[searched:])
	}
	switch {
	case search.first.IsZero():
		return first, last, textfile.Errorf(name, 0, "no packet has a %s; expected the output of tshark -T json", timeKey)
	case search.ending != [2]byte{'}', ']'}:
		return first, last, textfile.Errorf(name, search.line, "the capture is cut off, so its last packet is unknown")
	}
	return search.first, search.last, nil
}

type timeSearch struct {
	name        string
	line        int
	first, last time.Time
	// ending holds the last two bytes so far that are not white space.
	ending [2]byte
}

// scan reads the time fields that start in chunk[:end].
func (s *timeSearch) scan(chunk []byte, end int) error {
	// The search skips the opening quote, the commonest byte in the file.
	for at := 0; ; {
		i := bytes.Index(chunk[at:], []byte(timeKey[1:]))
		if at += i; i < 0 || at >= end {
			break
		}
		at += len(timeKey) - 1
		if err := s.note(chunk[at:min(at+fieldBytes-len(timeKey), len(chunk))]); err != nil {
			return &textfile.Error{File: s.name, Line: s.line + bytes.Count(chunk[:at], []byte("\n")), Err: err}
		}
	}
	s.line += bytes.Count(chunk[:end], []byte("\n"))
	if text := bytes.TrimSpace(chunk[:end]); len(text) > 0 {
		s.ending = [2]byte{s.ending[1], text[len(text)-1]}
		if text = bytes.TrimSpace(text[:len(text)-1]); len(text) > 0 {
			s.ending[0] = text[len(text)-1]
		}
	}
	return nil
}

// note widens the span by the time that follows a key.
func (s *timeSearch) note(afterKey []byte) error {
	value, isKey := bytes.CutPrefix(bytes.TrimSpace(afterKey), []byte(":"))
	if !isKey {
		return nil
	}
	value = bytes.TrimLeft(value, " \t\r\n[\"")
	end := bytes.IndexAny(value, "\",]}\r\n")
	if end < 0 {
		return errors.New("the capture is cut off within a packet's time")
	}
	t, err := table.ParseTime(string(value[:end]))
	if err != nil {
		return err
	}
	if s.first.IsZero() || t.Before(s.first) {
		s.first = t
	}
	if t.After(s.last) {
		s.last = t
	}
	return nil
}
