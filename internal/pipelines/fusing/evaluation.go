// Package fusing holds the experiments that fuse sensors' evidence.
package fusing

import (
	"context"
	"strings"
	"time"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/duration"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

// Evaluation is the fusion paper's chain, judged scenario by scenario.
var Evaluation = experiment.Define(experiment.Definition[spec, trial, result, detail]{
	Name: "fusion", Title: "Fusion evaluation", RunName: "Fusion on", Version: 4,
	About: "Trains a classifier for each sensor, fuses their evidence window by window with Dempster-Shafer rules, " +
		"and judges the decisions against the true attacks.",
	Defaults: defaultSpec,
	Choices:  evaluationChoices,
	Plan: func(ctx context.Context, env experiment.Env, s spec) (experiment.Plan[trial], error) {
		if err := s.checkSize(); err != nil {
			return experiment.Plan[trial]{}, err
		}
		return s.plan(ctx, env, s.scorings(), s.decidings())
	},
	Run: func(ctx context.Context, env experiment.Env, s spec, t trial) ([]result, detail, error) {
		return s.run(ctx, env, t, s.decidings())
	},
	Report: reportEvaluation, Design: evaluationDesign,
	Keep: map[string]func(view) (experiment.Keepsake, error){detectorOffer.ID: keepDetector},
})

var evaluationDesign = experiment.Design{
	Unit: "scenario", Units: []string{"scenario"}, Method: "rule", Advantages: []string{"trusted"}, Numbers: []string{"alarm_budget"},
	Apart: []experiment.Stratum{
		{Column: "data"}, {Column: "split", Usual: string(evaluate.SplitScenario)}, {Column: "labels", Usual: string(evaluate.LabelIntervals)},
		{Column: "method", Usual: fused}, {Column: "fault"},
	},
	Headline: "f1", Higher: []string{"f1", "precision", "recall", "accuracy"},
	Lower: []string{"wrong", "false_alarms_per_hour", "delay_s", "attacks_missed", "false_alarms", "false_positives", "false_negatives"},
	Data:  dataFields, Fixed: []string{"dataset"},
	Fingerprint: "judged", Settles: []string{"dataset", "data", "labels"},
	DataWith: map[string][]string{"faults": {"faulty", "fault_from", "fault_to"}},
	Labels: report.ValueLabels{
		"split": evaluate.SplitChoices, "labels": evaluate.LabelsChoices, "classifier": evaluate.MethodChoices,
		"architecture": detect.ArchitectureChoices, "features": detect.FeatureChoices, "selection": selectionChoices,
		"rule": fusion.RuleChoices, "criterion": fusion.CriterionChoices, "fault": evaluate.FaultChoices,
	},
}

var evaluationChoices = map[string]menu.Options{
	"labels": evaluate.LabelsChoices, "splits": evaluate.SplitChoices,
	"classifiers": evaluate.MethodChoices, "architectures": detect.ArchitectureChoices,
	"features": detect.FeatureChoices, "selections": selectionChoices,
	"input": inputChoices, "alert_sensor": alertSensorChoices, "faults": evaluate.FaultChoices,
	"rules": fusion.RuleChoices, "criteria": fusion.CriterionChoices, "masses": fusion.MassesChoices,
}

const noSelection, nsga2 = "none", "nsga2"

const automatic, on, off = "auto", "on", "off"

var alertSensorChoices = menu.Options{
	{Value: automatic, Label: "Yes, but not on the published tables"}, {Value: on, Label: "Yes"}, {Value: off, Label: "No"},
}

var inputChoices = menu.Options{
	{Value: string(testbed.Auto), Label: "Captures if there are any"},
	{Value: string(testbed.Captures), Label: "Captures"},
	{Value: string(testbed.Tables), Label: "Tables"},
}

var selectionChoices = menu.Options{{Value: noSelection, Label: "No selection"}, {Value: nsga2, Label: "NSGA-II"}}

type spec struct {
	experiment.Common
	Dataset experiment.Input `json:"dataset" shelf:"datasets" group:"Data" label:"Data set" help:"One that you imported, or a zip or folder with a manifest or in the published MiTM layout. Leave it empty for the simulated testbed."`
	Input   testbed.Input    `json:"input" group:"Data" label:"Input" help:"Captures carry far more signal than encoded tables."`
	Labels  evaluate.Labels  `json:"labels" group:"Data" label:"Labels" help:"What counts as a true attack."`
	Splits  []evaluate.Split `json:"splits" group:"Data" label:"Scored on" help:"Shuffled rows flatter: a packet's neighbours are in the training data."`

	tableSpec

	Classifiers   []string              `json:"classifiers" role:"classifier" group:"Sources" label:"Classifiers" help:"One model for each source. The baseline learns from the calm stretches alone."`
	Architectures []detect.Architecture `json:"architectures" group:"Sources" label:"Architectures" help:"A source is a location, or a location's cyber or physical features."`
	Features      []detect.FeatureSet   `json:"features" group:"Sources" label:"Features" help:"Cyber ones describe packets; physical ones, the process."`
	AlertSensor   string                `json:"alert_sensor" group:"Sources" label:"Alert logs as sensors" help:"Never where the labels come from the alerts."`
	Selections    []string              `json:"selections" group:"Sources" label:"Feature selection" help:"Chosen inside the training data. With both, the page compares them."`

	Rules    []string            `json:"rules" group:"Fusion" label:"Rules" help:"How the sources' masses are combined."`
	Criteria []fusion.Criterion  `json:"criteria" group:"Fusion" label:"Criteria" help:"The score for an attack that is held against the threshold."`
	Windows  []duration.Duration `json:"windows" group:"Fusion" label:"Windows" min:"10ms" max:"24h" help:"The length over which scores are averaged, such as 15s."`
	Budgets  []float64           `json:"false_alarms_per_hour" group:"Fusion" label:"False alarms an hour, at most" min:"0" max:"3600" optional:"true" help:"Sets the threshold from training data. Without it the threshold is fixed."`

	Trusted   []string             `json:"trusted" group:"More: faulty sensors" label:"Trusted sensors" optional:"true" help:"Locations that the adaptive rule never distrusts. Faults are then reported with and without that trust."`
	Faults    []evaluate.FaultKind `json:"faults" group:"More: faulty sensors" label:"Faults to try" optional:"true" help:"Each is put on the scored data only; no rule is told."`
	Faulty    []string             `json:"faulty" group:"More: faulty sensors" label:"Faulty sensors" optional:"true" help:"Such as router, or router+outstation for both at once. Without any, each in turn."`
	FaultFrom float64              `json:"fault_from" group:"More: faulty sensors" label:"The fault begins at" min:"0" max:"1" help:"A share of each scenario's time."`
	FaultTo   float64              `json:"fault_to" group:"More: faulty sensors" label:"The fault ends at" min:"0" max:"1" help:"A share of each scenario's time."`

	AloneUpTo    int           `json:"alone_up_to" group:"More fusion settings" label:"Most scenarios held out alone" min:"5" max:"100000" help:"More are held out in five groups, which is far quicker."`
	Threshold    float64       `json:"threshold" group:"More fusion settings" label:"Threshold" min:"0" max:"1" help:"A window is an attack if its score exceeds this; a tie is normal."`
	Masses       fusion.Masses `json:"masses" group:"More fusion settings" label:"Masses" help:"Non-dogmatic masses leave ε uncommitted."`
	Epsilon      float64       `json:"epsilon" group:"More fusion settings" label:"Ignorance (ε)" min:"0" max:"1" help:"The mass that each source leaves on “either”."`
	MaxConflict  float64       `json:"max_conflict" group:"More fusion settings" label:"Undecided above this conflict" min:"0" max:"1" help:"A window whose sources conflict more is left undecided; 1 never does."`
	MaxIgnorance float64       `json:"max_ignorance" group:"More fusion settings" label:"Undecided above this ignorance" min:"0" max:"1" help:"A window with more fused mass on “either” is left undecided; 1 never does."`

	classify.Settings
	Choose bool `json:"choose" group:"More classifier settings" label:"Choose for me" help:"Any setting here may list several values, which are all tried. This picks one instead, on each scenario's training data."`

	Population  int `json:"population" group:"More selection settings" label:"Population" min:"4" max:"1000" help:"Feature sets in each generation."`
	Generations int `json:"generations" group:"More selection settings" label:"Generations" min:"1" max:"1000" help:"Selection is judged under the first rule and window."`
	MinFeatures int `json:"min_features" group:"More selection settings" label:"Fewest features" min:"0" max:"16384" help:"0 sets no bound."`
	MaxFeatures int `json:"max_features" group:"More selection settings" label:"Most features" min:"0" max:"16384" help:"0 sets no bound."`
}

func defaultSpec() spec {
	scoring, fusing, selection := evaluate.DefaultSettings(), fusion.DefaultSettings(), evaluate.DefaultSelectionSettings()
	return spec{
		tableSpec: defaultTable(), Labels: scoring.Labels, Splits: []evaluate.Split{scoring.Split}, AloneUpTo: scoring.AloneUpTo,
		Classifiers: []string{scoring.Classifier}, Architectures: []detect.Architecture{scoring.Architecture},
		Features: []detect.FeatureSet{scoring.Features}, Selections: []string{noSelection},
		Rules: []string{fusing.Rule}, Criteria: []fusion.Criterion{fusing.Criterion},
		Windows: []duration.Duration{duration.Duration(fusing.Window)}, Budgets: []float64{},
		Masses: fusing.Masses, Epsilon: fusing.Epsilon, Threshold: fusing.Threshold, MaxConflict: fusing.MaxConflict, MaxIgnorance: fusing.MaxIgnorance,
		Input: testbed.Auto, AlertSensor: automatic, Trusted: []string{}, Faults: []evaluate.FaultKind{}, Faulty: []string{}, FaultTo: 1,
		Settings:   classify.DefaultSettings(),
		Population: selection.Population, Generations: selection.Generations,
	}
}

// vary returns every item with every value set.
func vary[T, V any](items []T, values []V, set func(*T, V)) (varied []T) {
	for _, item := range items {
		for _, value := range values {
			set(&item, value)
			varied = append(varied, item)
		}
	}
	return varied
}

func (s spec) checkSize() error {
	budgets, faults := max(1, len(s.Budgets)), max(1, len(s.Faults))*max(1, len(s.Faulty))
	if err := experiment.CheckSize(len(s.Classifiers), s.VariantCount()); err != nil {
		return err
	}
	return experiment.CheckSize(len(s.Windows), len(s.Rules), len(s.Criteria), budgets, faults, len(s.scorings()))
}

func (s spec) scorings() []scoring {
	all := vary([]scoring{{Labels: s.Labels}}, s.Splits, func(o *scoring, v evaluate.Split) { o.Split = v })
	all = vary(all, s.Selections, func(o *scoring, v string) { o.Selection = v })
	all = vary(all, s.Classifiers, func(o *scoring, v string) { o.Classifier = v })
	var tuned []scoring
	for _, o := range all {
		tuned = append(tuned, vary([]scoring{o}, s.Seeded(s.Trials(o.Classifier, s.Choose)), func(o *scoring, v string) { o.Settings = v })...)
	}
	all = vary(tuned, s.Architectures, func(o *scoring, v detect.Architecture) { o.Architecture = v })
	return distinct(vary(all, s.Features, func(o *scoring, v detect.FeatureSet) { o.Features = v }))
}

// distinct keeps one baseline for each kind of label, as the other settings are those of classifiers.
func distinct(scorings []scoring) []scoring {
	groups := lists.GroupBy(scorings, func(o scoring) scoring {
		if o.Classifier == detect.BaselineMethod {
			return o.asBaseline()
		}
		return o
	})
	return lists.Map(groups, func(alike lists.Group[scoring, scoring]) scoring { return alike.Key })
}

func (o scoring) asBaseline() scoring {
	return scoring{evaluate.SplitScenario, o.Labels, detect.BaselineMethod, detect.ByLocation, detect.AllFeatures, noSelection, ""}
}

func (s spec) decidings() []deciding {
	all := vary([]deciding{{Method: fused}}, s.Windows, func(o *deciding, v duration.Duration) { o.Window = time.Duration(v).Seconds() })
	all = vary(all, s.Rules, func(o *deciding, v string) { o.Rule = v })
	for i := range all {
		if all[i].Rule == fusion.Adaptive {
			all[i].Trusted = strings.Join(s.Trusted, together)
		}
	}
	all = vary(all, s.Criteria, func(o *deciding, v fusion.Criterion) { o.Criterion = v })
	if len(s.Budgets) == 0 {
		return all
	}
	return vary(all, s.Budgets, func(o *deciding, v float64) { o.Budget = tabular.Number(v) })
}
