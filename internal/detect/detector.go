package detect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	json "github.com/go-json-experiment/json/v1"

	"credence/internal/baseline"
	"credence/internal/classify"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/testbed"
)

// Format changes whenever a saved detector would be read differently.
// Format 1 has no medians, and formats 1 and 2 have no norms or baselines, and only the two rates of a rating.
const Format = 3

// Detector is a set of trained sources with the settings that fuse them. It
// encodes as JSON, and comes from evaluate.Train or Read.
type Detector struct {
	Format int `json:"format"`
	// Input and Simulated describe the data that it learned from.
	Input      testbed.Input   `json:"input"`
	Simulated  bool            `json:"simulated"`
	Classifier string          `json:"classifier"`
	Fuse       fusion.Settings `json:"fuse"`
	// A detector has Sources or a Baseline.
	Sources  []Trained          `json:"sources"`
	Baseline *baseline.Baseline `json:"baseline,omitempty"`
	// Dates is the order of the dates in its tables, if they showed one.
	Dates testbed.DateOrder `json:"dates,omitempty"`
	// Table is set if it learned from one labelled table.
	Table *testbed.Layout `json:"table,omitempty"`
	// Unused lists the training data's locations that gave no source, as when none
	// of their features was selected.
	Unused []string `json:"unused,omitempty"`
}

// Trained is one source of a detector.
type Trained struct {
	Name string `json:"name"`
	// Log marks an alert log, and ReadyMade a sensor that brings its own scores
	// and so has no features or model.
	Log       bool           `json:"log,omitempty"`
	ReadyMade bool           `json:"ready_made,omitempty"`
	Rating    *fusion.Rating `json:"rating,omitempty"`
	// Norm is what a log's alerts are weighed against. Without it, the model reads counts of words.
	Norm *Norm `json:"norm,omitempty"`
	// Features names the model's columns, which are sorted.
	Features []string `json:"features,omitempty"`
	// Optional lists the features that some of the training scenarios lacked.
	Optional []string `json:"optional,omitempty"`
	// Medians stand in for the features' missing values. Without them these are 0.
	Medians []float64      `json:"medians,omitempty"`
	Fitted  classify.Model `json:"model,omitempty"`
}

// Protocol returns the only one that the detector's classifiers may read in a capture, if they know no other.
func (d *Detector) Protocol() string {
	if d.Format < 3 {
		return "DNP3"
	}
	return ""
}

// savedSource keeps a model undecoded until its classifier is known.
type savedSource struct {
	Trained
	Model json.RawMessage `json:"model"`
}

// Read decodes a detector, and checks that it is fit to use.
func Read(r io.Reader) (*Detector, error) {
	var saved struct {
		Detector
		Sources []savedSource `json:"sources"`
	}
	err := json.NewDecoder(r).Decode(&saved)
	d := saved.Detector
	if d.Format > Format {
		return nil, fmt.Errorf("the detector has format %d, and this version reads up to format %d", d.Format, Format)
	}
	if err == nil {
		err = d.restore(saved.Sources)
	}
	if err != nil {
		return nil, fmt.Errorf("the file is not a usable detector: %w", err)
	}
	return &d, nil
}

// restore checks a decoded detector, and decodes its models.
func (d *Detector) restore(sources []savedSource) error {
	switch {
	case d.Format < 1:
		return errors.New("it has no format version")
	case d.Baseline != nil:
		return cmp.Or(d.Baseline.Check(), d.Fuse.Validate())
	case len(sources) == 0:
		return errors.New("it has no sources")
	}
	if err := cmp.Or(classify.Choices.Check("classifier", d.Classifier), d.Fuse.Validate()); err != nil {
		return err
	}
	for _, source := range sources {
		err := cmp.Or(source.Rating.Check(), source.Norm.check())
		if err == nil && !source.ReadyMade {
			source.Fitted, err = d.model(source)
		}
		if err != nil {
			return fmt.Errorf("source %s: %w", source.Name, err)
		}
		d.Sources = append(d.Sources, source.Trained)
	}
	return nil
}

func (d *Detector) model(source savedSource) (classify.Model, error) {
	if len(source.Features) == 0 || !slices.IsSorted(source.Features) {
		return nil, errors.New("its features are missing or out of order")
	}
	if len(source.Medians) > 0 && len(source.Medians) != len(source.Features) {
		return nil, errors.New("its medians do not fit its features")
	}
	return classify.Named(d.Classifier).Decode(source.Model, len(source.Features))
}

func (d *Detector) scoreByClassifiers(ctx context.Context, scenario *testbed.Scenario) (fusion.Scores, error) {
	target, err := d.match(scenario)
	if err != nil {
		return fusion.Scores{}, err
	}
	scores, err := Score(ctx, target, d.sourcesFor(target))
	if err != nil {
		return scores, fmt.Errorf("scenario %s: %w", scenario.Name, err)
	}
	if len(scores.Sources) == 0 {
		return scores, fmt.Errorf("scenario %s has no rows to score", scenario.Name)
	}
	return scores, nil
}

// sourcesFor also takes the ready-made scores that the detector has not rated.
func (d *Detector) sourcesFor(target Scenario) (sources []Source) {
	for _, given := range ReadyMadeIn(target) {
		if i := slices.IndexFunc(d.Sources, func(t Trained) bool { return t.ReadyMade && t.Name == given.Location }); i >= 0 {
			given.Rating = d.Sources[i].Rating
		}
		sources = append(sources, given)
	}
	for _, trained := range d.Sources {
		sources = append(sources, trained.view().Source(trained))
	}
	return sources
}

// Score implements Source, with the classifier's model.
func (t Trained) Score(ctx context.Context, scenario Scenario) (scores fusion.SourceScores, err error) {
	defer halt.Catch(&err)
	scores = fusion.SourceScores{Name: t.Name, Rating: t.Rating}
	if sensor := t.in(scenario); sensor != nil {
		if t.Log {
			sensor = t.read(halt.On(ctx), scenario.Log(sensor.Location))
		}
		scores.Times = sensor.Times
		scores.Scores, err = t.predict(ctx, sensor)
	}
	return scores, err
}

func (t Trained) predict(ctx context.Context, sensor *testbed.Sensor) ([]float64, error) {
	return t.Fitted.Predict(ctx, Recordings{sensor}.Table(halt.On(ctx), t.Features, t.Medians), classify.FirstRows(len(sensor.Times)))
}

// lacking returns the features that the model needs and a sensor has not.
func (t Trained) lacking(sensor *testbed.Sensor) []string {
	return lists.Where(t.Features, func(name string) bool { return Recordings{sensor}.Lack(name) && !slices.Contains(t.Optional, name) })
}

// read returns a log with the features that the model learned from.
func (t Trained) read(stop halt.Signal, log *Log) *testbed.Sensor {
	if t.Norm == nil {
		return &testbed.Sensor{Times: log.Times, Features: countWords(log.Alerts, log.Times)}
	}
	return t.Norm.Weigh(stop, log)
}

func (t Trained) view() View { return View{Location: fusion.LocationOf(t.Name), Log: t.Log} }

// in returns the sensor whose rows the model is to score, or nil.
func (t Trained) in(scenario Scenario) *testbed.Sensor {
	if t.ReadyMade {
		return nil
	}
	return t.view().In(scenario)
}
