package dnp3

import (
	"encoding/binary"
	"slices"

	"credence/internal/traffic"
)

// The transport header is one byte.
const (
	finalSegment = 0x80
	firstSegment = 0x40
	sequenceMask = 0x3f
)

const (
	// MaxFragmentBytes limits an application fragment. The usual size is 2048.
	MaxFragmentBytes = 64 << 10
	// maxOpenFragments limits the stations that interleave fragments on a stream.
	maxOpenFragments = 16
)

// Stream is the unfinished part of one direction of a connection. Its zero
// value is ready to use.
type Stream struct {
	frame []byte
	open  []fragment
}

type fragment struct {
	source, destination uint16
	sequence            uint8
	data                []byte
}

// Size returns about how many bytes the stream holds on to.
func (s *Stream) Size() int {
	size := cap(s.frame)
	for i := range s.open {
		size += cap(s.open[i].data)
	}
	return size
}

// Unfinished returns the number of messages that the stream has begun.
func (s *Stream) Unfinished() int {
	if len(s.frame) >= headerBytes {
		return max(len(s.open), 1)
	}
	return len(s.open)
}

// Faults counts what a decoder could not read.
type Faults struct {
	// Damaged counts link frames with a wrong CRC in their data.
	Damaged int
	// Incomplete counts messages dropped for a missing segment, or for their size.
	Incomplete int
	// Partial counts messages delivered without the values that follow an
	// unknown or malformed object.
	Partial int
}

// Decoder turns the bytes of any number of streams into messages.
type Decoder struct {
	// Emit receives each message, which is valid during the call.
	Emit   func(*traffic.DNP3)
	Faults Faults

	message traffic.DNP3
	segment []byte
}

// Feed decodes the stream's next bytes. It skips whatever is no sound frame.
func (d *Decoder) Feed(s *Stream, data []byte) {
	if len(s.frame) > 0 {
		s.frame = append(s.frame, data...)
		data = s.frame
	}
	for {
		data = data[nextHeader(data):]
		if len(data) < headerBytes || len(data) < frameBytes(data) {
			break
		}
		frame, sound := data[:frameBytes(data)], false
		if d.segment, sound = appendUserData(d.segment[:0], frame); !sound {
			// The frame may have been cut short, with the next one inside it.
			d.Faults.Damaged++
			data = data[headerBytes:]
			continue
		}
		data = data[len(frame):]
		if len(d.segment) > 0 {
			d.transport(s, binary.LittleEndian.Uint16(frame[6:]), binary.LittleEndian.Uint16(frame[4:]))
		}
	}
	s.frame = append(s.frame[:0], data...)
}

// transport joins the segment just read to its fragment.
func (d *Decoder) transport(s *Stream, source, destination uint16) {
	header, data := d.segment[0], d.segment[1:]
	sequence := header & sequenceMask
	i := slices.IndexFunc(s.open, func(f fragment) bool { return f.source == source && f.destination == destination })
	if header&firstSegment != 0 {
		if i >= 0 {
			d.abandon(s, i)
		}
		if header&finalSegment != 0 {
			d.deliver(source, destination, data)
			return
		}
		if len(s.open) == maxOpenFragments {
			d.abandon(s, 0)
		}
		s.open = append(s.open, fragment{source, destination, sequence, slices.Clone(data)})
		return
	}
	if i < 0 {
		return
	}
	switch f := &s.open[i]; {
	case sequence == f.sequence: // The link layer has repeated a frame.
	case sequence != (f.sequence+1)&sequenceMask, len(f.data)+len(data) > MaxFragmentBytes:
		d.abandon(s, i)
	default:
		f.sequence, f.data = sequence, append(f.data, data...)
		if header&finalSegment != 0 {
			d.deliver(source, destination, f.data)
			s.open = slices.Delete(s.open, i, i+1)
		}
	}
}

func (d *Decoder) abandon(s *Stream, i int) {
	d.Faults.Incomplete++
	s.open = slices.Delete(s.open, i, i+1)
}

func (d *Decoder) deliver(source, destination uint16, data []byte) {
	const controlAndFunction, applicationSequenceMask = 2, 0x0f
	if len(data) < controlAndFunction {
		d.Faults.Incomplete++
		return
	}
	d.message = traffic.DNP3{
		Source: source, Destination: destination,
		Function: traffic.Function(data[1]), Sequence: data[0] & applicationSequenceMask, Length: uint32(len(data)),
		Points: d.message.Points[:0], Objects: d.message.Objects[:0],
	}
	if !readObjects(&d.message, data[controlAndFunction:]) {
		d.Faults.Partial++
	}
	d.Emit(&d.message)
}
