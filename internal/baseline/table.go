package baseline

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/duration"
	"credence/internal/lists"
	"credence/internal/testbed"
)

// pauseSteps is how many usual steps without a row make a pause, after which a row follows from no other.
const pauseSteps = 5

// denseShare is that of the rows in which a signal that is not sparse has a reading.
const denseShare = 0.9

// table is a location's normal rows. Its columns have no gaps, and are not changed.
type table struct {
	columns []column
	rows    int
	step    time.Duration
	spacing [2]time.Duration
	// starts holds the first row of each stretch without a pause.
	starts []int
}

type column struct {
	name, title string
	// host is the device, for a value in traffic.
	host netip.Addr
	// values has one for each row, or one for all.
	values []float64
	sparse bool
	// absent holds the first row of each long gap, and that after its last.
	absent [][2]int
	// swing is the farthest that a point's readings strayed between two rows.
	swing float64
}

func isSparse(readings, rows int) bool { return float64(readings) < denseShare*float64(rows) }

func tableOf(recordings []Recording) *table {
	t, places := &table{spacing: spacingOf(recordings)}, map[string]int{}
	for _, r := range recordings {
		t.step = cmp.Or(t.step, stepOf(r.Times))
	}
	for _, r := range recordings {
		var rows []int
		for row, at := range r.Times {
			if !r.isCalm(testbed.Interval{Start: at, End: at}) {
				continue
			}
			if len(rows) == 0 || rows[len(rows)-1] != row-1 || at-r.Times[row-1] > pauseSteps*int64(t.step) {
				t.starts = append(t.starts, t.rows+len(rows))
			}
			rows = append(rows, row)
		}
		for _, feature := range r.Features {
			if _, known := places[feature.Name]; !known {
				places[feature.Name], t.columns = len(t.columns), append(t.columns, column{name: feature.Name, title: cmp.Or(feature.Heading, feature.Name)})
			}
			if c := &t.columns[places[feature.Name]]; len(recordings) == 1 && len(rows) == len(r.Times) {
				c.values = feature.Values
			} else {
				c.values = append(lists.Padded(c.values, t.rows, math.NaN()), lists.At(feature.Values, rows)...)
			}
		}
		t.rows += len(rows)
	}
	t.fill()
	return t
}

func (t *table) suffices() error {
	switch {
	case t.rows >= minRows:
		return nil
	case t.step > 0:
		return fmt.Errorf("a baseline needs at least %d rows (%v), and there are %d", minRows, duration.Duration(minRows*t.step), t.rows)
	}
	return fmt.Errorf("a baseline needs at least %d rows, and there are %d", minRows, t.rows)
}

// isValue refuses what is missing, and what is so large that its square would be.
func isValue(x float64) bool { return math.Abs(x) < 1e100 }

// fill closes the gaps. It drops the columns without any, and sorts the rest.
func (t *table) fill() {
	t.columns = slices.DeleteFunc(t.columns, func(c column) bool { return !slices.ContainsFunc(c.values, isValue) })
	onChange := false
	for i, c := range t.columns {
		if len(c.values) == t.rows && isValue(floats.Dot(c.values, c.values)) {
			continue
		}
		values := lists.Padded(slices.Clone(c.values), t.rows, math.NaN())
		t.columns[i].sparse = isSparse(floats.Count(isValue, values), t.rows)
		onChange = onChange || t.columns[i].sparse && isWrittenOnChange(values)
		t.columns[i].absent = absences(values)
		t.columns[i].values = filled(values)
	}
	// In such a table a gap means no change, even in a signal that has had none.
	for i := 0; onChange && i < len(t.columns); i++ {
		t.columns[i].sparse, t.columns[i].absent = true, nil
	}
	t.sort()
}

func (t *table) sort() {
	slices.SortFunc(t.columns, func(a, b column) int { return cmp.Compare(a.name, b.name) })
}

// isWrittenOnChange tells a signal that goes back and forth, and hardly ever has one reading twice running. Polling would give many.
func isWrittenOnChange(values []float64) bool {
	const leastReturns = 8
	repeats, returns, last, before := 0, 0, math.NaN(), math.NaN()
	for _, value := range values {
		switch {
		case !isValue(value):
			continue
		case value == last:
			repeats++
		case value == before:
			returns++
		}
		last, before = value, last
	}
	return returns >= max(leastReturns, 2*repeats)
}

// filled gives each gap the value before it, or else the first. It is nil if there is none.
func filled(values []float64) []float64 {
	first := slices.IndexFunc(values, isValue)
	if first < 0 {
		return nil
	}
	latest := values[first]
	for row, value := range values {
		if isValue(value) {
			latest = value
		}
		values[row] = latest
	}
	return values
}

func (t *table) startsAt(row int) bool {
	_, found := slices.BinarySearch(t.starts, row)
	return found || row == 0
}

func (t *table) longestStretch() (rows int) {
	t.stretches(0, t.rows, func(from, until int, _ bool) { rows = max(rows, until-from) })
	return rows
}

// stretches visits the parts of some rows that have no pause, and says whether each begins after one.
func (t *table) stretches(from, until int, visit func(from, until int, fresh bool)) {
	for next, _ := slices.BinarySearch(t.starts, from); from < until; {
		fresh, end := next < len(t.starts) && t.starts[next] == from, until
		if fresh {
			next++
		}
		if next < len(t.starts) {
			end = min(end, t.starts[next])
		}
		visit(from, end, fresh)
		from = end
	}
}
