package fusion

import (
	"iter"

	"credence/internal/belief"
	"credence/internal/halt"
)

// The frame of discernment.
const (
	frameSize = 2

	attackSet belief.Set = 0b01
	normalSet belief.Set = 0b10
	eitherSet            = attackSet | normalSet
)

var vacuous, _ = belief.New(frameSize, belief.Focal{Set: eitherSet, Mass: 1})

// Fuser decides windows in the order of their time. It remembers a few numbers for
// each source, and is not safe for concurrent use.
type Fuser struct {
	settings Settings
	rule     belief.Rule
	// witnesses, by name, and recent are the State of the adaptive rule.
	witnesses map[string]*witness
	recent    float64
	// The rest is of the window at hand.
	masses []belief.Mass
	heard  []*witness
	odds   []float64
}

// NewFuser returns a fuser that goes on from a state. The zero state has heard nothing.
func NewFuser(settings Settings, from State) (*Fuser, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if settings.Masses == Dogmatic {
		settings.Epsilon = 0
	}
	name := settings.Rule
	if name == Adaptive {
		name = "dempster"
	}
	rule, _ := belief.Lookup(name)
	f := &Fuser{settings: settings, rule: rule, witnesses: map[string]*witness{}, recent: from.Recent}
	for name, h := range from.Health {
		f.witness(name).health = h
	}
	return f, nil
}

// Step decides the next window from its sources, whose scores lie from 0 to 1. A source with no
// row in the window is to be left out of it, as a vacuous mass would swallow the disjunctive rule.
func (f *Fuser) Step(w *Window) {
	if f.settings.Rule == Adaptive {
		f.weigh(w)
	}
	f.decide(w)
}

// Fuse steps through the windows of the scores, which follow any that the fuser has had.
func (f *Fuser) Fuse(stop halt.Signal, scores Scores) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		for _, source := range scores.Sources {
			f.Rate(source.Name, source.Rating)
		}
		for w := range scores.Means(stop, f.settings.Window) {
			if f.Step(&w); !yield(w) {
				return
			}
		}
	}
}

// Assess returns the score under each of Criteria of sources that are not
// discounted. It leaves the fuser's state as it is.
func (f *Fuser) Assess(sources []SourceMean) (scores [len(Criteria)]float64) {
	fused, _ := f.combine(f.massesOf(sources))
	for i, criterion := range Criteria {
		scores[i] = criterion.of(fused)
	}
	return scores
}

// of takes a mass from combine, which is never in total conflict.
func (c Criterion) of(fused belief.Mass) float64 {
	switch c {
	case Belief:
		return min(fused.Belief(attackSet), 1)
	case Plausibility:
		return min(fused.Plausibility(attackSet), 1)
	case GBT:
		return halt.Must(fused.GBT(attackSet))
	}
	return halt.Must(fused.Pignistic(attackSet))
}

// massOf is the paper's Eq. 2, and with ε = 0 its Eq. 1. Both put a negative
// mass on the empty set, which cancels on normalising and so is left out.
func massOf(score, epsilon float64) (belief.Mass, error) {
	return belief.New(frameSize,
		belief.Focal{Set: attackSet, Mass: score * (1 - epsilon)},
		belief.Focal{Set: normalSet, Mass: (1 - score) * (1 - epsilon)},
		belief.Focal{Set: eitherSet, Mass: epsilon},
	)
}

// massesOf returns the sources' masses, which the next call overwrites.
func (f *Fuser) massesOf(sources []SourceMean) []belief.Mass {
	f.masses = f.masses[:0]
	for _, source := range sources {
		f.masses = append(f.masses, halt.Must(massOf(source.Score, f.settings.Epsilon)))
	}
	return f.masses
}

func discount(masses []belief.Mass, sources []SourceMean) {
	for i, source := range sources {
		if source.Reliability != 1 {
			masses[i] = masses[i].Discount(1 - source.Reliability)
		}
	}
}

// combine fuses masses. If there are none, or the rule meets total conflict, it
// returns the vacuous mass, and informed is false.
func (f *Fuser) combine(masses []belief.Mass) (_ belief.Mass, informed bool) {
	// Valid settings leave a rule nothing else to refuse. One that does not normalise leaves everything on the empty set.
	if fused, err := f.rule.Combine(masses...); err == nil && fused.Plausibility(eitherSet) > 0 {
		return fused, true
	}
	return vacuous, false
}

// decide fills in what follows from the window's sources and their reliabilities.
func (f *Fuser) decide(w *Window) {
	masses := f.massesOf(w.Sources)
	w.Conflict = belief.Conflict(masses...)
	discount(masses, w.Sources)
	fused, informed := f.combine(masses)
	w.Belief, w.Plausibility = Belief.of(fused), Plausibility.of(fused)
	w.Ignorance, w.NonSpecificity = min(fused.Of(eitherSet), 1), fused.NonSpecificity()
	w.Verdict = Decide(f.settings.Criterion.of(fused), f.settings.Threshold)
	if !informed || w.Conflict > f.settings.MaxConflict+TieTolerance || w.Ignorance > f.settings.MaxIgnorance+TieTolerance {
		w.Verdict = Verdict{Score: w.Score, Decision: Undecided}
	}
}
