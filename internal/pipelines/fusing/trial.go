package fusing

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/tabular"
	"credence/internal/testbed"
)

// scoring is what decides the sources' scores.
type scoring struct {
	Split        evaluate.Split      `json:"split" label:"Split" role:"parameter"`
	Labels       evaluate.Labels     `json:"labels" label:"Labels" role:"parameter"`
	Classifier   string              `json:"classifier" label:"Classifier" role:"parameter"`
	Architecture detect.Architecture `json:"architecture" label:"Architecture" role:"parameter"`
	Features     detect.FeatureSet   `json:"features" label:"Features" role:"parameter"`
	Selection    string              `json:"selection" label:"Selection" role:"parameter"`
	// Settings holds a value of each that the spec lists for the classifier, or starts with experiment.Chosen.
	Settings string `json:"settings,omitempty" label:"Settings" role:"parameter"`
}

// A trial scores one scenario once, for all of its rules, windows and criteria.
type trial struct {
	// Data is "simulated", "captures" or "tables", so that an exported table says which.
	Data     string `json:"data" label:"Data"`
	Scenario string `json:"scenario" label:"Scenario"`
	// Group names the first of the scenarios that are held out together, unless this one is alone.
	Group string `json:"group,omitempty"`
	scoring
	experiment.Own
}

// The methods: a Dempster-Shafer rule, or something simpler to hold it against.
const fused, unfused = "fusion", "baseline"

// deciding is what turns scores into decisions.
type deciding struct {
	Method    string           `json:"method" label:"Method" role:"parameter"`
	Rule      string           `json:"rule" label:"Rule" role:"parameter"`
	Criterion fusion.Criterion `json:"criterion" label:"Criterion" role:"parameter"`
	Window    float64          `json:"window_s" label:"Window (s)" role:"parameter"`
	// Budget is the false alarms allowed an hour, or empty for a fixed threshold.
	Budget tabular.Cell       `json:"alarm_budget" label:"Alarm budget (/h)" role:"parameter"`
	Fault  evaluate.FaultKind `json:"fault" label:"Fault" role:"parameter"`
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
	// Chosen holds the settings, if the trial chose them.
	Chosen string `json:"chosen" label:"Chosen settings"`
	// Judged is the fingerprint of the windows and their true labels.
	Judged string `json:"judged" label:"Judged on"`
}

func (s spec) scoreSettings(dataset *testbed.Dataset, of scoring) evaluate.Settings {
	settings := evaluate.Settings{
		Classifier: of.Classifier, Parameters: s.Settings, Architecture: of.Architecture, Split: of.Split, Labels: of.Labels, Features: of.Features,
		Seed: seed.Derive(s.Seed, "scores"), RateSources: slices.Contains(s.Rules, fusion.Adaptive), AloneUpTo: s.AloneUpTo,
	}
	// The published tables are judged as the paper and its baseline judge them.
	settings.AlertSensor = s.AlertSensor == on || s.AlertSensor == automatic && (!dataset.Published || dataset.Input != testbed.Tables)
	if of.Selection == nsga2 {
		settings.Selection = &evaluate.SelectionSettings{
			Population: s.Population, Generations: s.Generations, MinFeatures: s.MinFeatures, MaxFeatures: s.MaxFeatures,
			Fuse: s.fuseSettings(byRow(dataset, s.decidings())[0]),
		}
	}
	return settings
}

func (s spec) fuseSettings(of deciding) fusion.Settings {
	window := cmp.Or(time.Duration(of.Window*float64(time.Second)+0.5), testbed.RowStep)
	return fusion.Settings{
		Rule: of.Rule, Criterion: of.Criterion, Window: window, Trusted: locationsOf(of.Trusted),
		Masses: s.Masses, Epsilon: s.Epsilon, Threshold: s.Threshold, MaxConflict: s.MaxConflict, MaxIgnorance: s.MaxIgnorance,
	}
}

func (s spec) run(ctx context.Context, env experiment.Env, t trial, decidings []deciding) (results []result, d detail, err error) {
	defer halt.Catch(&err)
	s = s.under(t.scoring)
	dataset := halt.Must(s.dataset(ctx, env))
	decidings, d.Untimed = byRow(dataset, decidings), dataset.Untimed()
	held := halt.Must(s.holdOutOnce(ctx, env, dataset, t, decidings))
	scored := held.Of(t.Scenario)
	baselines, present := s.baselines(ctx, scored, decidings), lists.Where(held.locations, scored.Hears)
	d.store(scored)
	results = append(s.decide(ctx, &d, held.thresholds, s.withFaults(held.decidings, present)), baselines...)
	for i := range results {
		if results[i].Sensors = len(present); t.chooses() {
			results[i].Chosen = held.variant
		}
	}
	return timeless(dataset, results), d, nil
}

// decide judges each way to decide.
func (s spec) decide(ctx context.Context, d *detail, thresholds map[deciding]float64, decidings []deciding) (results []result) {
	for _, deciding := range decidings {
		r := result{deciding: deciding, Threshold: s.Threshold}
		if !r.Budget.IsEmpty() {
			r.Threshold = thresholds[deciding.healthy()]
		}
		found := s.replay(d, r).record(ctx)
		if r.metrics, r.Judged = judge(found.Tally), found.Fingerprint(); r.Rule == fusion.Adaptive {
			r.Distrusted = cmp.Or(strings.Join(found.distrusted, together), nobody)
		}
		results = append(results, r)
	}
	return results
}

// baselines judges the simpler methods at each length of window.
func (s spec) baselines(ctx context.Context, scored evaluate.Scored, decidings []deciding) (results []result) {
	for _, length := range s.lengths(decidings) {
		for _, b := range halt.Must(evaluate.Baselines(ctx, scored, length)) {
			simpler := deciding{Method: unfused, Rule: b.Name, Window: length.Seconds()}
			results = append(results, result{deciding: simpler, metrics: judge(b.Tally), Threshold: math.NaN(), Judged: b.Fingerprint()})
		}
	}
	return results
}

// lengths returns each length of window once.
func (s spec) lengths(decidings []deciding) (lengths []time.Duration) {
	for _, d := range decidings {
		if length := s.fuseSettings(d).Window; !slices.Contains(lengths, length) {
			lengths = append(lengths, length)
		}
	}
	return lengths
}
