// Package fusion detects attacks by fusing the evidence of several sensors, as
// the IDEA-I paper describes.
//
// Score runs the classifiers, which is the costly stage. Fuse turns one set of
// scores into decisions under any window, rule and criterion, and Tally judges
// the decisions.
package fusion

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"credence/internal/belief"
	"credence/internal/classify"
	"credence/internal/menu"
	"credence/internal/testbed"
)

// Architecture says what counts as one source of evidence.
type Architecture string

// The architectures.
const (
	ByLocation          Architecture = "fl"
	ByLocationAndDomain Architecture = "fld"
)

// Split says which rows a model learns from before it scores others.
type Split string

// The splits. Each scores every row by a model that did not learn from it.
const (
	// SplitScenario learns from all the other scenarios.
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

// Masses says how a score becomes a mass function.
type Masses string

// The mass functions of the paper's Eq. 2 and Eq. 1.
const (
	NonDogmatic Masses = "non-dogmatic"
	Dogmatic    Masses = "dogmatic"
)

// Criterion says which score for an attack is drawn from the fused mass.
type Criterion string

// The criteria of the paper's Eq. 12.
const (
	Pignistic    Criterion = "pignistic"
	Belief       Criterion = "belief"
	Plausibility Criterion = "plausibility"
	// GBT takes the fused plausibilities as likelihoods in the generalised
	// Bayesian theorem, and scores the pignistic probability of the result.
	GBT Criterion = "gbt"
)

// FeatureSet says which domains the classifiers read.
type FeatureSet string

// The sets of features.
const (
	AllFeatures      FeatureSet = "all"
	CyberFeatures               = FeatureSet(testbed.Cyber)
	PhysicalFeatures            = FeatureSet(testbed.Physical)
)

// The values that each setting takes.
var (
	ClassifierChoices   = menu.Of(classify.Classifiers(), func(c classify.Classifier) menu.Option { return menu.Option{Value: c.Name, Label: c.Title} })
	RuleChoices         = append(menu.Options{{Value: Adaptive, Label: "Adaptive discounting"}}, menu.Of(belief.Rules(), func(r belief.Rule) menu.Option { return menu.Option{Value: r.Name, Label: r.Title} })...)
	CriterionChoices    = menu.Of(criteria, func(c criterion) menu.Option { return c.Option })
	ArchitectureChoices = menu.Options{
		{Value: string(ByLocation), Label: "By location"},
		{Value: string(ByLocationAndDomain), Label: "By location and domain"},
	}
	FeatureChoices = menu.Options{
		{Value: string(AllFeatures), Label: "Cyber and physical"},
		{Value: string(CyberFeatures), Label: "Cyber only"},
		{Value: string(PhysicalFeatures), Label: "Physical only"},
	}
	SplitChoices = menu.Options{
		{Value: string(SplitScenario), Label: "Held-out scenarios"},
		{Value: string(SplitTime), Label: "Held-out periods of each scenario"},
		{Value: string(SplitShuffle), Label: "Shuffled rows (the paper's protocol)"},
	}
	LabelsChoices = menu.Options{
		{Value: string(LabelIntervals), Label: "Marked attacks"},
		{Value: string(LabelAlerts), Label: "DNP3 and ARP alerts"},
	}
	MassesChoices = menu.Options{
		{Value: string(NonDogmatic), Label: "Non-dogmatic"},
		{Value: string(Dogmatic), Label: "Dogmatic"},
	}
)

// SettingError reports a setting that cannot be used.
type SettingError struct {
	// Field is the setting's name in JSON.
	Field  string
	Reason string
}

func (e *SettingError) Error() string { return e.Field + ": " + e.Reason }

func checkChoice(c menu.Options, field, name string) error {
	if names := c.Values(); !slices.Contains(names, name) {
		return &SettingError{field, fmt.Sprintf("%q is not one of %s", name, strings.Join(names, ", "))}
	}
	return nil
}

func checkProbability(field string, p float64) error {
	if !isProbability(p) {
		return &SettingError{field, fmt.Sprintf("must be from 0 to 1, and is %g", p)}
	}
	return nil
}

// ScoreSettings configures Score.
type ScoreSettings struct {
	Classifier   string            `json:"classifier"`
	Parameters   classify.Settings `json:"parameters"`
	Architecture Architecture      `json:"architecture"`
	Split        Split             `json:"split"`
	Labels       Labels            `json:"labels"`
	Seed         uint64            `json:"seed"`
	// Features, if empty, is AllFeatures.
	Features FeatureSet `json:"features"`
	// RateSources rates each source on the other scenarios, for the adaptive rule.
	// The splits within a scenario have no labels to spare, and rate nothing.
	RateSources bool `json:"rate_sources"`
	// AlertSensor makes each alert log a source, unless alerts are the labels or
	// only physical features are read.
	AlertSensor bool `json:"alert_sensor"`
	// Selection, if set, narrows the features by NSGA-II.
	Selection *SelectionSettings `json:"selection,omitempty"`
	// OnGeneration, if set, receives the selection so far after each generation.
	OnGeneration func(Selection) `json:"-"`
}

// DefaultScoreSettings returns a rated random forest per location, judged on held-out
// scenarios against the marked attacks.
func DefaultScoreSettings() ScoreSettings {
	return ScoreSettings{Classifier: "rf", Architecture: ByLocation, Split: SplitScenario, Labels: LabelIntervals, Features: AllFeatures, RateSources: true}
}

// Validate returns a *SettingError for the first setting that cannot be used.
func (s ScoreSettings) Validate() error {
	if err := s.Parameters.Validate(); err != nil {
		return &SettingError{"parameters", err.Error()}
	}
	return cmp.Or(
		checkChoice(ClassifierChoices, "classifier", s.Classifier),
		checkChoice(ArchitectureChoices, "architecture", string(s.Architecture)),
		checkChoice(SplitChoices, "split", string(s.Split)),
		checkChoice(LabelsChoices, "labels", string(s.Labels)),
		checkChoice(FeatureChoices, "features", string(cmp.Or(s.Features, AllFeatures))),
		s.Selection.Validate(),
	)
}

// FuseSettings configures Fuse.
type FuseSettings struct {
	Window time.Duration `json:"window"`
	Rule   string        `json:"rule"`
	Masses Masses        `json:"masses"`
	// Epsilon is the mass that a non-dogmatic source leaves uncommitted.
	Epsilon   float64   `json:"epsilon"`
	Criterion Criterion `json:"criterion"`
	// Threshold is what the criterion's score must exceed to call an attack.
	Threshold float64 `json:"threshold"`
	// A window whose Conflict or Ignorance exceeds these is undecided; 1 is no limit.
	MaxConflict  float64 `json:"max_conflict"`
	MaxIgnorance float64 `json:"max_ignorance"`
	// Trusted lists locations that the adaptive rule never doubts, and judges the
	// others by.
	Trusted []string `json:"trusted,omitempty"`
}

// DefaultFuseSettings returns the adaptive rule on the paper's 15 s windows and
// non-dogmatic masses.
func DefaultFuseSettings() FuseSettings {
	return FuseSettings{
		Window: 15 * time.Second, Rule: Adaptive, Masses: NonDogmatic,
		Epsilon: 0.1, Criterion: Pignistic, Threshold: 0.5, MaxConflict: 1, MaxIgnorance: 1,
	}
}

// Validate returns a *SettingError for the first setting that cannot be used.
func (s FuseSettings) Validate() error {
	rule, _ := belief.Lookup(s.Rule)
	epsilonFits := 0 < s.Epsilon && s.Epsilon < 1
	switch {
	case s.Window <= 0:
		return &SettingError{"window", fmt.Sprintf("must be longer than 0s, and is %v", s.Window)}
	case s.Masses == Dogmatic && rule.NonDogmatic:
		return &SettingError{"masses", fmt.Sprintf("the %s rule needs non-dogmatic masses", rule.Name)}
	case s.Masses == NonDogmatic && !epsilonFits:
		return &SettingError{"epsilon", fmt.Sprintf("must be above 0 and below 1, and is %g", s.Epsilon)}
	}
	return cmp.Or(
		checkProbability("threshold", s.Threshold),
		checkProbability("max_conflict", s.MaxConflict),
		checkProbability("max_ignorance", s.MaxIgnorance),
		checkChoice(RuleChoices, "rule", s.Rule),
		checkChoice(MassesChoices, "masses", string(s.Masses)),
		checkChoice(CriterionChoices, "criterion", string(s.Criterion)),
	)
}
