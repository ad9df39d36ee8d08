package baseline

import (
	"fmt"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"credence/internal/halt"
	"credence/internal/omission"
)

const (
	// smoothRows is the span of a signal's level, and of the mean of its departures.
	smoothRows = 6
	// A limit lies beyond what was seen by leastMargin of the range and wanderMargin deviations
	// of the level, or for a signal that drifts by driftMargin times its widest swing.
	leastMargin, wanderMargin, driftMargin = 0.1, 3, 2
	// A signal is frozen after frozenFactor times its longest rest, and frozenRows more.
	frozenFactor, frozenRows = 3, 6
	maxDecimals              = 7
	// A smaller difference is an error of arithmetic.
	negligible = 1e-9
)

// Signals is what is normal for a location's values.
type Signals struct {
	// Rows were learned from, a Step apart.
	Rows int           `json:"rows"`
	Step time.Duration `json:"step"`
	// Spacing is the least and the most time between rows.
	Spacing [2]time.Duration `json:"spacing"`
	// List is sorted by name.
	List   []Signal `json:"list"`
	Groups []Group  `json:"groups,omitempty"`
	// Threshold is what the groups' departures may sum to.
	Threshold float64 `json:"threshold,omitempty"`
}

// Signal is what is normal for one value on its own.
type Signal struct {
	Name  string     `json:"name"`
	Title string     `json:"title"`
	Host  netip.Addr `json:"host,omitzero"`
	// Counts marks one that only rises. All else is then of its increase from row to row.
	Counts bool `json:"counts,omitempty"`
	// Sparse marks one whose cells were often empty, so that a reading stands until the next.
	Sparse bool `json:"sparse,omitempty"`
	// Drifts marks one whose level wanders. All else is then of its distance from its recent mean.
	Drifts bool `json:"drifts,omitempty"`
	// Deviation is the standard one, and 0 for a constant.
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	Decimals  int     `json:"decimals"`
	// Bounds are by measure.
	Bounds [measureCount]Bounds `json:"bounds"`
	// MaxRest is the most rows for which it may keep one value, or 0 for any.
	MaxRest int `json:"max_rest,omitempty"`
	// Swing is the farthest that a point's readings in a window strayed from the last ones of that window and the one before.
	Swing float64 `json:"swing,omitempty"`
}

// What is bounded: a value, its mean over about smoothRows, and its change from the row before.
const (
	ofValue = iota
	ofLevel
	ofStep
	measureCount
)

// Bounds are what was seen, and the limits beyond.
type Bounds struct {
	Seen  [2]float64 `json:"seen"`
	Limit [2]float64 `json:"limit"`
}

func (b *Bounds) saw(x float64) bool { return b.Seen[0] <= x && x <= b.Seen[1] }

// levelGain makes an exponential mean as smooth as a plain one of smoothRows.
const levelGain = 2.0 / (smoothRows + 1)

// driftGain is that of the recent mean of a signal that drifts.
const driftGain = 1.0 / 32

// learnSignals allows so many false alarms a second.
func learnSignals(stop halt.Signal, t *table, rate float64) (_ *Signals, leftOut omission.List, err error) {
	if err := t.suffices(); err != nil {
		return nil, nil, err
	}
	s := &Signals{Rows: t.rows, Step: max(t.step, time.Millisecond), Spacing: t.spacing}
	// chance is that of a false alarm from one of the two views in one block.
	chance := func(rows int) float64 { return rate / 2 * s.Step.Seconds() * float64(rows) / blockCount }
	// steady is nil for a signal that takes no part in the relations.
	var steady [][]float64
	for _, c := range t.columns {
		stop.Check()
		own, values := t.present(c)
		if lack := own.suffices(); lack != nil {
			leftOut.Add(omission.Of("signal", c.title, fmt.Sprintf("unless it is constant, a signal needs readings in %d rows or windows", minRows)))
			err = lack
			continue
		}
		signal := Signal{Name: c.name, Title: c.title, Host: c.host, Sparse: c.sparse, Swing: c.swing}
		if values = signal.learn(own, values, chance(own.rows)/float64(2*measureCount*len(t.columns))); own != t {
			values = nil
		}
		s.List, steady = append(s.List, signal), append(steady, values)
	}
	if s.List == nil && err != nil {
		return nil, nil, err
	}
	s.learnRelations(stop, t, steady, chance(t.rows))
	return s, leftOut, nil
}

