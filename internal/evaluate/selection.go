package evaluate

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/nsga"
	"credence/internal/refusal"
	"credence/internal/seed"
)

// SelectionSettings configures the selection of features by NSGA-II.
type SelectionSettings struct {
	// Generations includes the first, random one.
	Population  int `json:"population"`
	Generations int `json:"generations"`
	// MinFeatures and MaxFeatures bound the number chosen; 0 sets no bound.
	MinFeatures int `json:"min_features"`
	MaxFeatures int `json:"max_features"`
	// Fuse gives the window, masses and rule under which features are judged.
	// The adaptive rule counts as Dempster's here: its discounts would hide poor features.
	Fuse fusion.Settings `json:"fuse"`
}

// DefaultSelectionSettings returns a short search without bounds, under the
// default fusion.
func DefaultSelectionSettings() SelectionSettings {
	return SelectionSettings{Population: 20, Generations: 20, Fuse: fusion.DefaultSettings()}
}

// Validate refuses the first setting that cannot be used, but for the size of
// the search, which nsga checks. Nil settings, which select nothing, are valid.
func (s *SelectionSettings) Validate() error {
	switch {
	case s == nil:
		return nil
	case s.MaxFeatures != 0 && s.MaxFeatures < s.MinFeatures:
		return refusal.Field("max_features", "must be 0, for no bound, or at least %d, and is %d", max(s.MinFeatures, 1), s.MaxFeatures)
	}
	return s.Fuse.Validate()
}

// checkFits refuses a search that the jobs' features are too few for. Nil settings
// fit, and so do 0 features, among which nothing is searched.
func (s *SelectionSettings) checkFits(jobs []job) error {
	if _, features := selectable(jobs); s != nil && 0 < len(features) && len(features) < s.MinFeatures {
		return refusal.Field("min_features", "must be at most %d, the number of features, and is %d", len(features), s.MinFeatures)
	}
	return nil
}

// selectable returns the jobs that are not alert logs', and the sorted features that any of them reads.
func selectable(jobs []job) (sensors []job, features []string) {
	for _, j := range jobs {
		if !j.view.Log {
			sensors, features = append(sensors, j), append(features, j.features...)
		}
	}
	return sensors, lists.Distinct(features)
}

// Selection is the course and the outcome of a search for features. All sources
// share one choice.
type Selection struct {
	// Features lists all the candidates, sorted.
	Features []string `json:"features"`
	// Chosen is the member of the last front with the least sum of errors, and
	// among equals the fewest features.
	Chosen []string `json:"chosen"`
	// Fronts holds the first front of each generation.
	Fronts [][]Candidate `json:"fronts"`
	// LastFront holds the features of each member of the last of Fronts.
	LastFront [][]string `json:"last_front"`
}

// Candidate is the size and the fitness of a set of features.
type Candidate struct {
	Count int `json:"count"`
	// Errors holds the objectives of the paper's Eq. 12, as means per window:
	// how far belief, plausibility, pignistic probability and GBT lie from the
	// label.
	Errors [4]float64 `json:"errors"`
}

func (c Candidate) total() float64 { return c.Errors[0] + c.Errors[1] + c.Errors[2] + c.Errors[3] }

// selectFeatures searches on the rows that the sensors' jobs fit in an outer fold.
// It returns nil if the settings ask for no selection, or there are no such jobs.
func selectFeatures(ctx context.Context, jobs []job, outer int, settings Settings) (*Selection, error) {
	if settings.Selection == nil {
		return nil, nil
	}
	jobs, features := selectable(jobs)
	selection, bounds, count := Selection{Features: features}, settings.Selection, len(features)
	if err := bounds.checkFits(jobs); err != nil || count == 0 {
		return nil, err
	}
	f, err := newFitness(halt.On(ctx), jobs, outer, settings)
	if err != nil {
		return nil, err
	}
	problem := nsga.Problem{
		Bits: count, MinOnes: max(bounds.MinFeatures, 1), MaxOnes: min(cmp.Or(bounds.MaxFeatures, count), count),
		Evaluate: func(bits []byte) []float64 { return f.errors(ctx, selection.named(bits)) },
	}
	searchSeed := seed.Derive(settings.Seed, "selection", jobs[0].scored.scenarios[0].Name, strconv.Itoa(outer))
	search := nsga.Settings{Population: bounds.Population, Generations: bounds.Generations, Seed: searchSeed}
	return &selection, nsga.Minimise(ctx, problem, search, func(front []nsga.Individual) {
		selection.record(front)
		if settings.OnGeneration != nil {
			settings.OnGeneration(selection)
		}
	})
}

func (s *Selection) named(bits []byte) (names []string) {
	for i, bit := range bits {
		if bit == 1 {
			names = append(names, s.Features[i])
		}
	}
	return names
}

// record adds a generation, and leaves earlier copies of s as they are.
func (s *Selection) record(front []nsga.Individual) {
	candidates := make([]Candidate, len(front))
	s.LastFront = make([][]string, len(front))
	for i, member := range front {
		s.LastFront[i] = s.named(member.Bits)
		candidates[i] = Candidate{len(s.LastFront[i]), [4]float64(member.Objectives)}
	}
	best := slices.MinFunc(candidates, func(a, b Candidate) int {
		return cmp.Or(cmp.Compare(a.total(), b.total()), cmp.Compare(a.Count, b.Count))
	})
	s.Chosen = s.LastFront[slices.Index(candidates, best)]
	s.Fronts = append(slices.Clip(s.Fronts), candidates)
}
