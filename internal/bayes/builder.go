package bayes

import (
	"fmt"
	"slices"
	"strings"
)

// MaxStates is the largest number of states that a column may have.
const MaxStates = 128

// MaxSampleNodes is the largest number of nodes that a graph is learned on.
const MaxSampleNodes = 5000

// TooManyStatesError reports a column with more than MaxStates states.
type TooManyStatesError struct {
	Column string
}

func (e *TooManyStatesError) Error() string {
	return fmt.Sprintf("column %q has more than %d different values: remove it if it is an identifier or a time, or group its values into a few states",
		e.Column, MaxStates)
}

// SamplesBuilder collects Samples row by row, in one bit per cell and state.
type SamplesBuilder struct {
	names   []string
	columns []growingColumn
	// block holds the codes of up to 64 rows that are not yet in the sets, row
	// after row. A code is a state's index plus one, or zero if unobserved.
	block []uint8
	rows  int
}

type growingColumn struct {
	// digits holds the codes of "0" to "9". Looking them up takes no branch
	// that depends on the data, which matters on wide binary tables.
	digits [10]uint8
	states []string
	sets   []Bits
}

// NewSamplesBuilder returns a builder of a table with the named columns.
func NewSamplesBuilder(names []string) *SamplesBuilder {
	return &SamplesBuilder{
		names:   slices.Clone(names),
		columns: make([]growingColumn, len(names)),
		block:   make([]uint8, 64*len(names)),
	}
}

// Add appends a row of state names, in which "" is an unobserved cell. It does
// not retain row. After an error the table is as it was before the call.
func (b *SamplesBuilder) Add(row []string) error {
	if len(row) != len(b.columns) {
		return fmt.Errorf("the row has %d values, but there are %d columns", len(row), len(b.columns))
	}
	codes := b.block[b.rows%64*len(row):][:len(row)]
	for i, cell := range row {
		column := &b.columns[i]
		if isDigit(cell) && column.digits[cell[0]-'0'] != 0 {
			codes[i] = column.digits[cell[0]-'0']
			continue
		}
		code, ok := column.code(cell)
		if !ok {
			return &TooManyStatesError{Column: b.names[i]}
		}
		codes[i] = code
	}
	b.rows++
	if b.rows%64 == 0 {
		b.flush()
	}
	return nil
}

func isDigit(cell string) bool { return len(cell) == 1 && cell[0]-'0' < 10 }

// code returns the code of a cell, adding a state if there is room for it.
func (c *growingColumn) code(cell string) (code uint8, ok bool) {
	if cell == "" {
		return 0, true
	}
	if state := slices.Index(c.states, cell); state >= 0 {
		return uint8(state + 1), true
	}
	if len(c.states) == MaxStates {
		return 0, false
	}
	c.states = append(c.states, strings.Clone(cell))
	c.sets = append(c.sets, nil)
	code = uint8(len(c.states))
	if isDigit(cell) {
		c.digits[cell[0]-'0'] = code
	}
	return code, true
}

// flush writes the block to the last word of every set.
func (b *SamplesBuilder) flush() {
	last, filled := (b.rows-1)/64, (b.rows-1)%64+1
	var words [256]uint64
	for i := range b.columns {
		sets := b.columns[i].sets
		clear(words[:len(sets)+1])
		for row := range filled {
			words[b.block[row*len(b.columns)+i]] |= 1 << (row & 63)
		}
		for state, set := range sets {
			set = append(set, make(Bits, last+1-len(set))...)
			set[last] = words[state+1]
			sets[state] = set
		}
	}
}

// Samples returns the rows added so far. A column's states are the values that
// occur in it, sorted by name.
func (b *SamplesBuilder) Samples() *Samples {
	if b.rows%64 != 0 {
		b.flush()
	}
	s := &Samples{names: b.names, states: make([][]string, len(b.columns)), sets: make([][]Bits, len(b.columns)), rows: b.rows}
	for i, column := range b.columns {
		for _, state := range ByName(column.states) {
			if set := column.sets[state]; set.Count() > 0 {
				s.states[i] = append(s.states[i], column.states[state])
				s.sets[i] = append(s.sets[i], slices.Clone(set))
			}
		}
	}
	return s
}
