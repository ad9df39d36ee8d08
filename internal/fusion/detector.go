package fusion

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"credence/internal/classify"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// detectorFormat changes whenever a saved detector would be read differently.
// Format 1 has no medians.
const detectorFormat = 2

// Detector is a set of trained sources with the settings that fuse them. It
// encodes as JSON, and comes from Train or ReadDetector.
type Detector struct {
	Format int `json:"format"`
	// Input and Simulated describe the data that it learned from.
	Input      testbed.Input   `json:"input"`
	Simulated  bool            `json:"simulated"`
	Classifier string          `json:"classifier"`
	Fuse       FuseSettings    `json:"fuse"`
	Sources    []TrainedSource `json:"sources"`
	// Unused lists the training data's locations that gave no source, as when none
	// of their features was selected.
	Unused []string `json:"unused,omitempty"`
}

// TrainedSource is one source of a detector.
type TrainedSource struct {
	Name string `json:"name"`
	// Log marks an alert log, and ReadyMade a sensor that brings its own scores
	// and so has no features or model.
	Log       bool    `json:"log,omitempty"`
	ReadyMade bool    `json:"ready_made,omitempty"`
	Rating    *Rating `json:"rating,omitempty"`
	// Features names the model's columns, which are sorted.
	Features []string `json:"features,omitempty"`
	// Optional lists the features that some of the training scenarios lacked.
	Optional []string `json:"optional,omitempty"`
	// Medians stand in for the features' missing values. Without them these are 0.
	Medians []float64       `json:"medians,omitempty"`
	Model   json.RawMessage `json:"model,omitempty"`
	// fitted is Model, decoded once for all scenarios.
	fitted classify.Model
}

// Train fits a detector on all the labelled scenarios, whatever the split. It
// rates the sources if the rule is adaptive.
func Train(ctx context.Context, dataset *testbed.Dataset, settings ScoreSettings, fusing FuseSettings) (*Detector, error) {
	if err := cmp.Or(settings.Validate(), fusing.Validate()); err != nil {
		return nil, err
	}
	settings.Split, settings.RateSources = SplitScenario, fusing.Rule == Adaptive
	scenarios, skipped := label(dataset, settings)
	if len(scenarios) == 0 {
		return nil, noneScorable("scenario", skipped)
	}
	work, err := plan(scenarios, scenarios, settings)
	if err != nil {
		return nil, fmt.Errorf("no detector can be trained: %w", err)
	}
	jobs, err := newJobs(work.tasks)
	if err != nil {
		return nil, err
	}
	selection, err := selectAmong(ctx, jobs, 0, settings)
	if err != nil {
		return nil, err
	}
	d := &Detector{Format: detectorFormat, Input: dataset.Input, Simulated: dataset.Simulated, Classifier: settings.Classifier, Fuse: fusing}
	for _, j := range jobs {
		if columns := j.selected(selection); len(columns) > 0 {
			trained, err := j.train(ctx, columns, settings)
			if err != nil {
				return nil, err
			}
			d.Sources = append(d.Sources, trained)
		}
	}
	for _, scenario := range scenarios {
		for _, source := range readyMade(scenario.Scenario) {
			if slices.ContainsFunc(d.Sources, func(s TrainedSource) bool { return s.ReadyMade && s.Name == source.Name }) {
				continue
			}
			rating, err := rateReadyMade(source.Name, scenarios)
			if err != nil {
				return nil, err
			}
			d.Sources = append(d.Sources, TrainedSource{Name: source.Name, ReadyMade: true, Rating: rating})
		}
	}
	d.Unused = slices.DeleteFunc(Locations(dataset), func(location string) bool {
		return slices.ContainsFunc(d.Sources, func(s TrainedSource) bool { return locationOf(s.Name) == location })
	})
	return d, nil
}

