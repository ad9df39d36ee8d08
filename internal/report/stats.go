package report

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"credence/internal/lists"
	"credence/internal/tabular"
)

// Estimate is a value with its 95% confidence interval, which is NaN where
// there is too little data for one.
type Estimate struct {
	Value, Low, High float64
	Count            int
}

// Mean returns the mean of the values that are not NaN, with Student's
// interval.
func Mean(values []float64) Estimate {
	kept := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	mean, deviation := stat.MeanStdDev(kept, nil)
	margin := math.NaN()
	if n := len(kept); n > 1 {
		margin = student(n-1) * deviation / math.Sqrt(float64(n))
	}
	return Estimate{Value: mean, Low: mean - margin, High: mean + margin, Count: len(kept)}
}

// quantiles holds each result of student, which takes longer than a small mean.
var quantiles sync.Map

func student(freedom int) float64 {
	quantile, known := quantiles.Load(freedom)
	if !known {
		quantile = distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(0.975)
		quantiles.Store(freedom, quantile)
	}
	return quantile.(float64)
}

// Within cuts the interval to the values that are possible.
func (e Estimate) Within(low, high float64) Estimate {
	e.Low, e.High = max(e.Low, low), min(e.High, high)
	return e
}

// ExcludesZero reports whether there is an interval, and zero lies outside it.
func (e Estimate) ExcludesZero() bool { return e.Low > 0 || e.High < 0 }

// At returns the estimate as a chart's point.
func (e Estimate) At(x tabular.Cell) Point {
	return Point{X: x, Y: tabular.Number(e.Value), Low: tabular.Number(e.Low), High: tabular.Number(e.High)}
}

// String reads as "1.20 (95% interval 0.80 to 1.60)".
func (e Estimate) String() string {
	if math.IsNaN(e.Low) {
		return Round(e.Value)
	}
	return Round(e.Value) + " (95% interval " + e.Range() + ")"
}

// Range reads as "0.80 to 1.60", or is empty without an interval.
func (e Estimate) Range() string {
	if math.IsNaN(e.Low) {
		return ""
	}
	return Round(e.Low) + " to " + Round(e.High)
}

// Round returns a number for a sentence.
func Round(x float64) string {
	if cell := tabular.Number(x); !cell.IsEmpty() {
		return cell.Rounded()
	}
	return "undefined"
}

// MeanOf returns the Mean of a measure of the items.
func MeanOf[T any](items []T, measure func(T) float64) Estimate {
	return Mean(lists.Map(items, measure))
}

// ByUnit returns a measure's mean within each unit, such as a graph or a
// scenario. Items of one unit are not independent, so intervals are over units.
// It is quickest where the units come in ascending order.
func ByUnit[K cmp.Ordered, T any](items []T, unit func(T) K, measure func(T) float64) (units []K, means []float64) {
	units, means, counts := make([]K, 0, len(items)), make([]float64, 0, len(items)), make([]float64, 0, len(items))
	// positions is nil for as long as the units ascend.
	var positions map[K]int
	for _, item := range items {
		key, at := unit(item), len(units)-1
		if positions == nil && at >= 0 && key < units[at] {
			positions = lists.Positions(units)
		}
		seen := at >= 0 && key == units[at]
		if positions != nil {
			if at, seen = positions[key]; !seen {
				positions[key] = len(units)
			}
		}
		if !seen {
			at, units, means, counts = len(units), append(units, key), append(means, 0), append(counts, 0)
		}
		if value := measure(item); !math.IsNaN(value) {
			means[at], counts[at] = means[at]+value, counts[at]+1
		}
	}
	floats.Div(means, counts)
	return units, means
}

// PairedDifference returns the mean, over the units in both a and b, of a
// measure in a less that in b.
func PairedDifference[K cmp.Ordered, T any](a, b []T, unit func(T) K, measure func(T) float64) Estimate {
	units, means := ByUnit(a, unit, measure)
	otherUnits, otherMeans := ByUnit(b, unit, measure)
	return Mean(Differences(units, means, otherUnits, otherMeans))
}

// Differences returns each unit's value less the other of the same unit, where
// there is one.
func Differences[K comparable](units []K, values []float64, otherUnits []K, otherValues []float64) (differences []float64) {
	others := lists.Positions(otherUnits)
	for i, unit := range units {
		if other, paired := others[unit]; paired {
			differences = append(differences, values[i]-otherValues[other])
		}
	}
	return differences
}

// Welch returns the mean of a less that of b, which are independent, with
// Welch's interval. Its Count is that of both.
func Welch(a, b []float64) Estimate {
	meanA, varianceA := stat.MeanVariance(a, nil)
	meanB, varianceB := stat.MeanVariance(b, nil)
	m, n := float64(len(a)), float64(len(b))
	u, v := varianceA/m, varianceB/n
	margin := math.Sqrt(u + v)
	if m < 2 || n < 2 {
		margin = math.NaN()
	} else if margin > 0 {
		margin *= distuv.StudentsT{Sigma: 1, Nu: (u + v) * (u + v) / (u*u/(m-1) + v*v/(n-1))}.Quantile(0.975)
	}
	difference := meanA - meanB
	return Estimate{Value: difference, Low: difference - margin, High: difference + margin, Count: len(a) + len(b)}
}

const resamples = 400

// Bootstrap returns a statistic of independent items, with the percentile
// interval of resampling them. Equal items give equal intervals.
func Bootstrap[T any](items []T, statistic func([]T) float64) Estimate {
	estimate := Estimate{Value: statistic(items), Low: math.NaN(), High: math.NaN(), Count: len(items)}
	rng, drawn := rand.New(rand.NewPCG(1, 1)), make([]T, len(items))
	var values []float64
	for range resamples {
		for i := range drawn {
			drawn[i] = items[rng.IntN(len(items))]
		}
		if value := statistic(drawn); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	if len(items) > 1 && len(values) > 0 {
		slices.Sort(values)
		estimate.Low, estimate.High = stat.Quantile(0.025, stat.Empirical, values, nil), stat.Quantile(0.975, stat.Empirical, values, nil)
	}
	return estimate
}
