package belief

// conjunctive assumes that every source is reliable, and leaves their conflict
// on the empty set (Smets 1990).
func conjunctive(masses []Mass) (Mass, error) { return fold(masses, intersect), nil }

// intersect gives the mass of each pair of sets to their intersection. It never
// subtracts, so a mass that should be zero is exactly zero.
func intersect(into, left, right []float64) {
	clear(into)
	for a, x := range left {
		if x == 0 {
			continue
		}
		for b, y := range right {
			into[a&b] += x * y
		}
	}
}
