package capture

import (
	"bufio"
	"bytes"
	"strings"

	"github.com/gopacket/gopacket/layers"
)

// protocols are tried in this order on each flow. One without a decoder is
// only counted.
var protocols = []*protocol{
	&dnp3,
	{name: "Modbus/TCP", recognize: onPort(layers.ModbusPort)},
	{name: "IEC 104", recognize: onPort(layers.TCPPortIEC104)},
}

// A protocol runs over TCP or UDP.
type protocol struct {
	name string
	// recognize reports whether a flow that carries the payload speaks the protocol.
	recognize func(key flowKey, payload []byte) bool
	// split cuts a stream into frames. gopacket has one for each protocol, such as layers.ScanModbusTCP.
	split bufio.SplitFunc
	// marker, if the protocol has one, starts each frame, and so counts the damaged ones.
	marker []byte
	// continues, if a message may take several frames, reports whether this is a later one.
	continues  func(frame []byte) bool
	newDecoder func(*sink) decoder
}

// A decoder turns the frames of one direction of a connection into messages.
// It fills in its sink's message and emits it, and tells the sink what it omits.
type decoder interface {
	// decode reports whether the frame was sound.
	decode(frame []byte) bool
	// held returns the messages that are begun, and about how many bytes the decoder holds on to.
	held() (messages, size int)
}

func onPort(port uint16) func(flowKey, []byte) bool {
	return func(key flowKey, _ []byte) bool { return key.src.Port() == port || key.dst.Port() == port }
}

func recognize(key flowKey, payload []byte) *protocol {
	for _, p := range protocols {
		if p.recognize(key, payload) {
			return p
		}
	}
	return nil
}

// decodedNames lists the protocols that give messages.
func decodedNames() string {
	var names []string
	for _, p := range protocols {
		if p.newDecoder != nil {
			names = append(names, p.name)
		}
	}
	return strings.Join(names, " or ")
}

// messageStart returns the offset of the first frame that begins a message.
// Without one, it returns where to search again once data has grown.
func (p *protocol) messageStart(data []byte) (at int, found bool) {
	for {
		advance, frame, err := p.split(data[at:], false)
		switch at += advance; {
		case err != nil:
			return len(data), false
		case frame == nil:
			return at, false
		case p.continues == nil || !p.continues(frame):
			return at - len(frame), true
		}
	}
}

// stream decodes bytes that have no gap.
type stream struct {
	*protocol
	decoder
	out *sink
	// rest is the start of the next frame.
	rest []byte
	// adrift holds from damage until the next sound frame.
	adrift bool
}

func (p *protocol) newStream(out *sink) *stream {
	return &stream{protocol: p, decoder: p.newDecoder(out), out: out}
}

// size returns about how many bytes the stream holds on to.
func (s *stream) size() int {
	if s == nil {
		return 0
	}
	_, size := s.held()
	return size + cap(s.rest)
}

// unfinished returns the number of messages that the stream has begun.
func (s *stream) unfinished() int {
	if s == nil {
		return 0
	}
	messages, _ := s.held()
	return max(messages, min(len(s.rest), 1))
}

func (s *stream) feed(data []byte) {
	if len(s.rest) > 0 {
		s.rest = append(s.rest, data...)
		data = s.rest
	}
	s.out.message.Protocol = s.name
	for len(data) > 0 {
		advance, frame, err := s.split(data, false)
		if err != nil {
			advance = len(data)
		}
		start := advance - len(frame)
		s.skip(data[:start])
		if data = data[start:]; frame == nil {
			break
		}
		if s.decode(frame) {
			data, s.adrift = data[len(frame):], false
			continue
		}
		// The frame may have been cut short, with the next one inside it.
		damaged := max(len(s.marker), 1)
		s.skip(data[:damaged])
		data = data[damaged:]
	}
	s.rest = append(s.rest[:0], data...)
}

// skip counts the frames in bytes that cannot be read.
func (s *stream) skip(data []byte) {
	if len(data) == 0 {
		return
	}
	frames := 0
	if s.marker != nil {
		frames = bytes.Count(data, s.marker)
	}
	if !s.adrift {
		frames, s.adrift = max(frames, 1), true
	}
	s.out.omit(frames, s.name+" frame", "damaged, as by a wrong CRC")
}
