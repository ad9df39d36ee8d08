package baseline

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// absentNoise is the variance that makes a signal say nothing of the others.
	absentNoise = 1e4
	// An alarm holds until the departures fall below holdShare of the threshold, so that it does not flicker.
	holdShare = 0.7
)

// signalWatch judges rows one at a time.
type signalWatch struct {
	*Signals
	states []signalState
	groups []groupWatch
	// rows counts all, and run those since a pause.
	rows, run int
	latest    int64
	recent    movingMean
	alarmed   bool
	// stale is set while the weights do not allow for how the values are written.
	stale bool
}

type signalState struct {
	known bool
	// value is the latest, and steady the same less any drift.
	value, steady, level float64
	drift                recentMean
	rest                 int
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
	weights [][]float64
	scales  []float64
	// scores holds this row's, and then those of the row before.
	scores []float64
	// exact holds the residuals' variances on values that are written as the normal ones were.
	exact []float64
}

func newSignalWatch(s *Signals) *signalWatch {
	w := &signalWatch{Signals: s, states: slices.Repeat([]signalState{{decimals: -1}}, len(s.List))}
	for _, g := range s.Groups {
		group := groupWatch{Group: g, scores: make([]float64, 2*len(g.Members))}
		_, group.exact = group.solve(make([]float64, len(g.Members)))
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

func (g *groupWatch) solve(noise []float64) (weights [][]float64, variances []float64) {
	moments, weights := mat.NewSymDense(2*len(noise), g.Moments), regress(g.Moments, noise, g.Ridge)
	for _, row := range weights {
		vector := mat.NewVecDense(len(row), row)
		variance := mat.Inner(vector, moments, vector)
		for j, weight := range row {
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
		g.weights, g.scales = g.solve(noise)
		for k, variance := range g.scales {
			g.scales[k] = math.Sqrt(g.Scales[k]*g.Scales[k] + 2*max(0, variance-g.exact[k]))
		}
	}
	w.stale = false
}

// add takes a row with a value for each signal, of which a missing one keeps its last.
func (w *signalWatch) add(at int64, values []float64, into *Reading) {
	if w.rows++; w.rows > 1 && at-w.latest > pauseSteps*int64(w.Step) {
		w.run, w.recent = 0, movingMean{}
	}
	w.run, w.latest = w.run+1, at
	for i, value := range values {
		w.take(i, value, &into.Findings[Limits])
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
		into.Findings[Relations] = w.relationFinding(strength)
	}
}

func (w *signalWatch) take(i int, value float64, into *Finding) {
	signal, s := &w.List[i], &w.states[i]
	if !isValue(value) {
		if value = s.value; !s.known {
			return
		}
	}
	if s.decimals < signal.Decimals && value != 0 {
		if decimals := decimalsOf(value, max(s.decimals, 0)); decimals != s.decimals {
			s.decimals, s.rounding, w.stale = decimals, 0, true
			if decimals < signal.Decimals {
				s.rounding = 0.5 / powersOfTen[decimals]
			}
		}
	}
	step := value - s.value
	if w.run == 1 || !s.known {
		w.stale = w.stale || !s.known
		s.known, s.level, s.drift, s.rest, step = true, signal.Mean, recentMean{}, 0, 0
	}
	if s.rest++; step != 0 {
		s.rest = 0
	}
	if s.value, s.steady = value, value; signal.Drifts {
		s.steady -= s.drift.add(value, driftGain)
	}
	s.level += levelGain * (s.steady - s.level)

	if b := &signal.Bounds; b[ofValue].saw(s.steady) && b[ofLevel].saw(s.level) && b[ofStep].saw(step) && (s.rest <= signal.MaxRest || signal.MaxRest == 0) {
		s.told = false
		return
	}
	lasting := signal.lastingFinding(s, into.Strength)
	// A polled point that stays in its new state, as after switching, would otherwise hide all later incidents in one.
	if told := s.told && (signal.Deviation > 0 || step == 0); !told && into.beatenBy(lasting.Strength) {
		*into = lasting
	}
	s.told = signal.Host.IsValid() && (lasting.Strength >= 1 || s.told && lasting.Strength > 0)
	if found := signal.beyond(ofStep, step, s, into.Strength); into.beatenBy(found.Strength) {
		*into = found
	}
}

// lastingFinding judges a signal's state, as against its latest step. It words only what beats a rival.
func (s *Signal) lastingFinding(state *signalState, rival float64) (found Finding) {
	if s.Deviation == 0 {
		if math.Abs(state.value-s.Mean) > state.rounding+negligible*max(1, math.Abs(state.value)) {
			return s.finding(plain, "%s is %s; it had always been %s", s.Title, number(state.value), number(s.Mean))
		}
		return found
	}
	found = s.beyond(ofValue, state.steady, state, rival)
	if level := s.beyond(ofLevel, state.level, state, rival); found.beatenBy(level.Strength) {
		found = level
	}
	// Coarse values may rest where fine ones would not.
	if s.MaxRest > 0 && state.rest > s.MaxRest && state.rounding < s.Deviation/50 {
		if strength := min(plain, float64(state.rest)/float64(s.MaxRest)); found.beatenBy(strength) {
			return s.finding(strength, "%s has stood at %s for %d rows; it had never rested for more than %d",
				s.Title, number(state.value), state.rest+1, (s.MaxRest-frozenRows)/frozenFactor)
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
			if s := &w.states[member]; s.known {
				g.scores[k] = w.List[member].score(s.steady)
			}
		}
		for k, member := range g.Members {
			if s := &w.states[member]; s.known && w.run > 1 {
				residual := floats.Dot(g.weights[k], g.scores)
				off := departure(residual, g.scales[k])
				// The relations may follow a signal out of its range, which nobody would expect of it.
				sum, s.residual = sum+off, s.steady-w.List[member].inRange(s.steady-residual*w.List[member].Deviation)
				// Of those that count alike, the one that is off by more of its range explains better.
				if s.off, off = s.off*(1-levelGain), off*math.Abs(s.residual)/w.List[member].span(); off > s.off {
					s.off, s.worst = off, s.residual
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
	i := slices.IndexFunc(w.List, func(s Signal) bool { return s.Title == title })
	if i < 0 || !w.states[i].known {
		return 0, 0, false
	}
	s, signal := w.states[i], w.List[i]
	if signal.Deviation == 0 {
		return s.value, signal.Mean, true
	}
	return s.value, s.value - s.residual, true
}
