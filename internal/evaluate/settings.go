// Package evaluate holds all that needs labels: it splits the data, trains and rates
// the sources, selects their features, puts faults on them, and judges decisions.
//
// Score runs the classifiers, which is the costly stage. One set of scores then
// serves every window, rule and criterion.
package evaluate

import (
	"cmp"
	"context"
	"slices"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/menu"
	"credence/internal/refusal"
)

// Split says which rows a model learns from before it scores others.
type Split string

// The splits. Each scores every row by a model that did not learn from it.
const (
	// SplitScenario learns from all the scenarios that are not held out with the scored one.
	SplitScenario Split = "scenario"
	// SplitTime cuts a scenario into nine consecutive periods, the same for all
	// sources, and deals them in turn into three folds. It is blocked
	// cross-validation, so a model also learns from later periods.
	SplitTime Split = "time"
	// SplitShuffle deals a scenario's rows into three folds at random. It
	// flatters: a packet's neighbours are among the rows learned from.
	SplitShuffle Split = "shuffle"
)

// Labels says where the truth comes from.
type Labels string

// The sources of labels.
const (
	LabelIntervals Labels = "intervals"
	LabelAlerts    Labels = "alerts"
)

// The values that each setting takes.
var (
	MethodChoices = slices.Concat(classify.Choices, menu.Options{{Value: detect.BaselineMethod, Label: "Baseline of normal operation"}})
	SplitChoices  = menu.Options{
		{Value: string(SplitScenario), Label: "Held-out scenarios"},
		{Value: string(SplitTime), Label: "Held-out periods of each scenario"},
		{Value: string(SplitShuffle), Label: "Shuffled rows (the paper's protocol)"},
	}
	LabelsChoices = menu.Options{
		{Value: string(LabelIntervals), Label: "Marked attacks"},
		{Value: string(LabelAlerts), Label: "DNP3 and ARP alerts"},
	}
)

// Settings configures Score.
type Settings struct {
	// Classifier is one of MethodChoices. A baseline takes only the scenario split, and none of the settings of classifiers.
	Classifier string
	// Outside, if set, stands for a Classifier that is the user's own. Only scoring needs it, and nothing can be trained with it.
	Outside      classify.Outside
	Parameters   classify.Settings
	Architecture detect.Architecture
	Split        Split
	Labels       Labels
	Seed         uint64
	// AloneUpTo is the most scenarios of which each is held out alone, or 0 for any number. More are held out in groups.
	AloneUpTo int
	// Features, if empty, is all of them.
	Features detect.FeatureSet
	// RateSources rates each source on the other scenarios, for the adaptive rule.
	// The splits within a scenario have no labels to spare, and rate nothing.
	RateSources bool
	// AlertSensor makes each alert log a source, unless alerts are the labels or
	// only physical features are read.
	AlertSensor bool
	// Selection, if set, narrows the features by NSGA-II.
	Selection *SelectionSettings
	// OnGeneration, if set, receives the selection so far after each generation.
	OnGeneration func(Selection)
	// Once, if set, may remember a scenario's scores under these settings, which Rehearse needs again for each other scenario.
	Once func(ctx context.Context, scenario string, score func(context.Context) ([]Scored, error)) ([]Scored, error)
}

// DefaultSettings returns a rated random forest per location, judged on held-out
// scenarios against the marked attacks.
func DefaultSettings() Settings {
	return Settings{
		Classifier: "rf", Architecture: detect.ByLocation, Split: SplitScenario, Labels: LabelIntervals,
		Features: detect.AllFeatures, RateSources: true, AloneUpTo: 15,
	}
}

// Validate refuses the first setting that cannot be used, but for the Parameters' ranges, which a spec checks.
func (s Settings) Validate() error {
	if layers := len(s.Parameters.Layers); layers > classify.MaxLayers {
		return refusal.Field("layers", "the number of hidden layers must be at most %d, and is %d", classify.MaxLayers, layers)
	}
	return cmp.Or(
		detect.ArchitectureChoices.Check("architecture", string(s.Architecture)),
		SplitChoices.Check("split", string(s.Split)),
		LabelsChoices.Check("labels", string(s.Labels)),
		detect.FeatureChoices.Check("features", string(cmp.Or(s.Features, detect.AllFeatures))),
		s.Selection.Validate(),
	)
}
