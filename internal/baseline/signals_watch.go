package baseline

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"credence/internal/omission"
)

const (
	// absentNoise is the variance that makes a signal say nothing of the others.
	absentNoise = 1e4
	// An alarm on the departures or on a level holds until its strength falls below holdShare, so that it does not flicker.
	holdShare = 0.7
)

// signalWatch judges rows one at a time.
type signalWatch struct {
	*Signals
	states []signalState
	groups []groupWatch
	// rows counts all, linked the latest that followed another as usual, and odd the latest that did not.
	rows, linked, odd int
	// lead is how many linked rows the relations wait for, as a counter's first increase takes two.
	lead int
	// fresh is set for a row that owes nothing to the past.
	fresh   bool
	leftOut omission.List
	latest  int64
	recent  movingMean
	// residuals and offs, their departures, are of the group at hand.
	residuals, offs [maxGroup]float64
	alarmed         bool
	// stale is set while the weights do not allow for how the values are written.
	stale bool
}

type signalState struct {
	known bool
	// value is the latest, and steady the same less any drift.
	value, steady, level float64
	drift                recentMean
	// rest counts the rows without a change, and missing those without a reading.
	rest, missing int
	// count is a counter's latest reading.
	count float64
	// blank is set while the value is an old one that says nothing of this row, and alarmed while it is beyond its limits.
	blank, alarmed bool
	// told is set for a point in traffic whose lasting departure has raised its alarm.
	told bool
	// decimals is the most so far, or -1 while there have been only zeros. rounding is half their unit, if the normal data had more.
	decimals int
	rounding float64
	// residual is what the other signals leave of the value. worst is the largest of late, and off how much that explains.
	residual, worst, off float64
}

type groupWatch struct {
	Group
	// weights has a row for each score, and a column for each member.
	weights []float64
	scales  []float64
	// scores holds this row's, and then those of the row before.
	scores []float64
	// exact holds the residuals' variances on values that are written as the normal ones were.
	exact []float64
	// noise is what the weights allow for.
	noise []float64
}

func newSignalWatch(s *Signals) *signalWatch {
	w := &signalWatch{Signals: s, states: slices.Repeat([]signalState{{decimals: -1, count: math.NaN()}}, len(s.List))}
	if slices.ContainsFunc(s.List, func(x Signal) bool { return x.Counts }) {
		w.lead = 1
	}
	for _, g := range s.Groups {
		group := groupWatch{Group: g, scores: make([]float64, 2*len(g.Members))}
		group.noise, group.scales = make([]float64, len(g.Members)), g.Scales
		group.weights, group.exact = group.solve(group.noise)
		w.groups = append(w.groups, group)
	}
	return w
}

// clone returns a watch that can go on by itself, or nil for nil.
func (w *signalWatch) clone() *signalWatch {
	if w == nil {
		return nil
	}
	c := *w
	c.states, c.groups = slices.Clone(w.states), slices.Clone(w.groups)
	for i, g := range c.groups {
		c.groups[i].scores = slices.Clone(g.scores)
	}
	return &c
}

func (g *groupWatch) solve(noise []float64) (weights, variances []float64) {
	moments, weights := mat.NewSymDense(2*len(noise), g.Moments), make([]float64, 2*len(noise)*len(noise))
	for k, row := range regress(g.Moments, noise, g.Ridge) {
		vector := mat.NewVecDense(len(row), row)
		variance := mat.Inner(vector, moments, vector)
		for j, weight := range row {
			weights[j*len(noise)+k] = weight
			variance += weight * weight * noise[j%len(noise)]
		}
		variances = append(variances, variance)
	}
	return weights, variances
}

// adapt allows for the signals that are absent, or written with fewer decimals than the normal ones. A rounding error is noise like any.
func (w *signalWatch) adapt() {
	for i := range w.groups {
		g := &w.groups[i]
		noise := make([]float64, len(g.Members))
		for k, member := range g.Members {
			rounding := w.states[member].rounding / w.List[member].Deviation
			if noise[k] = rounding * rounding; !w.states[member].known {
				noise[k] = absentNoise
			}
		}
		if slices.Equal(noise, g.noise) {
			continue
		}
		g.noise = noise
		g.weights, g.scales = g.solve(noise)
		for k, variance := range g.scales {
			g.scales[k] = math.Sqrt(g.Scales[k]*g.Scales[k] + 2*max(0, variance-g.exact[k]))
		}
	}
	w.stale = false
}

