// Package fusing holds the experiments that fuse sensors' evidence.
package fusing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"credence/internal/fusion"
	"credence/internal/memo"
	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
	"credence/internal/seed"
	"credence/internal/testbed"
	"credence/internal/testbed/simulate"
)

// Evaluation is the fusion paper's chain, judged scenario by scenario.
var Evaluation = experiment.Define(experiment.Definition[spec, trial, result, fusion.Scores]{
	Name: "fusion", Title: "Fusion evaluation", Version: 1,
	About: "Trains a classifier for each sensor, fuses their evidence window by window with Dempster-Shafer rules, and judges the decisions against the true attacks.",
	Defaults: func() spec {
		scoring, fusing := fusion.DefaultScoreSettings(), fusion.DefaultFuseSettings()
		return spec{
			Labels: scoring.Labels, Splits: []fusion.Split{scoring.Split},
			Classifiers: []string{scoring.Classifier}, Architectures: []fusion.Architecture{scoring.Architecture},
			Rules: []string{fusing.Rule}, Windows: []experiment.Duration{experiment.Duration(fusing.Window)},
			Masses: fusing.Masses, Epsilon: fusing.Epsilon, Threshold: fusing.Threshold,
		}
	},
	Choices: map[string][]experiment.Choice{
		"labels": choices(fusion.LabelsChoices), "splits": choices(fusion.SplitChoices),
		"classifiers": choices(fusion.ClassifierChoices), "architectures": choices(fusion.ArchitectureChoices),
		"rules": choices(fusion.RuleChoices), "masses": choices(fusion.MassesChoices),
	},
	Plan: plan, Run: run, Report: reportEvaluation,
})

type spec struct {
	experiment.Common
	Dataset       experiment.Input      `json:"dataset" group:"Data" label:"Data set" help:"A zip or folder in the published layout of the MiTM data set. Leave it empty for the simulated testbed."`
	Labels        fusion.Labels         `json:"labels" group:"Data" label:"Labels" help:"What counts as a true attack."`
	Splits        []fusion.Split        `json:"splits" group:"Data" label:"Scored on" help:"Shuffled rows flatter: a packet's neighbours are in the training data."`
	Classifiers   []string              `json:"classifiers" group:"Sources" label:"Classifiers" help:"One model for each source."`
	Architectures []fusion.Architecture `json:"architectures" group:"Sources" label:"Architectures" help:"A source is a location, or a location's cyber or physical features."`
	Rules         []string              `json:"rules" group:"Fusion" label:"Rules" help:"How the sources' masses are combined."`
	Windows       []experiment.Duration `json:"windows" group:"Fusion" label:"Windows" min:"10ms" max:"24h" help:"Lengths over which scores are averaged, such as 5s, 15s."`
	Masses        fusion.Masses         `json:"masses" group:"More fusion settings" label:"Masses" help:"Non-dogmatic masses leave ε uncommitted."`
	Epsilon       float64               `json:"epsilon" group:"More fusion settings" label:"Ignorance (ε)" min:"0" max:"1" help:"The mass that each source leaves on “either”."`
	Threshold     float64               `json:"threshold" group:"More fusion settings" label:"Threshold" min:"0" max:"1" help:"A window is an attack if its score exceeds this; a tie is normal."`
}

// scoring is what decides the sources' scores.
type scoring struct {
	Split        fusion.Split        `json:"split" label:"Split" role:"parameter"`
	Classifier   string              `json:"classifier" label:"Classifier" role:"parameter"`
	Architecture fusion.Architecture `json:"architecture" label:"Architecture" role:"parameter"`
}

// A trial scores one scenario once, for all of its rules and windows.
type trial struct {
	// Data is "simulated" or "recorded", so that an exported table says which.
	Data     string `json:"data" label:"Data"`
	Scenario string `json:"scenario" label:"Scenario"`
	scoring
}

// deciding is what turns scores into decisions.
type deciding struct {
	Rule   string  `json:"rule" label:"Rule" role:"parameter"`
	Window float64 `json:"window_s" label:"Window (s)" role:"parameter"`
}

type result struct {
	deciding
	metrics
}

func choices(from fusion.Choices) []experiment.Choice {
	converted := make([]experiment.Choice, len(from))
	for i, choice := range from {
		converted[i] = experiment.Choice{Value: choice.Name, Label: choice.Title}
	}
	return converted
}

