package fusing

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"credence/internal/classify"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// scoring is what decides the sources' scores.
type scoring struct {
	Split        fusion.Split        `json:"split" label:"Split" role:"parameter"`
	Labels       fusion.Labels       `json:"labels" label:"Labels" role:"parameter"`
	Classifier   string              `json:"classifier" label:"Classifier" role:"parameter"`
	Architecture fusion.Architecture `json:"architecture" label:"Architecture" role:"parameter"`
	Features     fusion.FeatureSet   `json:"features" label:"Features" role:"parameter"`
	Selection    string              `json:"selection" label:"Selection" role:"parameter"`
}

// A trial scores one scenario once, for all of its rules, windows and criteria.
type trial struct {
	// Data is "simulated", "captures" or "tables", so that an exported table says which.
	Data     string `json:"data" label:"Data"`
	Scenario string `json:"scenario" label:"Scenario"`
	scoring
}

// The methods: a Dempster-Shafer rule, or something simpler to hold it against.
const fused, baseline = "fusion", "baseline"

// deciding is what turns scores into decisions.
type deciding struct {
	Method    string           `json:"method" label:"Method" role:"parameter"`
	Rule      string           `json:"rule" label:"Rule" role:"parameter"`
	Criterion fusion.Criterion `json:"criterion" label:"Criterion" role:"parameter"`
	Window    float64          `json:"window_s" label:"Window (s)" role:"parameter"`
	// Budget is the false alarms allowed an hour, or empty for a fixed threshold.
	Budget string           `json:"alarm_budget" label:"Alarm budget (/h)" role:"parameter"`
	Fault  fusion.FaultKind `json:"fault" label:"Fault" role:"parameter"`
	// Faulty and Trusted are locations joined by a plus sign.
	Faulty  string `json:"faulty" label:"Faulty" role:"parameter"`
	Trusted string `json:"trusted" label:"Trusted" role:"parameter"`
}

type result struct {
	deciding
	metrics
	Threshold float64 `json:"threshold" label:"Threshold"`
	Sensors   int     `json:"sensors" label:"Sensors"`
	// Distrusted joins the locations that the adaptive rule doubted in any window.
	Distrusted string `json:"distrusted" label:"Distrusted"`
}

func (s spec) scoreSettings(dataset *testbed.Dataset, of scoring) fusion.ScoreSettings {
	settings := fusion.DefaultScoreSettings()
	settings.Classifier, settings.Architecture, settings.Split = of.Classifier, of.Architecture, of.Split
	settings.Labels, settings.Features, settings.Seed = of.Labels, of.Features, seed.Derive(s.Seed, "scores")
	settings.Parameters = classify.Settings{
		MaxDepth: s.MaxDepth, Trees: s.Trees, Neighbours: s.Neighbours, C: s.C, Gamma: s.Gamma,
		SplitAtMean: s.SplitAtMean, Layers: s.Layers, Iterations: s.Iterations,
	}
	settings.RateSources = slices.Contains(s.Rules, adaptiveRule)
	// The published tables are judged as the paper and its baseline judge them.
	settings.AlertSensor = s.AlertSensor == on || s.AlertSensor == automatic && (!dataset.Published || dataset.Input != testbed.Tables)
	if of.Selection == nsga2 {
		settings.Selection = &fusion.SelectionSettings{
			Population: s.Population, Generations: s.Generations, MinFeatures: s.MinFeatures, MaxFeatures: s.MaxFeatures,
			Fuse: s.fuseSettings(s.decidings()[0]),
		}
	}
	return settings
}

func (s spec) fuseSettings(of deciding) fusion.FuseSettings {
	settings := fusion.DefaultFuseSettings()
	settings.Rule, settings.Criterion, settings.Window = of.Rule, of.Criterion, time.Duration(of.Window*float64(time.Second)+0.5)
	settings.Masses, settings.Epsilon, settings.Threshold = s.Masses, s.Epsilon, s.Threshold
	settings.MaxConflict, settings.MaxIgnorance = s.MaxConflict, s.MaxIgnorance
	settings.Trusted = locationsOf(of.Trusted)
	return settings
}

func (s spec) run(ctx context.Context, env experiment.Env, t trial, decidings []deciding) (results []result, scores fusion.Scores, err error) {
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return nil, scores, err
	}
	scoring := s.scoreSettings(dataset, t.scoring)
	scoring.OnGeneration = func(selection fusion.Selection) {
		experiment.Preview(env, fusion.Scores{Scenario: t.Scenario, Selection: &selection})
	}
	if scores, err = fusion.Score(ctx, dataset, t.Scenario, scoring); err != nil {
		return nil, scores, err
	}
	var rehearsal []fusion.Scores
	if len(s.Budgets) > 0 {
		if rehearsal, err = fusion.Rehearse(ctx, dataset, t.Scenario, scoring); err != nil {
			return nil, scores, err
		}
	}
	var baselines []result
	var compared []float64
	present := sensorsOf(scenarioNamed(dataset, t.Scenario), scores)
	decidings = slices.Clone(decidings)
	for i := range decidings {
		decidings[i].Trusted, _ = spelled(decidings[i].Trusted, fusion.Locations(dataset))
	}
	for _, deciding := range s.withFaults(decidings, present) {
		settings := s.fuseSettings(deciding)
		if !slices.Contains(compared, deciding.Window) {
			compared = append(compared, deciding.Window)
			if baselines, err = appendBaselines(baselines, scores, settings); err != nil {
				return nil, scores, err
			}
		}
		if budget, err := strconv.ParseFloat(deciding.Budget, 64); err == nil {
			if settings.Threshold, err = fusion.OperatingPoint(rehearsal, settings, budget); err != nil {
				return nil, scores, err
			}
		}
		windows, err := fusion.Fuse(s.inject(scores, deciding), settings)
		if err != nil {
			return nil, scores, err
		}
		results = append(results, result{
			deciding: deciding, metrics: judge(windows, settings.Window), Threshold: settings.Threshold, Distrusted: distrustedIn(windows, deciding),
		})
	}
	results = append(results, baselines...)
	for i := range results {
		results[i].Sensors = len(present)
	}
	return results, scores, ctx.Err()
}

func appendBaselines(results []result, scores fusion.Scores, settings fusion.FuseSettings) ([]result, error) {
	baselines, err := fusion.Baselines(scores, settings)
	for _, b := range baselines {
		results = append(results, result{
			deciding: deciding{Method: baseline, Rule: b.Name, Window: settings.Window.Seconds()}, metrics: judge(b.Windows, settings.Window), Threshold: math.NaN(),
		})
	}
	return results, err
}

// replay is a stored result's windows, fused again from its trial's scores.
type replay struct {
	fusion.Scores
	settings fusion.FuseSettings
	windows  []fusion.Window
	// unlabelled data has no wrong decisions.
	unlabelled bool
}

func (s spec) replay(scores fusion.Scores, of result) (r replay, err error) {
	r = replay{Scores: s.inject(scores, of.deciding), settings: s.fuseSettings(of.deciding)}
	r.settings.Threshold = of.Threshold
	r.windows, err = fusion.Fuse(r.Scores, r.settings)
	return r, err
}
