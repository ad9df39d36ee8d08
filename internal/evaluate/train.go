package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// Train fits a detector on all the labelled scenarios, whatever the split. It
// rates the sources if the rule is adaptive. The sentences say what a baseline left out, or raises no alarm for.
func Train(ctx context.Context, dataset *testbed.Dataset, settings Settings, fusing fusion.Settings) (_ *detect.Detector, ignores []string, err error) {
	defer halt.Catch(&err)
	if err := cmp.Or(settings.Validate(), fusing.Validate()); err != nil {
		return nil, nil, err
	}
	settings.Split, settings.RateSources = SplitScenario, fusing.Rule == fusion.Adaptive
	scenarios, skipped := label(dataset, settings)
	if len(scenarios) == 0 {
		return nil, nil, noneScorable("scenario", skipped)
	}
	work, err := plan(scenarios, scenarios, settings)
	if err != nil {
		return nil, nil, fmt.Errorf("no detector can be trained: %w", err)
	}
	if work.normal != nil {
		d, leftOut := work.trainBaseline(ctx, dataset, fusing)
		return d, slices.Concat(work.tooLittle.Notes(), leftOut.Notes(), d.Ignores()), nil
	}
	jobs := work.load(halt.On(ctx), settings)
	selection := halt.Must(selectFeatures(ctx, jobs, 0, settings))
	d := &detect.Detector{Format: detect.Format, Input: dataset.Input, Simulated: dataset.Simulated, Classifier: settings.Classifier, Fuse: fusing}
	d.Dates = detect.DatesOf(dataset)
	for _, j := range jobs {
		if columns := j.selected(selection); len(columns) > 0 {
			d.Sources = append(d.Sources, j.train(ctx, columns, settings))
		}
	}
	for _, scenario := range scenarios {
		for _, given := range detect.ReadyMadeIn(scenario.Scenario) {
			if !slices.ContainsFunc(d.Sources, func(s detect.Trained) bool { return s.ReadyMade && s.Name == given.Location }) {
				d.Sources = append(d.Sources, detect.Trained{Name: given.Location, ReadyMade: true})
			}
		}
	}
	heard := hear(ctx, jobs, selection, scenarios, settings)
	for i, source := range d.Sources {
		if settings.RateSources || source.ReadyMade {
			d.Sources[i].Rating = heard[source.Name].rating()
		}
	}
	d.Unused = slices.DeleteFunc(Locations(dataset.Scenarios...), func(location string) bool {
		return slices.ContainsFunc(d.Sources, func(s detect.Trained) bool { return fusion.LocationOf(s.Name) == location })
	})
	return d, nil, nil
}

func (j job) train(ctx context.Context, columns []int, settings Settings) detect.Trained {
	trained := detect.Trained{Name: j.view.Name(), Log: j.view.Log, Norm: j.norm, Features: lists.At(j.features, columns)}
	trained.Optional = lists.Where(trained.Features, j.learned.Lack)
	if j.medians != nil {
		trained.Medians = lists.At(j.medians, columns)
	}
	trained.Fitted = j.fit(ctx, j.folds[0].fit, columns, settings, seed.Derive(settings.Seed, "detector", trained.Name))
	return trained
}
