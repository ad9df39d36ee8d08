package experiment

import (
	"bytes"
	"encoding"
	"encoding/json"
	"io"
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
