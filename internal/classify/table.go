package classify

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/tphakala/simd/f64"

	"credence/internal/lists"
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

// Select returns a table of one or more of t's columns, in the given order. The
// two tables share the values and their ranks.
func (t *Table) Select(columns []int) *Table { return &Table{t.rows, lists.At(t.columns, columns)} }

// At returns one value.
func (t *Table) At(row, column int) float64 { return t.columns[column].values[row] }

// FirstRows returns the row indices 0 to n−1.
func FirstRows(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// finite returns values, copied only if their sum shows that some may need replacing.
func finite(values []float64) []float64 {
	if sum := f64.Sum(values); !math.IsNaN(sum) && !math.IsInf(sum, 0) {
		return values
	}
	return lists.Map(values, func(v float64) float64 {
		if math.IsNaN(v) {
			return 0
		}
		return min(max(v, -math.MaxFloat64), math.MaxFloat64)
	})
}
