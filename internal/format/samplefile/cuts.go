package samplefile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/table"
	"credence/internal/halt"
	"credence/internal/lists"
)

// measure keeps the number in a row's cell. It reports whether the cell is a number or unobserved.
func (c *nodeColumn) measure(row int, cell string) bool {
	value, isNumber := table.Number(cell)
	if isNumber {
		c.measured = append(padded(c.measured, row), value)
	}
	return isNumber || table.IsMissing(cell) || table.IsNone(cell)
}

func padded(values []float64, rows int) []float64 {
	for len(values) < rows {
		values = append(values, math.NaN())
	}
	return values[:rows]
}

// values returns a column's number in each row, or NaN if it is unobserved.
func (c *nodeColumn) values(samples *bayes.Samples, column int) []float64 {
	values := padded(c.measured, samples.Rows())
	for row := range values {
		if !math.IsNaN(values[row]) {
			continue
		}
		if value, ok := table.Number(samples.Cell(row, column)); ok {
			values[row] = value
		}
	}
	return values
}

// cutColumn is a continuous column in a few states. Each point is the largest value that its state takes in.
type cutColumn struct {
	column int
	points []float64
	sets   []bayes.Bits
}

// cutAtQuantiles cuts values into at most so many states.
func cutAtQuantiles(stop halt.Signal, column int, values []float64, bins int) cutColumn {
	sorted := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.SortFunc(sorted, func(a, b float64) int {
		stop.Check()
		return cmp.Compare(a, b)
	})
	cut := cutColumn{column: column}
	for _, at := range divide(sorted, bins) {
		cut.points = append(cut.points, roundPoint(sorted[at-1], sorted[at]))
	}
	for range len(cut.points) + 1 {
		cut.sets = append(cut.sets, make(bayes.Bits, (len(values)+63)/64))
	}
	for row, value := range values {
		if !math.IsNaN(value) {
			cut.sets[sort.SearchFloat64s(cut.points, value)][row/64] |= 1 << (row % 64)
		}
	}
	return cut
}

// divide returns where each part but the first begins. Equal values stay together, and what a heavy
// tie leaves is shared out anew: of mostly zeros, the zeros are one part and the rest are halved.
func divide(sorted []float64, parts int) (starts []int) {
	// nearest returns the step in sorted[from:to] that is nearest to the end of its first share.
	nearest := func(from, to, shares int) (at int, ok bool) {
		target := from + (to-from)/shares
		before := sort.SearchFloat64s(sorted, sorted[target])
		after := sort.Search(to, func(i int) bool { return sorted[i] > sorted[target] })
		if before > from && (after == to || target-before <= after-target) {
			return before, true
		}
		return after, after < to
	}
	for from := 0; len(starts) < parts-1; {
		at, ok := nearest(from, len(sorted), parts-len(starts))
		if !ok {
			// The tie is at the top, so the values below it take the parts that are left.
			if from > 0 {
				return append(divide(sorted[:from], parts-1), from)
			}
			break
		}
		starts, from = append(starts, at), at
	}
	return starts
}

// roundPoint returns a number of few digits that is at least below and less than above, so that a state's name is exact.
func roundPoint(below, above float64) float64 {
	for digits := 1; digits < 17; digits++ {
		for _, near := range []float64{below, below/2 + above/2} {
			if point, _ := strconv.ParseFloat(strconv.FormatFloat(near, 'g', digits, 64), 64); below <= point && point < above {
				return point
			}
		}
	}
	return below
}

func spellPoint(point float64) string {
	if size := math.Abs(point); size >= 1e15 || size < 1e-6 {
		return fmt.Sprint(point + 0)
	}
	return strconv.FormatFloat(point, 'f', -1, 64)
}

// states are named by their bounds, so that a kept or exported graph carries them.
func (c cutColumn) states() []string {
	if len(c.points) == 0 { // numbers too long for a float64 to tell apart
		return []string{"any"}
	}
	points := lists.Map(c.points, spellPoint)
	states := []string{"up to " + points[0]}
	for i, point := range points[1:] {
		states = append(states, "over "+points[i]+" to "+point)
	}
	return append(states, "over "+points[len(points)-1])
}

// IsBin reports whether a state is named as those of a cut column are.
var IsBin = regexp.MustCompile(`^(up to|over) -?\d`).MatchString

const cutNote = "Cut the continuous column %q into: "

func (c cutColumn) note(name string) string {
	states := c.states()
	for i, set := range c.sets {
		states[i] += fmt.Sprintf(" (%d of the rows)", set.Count())
	}
	return fmt.Sprintf(cutNote, name) + strings.Join(states, "; ") + "."
}

// HiddenCuts returns those of ReadSamples' notes that tell how a column was cut whose
// states no longer show it, as one of them was said to mean compromised.
func HiddenCuts(samples *bayes.Samples, notes []string) (hidden []string) {
	for column, name := range samples.Names() {
		cut, meant := fmt.Sprintf(cutNote, name), samples.States(column)[0] == "0"
		if at := slices.IndexFunc(notes, func(note string) bool { return meant && strings.HasPrefix(note, cut) }); at >= 0 {
			hidden = append(hidden, notes[at])
		}
	}
	if hidden == nil {
		return nil
	}
	return append(hidden, lists.Where(notes, func(note string) bool { return strings.HasSuffix(note, asSaid+".") })...)
}