// learn takes the chance that a block passes one bound, and returns the values less any count or drift.
func (s *Signal) learn(t *table, values []float64, chance float64) (steady []float64) {
	for row := 0; row < len(values) && s.Decimals < maxDecimals; row += 1 + t.rows/256 {
		s.Decimals = decimalsOf(values[row], s.Decimals)
	}
	if len(values) == 1 {
		s.fix(values[0])
		return nil
	}
	if increases := t.increases(values, s.Decimals); increases != nil {
		values, s.Counts = increases, true
	}
	mean, spread := variance(values)
	unsure, drifts := wander(values, spread)
	if steady = values; drifts {
		// A setting that moves only between recordings leaves nothing, and is judged by its range.
		detrended := t.detrended(values, driftGain)
		if centre, left := variance(detrended); left > negligible*negligible {
			steady, s.Drifts, mean, spread = detrended, true, centre, left
		}
	}
	s.Mean, s.Deviation = mean, math.Sqrt(spread)
	s.setBounds(t, values, steady, unsure, chance)
	return steady
}

var powersOfTen = [maxDecimals + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// decimalsOf returns how many a value was written with, if that is more than least.
func decimalsOf(value float64, least int) int {
	for ; least < maxDecimals; least++ {
		if scaled := value * powersOfTen[least]; math.Abs(scaled-math.RoundToEven(scaled)) < 1e-6 {
			break
		}
	}
	return least
}

func variance(values []float64) (mean, variance float64) {
	mean = floats.Sum(values) / float64(len(values))
	for _, value := range values {
		variance += (value - mean) * (value - mean)
	}
	return mean, variance / float64(len(values))
}

// wander takes the variance of all values. It returns the deviation of a signal's level from block to block, less what
// noise explains. It drifts if its slowest changes outweigh the faster ones. Then its range so far says little of what is to come.
func wander(values []float64, all float64) (deviation float64, drifts bool) {
	const quarters, mostShare, leastShare = 4, 0.5, 0.05
	var blocks [blockCount]float64
	var slow [quarters]float64
	for block := range blocks {
		from, until := blockOf(block, len(values))
		blocks[block] = floats.Sum(values[from:until]) / float64(until-from)
		slow[block*quarters/blockCount] += blocks[block] * quarters / blockCount
	}
	slowest, between := stat.PopVariance(slow[:], nil), stat.PopVariance(blocks[:], nil)
	drifts = between > mostShare*all || slowest > mostShare*between && slowest > leastShare*all
	isSwitch := !slices.ContainsFunc(values, func(x float64) bool { return x != 0 && x != 1 })
	return math.Sqrt(max(0, between-2*all*blockCount/float64(len(values)))), drifts && !isSwitch && all > negligible*negligible
}

func (t *table) detrended(values []float64, gain float64) []float64 {
	steady := make([]float64, len(values))
	t.stretches(0, t.rows, func(from, until int, _ bool) {
		var recent recentMean
		for row := from; row < until; row++ {
			steady[row] = values[row] - recent.add(values[row], gain)
		}
	})
	return steady
}

// recentMean is an exponential mean that starts as a plain one.
type recentMean struct{ mean, count float64 }

func (r *recentMean) add(value, gain float64) float64 {
	r.count++
	r.mean += max(gain, 1/r.count) * (value - r.mean)
	return r.mean
}

// setBounds sets them so that a block passes each with the given chance.
func (s *Signal) setBounds(t *table, raw, values []float64, wandering, chance float64) {
	// Each block's farthest value below and above the centre, by measure.
	var far [measureCount][2][blockCount]float64
	level, rest, longest := 0.0, 0, 0
	levels, steps := make([]float64, t.rows/blockCount+1), make([]float64, t.rows/blockCount+1)
	for block := range blockCount {
		first, end := blockOf(block, t.rows)
		levels, steps := levels[:end-first], steps[:end-first]
		f64.Sub(steps[1:], raw[first+1:], raw[first:])
		steps[0] = raw[first] - raw[max(first, 1)-1]
		t.stretches(first, end, func(from, until int, fresh bool) {
			if fresh {
				level, rest, steps[from-first] = 0, 0, 0
			}
			level = follow(levels[from-first:until-first], values[from:until], s.Mean, level)
			rest, longest = rests(steps[from-first:until-first], rest, longest)
		})
		for measure, all := range [measureCount][]float64{values[first:end], levels, steps} {
			centre := [measureCount]float64{ofValue: s.Mean}[measure]
			low, high := min(0, f64.Min(all)-centre), max(0, f64.Max(all)-centre)
			far[measure][0][block], far[measure][1][block] = low*low, high*high
		}
	}
	// A quantity that moves in whole units may take one more. A switch has no more to take.
	unit, least, most := 0.0, f64.Min(raw), f64.Max(raw)
	if s.Decimals > 0 || most-least > 1 || most > 1 || s.Counts {
		unit = 1.01 / powersOfTen[s.Decimals]
	}
	for measure, centre := range [measureCount]float64{ofValue: s.Mean, ofLevel: s.Mean} {
		b := &s.Bounds[measure]
		seen := [2]float64{math.Sqrt(floats.Max(far[measure][0][:])), math.Sqrt(floats.Max(far[measure][1][:]))}
		margin := max(leastMargin*(seen[0]+seen[1]), unit*[measureCount]float64{1, levelGain, 1}[measure])
		if s.Drifts {
			// It may yet drift the other way, and faster.
			margin = max(margin, driftMargin*(max(seen[0], seen[1])+math.Abs(centre)))
		} else if measure != ofStep {
			margin += wanderMargin * wandering
		}
		for side, sign := range [2]float64{-1, 1} {
			// The squares of a bell curve's extremes have the tail that the fit assumes.
			limit := max(math.Sqrt(extreme(far[measure][side][:], chance)), seen[side]+margin)
			b.Seen[side], b.Limit[side] = centre+sign*seen[side], centre+sign*limit
		}
	}
	if most-least < negligible {
		s.fix(raw[0])
	} else if blockCount*longest < t.rows && 2*longest < t.longestStretch() {
		// A rest that fills most of a short recording may have gone on for any time.
		s.MaxRest = frozenFactor*longest + frozenRows
	}
}

// fix makes it a constant, which may not move at all.
func (s *Signal) fix(value float64) {
	only := Bounds{Seen: [2]float64{value, value}}
	s.Mean, s.Deviation, s.Bounds = value, 0, [measureCount]Bounds{ofValue: only, ofLevel: only}
}

// follow writes the level of the values' distances from a mean, and returns the last.
func follow(levels, values []float64, mean, level float64) float64 {
	for row, value := range values {
		level += levelGain * (value - mean - level)
		levels[row] = level
	}
	return level
}

// rests counts on the rows since the last step, and the most so far.
func rests(steps []float64, rest, longest int) (_, _ int) {
	for _, step := range steps {
		rest++
		if longest = max(longest, rest); step != 0 {
			rest = 0
		}
	}
	return rest, longest
}

func (s *Signals) valid() bool {
	return s.Rows >= minRows && s.Step > 0 && (len(s.Groups) == 0 || s.Threshold > 0) &&
		!slices.ContainsFunc(s.List, func(x Signal) bool { return x.Decimals < 0 || x.Decimals > maxDecimals }) &&
		!slices.ContainsFunc(s.Groups, func(g Group) bool { return !g.valid(s.List) })
}
