package pipelines

import (
	"credence/examples"
	"credence/internal/experiment"
)

// Preset is an example spec that the home page offers.
type Preset struct {
	// ID is the name of its file in examples/, without ".json".
	ID, About string
	// NeedsData sends the user to the form first.
	NeedsData bool
}

// Presets lists the presets, in the order in which to offer them.
var Presets = []Preset{
	{ID: "triage", About: "Fuse three simulated weeks of alerts from three sensors into a few incidents, without labels."},
	{ID: "alert-logs", About: "Find the chains of attack among the routine alerts of a simulated month at a utility."},
	{ID: "baseline", About: "Learn a simulated DNP3 testbed's normal traffic, and then apply the detector to another day."},
	{ID: "learning-sweep", About: "Generate attack graphs, sample alerts from them, and see which learner recovers the graph best."},
	{ID: "fusion", About: "Detect man-in-the-middle attacks on a simulated DNP3 testbed by fusing three sensors under four rules."},
	{ID: "lying-sensors", About: "Silence, jam or invert one sensor, or two of the three, and see which rule still tells the truth."},
	{ID: "noisy-alerts", About: "Add false and missed alerts, at rates that no learner is told, and see which still finds the graph."},
	{ID: "rough-alerts", About: "Make sensors uneven, attacks rare and some hours busy, and see where each learner breaks and whether its confidence holds."},
	{ID: "paper-learning", About: "Figures 3 to 5 and Table I under the authors' protocol, with their figures beside ours and a verdict on each claim."},
	{ID: "paper-learning-fair", About: "The same grid with no true order and no oracle, and with Credence's own learner beside the paper's four."},
	{ID: "feature-selection", About: "Watch NSGA-II move the Pareto front, and see whether fewer features detect better on scenarios that it never saw."},
	{ID: "paper-fusion", NeedsData: true,
		About: "Table 1 and Figures 4 to 9 on the published tables, under the paper's protocol and on held-out scenarios, with a verdict on each claim."},
}

// Spec returns a fresh copy of the preset's spec.
func (p Preset) Spec() (experiment.Spec, error) {
	file, err := examples.Files.ReadFile(p.ID + ".json")
	if err != nil {
		return nil, err
	}
	return Restore(file)
}
