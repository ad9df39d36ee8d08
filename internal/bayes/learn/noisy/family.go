package noisy

import (
	"math/bits"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

const (
	// maxInputs bounds the inputs of a gate, so that their pattern fits a byte.
	maxInputs = 8
	// floor is the chance that any gate fires without a cause. It keeps every
	// state possible.
	floor = 1e-5
)

// shape is a node's parents and gate. Every gate is a noisy-OR of inputs: the
// parents of an OR gate, the conjunction of those of an AND gate, and an input
// that is always on for a leak or an entry node. Parents are never modified in place.
type shape struct {
	parents    []int
	and, leaky bool
}

// parameters are those of a node's gate and its sensor.
type parameters struct {
	// chance holds each input's probability of firing the gate.
	chance [maxInputs]float64
	rates  rates
}

// family is a shape with its parameters.
type family struct {
	shape
	// mode is the likeliest under the evidence that it was last fitted to, and drawn is what the chain goes on with.
	mode, drawn parameters
	// penalty is the log prior and the Occam factor, and score adds the log-likelihood of that evidence.
	penalty, score float64
}

func (s *shape) conjunctive() bool { return s.and && len(s.parents) > 1 }

func (s *shape) spontaneous() bool { return s.leaky || len(s.parents) == 0 }

// causes counts the inputs from parents.
func (s *shape) causes() int {
	if s.conjunctive() {
		return 1
	}
	return len(s.parents)
}

func (s *shape) inputCount() int {
	if s.spontaneous() {
		return s.causes() + 1
	}
	return s.causes()
}

// An exploit that an attacker bothers with is taken to work more often than not, a leak to be small, and
// an AND gate, by its number of parents, to open less often.
var (
	entryPrior, leakPrior, exploitPrior = newBeta(1, 1), newBeta(1, 8), newBeta(3, 1.6)
	andPriors                           = lists.Map(bayes.Indices(maxInputs+1), func(parents int) beta { return newBeta(2, 1+float64(parents)) })
)

// prior returns that of input j's chance.
func (s *shape) prior(j int) beta {
	switch {
	case len(s.parents) == 0:
		return entryPrior
	case j == s.causes():
		return leakPrior
	case s.conjunctive():
		return andPriors[min(len(s.parents), maxInputs)]
	}
	return exploitPrior
}

// edited returns a family of another shape. Inputs that stay keep their chances, as a start for fitting.
func (f *family) edited(s shape) family {
	g := family{shape: s, mode: parameters{rates: f.mode.rates}}
	if s.inputCount() > maxInputs {
		return g
	}
	for j := range s.causes() {
		g.mode.chance[j] = 0.5
		if old := slices.Index(f.parents, s.parents[j]); old >= 0 && !s.conjunctive() && !f.conjunctive() {
			g.mode.chance[j] = f.mode.chance[old]
		}
	}
	if s.conjunctive() && f.conjunctive() {
		g.mode.chance[0] = f.mode.chance[0]
	}
	if leak := &g.mode.chance[min(s.causes(), maxInputs-1)]; s.spontaneous() {
		if *leak = 0.3; len(s.parents) > 0 {
			*leak = 0.05
		}
		if f.spontaneous() && (len(f.parents) > 0) == (len(s.parents) > 0) {
			*leak = f.mode.chance[f.causes()]
		}
	}
	g.drawn = parameters{g.mode.chance, f.drawn.rates}
	return g
}

// silence returns the chance that a gate stays off under a pattern of inputs.
func silence(chance *[maxInputs]float64, pattern uint) float64 {
	off := 1 - floor
	for ; pattern != 0; pattern &= pattern - 1 {
		off *= 1 - chance[bits.TrailingZeros(pattern)]
	}
	return off
}
