package capture

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"

	"github.com/gopacket/gopacket/layers"

	"credence/internal/traffic"
)

// readDNP3Objects fills in the objects and points from what follows the
// function code, and reports whether it understood all of it.
//
// gopacket's decoder allocates for every object, and leaves extraction 18
// times as fast as tshark where this gives 32. It also drops the whole objects
// of a header that is cut short. So it is asked only for each type's layout.
func readDNP3Objects(m *traffic.Message, data []byte) bool {
	c := cursor{rest: data}
	if m.Role.FromServer() {
		const indicationBytes = 2
		c.take(indicationBytes)
	}
	for len(c.rest) > 0 {
		h := c.dnp3Header()
		if c.failed {
			break
		}
		l := dnp3LayoutOf(h.group, h.variation)
		m.Objects = append(m.Objects, l.point.Type)
		switch {
		case h.prefix.IsSize():
			for i := uint64(0); i < h.count && !c.failed; i++ {
				c.take(c.number(h.prefixBytes))
			}
		case h.count == 0, h.variation == 0, !dnp3CarriesData(m.Function.Code, h.group):
			c.take(h.count * h.prefixBytes)
		case !l.known, l.bits > 0 && h.prefixBytes > 0:
			return false
		case l.bits > 0:
			packed := layers.DNP3ObjectHeader{Data: c.take((h.count*l.bits + 7) / 8), Count: h.count, BitsPerObject: uint8(l.bits)}
			for i := uint64(0); i < h.count && !c.failed && h.group != layers.DNP3GroupIIN; i++ {
				l.point.Index, l.point.Value = uint32(h.first+i), float64(packed.PackedValue(i))
				m.Points = append(m.Points, l.point)
			}
		case l.format == layers.DNP3NumNone:
			c.take(h.count * (h.prefixBytes + l.size))
		default:
			m.Points = l.appendPoints(m.Points, &c, h)
		}
	}
	return !c.failed
}

// dnp3CarriesData reports whether the function's headers are followed by
// objects, as opposed to naming points to read, freeze or report.
func dnp3CarriesData(function uint8, group layers.DNP3Group) bool {
	switch function {
	case 1, 7, 8, 9, 10, 20, 21, 22:
		return false
	case 11, 12: // A freeze at a time.
		return group == layers.DNP3GroupTime
	}
	return true
}

