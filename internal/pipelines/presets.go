package pipelines

import (
	"credence/examples"
	"credence/internal/pipelines/experiment"
)

// Preset is an example spec that the home page offers.
type Preset struct {
	// ID is the name of its file in examples/, without ".json".
	ID, About string
}

// Presets lists the presets, in the order in which to offer them.
var Presets = []Preset{
	{"learning-sweep", "Generate attack graphs, sample alerts from them, and see which learner recovers the graph best."},
	{"fusion", "Detect man-in-the-middle attacks on a simulated DNP3 testbed by fusing three sensors under three rules."},
	{"noisy-alerts", "Add false and missed alerts, at rates that no learner is told, and see which still finds the graph."},
	{"paper-learning", "Figures 3 to 5 and Table I under the authors' protocol, with their figures beside ours and a verdict on each claim."},
	{"paper-learning-fair", "The same grid with no true order and no oracle, and with Credence's own learner beside the paper's four."},
}

// Spec returns a fresh copy of the preset's spec.
func (p Preset) Spec() (experiment.Spec, error) {
	file, err := examples.Files.ReadFile(p.ID + ".json")
	if err != nil {
		return nil, err
	}
	return Restore(file)
}