// add takes a row with a value for each signal, which is NaN if missing.
func (w *signalWatch) add(at int64, values []float64, into *Reading) {
	w.pace(at)
	for i, value := range values {
		w.take(&w.List[i], &w.states[i], value, into)
	}
	// Solving is slow beside a row, so it waits for ever longer.
	if w.stale && (bits.OnesCount(uint(w.rows)) == 1 || w.rows%1024 == 0) || w.rows == 1 {
		w.adapt()
	}
	if len(w.groups) == 0 {
		return
	}
	strength := w.relate() / w.Threshold
	if w.alarmed = strength >= 1 || w.alarmed && strength >= holdShare; w.alarmed {
		strength = max(strength, 1)
	}
	if into.Findings[Relations].beatenBy(strength) {
		into.note(Relations, w.relationFinding(strength))
	}
}

// read returns what is to be judged of a reading, and whether its step is.
func (w *signalWatch) read(signal *Signal, s *signalState, value float64) (_ float64, follows bool) {
	follows = w.linked > 0 && (s.missing == 0 || signal.Sparse)
	if s.missing++; isValue(value) {
		s.missing = 0
	}
	if s.decimals < signal.Decimals && value != 0 && s.missing == 0 {
		if decimals := decimalsOf(value, max(s.decimals, 0)); decimals != s.decimals {
			rounding := 0.0
			if decimals < signal.Decimals {
				rounding = 0.5 / powersOfTen[decimals]
			}
			s.decimals, s.rounding, w.stale = decimals, rounding, w.stale || rounding != s.rounding
		}
	}
	if signal.Counts {
		value, follows = s.increase(signal, value, follows), follows && !s.blank
	}
	if s.blank = false; !isValue(value) {
		value, s.blank = s.value, !s.known || !signal.Sparse && signal.Deviation > 0 || signal.Counts
	}
	return value, follows
}

func (w *signalWatch) take(signal *Signal, s *signalState, value float64, into *Reading) {
	// Most readings are plain ones, and need no call.
	follows := w.linked > 0
	if signal.Counts || s.missing > 0 || !isValue(value) || s.decimals < signal.Decimals {
		value, follows = w.read(signal, s, value)
	}
	if w.fresh || !s.known {
		s.level, s.drift, s.rest, s.value = signal.Mean, recentMean{}, 0, value
	}
	if s.blank {
		if s.known && signal.MaxRest > 0 && s.missing > signal.MaxRest {
			into.note(Limits, signal.restFinding(s, s.missing))
		}
		return
	}
	w.stale, s.known = w.stale || !s.known, true
	step := value - s.value
	if s.rest++; step != 0 {
		s.rest = 0
	}
	if s.value, s.steady = value, value; signal.Drifts {
		s.steady -= s.drift.add(value, driftGain)
	}
	s.level += levelGain * (s.steady - s.level)
	if b := &signal.Bounds; b[ofValue].saw(s.steady) && b[ofLevel].saw(s.level) && b[ofStep].saw(step) && (s.rest <= signal.MaxRest || signal.MaxRest == 0) {
		s.told, s.alarmed = false, false
		return
	}
	// An alarm is worded as it begins, and then only while it is the strongest.
	rival := 0.0
	if s.alarmed {
		rival = into.Findings[Limits].Strength
	}
	lasting, sudden := signal.lastingFinding(s, rival), Finding{}
	// A polled point that stays in its new state, as after switching, would otherwise hide all later incidents in one.
	if told := s.told && (signal.Deviation > 0 || step == 0); !told {
		into.note(Limits, lasting)
	}
	s.told = signal.Host.IsValid() && (lasting.Strength >= 1 || s.told && lasting.Strength > 0)
	if follows {
		sudden = signal.beyond(ofStep, step, s, rival)
		into.note(Limits, sudden)
	}
	s.alarmed = max(lasting.Strength, sudden.Strength) >= 1
}

