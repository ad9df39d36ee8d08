package belief

import "slices"

// murphy replaces every source by the mean of all, and combines these by
// Dempster's rule (Murphy 2000), so that no one source has a veto.
func murphy(masses []Mass) (Mass, error) {
	return dempster(slices.Repeat([]Mass{average(masses)}, len(masses)))
}

func average(masses []Mass) Mass {
	mean := make([]float64, len(masses[0].of))
	for _, m := range masses {
		for a, mass := range m.of {
			mean[a] += mass / float64(len(masses))
		}
	}
	return Mass{mean}
}
