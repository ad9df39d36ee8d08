package compare

import (
	"slices"

	"credence/internal/experiment"
	"credence/internal/tabular"
)

// unitSeeds returns the run's seeds, if its kind tells units apart by them.
func (e *entry) unitSeeds() []string {
	if !slices.Contains(e.Kind.Design.Units, experiment.SeedField) {
		return nil
	}
	return e.settings[experiment.SeedField]
}

func (e *entry) sharesSeed(other *entry) bool {
	common := slices.ContainsFunc(e.unitSeeds(), func(seed string) bool { return slices.Contains(other.unitSeeds(), seed) })
	return common || e.sameSetting(other, experiment.SeedField)
}

// spellOutSeeds gives the rows of a run with one seed that seed, if those of another run have theirs.
func spellOutSeeds(entries []*entry) {
	if !slices.ContainsFunc(entries, func(e *entry) bool { return len(e.unitSeeds()) > 1 }) {
		return
	}
	for _, e := range entries {
		if seeds := e.unitSeeds(); len(seeds) == 1 {
			e.columns[experiment.SeedField] = tabular.Constant(tabular.Text(seeds[0]))
		}
	}
}
