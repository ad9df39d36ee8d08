package classify

import (
	"math"
	"math/bits"
)

// ranking is a column in which each value is replaced by its place among the
// distinct values.
type ranking struct {
	levels []float64 // ascending
	ranks  []uint32  // by row
}

// level is a distinct value, as its orderKey, and its number by first appearance.
type level struct {
	key    uint64
	number uint32
}

// rank sorts only the distinct values, of which protocol fields have few.
func rank(values []float64) ranking {
	keys, ranks := distinct(values)
	sorted := radixSort(keys)
	levels, place := make([]float64, len(sorted)), make([]uint32, len(sorted))
	for i, l := range sorted {
		levels[i], place[l.number] = keyValue(l.key), uint32(i)
	}
	for row, number := range ranks {
		ranks[row] = place[number]
	}
	return ranking{levels, ranks}
}

const signBit = 1 << 63

// orderKey maps finite floats to integers of the same order and equality.
func orderKey(v float64) uint64 {
	raw := math.Float64bits(v)
	negative := uint64(int64(raw) >> 63)
	return signBit + (raw&^signBit ^ negative) - negative
}

// keyValue undoes orderKey.
func keyValue(key uint64) float64 {
	if key < signBit {
		return -math.Float64frombits(signBit - key)
	}
	return math.Float64frombits(key - signBit)
}

// distinct returns the keys of the distinct values, and each row's index among
// them. It uses open addressing, with the table at most half full.
func distinct(values []float64) (keys []uint64, numbers []uint32) {
	width := uint(bits.Len(uint(len(values))) + 1)
	slots := make([]uint32, 1<<width) // a key's index plus one, or 0 if free
	numbers = make([]uint32, len(values))
	for row, v := range values {
		key := orderKey(v)
		slot := (key ^ key>>32) * 0x9e3779b97f4a7c15 >> ((64 - width) % 64)
		for slots[slot] != 0 && keys[slots[slot]-1] != key {
			slot = (slot + 1) & uint64(len(slots)-1)
		}
		if slots[slot] == 0 {
			keys = append(keys, key)
			slots[slot] = uint32(len(keys))
		}
		numbers[row] = slots[slot] - 1
	}
	return keys, numbers
}

// radixSort sorts keys by each byte in which they differ. With slices.Sort,
// ranking continuous features takes nearly as long as growing the tree.
func radixSort(keys []uint64) []level {
	from, to := make([]level, len(keys)), make([]level, len(keys))
	var differing uint64
	for i, key := range keys {
		from[i] = level{key, uint32(i)}
		differing |= key ^ keys[0]
	}
	for shift := uint(0); shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var next [256]uint32
		for _, key := range keys {
			next[byte(key>>shift)]++
		}
		start := uint32(0)
		for digit := range next {
			next[digit], start = start, start+next[digit]
		}
		for _, l := range from {
			digit := byte(l.key >> shift)
			to[next[digit]] = l
			next[digit]++
		}
		from, to = to, from
	}
	return from
}