func (j job) train(ctx context.Context, columns []int, settings ScoreSettings) (TrainedSource, error) {
	trained := TrainedSource{Name: j.source.name(), Log: j.source.log}
	for _, column := range columns {
		name := j.features[column]
		trained.Features = append(trained.Features, name)
		if j.medians != nil {
			trained.Medians = append(trained.Medians, j.medians[column])
		}
		if slices.ContainsFunc(j.learned, func(r recording) bool { return featureIndex(r.Sensor, name) < 0 }) {
			trained.Optional = append(trained.Optional, name)
		}
	}
	var err error
	trained.fitted, err = j.fit(ctx, j.folds[0].fit, columns, settings, seed.Derive(settings.Seed, "detector", trained.Name))
	if err != nil {
		return trained, err
	}
	if trained.Model, err = json.Marshal(trained.fitted); err == nil && settings.RateSources {
		trained.Rating, err = j.rate(ctx, columns, settings)
	}
	return trained, err
}

// ReadDetector decodes a detector, and checks that it is fit to use.
func ReadDetector(r io.Reader) (*Detector, error) {
	var d Detector
	err := json.NewDecoder(r).Decode(&d)
	if d.Format > detectorFormat {
		return nil, fmt.Errorf("the detector has format %d, and this version reads up to format %d", d.Format, detectorFormat)
	}
	if err == nil {
		err = d.restore()
	}
	if err != nil {
		return nil, fmt.Errorf("the file is not a usable detector: %w", err)
	}
	return &d, nil
}

// restore checks a decoded detector, and decodes its models.
func (d *Detector) restore() error {
	switch {
	case d.Format < 1:
		return errors.New("it has no format version")
	case len(d.Sources) == 0:
		return errors.New("it has no sources")
	}
	if err := cmp.Or(checkChoice(ClassifierChoices, "classifier", d.Classifier), d.Fuse.Validate()); err != nil {
		return err
	}
	for i, source := range d.Sources {
		err := source.Rating.check()
		if err == nil && !source.ReadyMade {
			d.Sources[i].fitted, err = d.model(source)
		}
		if err != nil {
			return fmt.Errorf("source %s: %w", source.Name, err)
		}
	}
	return nil
}

func (d *Detector) model(source TrainedSource) (classify.Model, error) {
	if len(source.Features) == 0 || !slices.IsSorted(source.Features) {
		return nil, errors.New("its features are missing or out of order")
	}
	if len(source.Medians) > 0 && len(source.Medians) != len(source.Features) {
		return nil, errors.New("its medians do not fit its features")
	}
	classifier, _ := classify.Lookup(d.Classifier)
	return classifier.Decode(source.Model, len(source.Features))
}

// Score scores a scenario, which needs no labels. Check says what it leaves out.
func (d *Detector) Score(ctx context.Context, scenario *testbed.Scenario) (Scores, error) {
	target, err := d.match(scenario)
	if err != nil {
		return Scores{}, err
	}
	sources, logs, err := d.scoreSources(ctx, target)
	if err != nil {
		return Scores{}, fmt.Errorf("scenario %s: %w", scenario.Name, err)
	}
	scores := Scores{Scenario: scenario.Name, Attacks: target.truth, Alerts: alertTimes(scenario.Alerts), Sources: assemble(sources, logs)}
	if len(scores.Sources) == 0 {
		return Scores{}, fmt.Errorf("scenario %s has no rows to score", scenario.Name)
	}
	return scores, nil
}

func (d *Detector) scoreSources(ctx context.Context, target labelled) (sources, logs []SourceScores, err error) {
	sources = readyMade(target.Scenario)
	for _, trained := range d.Sources {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		if trained.ReadyMade {
			if i := slices.IndexFunc(sources, func(s SourceScores) bool { return s.Name == trained.Name }); i >= 0 {
				sources[i].Rating = trained.Rating
			}
			continue
		}
		r, heard := trained.in(target)
		if !heard {
			continue
		}
		scores, err := trained.predict(r)
		if err != nil {
			return nil, nil, fmt.Errorf("source %s: %w", trained.Name, err)
		}
		if trained.Log {
			logs = append(logs, scores)
		} else {
			sources = append(sources, scores)
		}
	}
	return sources, logs, nil
}

func (t TrainedSource) predict(r recording) (SourceScores, error) {
	table, err := stack([]recording{r}, t.Features, t.Medians)
	if err != nil {
		return SourceScores{}, err
	}
	scores := SourceScores{t.Name, r.Times, t.fitted.Predict(table, classify.FirstRows(len(r.Times))), t.Rating}
	return scores, scores.check()
}
