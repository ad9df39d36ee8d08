package detect

import (
	"math"
	"slices"
	"time"

	"credence/internal/classify"
	"credence/internal/halt"
	"credence/internal/testbed"
)

// maxHold is how long a reading stands for the empty cells after it. It spans
// tables that are sampled at several rates, but not an outage.
const maxHold = time.Minute

// Recordings is what one location saw in several scenarios.
type Recordings []*testbed.Sensor

// Rows counts the rows of all.
func (all Recordings) Rows() (rows int) {
	for _, r := range all {
		rows += len(r.Times)
	}
	return rows
}

// valuesOf returns a feature's values, if the sensor has it.
func valuesOf(sensor *testbed.Sensor, name string) (values []float64, found bool) {
	if i := slices.IndexFunc(sensor.Features, func(f testbed.Feature) bool { return f.Name == name }); i >= 0 {
		return sensor.Features[i].Values, true
	}
	return nil, false
}

// Lack reports whether any of the recordings lacks a feature.
func (all Recordings) Lack(name string) bool {
	return slices.ContainsFunc(all, func(r *testbed.Sensor) bool { _, found := valuesOf(r, name); return !found })
}

// Varies reports whether a feature has two values, where a missing one is 0.
func (all Recordings) Varies(name string) bool {
	low, high := math.Inf(1), math.Inf(-1)
	if all.Lack(name) {
		low, high = 0, 0
	}
	for _, r := range all {
		values, _ := valuesOf(r, name)
		for _, v := range values {
			if math.IsNaN(v) {
				v = 0
			}
			if low, high = min(low, v), max(high, v); low < high {
				return true
			}
		}
	}
	return false
}

// Medians returns each feature's median, to stand in for its missing values. It is
// nil if these mean 0, as outside a lab's own tables.
func (all Recordings) Medians(stop halt.Signal, features []string) []float64 {
	if !slices.ContainsFunc(all, func(r *testbed.Sensor) bool { return r.OwnTable }) {
		return nil
	}
	medians := make([]float64, len(features))
	var known []float64
	for i, name := range features {
		stop.Check()
		known = known[:0]
		for _, r := range all {
			values, _ := valuesOf(r, name)
			known = append(known, values...)
		}
		if known = slices.DeleteFunc(known, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }); len(known) > 0 {
			slices.Sort(known)
			medians[i] = known[len(known)/2]
		}
	}
	return medians
}

// Table joins the recordings' rows, with a column for each of the features.
// Without medians, a missing value or feature is 0.
func (all Recordings) Table(stop halt.Signal, features []string, medians []float64) *classify.Table {
	columns := make([][]float64, len(features))
	for i, name := range features {
		stop.Check()
		columns[i] = make([]float64, 0, all.Rows())
		for _, r := range all {
			values, found := valuesOf(r, name)
			if !found {
				values = slices.Repeat([]float64{math.NaN()}, len(r.Times))
			}
			if columns[i] = append(columns[i], values...); len(medians) > 0 {
				fillGaps(columns[i][len(columns[i])-len(values):], r.Times, medians[i])
			}
		}
	}
	return halt.Must(classify.NewTable(columns))
}

// fillGaps replaces each NaN by the latest value within maxHold, or else by the median.
func fillGaps(values []float64, times []int64, median float64) {
	latest := -1
	for row, value := range values {
		switch {
		case !math.IsNaN(value):
			latest = row
		case latest >= 0 && times[row]-times[latest] <= int64(maxHold):
			values[row] = values[latest]
		default:
			values[row] = median
		}
	}
}
