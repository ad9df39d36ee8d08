package capture

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"credence/internal/format/textfile"
)

// maxJSONPacketBytes limits the text of one packet. A DNP3 response with
// thousands of points takes about 1 MiB.
const maxJSONPacketBytes = 32 << 20

var errNotTshark = errors.New("expected the output of tshark -T json, which is a list of packets")

// fieldReader streams the fields of tshark's packets. It works on tokens
// because tshark repeats keys within an object.
type fieldReader struct {
	decoder *jsontext.Decoder
	text    io.LimitedReader
	key     []byte
	// field receives each string, with its key, in the file's order.
	field func(key, value []byte) error
	// wanted reports whether the object under a key is worth entering.
	wanted func(key []byte) bool
}

// packets calls done after the fields of each packet. The error is
// io.ErrUnexpectedEOF if the file is cut off.
func (f *fieldReader) packets(ctx context.Context, r io.Reader, done func() error) error {
	text, err := textfile.Decode(ctx, r)
	if err != nil {
		return err
	}
	f.text = io.LimitedReader{R: text, N: maxJSONPacketBytes}
	f.decoder = jsontext.NewDecoder(&f.text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// Exports that were joined end to end make several lists.
	for lists := 0; ; lists++ {
		opening, err := f.decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF) && lists > 0 && f.text.N > 0:
			return nil
		case err != nil:
			return f.explain(err)
		case opening.Kind() != '[':
			return errNotTshark
		}
		for f.decoder.PeekKind() == '{' {
			f.key = f.key[:0]
			if err := f.enter(); err != nil {
				return f.explain(err)
			}
			if err := done(); err != nil {
				return err
			}
			f.text.N = maxJSONPacketBytes
		}
		if closing, err := f.decoder.ReadToken(); err != nil {
			return f.explain(err)
		} else if closing.Kind() != ']' {
			return errNotTshark
		}
	}
}

func (f *fieldReader) explain(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case f.text.N == 0:
		return fmt.Errorf("the packet is longer than the limit of %d MiB", maxJSONPacketBytes>>20)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return io.ErrUnexpectedEOF
	case errors.Is(err, io.EOF):
		return errNotTshark
	case errors.As(err, &syntax):
		return fmt.Errorf("the JSON is broken at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	return err
}

// enter reads an object, or the list in which --no-duplicate-keys gathers the
// values of one key.
func (f *fieldReader) enter() error {
	opening, err := f.decoder.ReadToken()
	if err != nil {
		return err
	}
	for hasKeys := opening.Kind() == '{'; ; {
		if kind := f.decoder.PeekKind(); kind == '}' || kind == ']' {
			_, err := f.decoder.ReadToken()
			return err
		}
		if hasKeys {
			key, err := f.decoder.ReadValue()
			if err != nil {
				return err
			}
			f.key = append(f.key[:0], key[1:len(key)-1]...)
		}
		if err := f.value(); err != nil {
			return err
		}
	}
}

func (f *fieldReader) value() error {
	if kind := f.decoder.PeekKind(); kind == '[' || kind == '{' && (len(f.key) == 0 || f.wanted(f.key)) {
		return f.enter()
	}
	value, err := f.decoder.ReadValue()
	if err != nil || value[0] != '"' {
		return err
	}
	return f.field(f.key, value[1:len(value)-1])
}
