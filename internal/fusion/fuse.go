package fusion

import (
	"errors"
	"math"
	"slices"

	"credence/internal/belief"
	"credence/internal/menu"
)

// The frame of discernment.
const (
	frameSize = 2

	attackSet belief.Set = 0b01
	normalSet belief.Set = 0b10
	eitherSet            = attackSet | normalSet
)

// tieTolerance lies well above the rounding error of a fused score, so that the
// order of the sources cannot decide a tie.
const tieTolerance = 1e-12

type criterion struct {
	menu.Option
	score func(fused belief.Mass) (float64, error)
}

var criteria = []criterion{
	{menu.Option{Value: string(Pignistic), Label: "Pignistic probability"}, func(m belief.Mass) (float64, error) { return m.Pignistic(attackSet) }},
	{menu.Option{Value: string(Belief), Label: "Belief"}, func(m belief.Mass) (float64, error) { return min(m.Belief(attackSet), 1), nil }},
	{menu.Option{Value: string(Plausibility), Label: "Plausibility"}, func(m belief.Mass) (float64, error) { return min(m.Plausibility(attackSet), 1), nil }},
	{menu.Option{Value: string(GBT), Label: "Generalised Bayesian theorem"}, func(m belief.Mass) (float64, error) { return m.GBT(attackSet) }},
}

func criterionOf(name Criterion) criterion {
	return criteria[slices.IndexFunc(criteria, func(c criterion) bool { return c.Value == string(name) })]
}

// Fuse decides every window in which some source has a row. A source with no
// row in a window is left out of it, as a vacuous mass would swallow the
// disjunctive rule.
func Fuse(scores Scores, settings FuseSettings) ([]Window, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	windows, err := meanWindows(scores, settings.Window)
	if err != nil {
		return nil, err
	}
	if settings.Rule == Adaptive {
		weigh(windows, scores.Sources, settings.Trusted)
	}
	d := newDecider(settings)
	for i := range windows {
		if err := d.decide(&windows[i]); err != nil {
			return nil, err
		}
	}
	return windows, nil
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

func (s SourceMean) discount(mass belief.Mass) belief.Mass {
	if s.Reliability == 1 {
		return mass
	}
	return mass.Discount(1 - s.Reliability)
}

type decider struct {
	FuseSettings
	rule      belief.Rule
	criterion criterion
}

// newDecider resolves the names in valid settings.
func newDecider(settings FuseSettings) decider {
	if settings.Masses == Dogmatic {
		settings.Epsilon = 0
	}
	name := settings.Rule
	if name == Adaptive {
		name = "dempster"
	}
	rule, _ := belief.Lookup(name)
	return decider{settings, rule, criterionOf(settings.Criterion)}
}

// combine fuses masses. If there are none, or the rule meets total conflict, it
// returns the vacuous mass, and informed is false.
func (d decider) combine(masses []belief.Mass) (fused belief.Mass, informed bool, err error) {
	if len(masses) > 0 {
		fused, err = d.rule.Combine(masses...)
		// A rule that does not normalise leaves everything on the empty set.
		if !errors.Is(err, belief.ErrTotalConflict) && (err != nil || fused.Plausibility(eitherSet) > 0) {
			return fused, true, err
		}
	}
	fused, err = belief.New(frameSize, belief.Focal{Set: eitherSet, Mass: 1})
	return fused, false, err
}

// decide fills in what follows from the window's sources.
func (d decider) decide(w *Window) (err error) {
	masses := make([]belief.Mass, len(w.Sources))
	for i, source := range w.Sources {
		if masses[i], err = massOf(source.Score, d.Epsilon); err != nil {
			return err
		}
	}
	if len(masses) > 0 {
		if w.Conflict, err = belief.Conflict(masses...); err != nil {
			return err
		}
	}
	for i, source := range w.Sources {
		masses[i] = source.discount(masses[i])
	}
	fused, informed, err := d.combine(masses)
	if err != nil {
		return err
	}
	w.Belief, w.Plausibility = min(fused.Belief(attackSet), 1), min(fused.Plausibility(attackSet), 1)
	w.Ignorance, w.NonSpecificity = min(fused.Of(eitherSet), 1), fused.NonSpecificity()
	if w.Score, err = d.criterion.score(fused); err != nil {
		return err
	}
	if !informed || w.Conflict > d.MaxConflict+tieTolerance || w.Ignorance > d.MaxIgnorance+tieTolerance {
		w.Decision = Undecided
	} else {
		w.holdAgainst(d.Threshold)
	}
	return nil
}

// holdAgainst decides the window by its score.
func (w *Window) holdAgainst(threshold float64) {
	w.Tied = math.Abs(w.Score-threshold) <= tieTolerance
	w.Decision = Normal
	if w.Score > threshold && !w.Tied {
		w.Decision = Attack
	}
}

// withSources returns the window's time and label with other, unfused evidence.
func (w Window) withSources(sources []SourceMean) Window {
	return Window{Start: w.Start, Label: w.Label, Sources: sources}
}
