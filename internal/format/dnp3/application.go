package dnp3

import "credence/internal/traffic"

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

// objectHeader introduces count objects of one type.
type objectHeader struct {
	traffic.Object
	first, count uint64
	// An object is preceded by its index, by its size, or by nothing.
	indexBytes, sizeBytes uint64
}

func (c *cursor) header() (h objectHeader) {
	h.Group, h.Variation = uint8(c.number(1)), uint8(c.number(1))
	qualifier := c.number(1)
	switch prefix := qualifier >> 4 & 7; prefix {
	case 1, 2, 3:
		h.indexBytes = 1 << (prefix - 1)
	case 4, 5, 6:
		h.sizeBytes = 1 << (prefix - 4)
	case 7:
		c.failed = true
	}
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

// carriesData reports whether the function's headers are followed by objects,
// as opposed to naming points to read, freeze or report.
func carriesData(function traffic.Function, group uint8) bool {
	switch function {
	case traffic.Read, 7, 8, 9, 10, 20, 21, 22:
		return false
	case 11, 12: // A freeze at a time.
		return group == groupTime
	}
	return true
}

// readObjects fills in the objects and points from what follows the function
// code, and reports whether it understood all of it.
func readObjects(message *traffic.DNP3, data []byte) bool {
	c := cursor{rest: data}
	if message.Function.FromOutstation() {
		const indicationBytes = 2
		c.take(indicationBytes)
	}
	for len(c.rest) > 0 && !c.failed {
		h := c.header()
		if c.failed {
			break
		}
		message.Objects = append(message.Objects, h.Object)
		switch l := layoutOf(h.Group, h.Variation); {
		case h.sizeBytes > 0:
			for i := uint64(0); i < h.count && !c.failed; i++ {
				c.take(c.number(h.sizeBytes))
			}
		case h.count == 0, !carriesData(message.Function, h.Group):
			c.take(h.count * h.indexBytes)
		case l.encoding == unknown:
			return false
		case l.encoding == opaque:
			c.take(h.count * (h.indexBytes + uint64(l.size)))
		case l.encoding == packedBit:
			message.Points = c.appendPacked(message.Points, h, 1)
		case l.encoding == packedDoubleBit:
			message.Points = c.appendPacked(message.Points, h, 2)
		default:
			message.Points = c.appendPoints(message.Points, h, l)
		}
	}
	return !c.failed
}

func (h objectHeader) point(index uint64, value float64) traffic.Point {
	return traffic.Point{Group: h.Group, Variation: h.Variation, Index: uint32(index), Value: value}
}

func (c *cursor) appendPoints(points []traffic.Point, h objectHeader, l layout) []traffic.Point {
	for i := range h.count {
		index := h.first + i
		if h.indexBytes > 0 {
			index = c.number(h.indexBytes)
		}
		object := c.take(uint64(l.size))
		if c.failed {
			break
		}
		points = append(points, h.point(index, l.value(object)))
	}
	return points
}

func (c *cursor) appendPacked(points []traffic.Point, h objectHeader, width uint64) []traffic.Point {
	packed := c.take((h.count*width + 7) / 8)
	// Packed objects cannot have a prefix, and internal indications are no points.
	if c.failed = c.failed || h.indexBytes > 0; c.failed || h.Group == groupIndications {
		return points
	}
	for i := range h.count {
		bit := i * width
		points = append(points, h.point(h.first+i, float64(packed[bit/8]>>(bit%8)&(1<<width-1))))
	}
	return points
}