func (s spec) scorings() (all []scoring) {
	for _, split := range s.Splits {
		for _, classifier := range s.Classifiers {
			for _, architecture := range s.Architectures {
				all = append(all, scoring{split, classifier, architecture})
			}
		}
	}
	return all
}

func (s spec) decidings() (all []deciding) {
	for _, window := range s.Windows {
		for _, rule := range s.Rules {
			all = append(all, deciding{rule, time.Duration(window).Seconds()})
		}
	}
	return all
}

func (s spec) scoreSettings(of scoring) fusion.ScoreSettings {
	settings := fusion.DefaultScoreSettings()
	settings.Classifier, settings.Architecture, settings.Split = of.Classifier, of.Architecture, of.Split
	settings.Labels, settings.Seed = s.Labels, seed.Derive(s.Seed, "scores")
	return settings
}

func (s spec) fuseSettings(of deciding) fusion.FuseSettings {
	settings := fusion.DefaultFuseSettings()
	settings.Rule, settings.Window = of.Rule, time.Duration(of.Window*float64(time.Second)+0.5)
	settings.Masses, settings.Epsilon, settings.Threshold = s.Masses, s.Epsilon, s.Threshold
	return settings
}

var datasets = memo.New[*testbed.Dataset](4)

// dataset loads the spec's data once for all of its trials.
func (s spec) dataset(ctx context.Context, env experiment.Env) (*testbed.Dataset, error) {
	if !s.Dataset.Given() {
		return datasets.Get(ctx, fmt.Sprint("\x00simulated ", s.Seed), func(context.Context) (*testbed.Dataset, error) {
			return simulate.Testbed(seed.Derive(s.Seed, "testbed")), nil
		})
	}
	return datasets.Get(ctx, s.Dataset.String(), func(ctx context.Context) (*testbed.Dataset, error) {
		path, err := env.Path(ctx, s.Dataset)
		if err != nil {
			return nil, err
		}
		return testbed.Open(ctx, path)
	})
}

func plan(ctx context.Context, env experiment.Env, s spec) (plan experiment.Plan[trial], err error) {
	for _, deciding := range s.decidings() {
		if bad, ok := errors.AsType[*fusion.SettingError](s.fuseSettings(deciding).Validate()); ok {
			return plan, experiment.Invalid(bad.Field, "%s", bad.Reason)
		}
	}
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return plan, experiment.Invalid("dataset", "%s: %v", s.Dataset.Name, err)
	}
	if err := experiment.CheckSize(len(s.scorings()), len(dataset.Scenarios)); err != nil {
		return plan, err
	}
	data := "recorded"
	if plan.Simulated = dataset.Simulated; plan.Simulated {
		data = simulatedData
	}
	var allSkipped []fusion.Skipped
	for _, scoring := range s.scorings() {
		scenarios, skipped, err := fusion.Scorable(dataset, s.scoreSettings(scoring))
		if err != nil {
			return plan, experiment.Invalid("dataset", "%v", err)
		}
		for _, scenario := range scenarios {
			plan.Trials = append(plan.Trials, trial{data, scenario, scoring})
		}
		for _, skip := range skipped {
			if !slices.Contains(allSkipped, skip) {
				allSkipped = append(allSkipped, skip)
			}
		}
	}
	for _, group := range report.GroupBy(allSkipped, func(s fusion.Skipped) string { return s.Reason }) {
		var names []string
		for _, skip := range group.Items {
			names = append(names, skip.Scenario)
		}
		plan.Notes = append(plan.Notes, fmt.Sprintf("Skipped (%s): %s.", group.Key, strings.Join(names, ", ")))
	}
	return plan, nil
}

func run(ctx context.Context, env experiment.Env, s spec, t trial) (results []result, scores fusion.Scores, err error) {
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return nil, scores, err
	}
	if scores, err = fusion.Score(ctx, dataset, t.Scenario, s.scoreSettings(t.scoring)); err != nil {
		return nil, scores, err
	}
	for _, deciding := range s.decidings() {
		windows, err := fusion.Fuse(scores, s.fuseSettings(deciding))
		if err != nil {
			return nil, scores, err
		}
		results = append(results, result{deciding, metricsOf(fusion.Tally(windows))})
	}
	return results, scores, nil
}
