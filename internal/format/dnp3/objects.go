package dnp3

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"credence/internal/traffic"
)

type encoding uint8

const (
	unknown encoding = iota
	// opaque objects have a known size, and no value of interest.
	opaque
	// The state of a binary object stands in the top bits of its flags.
	flagBit
	flagDoubleBit
	packedBit
	packedDoubleBit
	unsigned8
	unsigned16
	unsigned32
	signed16
	signed32
	single
	double
)

// layout places the value in an object.
type layout struct {
	encoding     encoding
	offset, size uint8
}

// Most objects start with a byte of flags. Events may end with a time of six
// bytes, or a relative one of two.
var (
	binaryEvents  = []layout{{flagBit, 0, 1}, {flagBit, 0, 7}, {flagBit, 0, 3}}
	counters      = []layout{{unsigned32, 1, 5}, {unsigned16, 1, 3}, {unsigned32, 1, 5}, {unsigned16, 1, 3}}
	timedCounters = []layout{{unsigned32, 1, 11}, {unsigned16, 1, 9}, {unsigned32, 1, 11}, {unsigned16, 1, 9}}
	bareCounters  = []layout{{unsigned32, 0, 4}, {unsigned16, 0, 2}, {unsigned32, 0, 4}, {unsigned16, 0, 2}}
	analogEvents  = []layout{
		{signed32, 1, 5}, {signed16, 1, 3}, {signed32, 1, 11}, {signed16, 1, 9},
		{single, 1, 5}, {double, 1, 9}, {single, 1, 11}, {double, 1, 15},
	}
)

// layouts lists each group's variations, from 1.
var layouts = [256][]layout{
	1:  {{packedBit, 0, 0}, {flagBit, 0, 1}},
	2:  binaryEvents,
	3:  {{packedDoubleBit, 0, 0}, {flagDoubleBit, 0, 1}},
	4:  {{flagDoubleBit, 0, 1}, {flagDoubleBit, 0, 7}, {flagDoubleBit, 0, 3}},
	10: {{packedBit, 0, 0}, {flagBit, 0, 1}},
	11: binaryEvents[:2],
	12: {{unsigned8, 0, 11}, {unsigned8, 0, 11}, {packedBit, 0, 0}},
	13: binaryEvents[:2],
	20: slices.Concat(counters, bareCounters),
	21: slices.Concat(counters, timedCounters, bareCounters),
	22: slices.Concat(counters, timedCounters),
	23: slices.Concat(counters, timedCounters),
	30: {{signed32, 1, 5}, {signed16, 1, 3}, {signed32, 0, 4}, {signed16, 0, 2}, {single, 1, 5}, {double, 1, 9}},
	31: slices.Concat(analogEvents[:4], []layout{{signed32, 0, 4}, {signed16, 0, 2}}, analogEvents[4:6]),
	32: analogEvents,
	33: analogEvents,
	34: {{unsigned16, 0, 2}, {unsigned32, 0, 4}, {single, 0, 4}},
	40: {{signed32, 1, 5}, {signed16, 1, 3}, {single, 1, 5}, {double, 1, 9}},
	41: {{signed32, 0, 5}, {signed16, 0, 3}, {single, 0, 5}, {double, 0, 9}},
	42: analogEvents,
	43: analogEvents,
	50: {{opaque, 0, 6}, {opaque, 0, 10}, {opaque, 0, 6}, {opaque, 0, 11}},
	51: {{opaque, 0, 6}, {opaque, 0, 6}},
	52: {{opaque, 0, 2}, {opaque, 0, 2}},
	60: {{opaque, 0, 0}, {opaque, 0, 0}, {opaque, 0, 0}, {opaque, 0, 0}},
	80: {{packedBit, 0, 0}},
}

const (
	groupTime        = 50
	groupIndications = 80
)

func layoutOf(group, variation uint8) layout {
	const firstStringGroup, lastStringGroup = 110, 113
	switch {
	case variation == 0:
		return layout{encoding: opaque}
	case firstStringGroup <= group && group <= lastStringGroup:
		return layout{encoding: opaque, size: variation}
	case int(variation) > len(layouts[group]):
		return layout{}
	}
	return layouts[group][variation-1]
}

func (l layout) value(object []byte) float64 {
	field := object[l.offset:]
	switch l.encoding {
	case flagBit:
		return float64(field[0] >> 7)
	case flagDoubleBit:
		return float64(field[0] >> 6)
	case unsigned16:
		return float64(binary.LittleEndian.Uint16(field))
	case unsigned32:
		return float64(binary.LittleEndian.Uint32(field))
	case signed16:
		return float64(int16(binary.LittleEndian.Uint16(field)))
	case signed32:
		return float64(int32(binary.LittleEndian.Uint32(field)))
	case single:
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(field)))
	case double:
		return math.Float64frombits(binary.LittleEndian.Uint64(field))
	}
	return float64(field[0])
}

// AppendValue appends the point's value with the fewest digits that give back
// the number on the wire.
func AppendValue(text []byte, p traffic.Point) []byte {
	if math.Abs(p.Value) <= math.MaxUint32 && p.Value == math.Trunc(p.Value) {
		return strconv.AppendInt(text, int64(p.Value), 10)
	}
	bits := 64
	if layoutOf(p.Group, p.Variation).encoding == single {
		bits = 32
	}
	return strconv.AppendFloat(text, p.Value, 'g', -1, bits)
}