// lastingFinding judges a signal's state, as against its latest step. It words only what beats a rival.
func (s *Signal) lastingFinding(state *signalState, rival float64) (found Finding) {
	if s.Deviation == 0 {
		if math.Abs(state.value-s.Mean) > state.rounding+negligible*max(1, math.Abs(state.value)) {
			return s.finding(plain, "%s is %s; it had always been %s", s.label(), number(state.value), number(s.Mean))
		}
		return found
	}
	found = s.beyond(ofValue, state.steady, state, rival)
	if level := s.beyond(ofLevel, state.level, state, rival); found.Reason != "" {
		// One wild value lifts the level too, and has kept nowhere.
		found.Strength = max(found.Strength, level.Strength)
	} else if found.beatenBy(level.Strength) {
		found = level
	}
	// Coarse values may rest where fine ones would not.
	if s.MaxRest > 0 && state.rest > s.MaxRest && state.rounding < s.Deviation/50 {
		if resting := s.restFinding(state, state.rest); found.beatenBy(resting.Strength) {
			return resting
		}
	}
	return found
}

// beyond returns how far a measure lies on the way from what was seen to its limit.
func (s *Signal) beyond(measure int, x float64, state *signalState, rival float64) Finding {
	b, side, sign := &s.Bounds[measure], 1, 1.0
	if x < b.Seen[0] {
		side, sign = 0, -1
	}
	if x <= b.Seen[1] && side == 1 || s.Deviation == 0 {
		return Finding{}
	}
	strength := (sign*(x-b.Seen[side]) - 2*state.rounding) / (sign * (b.Limit[side] - b.Seen[side]))
	if state.alarmed && measure == ofLevel && strength >= holdShare {
		strength = max(strength, 1)
	}
	if strength < 1 || strength <= rival {
		return Finding{Strength: strength}
	}
	return s.boundFinding(strength, measure, x, b.Seen[side], state.value)
}

// relate returns the recent mean of the rows' summed departures.
func (w *signalWatch) relate() float64 {
	sum := 0.0
	for i := range w.groups {
		g := &w.groups[i]
		copy(g.scores[len(g.Members):], g.scores)
		for k, member := range g.Members {
			if s := &w.states[member]; s.known && !s.blank {
				g.scores[k] = w.List[member].score(s.steady)
			}
		}
		// What the others imply stands in for a missing value, lest they be blamed for its standing still.
		for k, member := range g.Members {
			if s, signal := &w.states[member], &w.List[member]; s.known && s.blank {
				s.off = 0
				f64.VecMat(w.residuals[k:k+1], g.scores, g.weights[k:], len(g.Members))
				g.scores[k] = signal.score(signal.inRange(signal.Mean + signal.Deviation*(g.scores[k]-w.residuals[k])))
			}
		}
		f64.VecMat(w.residuals[:len(g.Members)], g.scores, g.weights, len(g.Members))
		f64.Div(w.offs[:], w.residuals[:], g.scales)
		departures(w.offs[:len(g.Members)])
		for k, member := range g.Members {
			if s := &w.states[member]; !s.blank && w.linked > w.lead {
				residual, off := w.residuals[k], w.offs[k]
				// The relations may follow a signal out of its range, which nobody would expect of it.
				sum, s.residual = sum+off, s.steady-w.List[member].inRange(s.steady-residual*w.List[member].Deviation)
				// Of those that count alike, the one that is off by more of its range explains better.
				if s.off, off = s.off*(1-levelGain), off*math.Abs(s.residual); off > s.off*w.List[member].span() {
					s.off, s.worst = off/w.List[member].span(), s.residual
				}
			}
		}
	}
	return w.recent.add(sum)
}

// score returns the standard one. A faster drift than was seen is for the limits to judge.
func (s *Signal) score(steady float64) float64 {
	if s.Drifts {
		steady = s.inRange(steady)
	}
	return (steady - s.Mean) / s.Deviation
}

func (s *Signal) inRange(x float64) float64 {
	if seen := &s.Bounds[ofValue].Seen; x < seen[0] {
		return seen[0]
	} else if x > seen[1] {
		return seen[1]
	}
	return x
}

func (s *Signal) span() float64 { return s.Bounds[ofValue].Seen[1] - s.Bounds[ofValue].Seen[0] }

// sample returns a signal's latest value, and what was expected of it.
func (w *signalWatch) sample(title string) (value, expected float64, found bool) {
	i := slices.IndexFunc(w.List, func(s Signal) bool { return s.label() == title })
	if i < 0 || !w.states[i].known {
		return 0, 0, false
	}
	s, signal := w.states[i], w.List[i]
	if s.blank || signal.MaxRest > 0 && s.missing > signal.MaxRest {
		return math.NaN(), math.NaN(), true
	} else if signal.Deviation == 0 {
		return s.value, signal.Mean, true
	}
	return s.value, s.value - s.residual, true
}
