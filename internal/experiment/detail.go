package experiment

import (
	"bytes"
	"encoding"
	"encoding/json"
	"io"

	"credence/internal/report"
)

// Binary is a pointer to a detail that is too large for JSON, and encodes itself.
type Binary interface {
	encoding.BinaryMarshaler
	// Open takes what MarshalBinary wrote, or the JSON that an earlier version of
	// the kind stored. It may keep content and read from it at any later time,
	// with ReadAt. The content may come from a bundle, and so be anything.
	Open(content *io.SectionReader) error
}

func encodeDetail[D any](detail D) ([]byte, error) {
	if binary, ok := any(&detail).(Binary); ok {
		return binary.MarshalBinary()
	}
	return json.Marshal(detail)
}

func decodeDetail[D any](content *io.SectionReader) (detail D, err error) {
	if binary, ok := any(&detail).(Binary); ok {
		err = binary.Open(content)
	} else {
		err = json.NewDecoder(content).Decode(&detail)
	}
	return detail, err
}

// InMemory returns an encoded detail as Results.Detail does.
func InMemory(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// drawEncoded erases the type of a Definition's Draw.
func drawEncoded[D any](draw func([]D) []report.Graph) func([]*io.SectionReader) ([]report.Graph, error) {
	if draw == nil {
		return nil
	}
	return func(encoded []*io.SectionReader) (_ []report.Graph, err error) {
		details := make([]D, len(encoded))
		for i := range encoded {
			if details[i], err = decodeDetail[D](encoded[i]); err != nil {
				return nil, err
			}
		}
		return draw(details), nil
	}
}

// Bytes is a detail that is stored as it is, and that no report reads.
type Bytes []byte

// MarshalBinary implements Binary.
func (b *Bytes) MarshalBinary() ([]byte, error) { return *b, nil }

// Open implements Binary.
func (b *Bytes) Open(*io.SectionReader) error { return nil }
