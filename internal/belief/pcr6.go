package belief

import "math"

// maxListedChoices is about where integrating becomes quicker than listing.
const maxListedChoices = 2000

// pcr6 returns the mass of each conflicting choice of one set per source to
// those sets, in proportion to their masses (Martin and Osswald 2006).
func pcr6(masses []Mass) (Mass, error) {
	fused := fold(masses, intersect)
	if fused.of[Empty] == 0 {
		return fused, nil
	}
	fused.of[Empty] = 0
	if count, _, _ := measureChoices(masses); count <= maxListedChoices {
		listConflicts(fused.of, masses, fused.Frame(), 1, 0)
	} else {
		integrateConflicts(fused.of, masses)
	}
	return fused, normalise(fused.of)
}

// measureChoices counts the choices of one focal set per source, and bounds the sum of a choice's masses.
func measureChoices(masses []Mass) (count, low, high float64) {
	count = 1
	for _, m := range masses {
		focals, least, most := 0.0, 1.0, 0.0
		for _, mass := range m.of {
			if mass > 0 {
				focals, least, most = focals+1, min(least, mass), max(most, mass)
			}
		}
		count, low, high = count*focals, low+least, high+most
	}
	return count, low, high
}

// listConflicts extends a choice of sets, with the given intersection, product
// and sum of masses, through the remaining sources. It adds their shares to
// fused, and returns the total of product/sum over the choices that conflict.
func listConflicts(fused []float64, rest []Mass, common Set, product, sum float64) (total float64) {
	if len(rest) == 0 {
		if common != Empty {
			return 0
		}
		return product / sum
	}
	for a, mass := range rest[0].of {
		if mass > 0 {
			ratio := listConflicts(fused, rest[1:], common&Set(a), product*mass, sum+mass)
			fused[a] += mass * ratio
			total += ratio
		}
	}
	return total
}

// integrateConflicts adds the same shares as listConflicts, to about 12 digits,
// in time linear in the sources. Only the division by the sum s of a choice's
// masses ties the sources together, and 1/s = ∫₀^∞ exp(−ts) dt, whose integrand
// is a product over the sources. The integral is taken by the trapezoid rule
// after the substitution t ∝ exp(u − exp(−u)) (Takahasi and Mori 1974).
func integrateConflicts(fused []float64, masses []Mass) {
	const (
		start, step = -3.5, 0.25
		negligible  = 36   // exp(−36) is below rounding
		leastSum    = 1e-9 // choices with a smaller sum hold next to no mass
	)
	_, low, high := measureChoices(masses)
	chain := newConflictChain(masses)
	for u, t := start, 0.0; t*max(low, leastSum) < negligible; u += step {
		t = math.Exp(u-math.Exp(-u)) / high
		chain.addShares(fused, t, step*t*(1+math.Exp(-u)))
	}
}

// conflictChain is the working memory of a forward and a backward pass over the
// sources, whose state is the intersection of the sets chosen so far.
type conflictChain struct {
	masses []Mass
	// For each source in turn: its masses m damped by exp(−tm), and the
	// conjunction of the damped sources before it.
	damped, before []float64
	// The weight with which the later sources empty each intersection.
	after, next []float64
}

func newConflictChain(masses []Mass) conflictChain {
	sets := len(masses[0].of)
	c := conflictChain{masses: masses}
	c.damped, c.before = scratch((len(masses) + 1) * sets)
	c.after, c.next = scratch(sets)
	c.before[sets-1] = 1
	return c
}

// addShares adds the integrand at t, times weight, to fused.
func (c conflictChain) addShares(fused []float64, t, weight float64) {
	sets := len(fused)
	row := func(table []float64, source int) []float64 { return table[source*sets:][:sets] }
	for i, m := range c.masses {
		damped := row(c.damped, i)
		for a, mass := range m.of {
			if mass > 0 {
				damped[a] = mass * math.Exp(-t*mass)
			}
		}
		intersect(row(c.before, i+1), damped, row(c.before, i))
	}
	after, next := c.after, c.next
	clear(after)
	after[Empty] = weight
	for i := len(c.masses) - 1; i >= 0; i-- {
		clear(next)
		for a, damped := range row(c.damped, i) {
			if damped == 0 {
				continue
			}
			conflict := 0.0
			for b, before := range row(c.before, i) {
				onward := damped * after[a&b]
				next[b] += onward
				conflict += before * onward
			}
			fused[a] += c.masses[i].of[a] * conflict
		}
		after, next = next, after
	}
}
