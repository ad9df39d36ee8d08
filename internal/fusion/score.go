package fusion

import (
	"context"
	"fmt"
	"math"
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
	// Alerts holds the Unix times in nanoseconds of the DNP3 and ARP alerts,
	// ascending. It is nil if there are none, or if they are the labels.
	Alerts []int64 `json:"alerts,omitempty"`
	// Selection is set if features were selected. Under the splits within a
	// scenario each fold selects its own, and this is the first fold's.
	Selection *Selection `json:"selection,omitempty"`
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
// row. Features match across scenarios by name, and missing values are 0. A
// source that reads none of the selected features is silent.
func Score(ctx context.Context, dataset *testbed.Dataset, scenario string, settings ScoreSettings) (Scores, error) {
	if err := settings.Validate(); err != nil {
		return Scores{}, err
	}
	target, others, err := pick(dataset, scenario, settings.Labels)
	if err != nil {
		return Scores{}, err
	}
	targets := []labelled{target}
	tasks, err := plan(targets, others, settings)
	if err != nil {
		return Scores{}, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	scores, err := execute(ctx, tasks, targets, settings)
	if err != nil {
		return Scores{}, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	return scores[0], nil
}

// job is a task with its tables.
type job struct {
	task
	features                  []string
	learnedTable, scoredTable *classify.Table
	// scores is by row of scored, and NaN where the source is silent.
	scores []float64
}

func newJob(t task) (j job, err error) {
	j = job{task: t, features: t.source.features(t.learned), scores: slices.Repeat([]float64{math.NaN()}, rowCount(t.scored))}
	if j.learnedTable, err = stack(t.learned, j.features); err == nil {
		j.scoredTable, err = stack(t.scored, j.features)
	}
	return j, j.blame(err)
}

func (t task) blame(err error) error {
	if err != nil {
		return fmt.Errorf("source %s: %w", t.source.name(), err)
	}
	return nil
}

// execute runs the tasks planned for the targets, and returns each one's scores.
func execute(ctx context.Context, tasks []task, targets []labelled, settings ScoreSettings) (_ []Scores, err error) {
	jobs := make([]job, len(tasks))
	for i, t := range tasks {
		if jobs[i], err = newJob(t); err != nil {
			return nil, err
		}
	}
	var reported *Selection
	for i := range tasks[0].folds {
		chosen := featuresOf(jobs)
		if settings.Selection != nil {
			selection, err := selectFeatures(ctx, jobs, i, settings)
			if err != nil {
				return nil, err
			}
			if chosen = selection.Chosen; i == 0 {
				reported, settings.OnGeneration = &selection, nil
			}
		}
		for _, j := range jobs {
			modelSeed := seed.Derive(settings.Seed, "model", targets[0].Name, j.source.name(), strconv.Itoa(i))
			if err := j.predict(ctx, j.folds[i], j.columns(chosen), settings, modelSeed); err != nil {
				return nil, err
			}
		}
	}
	results := make([]Scores, len(targets))
	for i, target := range targets {
		results[i] = Scores{Scenario: target.Name, Attacks: target.truth, Selection: reported}
		if settings.Labels != LabelAlerts {
			results[i].Alerts = alertTimes(target.Alerts)
		}
		for _, j := range jobs {
			if scores := j.scoresIn(target); len(scores.Times) > 0 {
				results[i].Sources = append(results[i].Sources, scores)
			}
		}
	}
	return results, nil
}

// featuresOf returns the sorted names of the features that any job reads.
func featuresOf(jobs []job) []string {
	var names []string
	for _, j := range jobs {
		names = append(names, j.features...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// columns returns the job's columns for those of the features that it reads.
func (j job) columns(features []string) []int {
	var columns []int
	for _, name := range features {
		if i, found := slices.BinarySearch(j.features, name); found {
			columns = append(columns, i)
		}
	}
	return columns
}

// predict fills in the scores of a fold's rows, unless there are no columns.
func (j job) predict(ctx context.Context, f fold, columns []int, settings ScoreSettings, modelSeed uint64) error {
	if len(columns) == 0 {
		return nil
	}
	classifier, _ := classify.Lookup(settings.Classifier)
	training := classify.Training{Table: j.learnedTable.Select(columns), Attack: j.attack, Rows: f.fit}
	model, err := classifier.Fit(ctx, training, settings.Parameters, modelSeed)
	if err != nil {
		return j.blame(err)
	}
	for i, score := range model.Predict(j.scoredTable.Select(columns), f.score) {
		j.scores[f.score[i]] = score
	}
	return nil
}

// scoresIn returns the rows of a scenario that have a score.
func (j job) scoresIn(scenario labelled) SourceScores {
	result := SourceScores{Name: j.source.name()}
	i := slices.IndexFunc(j.scored, func(r recording) bool { return r.scenario.Name == scenario.Name })
	if i < 0 {
		return result
	}
	scores := j.scores[rowCount(j.scored[:i]):]
	for row, t := range j.scored[i].Times {
		if !math.IsNaN(scores[row]) {
			result.Times, result.Scores = append(result.Times, t), append(result.Scores, scores[row])
		}
	}
	return result
}
