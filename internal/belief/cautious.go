package belief

import (
	"math"
	"slices"
)

// logWeights returns the logarithm of the conjunctive weight of every proper subset of the
// frame (Denœux 2008), or ErrDogmatic. It works in values, which has a place for every set.
func (m Mass) logWeights(values []float64) ([]float64, error) {
	if m.Of(m.Frame()) == 0 {
		return nil, ErrDogmatic
	}
	copy(values, m.of)
	sumSupersets(values)
	for a, commonality := range values {
		values[a] = -math.Log(commonality)
	}
	invertSupersetSums(values)
	return values[:m.Frame()], nil
}

// cautious is the normalised cautious rule (Denœux 2008): each set keeps its
// least weight, so evidence that sources share counts once.
func cautious(masses []Mass) (Mass, error) {
	values, work := scratch(len(masses[0].of))
	for i, m := range masses {
		weights, err := m.logWeights(work)
		if err != nil {
			return Mass{}, err
		}
		for a, w := range weights {
			if i == 0 || w < values[a] {
				values[a] = w
			}
		}
	}
	// A set's commonality is inversely proportional to the product of its
	// supersets' weights. Normalising removes the constant, so it is chosen to
	// keep the exponentials in range.
	sumSupersets(values)
	shift := slices.Min(values[1:])
	for a := 1; a < len(values); a++ {
		values[a] = math.Exp(shift - values[a])
	}
	invertSupersetSums(values)
	for a, mass := range values {
		values[a] = max(mass, 0) // rounding can leave a zero slightly negative
	}
	return Mass{values}, normalise(values)
}

// sumSupersets replaces each set's value by the sum over its supersets.
func sumSupersets(values []float64) { moebius(values, 1) }

// invertSupersetSums undoes sumSupersets.
func invertSupersetSums(values []float64) { moebius(values, -1) }

// moebius is the fast Möbius transform (Kennes 1992).
func moebius(values []float64, sign float64) {
	for bit := 1; bit < len(values); bit <<= 1 {
		for a := range values {
			if a&bit == 0 {
				values[a] += sign * values[a|bit]
			}
		}
	}
}
