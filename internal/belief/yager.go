package belief

// yager turns the conflict among all the sources into ignorance (Yager 1987).
func yager(masses []Mass) (Mass, error) {
	fused := fold(masses, intersect)
	fused.of[fused.Frame()] += fused.of[Empty]
	fused.of[Empty] = 0
	return fused, nil
}
