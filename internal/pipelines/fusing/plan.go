package fusing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/fusion"
	"credence/internal/memo"
	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/report"
	"credence/internal/seed"
	"credence/internal/testbed"
	"credence/internal/testbed/simulate"
)

var datasets = memo.New[*testbed.Dataset](4)

// dataset loads the spec's data once for all of its trials.
func (s spec) dataset(ctx context.Context, env experiment.Env) (*testbed.Dataset, error) {
	return loadDataset(ctx, env, s.Dataset, s.Input, s.Seed)
}

// loadDataset reads a data set or, without one, simulates it from the seed.
func loadDataset(ctx context.Context, env experiment.Env, file experiment.Input, input testbed.Input, runSeed uint64) (*testbed.Dataset, error) {
	if !file.Given() {
		return datasets.Get(ctx, fmt.Sprint("simulated ", runSeed), func(context.Context) (*testbed.Dataset, error) {
			return simulate.Testbed(seed.Derive(runSeed, "testbed")), nil
		})
	}
	dataset, err := datasets.Get(ctx, fmt.Sprint(input, " ", file), func(ctx context.Context) (*testbed.Dataset, error) {
		path, err := env.Path(ctx, file)
		if err != nil {
			return nil, err
		}
		return testbed.Open(ctx, path, testbed.Options{Input: input, Locate: env.Locate, Progress: env.Reading})
	})
	if err != nil {
		return nil, experiment.Invalid("dataset", "%s: %v", file.Name, err)
	}
	return dataset, nil
}

// notesOn tells what loading found, and which scenarios are left out and why.
func notesOn(dataset *testbed.Dataset, skipped []fusion.Skipped) (notes []string) {
	for _, skip := range dataset.Skipped {
		skipped = append(skipped, fusion.Skipped{Scenario: skip.Scenario, Reason: skip.Reason})
	}
	for _, group := range report.GroupBy(skipped, func(s fusion.Skipped) string { return s.Reason }) {
		var names []string
		for _, skip := range group.Items {
			names = append(names, skip.Scenario)
		}
		notes = append(notes, fmt.Sprintf("Skipped (%s): %s.", group.Key, strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")))
	}
	return append(notes, dataset.Notes...)
}

// dataOf returns what a result's Data column says.
func dataOf(dataset *testbed.Dataset) string {
	if dataset.Simulated {
		return "simulated"
	}
	return string(dataset.Input)
}

// trialBytes allows for one location's rows, ranked and stacked, and for a
// forest of fully grown trees on them.
func (s spec) trialBytes(dataset *testbed.Dataset) (most float64) {
	const bytesPerCell, bytesPerTreeRow = 32, 8
	byLocation := map[string]float64{}
	for _, scenario := range dataset.Scenarios {
		for _, sensor := range scenario.Sensors {
			byLocation[sensor.Location] += float64(len(sensor.Times)) * float64(bytesPerCell*len(sensor.Features))
			if slices.Contains(s.Classifiers, "rf") {
				byLocation[sensor.Location] += float64(len(sensor.Times)) * float64(bytesPerTreeRow*s.Trees)
			}
			most = max(most, byLocation[sensor.Location])
		}
	}
	return most
}

// blame names the field behind an error: a setting's, or else the data set's.
func blame(err error) error {
	if bad, ok := errors.AsType[*fusion.SettingError](err); ok {
		return experiment.Invalid(bad.Field, "%s", bad.Reason)
	}
	return experiment.Invalid("dataset", "%v", err)
}

func (s spec) plan(ctx context.Context, env experiment.Env, scorings []scoring, decidings []deciding) (plan experiment.Plan[trial], err error) {
	for _, deciding := range decidings {
		if err := s.fuseSettings(deciding).Validate(); err != nil {
			return plan, blame(err)
		}
	}
	dataset, err := s.dataset(ctx, env)
	if err != nil {
		return plan, err
	}
	if err := s.checkFaults(dataset); err != nil {
		return plan, err
	}
	if err := experiment.CheckSize(len(scorings), len(dataset.Scenarios)); err != nil {
		return plan, err
	}
	plan.Simulated, plan.TrialBytes = dataset.Simulated, s.trialBytes(dataset)
	plan.RowsPerTrial = len(s.withFaults(decidings, dataset, dataset.Scenarios[0].Name))
	var allSkipped []fusion.Skipped
	for _, scoring := range scorings {
		scenarios, skipped, err := fusion.Scorable(dataset, s.scoreSettings(dataset, scoring))
		if err != nil {
			return plan, blame(err)
		}
		for _, scenario := range scenarios {
			plan.Trials = append(plan.Trials, trial{dataOf(dataset), scenario, scoring})
		}
		allSkipped = append(allSkipped, skipped...)
	}
	plan.Notes = notesOn(dataset, allSkipped)
	return plan, nil
}

// scenarioNamed returns a scenario that a plan listed.
func scenarioNamed(dataset *testbed.Dataset, name string) *testbed.Scenario {
	return &dataset.Scenarios[slices.IndexFunc(dataset.Scenarios, func(s testbed.Scenario) bool { return s.Name == name })]
}
