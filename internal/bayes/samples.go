// Package bayes holds what structure learning reads and writes: samples,
// partially directed graphs, synthetic attack graphs, and graph distances.
package bayes

import (
	"math"
	"math/bits"
	"slices"

	"credence/internal/lists"
)

// Bits is a set of rows. Row r is bit r%64 of word r/64, and the bits past the
// last row are zero.
type Bits []uint64

// AllRows returns the set of the first n rows.
func AllRows(n int) Bits {
	set := slices.Repeat(Bits{math.MaxUint64}, wordsFor(n))
	if n%64 != 0 {
		set[len(set)-1] = 1<<(n%64) - 1
	}
	return set
}

// Has reports whether the set holds the row.
func (b Bits) Has(row int) bool { return b[row/64]>>(row%64)&1 == 1 }

// Count returns the number of rows in the set.
func (b Bits) Count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// Overlap counts the rows that are also in other, which may be longer.
func (b Bits) Overlap(other Bits) int {
	n := 0
	for ; len(b) >= 4 && len(other) >= 4; b, other = b[4:], other[4:] {
		n += bits.OnesCount64(b[0]&other[0]) + bits.OnesCount64(b[1]&other[1]) + bits.OnesCount64(b[2]&other[2]) + bits.OnesCount64(b[3]&other[3])
	}
	for w, word := range b {
		n += bits.OnesCount64(word & other[w])
	}
	return n
}

// At returns the set of the places in rows whose row is in b.
func (b Bits) At(rows []int) Bits {
	gathered := make(Bits, wordsFor(len(rows)))
	for at, row := range rows {
		gathered[at/64] |= b[row/64] >> (row % 64) & 1 << (at % 64)
	}
	return gathered
}

func wordsFor(rows int) int { return (rows + 63) / 64 }

// Samples is an immutable table of discrete observations, stored as one set of
// rows per column and state. A cell that is in no set of its column is
// unobserved. Callers must not modify the slices that the methods return.
type Samples struct {
	names  []string
	states [][]string
	sets   [][]Bits
	rows   int
}

// Names returns the names of the columns.
func (s *Samples) Names() []string { return s.names }

// Rows returns the number of rows.
func (s *Samples) Rows() int { return s.rows }

// States returns the names of a column's states, sorted by name unless WithStates gave them.
func (s *Samples) States(column int) []string { return s.states[column] }

// Sets returns, for each state of a column, the rows that are in it.
func (s *Samples) Sets(column int) []Bits { return s.sets[column] }

// Cell returns the name of a cell's state, or "" if it is unobserved.
func (s *Samples) Cell(row, column int) string {
	for state, set := range s.sets[column] {
		if set.Has(row) {
			return s.states[column][state]
		}
	}
	return ""
}

// Select returns the given columns in the given order, sharing their storage.
func (s *Samples) Select(columns []int) *Samples {
	return &Samples{names: lists.At(s.names, columns), states: lists.At(s.states, columns), sets: lists.At(s.sets, columns), rows: s.rows}
}

// At returns the given rows.
func (s *Samples) At(rows []int) *Samples {
	sets := lists.Map(s.sets, func(column []Bits) []Bits { return lists.Map(column, func(set Bits) Bits { return set.At(rows) }) })
	return &Samples{names: s.names, states: s.states, sets: sets, rows: len(rows)}
}

// BinarySamples returns a table whose states are "0" and "1". Each column is 1 in
// the rows that on lists for it.
func BinarySamples(names []string, rows int, on [][]int) *Samples {
	s := &Samples{names: names, rows: rows}
	for _, listed := range on {
		zeros, ones := AllRows(rows), make(Bits, wordsFor(rows))
		for _, row := range listed {
			zeros[row/64] &^= 1 << (row % 64)
			ones[row/64] |= 1 << (row % 64)
		}
		s.states, s.sets = append(s.states, []string{"0", "1"}), append(s.sets, []Bits{zeros, ones})
	}
	return s
}

// WithBinary returns the table with the given rows as a column's states "0" and "1".
func (s *Samples) WithBinary(column int, zeros, ones Bits) *Samples {
	return s.WithStates(column, []string{"0", "1"}, []Bits{zeros, ones})
}

// WithStates returns the table with other states, and their rows, in a column.
func (s *Samples) WithStates(column int, states []string, sets []Bits) *Samples {
	changed := &Samples{names: s.names, states: slices.Clone(s.states), sets: slices.Clone(s.sets), rows: s.rows}
	changed.states[column], changed.sets[column] = states, sets
	return changed
}
