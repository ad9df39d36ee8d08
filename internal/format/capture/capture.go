// Package capture reads the messages in packet captures.
package capture

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"credence/internal/format/textfile"
	"credence/internal/omission"
	"credence/internal/traffic"
)

// headBytes is how much of a file's start Is needs.
const headBytes = 4096

// ErrNoMessages is the cause of Read's error for a capture that holds claims at most.
var ErrNoMessages = errors.New("no " + protocolNames() + " was found in the capture")

// Summary describes a capture that has been read.
type Summary struct {
	// Packets counts all packets, and Messages the messages other than claims and bare packets.
	Packets, Messages int
	// First and Last are the earliest and the latest packet's Unix time in nanoseconds.
	First, Last int64
	// Notes tell the user what could not be read.
	Notes []string
}

// A reader passes a whole file to a dissector. It returns io.EOF or io.ErrUnexpectedEOF only if the file is cut off.
type reader func(context.Context, *dissector, *bufio.Reader) error

// readerOf returns what reads the capture that starts with head, or nil if it is none.
func readerOf(head []byte) reader {
	switch string(head[:min(4, len(head))]) {
	case "\xa1\xb2\xc3\xd4", "\xd4\xc3\xb2\xa1", "\xa1\xb2\x3c\x4d", "\x4d\x3c\xb2\xa1":
		return byRecord(new(pcapFile).next)
	case "\n\r\r\n":
		return byRecord(new(pcapngFile).next)
	}
	// The head may end within a character, which costs only that character.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	list, isList := bytes.CutPrefix(bytes.TrimSpace(text), []byte("["))
	list = bytes.TrimSpace(list)
	hasPacket := bytes.HasPrefix(list, []byte("{")) && bytes.Contains(list, []byte(`"_source"`))
	if isList && (hasPacket || bytes.HasPrefix(list, []byte("]"))) {
		return readTsharkJSON
	}
	return nil
}

// Is reports whether head, a file's start as Unpack gives it, starts a capture.
func Is(head []byte) bool { return readerOf(head) != nil }

// Unpack returns the content of r, gunzipped if it is gzipped, and its head,
// which is valid until the content is read. Reading fails once ctx is done.
func Unpack(ctx context.Context, r io.Reader) (content *bufio.Reader, head []byte, err error) {
	const magicBytes = 4
	buffer := func(r io.Reader) {
		content = bufio.NewReaderSize(textfile.Guard(ctx, r, math.MaxInt64), maxRecordBytes)
		head, err = content.Peek(magicBytes)
	}
	if buffer(r); bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		unpacked, zipErr := gzip.NewReader(content)
		if zipErr != nil {
			return nil, nil, zipErr
		}
		buffer(unpacked)
	}
	// A live capture must not wait for more packets.
	if err == nil && !Is(head) {
		head, err = content.Peek(headBytes)
	}
	if isEnd(err) {
		err = nil
	}
	return content, head, err
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// Read streams a pcap, pcapng or tshark JSON capture, gzipped or not, and calls
// visit for each message as soon as its last packet has arrived. The message is
// valid only during the call. Errors call the file name, except visit's, which
// end the reading and are returned as they are. The summary is valid with
// ErrNoMessages. When ctx is done, r is closed if it can be, as a quiet pipe
// would block for ever.
func Read(ctx context.Context, name string, r io.Reader, visit func(*traffic.Message) error) (Summary, error) {
	return newDissector(visit).read(ctx, name, r)
}

// ReadAll is Read, but visits as a traffic.Packet each IP packet that carries
// no decoded protocol, and needs no message.
func ReadAll(ctx context.Context, name string, r io.Reader, visit func(*traffic.Message) error) (Summary, error) {
	d := newDissector(visit)
	d.all = true
	return d.read(ctx, name, r)
}

func (d *dissector) read(ctx context.Context, name string, r io.Reader) (Summary, error) {
	if closer, ok := r.(io.Closer); ok {
		defer context.AfterFunc(ctx, func() { _ = closer.Close() })()
	}
	content, head, err := Unpack(ctx, r)
	if err != nil {
		return Summary{}, textfile.Errorf(name, 0, "%w", cmp.Or(ctx.Err(), err))
	}
	if read := readerOf(head); read != nil {
		err = read(ctx, d, content)
	} else {
		err = errors.New("this is not a capture; expected pcap, pcapng or the output of tshark -T json")
	}
	if isEnd(err) {
		d.omitted.Add(omission.Of("packet", strconv.Itoa(d.Packets+1), "the capture is cut off there"))
		err = nil
	}
	d.omit(d.fragments.lost, "IP fragment", "the rest of the datagram is missing")
	d.flows.close()
	d.Notes = d.omitted.Notes()
	if err == nil && d.Messages == 0 && !d.all {
		err = ErrNoMessages
	}
	if err = cmp.Or(ctx.Err(), err); err != nil && d.err == nil {
		return d.Summary, textfile.Errorf(name, 0, "%w", err)
	}
	return d.Summary, d.err
}

// sink passes messages on, and counts what is left out.
type sink struct {
	Summary
	visit func(*traffic.Message) error
	// all asks for bare packets too.
	all bool
	// err is the first error of visit.
	err error
	// message has the time and addresses of the current packet.
	message traffic.Message
	omitted omission.List
	// decoders holds the latest of each protocol.
	decoders map[*protocol]decoder
}

// begin counts a packet, and starts its message.
func (s *sink) begin(time int64) {
	if s.Packets++; s.Packets == 1 {
		s.First, s.Last = time, time
	}
	s.First, s.Last = min(s.First, time), max(s.Last, time)
	s.message = traffic.Message{Time: time, Objects: s.message.Objects, Points: s.message.Points}
}

func (s *sink) emit() {
	if s.message.Role != traffic.Claim && s.message.Role != traffic.Packet {
		s.Messages++
	}
	if s.err == nil {
		s.err = s.visit(&s.message)
	}
	s.message.Objects, s.message.Points, s.message.Range = s.message.Objects[:0], s.message.Points[:0], traffic.Range{}
}

func (s *sink) emitARP(claimed traffic.MAC) {
	s.message.Protocol, s.message.Role, s.message.Claimed = "ARP", traffic.Claim, claimed
	s.emit()
}

// emitPacket takes an IP packet that no protocol decodes.
func (s *sink) emitPacket(protocol string, payloadBytes int) {
	if s.all {
		s.message.Protocol, s.message.Role, s.message.Length = protocol, traffic.Packet, uint32(payloadBytes)
		s.emit()
	} else if payloadBytes > 0 {
		s.omitForeign()
	}
}

// omit passes over retransmissions, so that no fault counts twice.
func (s *sink) omit(count int, what, why string) {
	if count > 0 && !s.message.Retransmission {
		s.omitted.Add(omission.Omission{What: what, Count: count, Why: why})
	}
}

func (s *sink) omitIncomplete(count int, protocol string) {
	s.omit(count, protocol+" message", "incomplete or too long")
}

// omitValues counts a message that is emitted without all of its values.
func (s *sink) omitValues(why string) { s.omit(1, s.message.Protocol+" value list", why) }

func (s *sink) omitForeign() {
	s.omit(1, "packet", "of another protocol, encrypted, or in a tunnel that is not opened")
}
