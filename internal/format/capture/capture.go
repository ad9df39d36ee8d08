package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"credence/internal/format/textfile"
	"credence/internal/traffic"
)

// HeadBytes is how much of a file's start Is needs.
const HeadBytes = 4096

// ErrNoDNP3 is the cause of Read's error for a capture without a DNP3 message.
var ErrNoDNP3 = errors.New("no DNP3 was found in the capture")

// Summary describes a capture that has been read.
type Summary struct {
	// Packets counts all packets, and Messages the DNP3 application messages.
	Packets, Messages int
	// First and Last are the earliest and the latest packet's Unix time in nanoseconds.
	First, Last int64
	// Notes tell the user what could not be read.
	Notes []string
}

// count adds a packet of the given time.
func (s *Summary) count(time int64) {
	if s.Packets++; s.Packets == 1 {
		s.First, s.Last = time, time
	}
	s.First, s.Last = min(s.First, time), max(s.Last, time)
}

type fileFormat int

const (
	unknownFormat fileFormat = iota
	pcapFormat
	pcapngFormat
	tsharkFormat
)

func formatOf(head []byte) fileFormat {
	switch string(head[:min(4, len(head))]) {
	case "\xa1\xb2\xc3\xd4", "\xd4\xc3\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x4d\x3c\xb2\xa1":
		return pcapFormat
	case "\n\r\r\n":
		return pcapngFormat
	}
	// The head may end within a character, which costs only that character.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	list, isList := bytes.CutPrefix(bytes.TrimSpace(text), []byte("["))
	if list = bytes.TrimSpace(list); isList && (bytes.HasPrefix(list, []byte("]")) || bytes.HasPrefix(list, []byte("{")) && bytes.Contains(list, []byte(`"_source"`))) {
		return tsharkFormat
	}
	return unknownFormat
}

// Is reports whether head, a file's first HeadBytes after gunzip, starts a capture.
func Is(head []byte) bool { return formatOf(head) != unknownFormat }

// Unpack returns the content of r, gunzipped if it is gzipped, and its first
// HeadBytes, which are valid until the content is read.
func Unpack(r io.Reader) (content *bufio.Reader, head []byte, err error) {
	content = bufio.NewReaderSize(r, maxRecordBytes)
	if head, err = content.Peek(HeadBytes); bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		unpacked, zipErr := gzip.NewReader(content)
		if zipErr != nil {
			return nil, nil, zipErr
		}
		content = bufio.NewReaderSize(unpacked, maxRecordBytes)
		head, err = content.Peek(HeadBytes)
	}
	if isEnd(err) {
		err = nil
	}
	return content, head, err
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// Read streams a pcap, pcapng or tshark JSON capture, gzipped or not, and calls
// visit for each ARP and DNP3 message in the file's order. The event is valid
// only during the call. Errors call the file name, except visit's, which end
// the reading and are returned as they are. The summary is valid with ErrNoDNP3.
func Read(ctx context.Context, name string, r io.Reader, visit func(*traffic.Event) error) (Summary, error) {
	content, head, err := Unpack(textfile.Guard(ctx, r, math.MaxInt64))
	if err != nil {
		return Summary{}, &textfile.Error{File: name, Err: err}
	}
	var summary Summary
	switch formatOf(head) {
	case pcapFormat:
		summary, err = readPackets(name, content, &pcapFile{}, visit)
	case pcapngFormat:
		summary, err = readPackets(name, content, &pcapngFile{}, visit)
	case tsharkFormat:
		summary, err = readTsharkJSON(ctx, name, content, visit)
	default:
		err = textfile.Errorf(name, 0, "this is not a capture; expected pcap, pcapng or the output of tshark -T json")
	}
	if err == nil && summary.Messages == 0 {
		err = &textfile.Error{File: name, Err: ErrNoDNP3}
	}
	return summary, err
}
