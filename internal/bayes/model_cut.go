package bayes

import (
	"slices"
	"strings"
)

// CutWarning goes with every figure of a model that WasCut.
const CutWarning = "This graph's cycles were cut when it was imported, so it lacks some of the attacker's ways and its figures are wrong: " +
	"import its files again."

// WasCut reports whether an earlier release dropped arcs of the model to break its cycles.
func (m *Model) WasCut() bool {
	return slices.ContainsFunc(m.Notes, func(note string) bool { return strings.HasPrefix(note, "Cut to break a cycle") })
}
