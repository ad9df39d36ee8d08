package belief

// dempster is the normalised conjunctive rule (Shafer 1976). Normalising at
// each step keeps many conflicting sources from underflowing to zero.
func dempster(masses []Mass) (Mass, error) {
	fused := fold(masses, func(into, left, right []float64) {
		intersect(into, left, right)
		_ = normalise(into) // total conflict lasts, and is reported below
	})
	return fused, normalise(fused.of)
}
