package fusion

import (
	"errors"
	"math"
	"slices"

	"credence/internal/belief"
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
	Choice
	score func(fused belief.Mass) (float64, error)
}

var criteria = []criterion{
	{Choice{string(Pignistic), "Pignistic probability"}, func(m belief.Mass) (float64, error) { return m.Pignistic(attackSet) }},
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

type decider struct {
	rule               belief.Rule
	criterion          criterion
	epsilon, threshold float64
}

// newDecider resolves the names in valid settings.
func newDecider(settings FuseSettings) decider {
	d := decider{threshold: settings.Threshold}
	d.rule, _ = belief.Lookup(settings.Rule)
	d.criterion = criteria[slices.Index(CriterionChoices.Names(), string(settings.Criterion))]
	if settings.Masses == NonDogmatic {
		d.epsilon = settings.Epsilon
	}
	return d
}

// decide fills in what follows from the window's sources.
func (d decider) decide(w *Window) (err error) {
	masses := make([]belief.Mass, len(w.Sources))
	for i, source := range w.Sources {
		if masses[i], err = massOf(source.Score, d.epsilon); err != nil {
			return err
		}
	}
	if w.Conflict, err = belief.Conflict(masses...); err != nil {
		return err
	}
	fused, err := d.rule.Combine(masses...)
	if errors.Is(err, belief.ErrTotalConflict) {
		w.Decision = Undecided
		fused, err = belief.New(frameSize, belief.Focal{Set: eitherSet, Mass: 1})
	}
	if err != nil {
		return err
	}
	w.Belief, w.Plausibility = fused.Belief(attackSet), min(fused.Plausibility(attackSet), 1)
	if w.Score, err = d.criterion.score(fused); err != nil || w.Decision == Undecided {
		return err
	}
	w.Tied = math.Abs(w.Score-d.threshold) <= tieTolerance
	w.Decision = Normal
	if w.Score > d.threshold && !w.Tied {
		w.Decision = Attack
	}
	return nil
}
