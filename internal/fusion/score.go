package fusion

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"credence/internal/classify"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// Scores is what the classifiers make of one scenario, with its truth.
type Scores struct {
	Scenario string `json:"scenario"`
	// Sources are sorted by name.
	Sources []SourceScores     `json:"sources"`
	Attacks []testbed.Interval `json:"attacks"`
}

// SourceScores holds one source's probability of an attack for each of its rows.
type SourceScores struct {
	// Name is a location, or a location and a domain as in "router/cyber".
	Name string `json:"name"`
	// Times holds each row's Unix time in nanoseconds, ascending.
	Times  []int64   `json:"times"`
	Scores []float64 `json:"scores"`
}

// Score scores every row of a scenario with models that did not learn from that
// row. Features match across scenarios by name, and missing values are 0. The
// result shares memory with the data set, and must not be changed.
func Score(ctx context.Context, dataset *testbed.Dataset, scenario string, settings ScoreSettings) (Scores, error) {
	if err := settings.Validate(); err != nil {
		return Scores{}, err
	}
	scenarios, skipped := label(dataset, settings.Labels)
	for _, s := range skipped {
		if s.Scenario == scenario {
			return Scores{}, fmt.Errorf("scenario %s: %s", scenario, s.Reason)
		}
	}
	i := slices.IndexFunc(scenarios, func(s labelled) bool { return s.Name == scenario })
	if i < 0 {
		return Scores{}, fmt.Errorf("the data set has no scenario %q", scenario)
	}
	tasks, err := plan(scenarios[i], scenarios, settings)
	if err != nil {
		return Scores{}, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	result := Scores{Scenario: scenario, Attacks: scenarios[i].truth}
	for _, t := range tasks {
		scores, err := t.run(ctx, scenario, settings)
		if err != nil {
			return Scores{}, fmt.Errorf("scenario %s, source %s: %w", scenario, t.source.name(), err)
		}
		result.Sources = append(result.Sources, SourceScores{t.source.name(), t.scored.Times, scores})
	}
	return result, nil
}

func (t task) run(ctx context.Context, scenario string, settings ScoreSettings) ([]float64, error) {
	features := t.source.features(t.learned)
	learned, err := stack(t.learned, features)
	if err != nil {
		return nil, err
	}
	scored, err := stack([]recording{t.scored}, features)
	if err != nil {
		return nil, err
	}
	classifier, _ := classify.Lookup(settings.Classifier)
	scores := make([]float64, len(t.scored.Times))
	for i, f := range t.folds {
		training := classify.Training{Table: learned, Attack: t.attack, Rows: f.fit}
		modelSeed := seed.Derive(settings.Seed, "model", scenario, t.source.name(), strconv.Itoa(i))
		model, err := classifier.Fit(ctx, training, settings.Parameters, modelSeed)
		if err != nil {
			return nil, err
		}
		for j, score := range model.Predict(scored, f.score) {
			scores[f.score[j]] = score
		}
	}
	return scores, nil
}
