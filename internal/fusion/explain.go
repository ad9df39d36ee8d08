package fusion

import "credence/internal/belief"

// Explanation shows what each source adds to a window's decision.
type Explanation struct {
	Sources []SourceExplanation `json:"sources"`
	// Conflict is that among the sources' masses, after any discounting.
	Conflict float64 `json:"conflict"`
}

// SourceExplanation is one source's part in a window.
type SourceExplanation struct {
	Name  string  `json:"name"`
	Score float64 `json:"score"`
	// Attack, Normal and Either are the source's masses, after any discounting.
	Attack float64 `json:"attack"`
	Normal float64 `json:"normal"`
	Either float64 `json:"either"`
	// Without is the window fused without the source; undecided if no other is left.
	// The others keep their reliabilities.
	Without Window `json:"without"`
}

// Explain explains a window that Fuse returned under the same settings.
func Explain(w Window, settings FuseSettings) (Explanation, error) {
	if err := settings.Validate(); err != nil {
		return Explanation{}, err
	}
	d := newDecider(settings)
	var explanation Explanation
	var masses []belief.Mass
	for i, source := range w.Sources {
		mass, err := massOf(source.Score, d.Epsilon)
		if err != nil {
			return Explanation{}, err
		}
		mass = source.discount(mass)
		masses = append(masses, mass)
		rest := w.withSources(without(w.Sources, i))
		if err := d.decide(&rest); err != nil {
			return Explanation{}, err
		}
		explanation.Sources = append(explanation.Sources, SourceExplanation{
			source.Name, source.Score, mass.Of(attackSet), mass.Of(normalSet), mass.Of(eitherSet), rest,
		})
	}
	var err error
	if len(masses) > 0 {
		explanation.Conflict, err = belief.Conflict(masses...)
	}
	return explanation, err
}
