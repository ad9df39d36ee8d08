package capture

import (
	"cmp"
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
	packet  tsharkPacket
}

// eachTsharkPacket visits the packets in the output of tshark -T json. The error is
// io.ErrUnexpectedEOF if the file is cut off.
func eachTsharkPacket(ctx context.Context, r io.Reader, visit func(*tsharkPacket) error) error {
	f := &fieldReader{text: io.LimitedReader{R: textfile.Decode(ctx, r), N: maxJSONPacketBytes}}
	f.decoder = jsontext.NewDecoder(&f.text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	// Exports that were joined end to end make several lists.
	for number := 1; ; {
		var err error
		switch kind, inList := f.decoder.PeekKind(), f.decoder.StackDepth() > 0; {
		case inList && kind == '{':
			if err = f.readPacket(visit); err == nil {
				number++
			}
		case inList && kind == ']', !inList && kind == '[':
			_, err = f.decoder.ReadToken()
		default:
			_, err = f.decoder.ReadToken()
			if errors.Is(err, io.EOF) && f.decoder.InputOffset() > 0 && f.text.N > 0 {
				return nil
			}
			err = f.explain(cmp.Or(err, errNotTshark))
		}
		if err != nil {
			return fmt.Errorf("packet %d: %w", number, err)
		}
	}
}

func (f *fieldReader) readPacket(visit func(*tsharkPacket) error) error {
	f.key, f.packet = f.key[:0], tsharkPacket{payload: f.packet.payload[:0]}
	if err := f.enter(); err != nil {
		return f.explain(err)
	}
	if f.text.N = maxJSONPacketBytes; !f.packet.dated {
		return errors.New("frame.time_epoch is missing; export with tshark -T json and all fields")
	}
	return visit(&f.packet)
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
	if kind := f.decoder.PeekKind(); kind == '[' || kind == '{' && (len(f.key) == 0 || f.packet.wants(f.key)) {
		return f.enter()
	}
	value, err := f.decoder.ReadValue()
	if err != nil || value[0] != '"' {
		return err
	}
	return f.packet.set(f.key, value[1:len(value)-1])
}
