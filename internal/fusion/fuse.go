package fusion

import (
	"context"
	"errors"

	"credence/internal/belief"
)

// The frame of discernment.
const (
	frameSize = 2

	attackSet belief.Set = 0b01
	normalSet belief.Set = 0b10
	eitherSet            = attackSet | normalSet
)

// Fuser decides windows in the order of their time. It remembers a few numbers for
// each source, and is not safe for concurrent use.
type Fuser struct {
	settings Settings
	rule     belief.Rule
	jury
	masses []belief.Mass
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
	return &Fuser{settings: settings, rule: rule, jury: newJury(settings.Trusted, from)}, nil
}

// Step decides the next window from its sources. A source with no row in the window
// is to be left out of it, as a vacuous mass would swallow the disjunctive rule.
func (f *Fuser) Step(w *Window) error {
	if f.settings.Rule == Adaptive {
		f.weigh(w)
	}
	return f.decide(w)
}

// Fuse steps through the windows of the scores, which follow any that the fuser has
// had, and visits each. It stops at the first error.
func (f *Fuser) Fuse(ctx context.Context, scores Scores, visit func(Window) error) error {
	for _, source := range scores.Sources {
		f.Rate(source.Name, source.Rating)
	}
	return scores.Means(ctx, f.settings.Window, func(w Window) error {
		if err := f.Step(&w); err != nil {
			return err
		}
		return visit(w)
	})
}

// Assess returns the score under each of Criteria of sources that are not
// discounted. It leaves the fuser's state as it is.
func (f *Fuser) Assess(sources []SourceMean) (scores [len(Criteria)]float64, err error) {
	masses, err := f.massesOf(sources)
	if err != nil {
		return scores, err
	}
	fused, _, err := f.combine(masses)
	for i := 0; i < len(scores) && err == nil; i++ {
		scores[i], err = Criteria[i].of(fused)
	}
	return scores, err
}

func (c Criterion) of(fused belief.Mass) (float64, error) {
	switch c {
	case Belief:
		return min(fused.Belief(attackSet), 1), nil
	case Plausibility:
		return min(fused.Plausibility(attackSet), 1), nil
	case GBT:
		return fused.GBT(attackSet)
	}
	return fused.Pignistic(attackSet)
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
func (f *Fuser) massesOf(sources []SourceMean) ([]belief.Mass, error) {
	f.masses = f.masses[:0]
	for _, source := range sources {
		mass, err := massOf(source.Score, f.settings.Epsilon)
		if err != nil {
			return nil, err
		}
		f.masses = append(f.masses, mass)
	}
	return f.masses, nil
}

func discount(masses []belief.Mass, sources []SourceMean) {
	for i, source := range sources {
		if source.Reliability != 1 {
			masses[i] = masses[i].Discount(1 - source.Reliability)
		}
	}
}

func conflictAmong(masses []belief.Mass) (float64, error) {
	if len(masses) == 0 {
		return 0, nil
	}
	return belief.Conflict(masses...)
}

// combine fuses masses. If there are none, or the rule meets total conflict, it
// returns the vacuous mass, and informed is false.
func (f *Fuser) combine(masses []belief.Mass) (fused belief.Mass, informed bool, err error) {
	if len(masses) > 0 {
		fused, err = f.rule.Combine(masses...)
		// A rule that does not normalise leaves everything on the empty set.
		if !errors.Is(err, belief.ErrTotalConflict) && (err != nil || fused.Plausibility(eitherSet) > 0) {
			return fused, true, err
		}
	}
	fused, err = belief.New(frameSize, belief.Focal{Set: eitherSet, Mass: 1})
	return fused, false, err
}

// decide fills in what follows from the window's sources and their reliabilities.
func (f *Fuser) decide(w *Window) error {
	masses, err := f.massesOf(w.Sources)
	if err != nil {
		return err
	}
	if w.Conflict, err = conflictAmong(masses); err != nil {
		return err
	}
	discount(masses, w.Sources)
	fused, informed, err := f.combine(masses)
	if err != nil {
		return err
	}
	w.Belief, w.Plausibility = min(fused.Belief(attackSet), 1), min(fused.Plausibility(attackSet), 1)
	w.Ignorance, w.NonSpecificity = min(fused.Of(eitherSet), 1), fused.NonSpecificity()
	score, err := f.settings.Criterion.of(fused)
	w.Verdict = Decide(score, f.settings.Threshold)
	if !informed || w.Conflict > f.settings.MaxConflict+TieTolerance || w.Ignorance > f.settings.MaxIgnorance+TieTolerance {
		w.Verdict = Verdict{Score: score, Decision: Undecided}
	}
	return err
}
