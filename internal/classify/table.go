package classify

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// Table is an immutable set of feature columns. Each column is ranked at most
// once, however many models are fitted on it.
type Table struct {
	rows    int
	columns []column
}

type column struct {
	values []float64
	ranked func() ranking
}

// ranking is a column in which each value is replaced by its place among the
// distinct values.
type ranking struct {
	levels []float64 // ascending
	ranks  []uint32  // by row
}

// NewTable returns a table of one or more columns of equal length, which must
// not change afterwards. A missing value (NaN) is read as 0, and an infinite one
// as the nearest finite number.
func NewTable(columns [][]float64) (*Table, error) {
	if len(columns) == 0 {
		return nil, errors.New("there are no features")
	}
	table := &Table{rows: len(columns[0]), columns: make([]column, len(columns))}
	for i, values := range columns {
		if len(values) != table.rows {
			return nil, fmt.Errorf("feature %d has %d rows, but the first has %d", i+1, len(values), table.rows)
		}
		values = finite(values)
		table.columns[i] = column{values, sync.OnceValue(func() ranking { return rank(values) })}
	}
	return table, nil
}

// FirstRows returns the row indices 0 to n−1.
func FirstRows(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// finite returns values, copied only if some must be replaced.
func finite(values []float64) []float64 {
	if !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v * 0) }) {
		return values
	}
	cleaned := make([]float64, len(values))
	for i, v := range values {
		switch {
		case math.IsInf(v, 0):
			cleaned[i] = math.Copysign(math.MaxFloat64, v)
		case !math.IsNaN(v):
			cleaned[i] = v
		}
	}
	return cleaned
}

// rank sorts only the distinct values, of which protocol fields have few. They
// are found by open addressing, which is several times faster than a map here.
func rank(values []float64) ranking {
	width := bits.Len(uint(len(values))) + 1
	slots := make([]uint32, 1<<width) // a level's index plus one, or 0 if free
	var seen []float64
	find := func(v float64) *uint32 {
		key := math.Float64bits(v + 0) // adding zero turns −0 into 0
		slot := (key ^ key>>32) * 0x9e3779b97f4a7c15 >> (64 - width)
		for slots[slot] != 0 && seen[slots[slot]-1] != v {
			slot = (slot + 1) & uint64(len(slots)-1)
		}
		return &slots[slot]
	}
	ranks := make([]uint32, len(values))
	for row, v := range values {
		slot := find(v)
		if *slot == 0 {
			seen = append(seen, v)
			*slot = uint32(len(seen))
		}
		ranks[row] = *slot - 1
	}
	levels := slices.Clone(seen)
	slices.Sort(levels)
	place := make([]uint32, len(levels))
	for i, v := range levels {
		place[*find(v)-1] = uint32(i)
	}
	for row, index := range ranks {
		ranks[row] = place[index]
	}
	return ranking{levels, ranks}
}
