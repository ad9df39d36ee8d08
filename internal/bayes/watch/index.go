package watch

import (
	"math/bits"
	"slices"
	"strings"
)

// longestPiece is a power of two, as all pieces' sizes are, so that a text is cut in few ways.
const longestPiece = 8

// index lets a signal meet only the patterns that it may match. Each is listed under one anchor:
// a host, a range, a name or a piece of a signature, without which no signal matches it.
type index struct {
	byAnchor map[string][]int
	// The sizes that are in use: of pieces in bytes, and of ranges in bits.
	pieces, ranges map[int]bool
}

// add lists a pattern's place under the anchor that has the fewest so far.
func (x *index) add(p pattern, place int) {
	anchors := []string{p.host.name}
	if p.host.prefix.IsValid() {
		anchors[0], x.ranges[p.host.prefix.Bits()] = p.host.prefix.Masked().String(), true
	}
	if p.parts == nil && p.id == p.signature {
		anchors = append(anchors, p.signature)
	} else if part := slices.MaxFunc(strings.Split(p.id, "*"), func(a, b string) int { return len(a) - len(b) }); part != "" {
		size := min(longestPiece, 1<<(bits.Len(uint(len(part)))-1))
		anchors, x.pieces[size] = appendPieces(anchors, part, size), true
	}
	best := ""
	for _, anchor := range append(anchors, p.class, p.sensor) {
		if best == "" || anchor != "" && len(x.byAnchor[anchor]) < len(x.byAnchor[best]) {
			best = anchor
		}
	}
	x.byAnchor[best] = append(x.byAnchor[best], place)
}

// candidates takes folded texts, and returns the places of patterns, each once.
func (x *index) candidates(sensor, class, id, message string, destination, source host) (places []int) {
	anchors := append(make([]string, 0, 256), "", sensor, class, id, message, destination.name, source.name)
	for size := range x.pieces {
		anchors = appendPieces(appendPieces(anchors, id, size), message, size)
	}
	for size := range x.ranges {
		// A name, or an address that is too short, gives a range that is no anchor.
		to, _ := destination.prefix.Addr().Prefix(size)
		from, _ := source.prefix.Addr().Prefix(size)
		anchors = append(anchors, to.String(), from.String())
	}
	for _, anchor := range anchors {
		places = append(places, x.byAnchor[anchor]...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func appendPieces(pieces []string, text string, size int) []string {
	for end := size; end <= len(text); end++ {
		pieces = append(pieces, text[end-size:end])
	}
	return pieces
}
