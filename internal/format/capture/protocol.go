package capture

import (
	"bufio"
	"bytes"
	"slices"
	"strings"

	"credence/internal/lists"
)

// protocols are tried in this order on each flow, so those with a port of their own come first.
var protocols = []*protocol{
	&modbus,
	&iec104,
	&dnp3,
}

// A protocol runs over TCP or UDP.
type protocol struct {
	// tshark is what its JSON export calls the protocol.
	name, tshark string
	// recognize reports whether a flow that carries the payload speaks the protocol.
	recognize func(key flowKey, payload []byte) bool
	// split cuts a stream into frames. gopacket has one for each protocol, such as layers.ScanModbusTCP.
	split bufio.SplitFunc
	// marker, if the protocol has one, starts each frame, and so counts the damaged ones.
	marker []byte
	// continues, if a message may take several frames, reports whether this is a later one.
	continues func(frame []byte) bool
	// newDecoder is called for each direction of a connection if messages continue, and else once for the capture.
	newDecoder func(*sink) decoder
}

// A decoder turns frames into messages.
// It fills in its sink's message and emits it, and tells the sink what it omits.
type decoder interface {
	// decode reports whether the frame was sound.
	decode(frame []byte) bool
	// held returns the messages that are begun, and about how many bytes the decoder holds on to.
	held() (messages, size int)
}

// oneFrameMessages is part of a decoder that never holds a message.
type oneFrameMessages struct{}

func (oneFrameMessages) held() (messages, size int) { return 0, 0 }

// onPort asks for the start of a frame too, as scanners and clients' own ports bring other protocols there.
func onPort(port uint16, starts func([]byte) bool) func(flowKey, []byte) bool {
	return func(key flowKey, payload []byte) bool {
		return (key.src.Port() == port || key.dst.Port() == port) && starts(payload)
	}
}

// resuming makes split pass over bytes that start no frame. Values can look like
// a header that has no check sum, so it resumes only at a whole and sound frame.
func resuming(split bufio.SplitFunc, starts, sound func([]byte) bool) bufio.SplitFunc {
	return func(data []byte, _ bool) (int, []byte, error) {
		for at := range data {
			if !starts(data[at:]) {
				continue
			}
			if advance, frame, err := split(data[at:], false); at == 0 || frame != nil && sound(frame) {
				return at + advance, frame, err
			}
		}
		return len(data), nil, nil
	}
}

func recognize(key flowKey, payload []byte) *protocol {
	for _, p := range protocols {
		if p.recognize(key, payload) {
			return p
		}
	}
	return nil
}

func protocolNames() string {
	names := lists.Map(protocols, func(p *protocol) string { return p.name })
	slices.Sort(names)
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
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
	if out.decoders == nil {
		out.decoders = map[*protocol]decoder{}
	}
	if p.continues != nil || out.decoders[p] == nil {
		out.decoders[p] = p.newDecoder(out)
	}
	return &stream{protocol: p, decoder: out.decoders[p], out: out}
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
