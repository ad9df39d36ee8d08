package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/gopacket/gopacket/layers"
)

// The blocks and options of draft-ietf-opsawg-pcapng that matter here.
const (
	sectionBlock        = 0x0a0d0d0a
	interfaceBlock      = 1
	obsoletePacketBlock = 2
	simplePacketBlock   = 3
	packetBlock         = 6

	resolutionOption = 9
	offsetOption     = 14
)

const maxInterfaces = 1 << 16

var errBlock = errors.New("the capture is damaged: a pcapng block is malformed")

// pcapngFile stands in for pcapgo.NgReader, which has no limits (10 MB of
// interface blocks hold 137 MiB) and misreads clocks that tick in powers of two
// (37 ms off tshark's time at 2^-30 s).
type pcapngFile struct {
	order      binary.ByteOrder
	interfaces []captureInterface
}

type captureInterface struct {
	linkType       layers.LinkType
	ticksPerSecond uint64
	offsetSeconds  int64
}

func (f *pcapngFile) next(d *dissector, r *bufio.Reader) error {
	// A block has its type and length, a body, and its length again.
	const emptyBlockBytes = 12
	head, err := r.Peek(emptyBlockBytes)
	if err != nil {
		return err
	}
	if binary.BigEndian.Uint32(head) == sectionBlock {
		f.order, f.interfaces = binary.LittleEndian, nil
		if string(head[8:]) == "\x1a\x2b\x3c\x4d" {
			f.order = binary.BigEndian
		}
	}
	kind, length := f.order.Uint32(head), int64(f.order.Uint32(head[4:]))
	switch {
	case length < emptyBlockBytes || length%4 != 0 || length > math.MaxInt32:
		return errBlock
	case kind == simplePacketBlock:
		return errors.New("the capture has packets without a time (pcapng simple packet blocks)")
	case kind != interfaceBlock && kind != packetBlock && kind != obsoletePacketBlock:
		_, err := r.Discard(int(length))
		return err
	}
	block, err := take(r, length)
	if err != nil {
		return err
	}
	body := block[8 : length-4]
	switch {
	case int64(f.order.Uint32(block[length-4:])) != length:
		return errBlock
	case kind == interfaceBlock:
		return f.addInterface(body)
	}
	return f.packet(d, kind, body)
}

func (f *pcapngFile) addInterface(body []byte) error {
	if len(body) < 8 || len(f.interfaces) == maxInterfaces {
		return errBlock
	}
	added := captureInterface{linkType: layers.LinkType(f.order.Uint16(body)), ticksPerSecond: 1e6}
	for options := body[8:]; len(options) > 0; {
		code, size := f.order.Uint16(options), int(f.order.Uint16(options[2:]))
		end := 4 + (size+3)&^3
		switch {
		case end > len(options):
			return errBlock
		case code == resolutionOption && size == 1:
			base := 10.0
			if options[4]&0x80 != 0 {
				base = 2
			}
			ticks := math.Pow(base, float64(options[4]&0x7f))
			if ticks >= math.MaxUint64 {
				return errBlock
			}
			added.ticksPerSecond = uint64(ticks)
		case code == offsetOption && size == 8:
			added.offsetSeconds = int64(f.order.Uint64(options[4:]))
		}
		options = options[end:]
	}
	f.interfaces = append(f.interfaces, added)
	return nil
}

func (f *pcapngFile) packet(d *dissector, kind uint32, body []byte) error {
	const fixedBytes = 20
	if len(body) < fixedBytes {
		return errBlock
	}
	id, size, data := f.order.Uint32(body), f.order.Uint32(body[12:]), body[fixedBytes:]
	if kind == obsoletePacketBlock {
		id = uint32(f.order.Uint16(body))
	}
	if id >= uint32(len(f.interfaces)) || size > uint32(len(data)) {
		return errBlock
	}
	source := f.interfaces[id]
	ticks := uint64(f.order.Uint32(body[4:]))<<32 | uint64(f.order.Uint32(body[8:]))
	high, low := bits.Mul64(ticks%source.ticksPerSecond, 1e9)
	nanoseconds, _ := bits.Div64(high, low, source.ticksPerSecond)
	seconds := int64(ticks/source.ticksPerSecond) + source.offsetSeconds
	d.dissect(seconds*1e9+int64(nanoseconds), source.linkType, data[:size])
	return nil
}
