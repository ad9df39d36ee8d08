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

const simulatedData, recordedData = "simulated", "recorded"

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
		return plan, experiment.Invalid("dataset", "%s: %v", s.Dataset.Name, err)
	}
	if err := experiment.CheckSize(len(scorings), len(dataset.Scenarios)); err != nil {
		return plan, err
	}
	data := recordedData
	if plan.Simulated = dataset.Simulated; plan.Simulated {
		data = simulatedData
	}
	var allSkipped []fusion.Skipped
	for _, scoring := range scorings {
		scenarios, skipped, err := fusion.Scorable(dataset, s.scoreSettings(scoring))
		if err != nil {
			return plan, blame(err)
		}
		for _, scenario := range scenarios {
			plan.Trials = append(plan.Trials, trial{data, scenario, scoring})
		}
		allSkipped = append(allSkipped, skipped...)
	}
	for _, group := range report.GroupBy(allSkipped, func(s fusion.Skipped) string { return s.Reason }) {
		var names []string
		for _, skip := range group.Items {
			names = append(names, skip.Scenario)
		}
		plan.Notes = append(plan.Notes, fmt.Sprintf("Skipped (%s): %s.", group.Key, strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")))
	}
	return plan, nil
}