// cursor reads a fragment. After a read past the end it stays failed.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		*c = cursor{failed: true}
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// number reads a little-endian number of the given size.
func (c *cursor) number(size uint64) (n uint64) {
	for i, b := range c.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// dnp3Header introduces count objects of one type. Each is preceded by its
// index, by its size, or by nothing.
type dnp3Header struct {
	group                     layers.DNP3Group
	variation                 uint8
	prefix                    layers.DNP3PrefixCode
	prefixBytes, first, count uint64
}

func (c *cursor) dnp3Header() (h dnp3Header) {
	h.group, h.variation = layers.DNP3Group(c.number(1)), uint8(c.number(1))
	qualifier := c.number(1)
	h.prefix = layers.DNP3PrefixCode(qualifier >> 4 & 7)
	h.prefixBytes, c.failed = uint64(h.prefix.Len()), c.failed || h.prefix.Len() < 0
	switch code := qualifier & 0x0f; code {
	case 0, 1, 2, 3, 4, 5: // A first and a last index or address.
		h.first = c.number(1 << (code % 3))
		last := c.number(1 << (code % 3))
		h.count, c.failed = last-h.first+1, c.failed || last < h.first
	case 6: // All objects.
	case 7, 8, 9:
		h.count = c.number(1 << (code - 7))
	case 11:
		h.count = c.number(1)
	default:
		c.failed = true
	}
	return h
}

// dnp3Layout describes a type of object, which has size bytes or is packed in bits.
type dnp3Layout struct {
	known      bool
	size, bits uint64
	// The value, if there is one, lies at offset. A state stands in the top bits of its byte.
	format        layers.DNP3NumFormat
	offset, shift uint8
	point         traffic.Point
}

// dnp3Kinds gives each object group its kind.
var dnp3Kinds = [256]traffic.PointKind{
	1: traffic.BinaryInput, 2: traffic.BinaryInput, 3: traffic.DoubleBitInput, 4: traffic.DoubleBitInput,
	10: traffic.BinaryOutput, 11: traffic.BinaryOutput, 12: traffic.RelayCommand,
	30: traffic.AnalogInput, 32: traffic.AnalogInput, 40: traffic.AnalogOutput, 41: traffic.SetPoint, 42: traffic.AnalogOutput,
}

// dnp3Layouts holds each group's layouts, once it has been met.
var dnp3Layouts [256]struct {
	sync.Once
	variations []dnp3Layout
}

func dnp3LayoutOf(group layers.DNP3Group, variation uint8) dnp3Layout {
	known := &dnp3Layouts[group]
	known.Do(func() {
		for v := range 256 {
			known.variations = append(known.variations, askDNP3Layout(group, uint8(v)))
		}
	})
	return known.variations[variation]
}

// askDNP3Layout has gopacket decode one object of zeros.
func askDNP3Layout(group layers.DNP3Group, variation uint8) dnp3Layout {
	write := []byte{0, 0, byte(layers.DNP3FuncWrite), byte(group), variation, byte(layers.DNP3RangeCount1), 1}
	fragment, _ := new(layers.DNP3Assembler).Add(&layers.DNP3{ // A lone sound segment is always taken.
		Link: layers.DNP3Link{Function: layers.DNP3LinkUnconfirmedData}, HeaderCRCOK: true,
		Transport: layers.DNP3Transport{FIR: true, FIN: true}, UserData: append(write, make([]byte, math.MaxUint8)...),
	})
	h := &fragment.Application.Objects[0]
	// Device attributes differ in size.
	known := h.State == layers.DNP3HeaderDecoded && group != layers.DNP3GroupDeviceAttributes
	l := dnp3Layout{known: known, size: uint64(len(h.Data)), bits: uint64(h.BitsPerObject)}
	flagged := false
	switch first, _ := h.Value(0); value := first.(type) {
	case layers.DNP3CROB:
		l.format = layers.DNP3NumUint8
	case layers.DNP3Binary, layers.DNP3BinaryCommandEvent:
		l.format, l.shift = layers.DNP3NumUint8, 7
	case layers.DNP3DoubleBitInput:
		l.format, l.shift = layers.DNP3NumUint8, 6
	case layers.DNP3Counter:
		l.format, flagged = value.Format, value.Flags.Family != layers.DNP3FlagsAbsent
	case layers.DNP3Analog:
		l.format, flagged = value.Format, value.Flags.Family != layers.DNP3FlagsAbsent
	case layers.DNP3AnalogCommand:
		l.format, flagged = value.Format, group == layers.DNP3GroupAnalogCommandEvent
	}
	if flagged {
		l.offset = 1
	}
	l.point = traffic.Point{Type: fmt.Sprintf("g%dv%d", group, variation), Kind: dnp3Kinds[group], Single: l.format == layers.DNP3NumFloat32}
	return l
}

func (l *dnp3Layout) appendPoints(points []traffic.Point, c *cursor, h dnp3Header) []traffic.Point {
	point := l.point
	for i := range h.count {
		if point.Index = uint32(h.first + i); h.prefixBytes > 0 {
			point.Index = uint32(c.number(h.prefixBytes))
		}
		object := c.take(l.size)
		if c.failed {
			break
		}
		if code := layers.DNP3ControlCode(object[0]); point.Kind == traffic.RelayCommand {
			point.Opens = code.TripClose() == layers.DNP3TripCloseTrip || code.Op() == layers.DNP3OpLatchOff
		}
		point.Value = l.value(object[l.offset:])
		points = append(points, point)
	}
	return points
}

func (l *dnp3Layout) value(field []byte) float64 {
	switch little := binary.LittleEndian; l.format {
	case layers.DNP3NumUint16:
		return float64(little.Uint16(field))
	case layers.DNP3NumUint32:
		return float64(little.Uint32(field))
	case layers.DNP3NumInt16:
		return float64(int16(little.Uint16(field)))
	case layers.DNP3NumInt32:
		return float64(int32(little.Uint32(field)))
	case layers.DNP3NumFloat32:
		return float64(math.Float32frombits(little.Uint32(field)))
	case layers.DNP3NumFloat64:
		return math.Float64frombits(little.Uint64(field))
	}
	return float64(field[0] >> l.shift)
}
