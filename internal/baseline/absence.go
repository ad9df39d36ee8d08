package baseline

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// absences returns the long stretches of rows in which a signal had no reading, though it has one in most of the rest. Its
// neighbours' values would make it look far steadier there than it is. Any other signal keeps its value through its gaps.
func absences(values []float64) (gaps [][2]int) {
	from, absent := 0, 0
	for row := 0; row <= len(values); row++ {
		if row < len(values) && !isValue(values[row]) {
			continue
		}
		if isLong(row-from, len(values)) {
			gaps, absent = append(gaps, [2]int{from, row}), absent+row-from
		}
		from = row + 1
	}
	if readings := floats.Count(isValue, values); readings < minWindows || 2*readings < len(values)-absent {
		return slices.DeleteFunc(gaps, func(gap [2]int) bool { return gap[0] > 0 })
	}
	return gaps
}

func isLong(gap, rows int) bool { return isSparse(rows-gap, rows) }

// present returns the table of the rows in which a column was not absent, and its values there.
func (t *table) present(c column) (*table, []float64) {
	if len(c.absent) == 0 || floats.Min(c.values) == floats.Max(c.values) {
		return t, c.values
	}
	own, from := &table{step: t.step}, 0
	var values []float64
	for _, gap := range append(slices.Clip(c.absent), [2]int{t.rows, t.rows}) {
		t.stretches(from, gap[0], func(from, until int, _ bool) {
			own.starts, values = append(own.starts, len(values)), append(values, c.values[from:until]...)
		})
		from = gap[1]
	}
	own.rows = len(values)
	return own, values
}
