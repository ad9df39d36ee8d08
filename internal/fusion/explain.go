package fusion

import "slices"

// Explanation shows what each source adds to a window's decision.
type Explanation struct {
	Sources []SourceExplanation
	// Conflict is that among the sources' masses, after any discounting.
	Conflict float64
}

// SourceExplanation is one source's part in a window.
type SourceExplanation struct {
	SourceMean
	// Attack, Normal and Either are the source's masses, after any discounting.
	Attack, Normal, Either float64
	// Without is the verdict without the source; undecided if no other is left.
	// The others keep their reliabilities.
	Without Verdict
}

// Explain explains a window that was decided under the same settings.
func Explain(w Window, settings Settings) (e Explanation, err error) {
	f, err := NewFuser(settings, State{})
	if err != nil {
		return e, err
	}
	masses, err := f.massesOf(w.Sources)
	if err != nil {
		return e, err
	}
	discount(masses, w.Sources)
	for i, mass := range masses {
		e.Sources = append(e.Sources, SourceExplanation{w.Sources[i], mass.Of(attackSet), mass.Of(normalSet), mass.Of(eitherSet), Verdict{}})
	}
	e.Conflict, err = conflictAmong(masses)
	for i := 0; i < len(e.Sources) && err == nil; i++ {
		rest := Window{Sources: slices.Concat(w.Sources[:i], w.Sources[i+1:])}
		err = f.decide(&rest)
		e.Sources[i].Without = rest.Verdict
	}
	return e, err
}
