package belief

// disjunctive assumes only that some source is reliable (Smets 1993).
func disjunctive(masses []Mass) (Mass, error) { return fold(masses, unite), nil }

// unite gives the mass of each pair of sets to their union.
func unite(into, left, right []float64) {
	clear(into)
	for a, x := range left {
		if x == 0 {
			continue
		}
		for b, y := range right {
			into[a|b] += x * y
		}
	}
}
