// Package belief implements Dempster-Shafer mass functions on small frames,
// and the rules that combine them.
package belief

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// MaxFrame is the largest number of hypotheses in a frame. A frame of n has 2ⁿ
// subsets, and combining two masses takes up to 4ⁿ steps.
const MaxFrame = 12

// sumTolerance is how far rounding may take the sum of masses from 1.
const sumTolerance = 1e-9

var (
	// ErrTotalConflict is the outcome when the evidence rules out every hypothesis.
	ErrTotalConflict = errors.New("the sources are in total conflict")
	// ErrDogmatic reports a mass that has no weights, as it leaves nothing on the whole frame.
	ErrDogmatic = errors.New("weights and the cautious rule need some mass on the whole frame")
)

// Set is a subset of a frame: bit i stands for hypothesis i.
type Set uint

// Empty is the set of no hypotheses.
const Empty Set = 0

// Size returns the number of hypotheses in the set.
func (s Set) Size() int { return bits.OnesCount(uint(s)) }

// Focal is a set with the mass that is committed to exactly that set.
type Focal struct {
	Set  Set
	Mass float64
}

// Mass is an immutable mass function. It may hold mass on the empty set. The
// zero value is not valid.
type Mass struct {
	of []float64 // indexed by Set
}

// New returns the mass function on a frame of the given size. The masses must
// be non-negative and sum to 1; those of a repeated set add up.
func New(size int, focals ...Focal) (Mass, error) {
	if size < 1 || size > MaxFrame {
		return Mass{}, fmt.Errorf("a frame has 1 to %d hypotheses, not %d", MaxFrame, size)
	}
	m := Mass{make([]float64, 1<<size)}
	sum := 0.0
	for _, focal := range focals {
		if focal.Set > m.Frame() {
			return Mass{}, fmt.Errorf("hypothesis %d is outside the frame of %d", bits.Len(uint(focal.Set)), size)
		}
		if focal.Mass < 0 || math.IsNaN(focal.Mass) {
			return Mass{}, fmt.Errorf("a mass lies between 0 and 1, not at %g", focal.Mass)
		}
		m.of[focal.Set] += focal.Mass
		sum += focal.Mass
	}
	if math.Abs(sum-1) > sumTolerance {
		return Mass{}, fmt.Errorf("the masses sum to %.10g, not to 1", sum)
	}
	return m, nil
}

// Frame returns the set of all hypotheses.
func (m Mass) Frame() Set { return Set(len(m.of) - 1) }

// Of returns the mass of exactly the set a, which must lie within the frame.
func (m Mass) Of(a Set) float64 { return m.of[a] }

// Belief returns the mass of the non-empty subsets of a.
func (m Mass) Belief(a Set) float64 {
	return m.sum(func(b Set) bool { return b != Empty && b&a == b })
}

// Plausibility returns the mass of the sets that meet a.
func (m Mass) Plausibility(a Set) float64 {
	return m.sum(func(b Set) bool { return b&a != Empty })
}

func (m Mass) sum(counts func(Set) bool) float64 {
	total := 0.0
	for b, mass := range m.of {
		if counts(Set(b)) {
			total += mass
		}
	}
	return total
}

// Pignistic returns the probability of a when each set's mass is shared equally
// among its hypotheses (Smets and Kennes 1994), or ErrTotalConflict if all mass
// is on the empty set.
func (m Mass) Pignistic(a Set) (float64, error) {
	var share, total float64
	for b := Set(1); b <= m.Frame(); b++ {
		share += m.of[b] * float64((a & b).Size()) / float64(b.Size())
		total += m.of[b]
	}
	if total == 0 {
		return 0, ErrTotalConflict
	}
	return share / total, nil
}

// GBT returns the pignistic probability of a after the generalised Bayesian
// theorem (Smets 1993), with each hypothesis's plausibility as its likelihood,
// or ErrTotalConflict if no hypothesis is plausible.
func (m Mass) GBT(a Set) (float64, error) {
	var small [4]float64 // keeps two hypotheses off the heap
	posterior := append(small[:0], 1)
	for hypothesis := Set(1); hypothesis <= m.Frame(); hypothesis <<= 1 {
		likelihood := min(m.Plausibility(hypothesis), 1)
		for without := range hypothesis {
			posterior = append(posterior, posterior[without]*likelihood)
			posterior[without] *= 1 - likelihood
		}
	}
	return Mass{posterior}.Pignistic(a)
}

// NonSpecificity returns the sum of m(A) log₂|A| over the non-empty sets, in
// bits (Dubois and Prade 1985). It is 0 for a probability distribution.
func (m Mass) NonSpecificity() float64 {
	total := 0.0
	for a := Set(1); a <= m.Frame(); a++ {
		total += m.of[a] * math.Log2(float64(a.Size()))
	}
	return total
}

// Discount moves a share of every mass to the whole frame (Shafer 1976): rate 0
// trusts the source and 1 ignores it. A rate beyond either counts as that end.
func (m Mass) Discount(rate float64) Mass {
	rate = min(max(rate, 0), 1)
	of := make([]float64, len(m.of))
	for a, mass := range m.of {
		of[a] = (1 - rate) * mass
	}
	of[m.Frame()] += rate
	return Mass{of}
}

// normalise spreads the empty set's mass over the others, in place. It divides
// by their sum, as 1 − m(∅) loses its digits under high conflict.
func normalise(of []float64) error {
	m := Mass{of}
	total := m.Plausibility(m.Frame())
	if total == 0 {
		return ErrTotalConflict
	}
	of[Empty] = 0
	for a := range of {
		of[a] /= total
	}
	return nil
}
