package fusion

import (
	"slices"

	"credence/internal/belief"
)

// Part is what one source adds to a window's decision.
type Part struct {
	SourceMean
	// Attack, Normal and Either are the source's masses, after any discounting.
	Attack float64 `json:"mass_attack" label:"Mass on attack"`
	Normal float64 `json:"mass_normal" label:"on normal"`
	Either float64 `json:"mass_either" label:"on either"`
	// Without the source, the others keep their reliabilities. If none is left, the window is undecided.
	ScoreWithout    float64  `json:"score_without" label:"Fused score without it"`
	DecisionWithout Decision `json:"decision_without" label:"Decision without it"`
}

// Explain returns each source's part in a window that was decided under the same settings,
// and the conflict among their masses after any discounting. It leaves the fuser's state as it is.
func (f *Fuser) Explain(w Window) (parts []Part, conflict float64) {
	masses := slices.Clone(f.massesOf(w.Sources))
	discount(masses, w.Sources)
	for i, mass := range masses {
		rest := Window{Sources: slices.Concat(w.Sources[:i], w.Sources[i+1:])}
		f.decide(&rest)
		parts = append(parts, Part{w.Sources[i], mass.Of(attackSet), mass.Of(normalSet), mass.Of(eitherSet), rest.Score, rest.Decision})
	}
	return parts, belief.Conflict(masses...)
}
