package evaluate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// Scored is what the sources make of one scenario, with its truth.
type Scored struct {
	Scenario string `json:"scenario"`
	fusion.Scores
	Attacks Truth `json:"attacks"`
	// Alerts holds the Unix times in nanoseconds of the DNP3 and ARP alerts,
	// ascending. It is nil if there are none, or if they are the labels.
	Alerts []int64 `json:"alerts,omitempty"`
	// Selection is set if features were selected. Under the splits within a
	// scenario each fold selects its own, and this is the first fold's.
	Selection *Selection `json:"selection,omitempty"`
}

// Hears reports whether a source is at the location.
func (s Scored) Hears(location string) bool {
	return slices.ContainsFunc(s.Sources, func(source fusion.SourceScores) bool { return fusion.LocationOf(source.Name) == location })
}

func unscored(rows int) []float64 { return slices.Repeat([]float64{math.NaN()}, rows) }

// Score scores every row of a scenario with models that did not learn from that
// row. Features match across scenarios by name, and missing values are estimated.
// A source that reads none of the selected features is silent.
func Score(ctx context.Context, dataset *testbed.Dataset, scenario string, settings Settings) (Scored, error) {
	target, others, err := pick(dataset, scenario, settings)
	if err != nil {
		return Scored{}, err
	}
	targets := []labelled{target}
	work, err := plan(targets, others, settings)
	if err != nil {
		return Scored{}, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	scores, err := execute(ctx, work.tasks, targets, others, settings)
	if err != nil {
		return Scored{}, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	return scores[0], nil
}

// job is a task with its tables.
type job struct {
	task
	features                  []string
	medians                   []float64
	learnedTable, scoredTable *classify.Table
	// scores is by row of scored, and NaN where the source is silent.
	scores []float64
	rating *fusion.Rating
}

func newJobs(ctx context.Context, tasks []task) (jobs []job, err error) {
	for _, t := range tasks {
		j := job{task: t, features: t.view.Features(t.learned.Recordings), scores: unscored(t.scored.Rows())}
		if j.medians, err = t.learned.Medians(ctx, j.features); err == nil {
			j.learnedTable, err = t.learned.Table(ctx, j.features, j.medians)
		}
		if err == nil {
			j.scoredTable, err = t.scored.Table(ctx, j.features, j.medians)
		}
		if err != nil {
			return nil, t.blame(err)
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

func (t task) blame(err error) error {
	if err != nil {
		return fmt.Errorf("source %s: %w", t.view.Name(), err)
	}
	return nil
}

// execute runs the tasks planned for the targets, and returns each one's scores.
func execute(ctx context.Context, tasks []task, targets, others []labelled, settings Settings) ([]Scored, error) {
	settings.RateSources = settings.RateSources && settings.Split == SplitScenario
	jobs, err := newJobs(ctx, tasks)
	if err != nil {
		return nil, err
	}
	selection, err := runFolds(ctx, jobs, targets[0].Name, settings)
	if err != nil {
		return nil, err
	}
	results := make([]Scored, len(targets))
	for i, target := range targets {
		var sources []detect.Source
		for _, given := range detect.ReadyMadeIn(target.Scenario) {
			if settings.RateSources {
				if given.Rating, err = rate(ctx, given, others); err != nil {
					return nil, err
				}
			}
			sources = append(sources, given)
		}
		for _, j := range jobs {
			sources = append(sources, j.view.Source(j))
		}
		results[i] = Scored{Scenario: target.Name, Attacks: target.truth, Selection: selection}
		if results[i].Scores, err = detect.Score(ctx, target.Scenario, sources); err != nil {
			return nil, err
		}
		if settings.Labels != LabelAlerts {
			results[i].Alerts = alertTimes(target.Alerts)
		}
	}
	return results, nil
}

// runFolds fills in the jobs' scores and ratings, and returns the first fold's selection.
func runFolds(ctx context.Context, jobs []job, scenario string, settings Settings) (reported *Selection, err error) {
	if len(jobs) == 0 {
		return nil, ctx.Err()
	}
	for i := range jobs[0].folds {
		selection, err := selectAmong(ctx, jobs, i, settings)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			reported, settings.OnGeneration = selection, nil
		}
		for k, j := range jobs {
			columns := j.selected(selection)
			modelSeed := seed.Derive(settings.Seed, "model", scenario, j.view.Name(), strconv.Itoa(i))
			if err := j.predict(ctx, j.folds[i], columns, settings, modelSeed); err != nil {
				return nil, err
			}
			if settings.RateSources {
				if jobs[k].rating, err = j.rate(ctx, columns, settings); err != nil {
					return nil, err
				}
			}
		}
	}
	return reported, nil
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

// selected returns the job's columns under a selection, which may be nil. An
// alert log takes no part in it.
func (j job) selected(selection *Selection) []int {
	if selection == nil || j.view.Log {
		return j.columns(j.features)
	}
	return j.columns(selection.Chosen)
}

func (j job) fit(ctx context.Context, rows, columns []int, settings Settings, modelSeed uint64) (classify.Model, error) {
	classifier, _ := classify.Lookup(settings.Classifier)
	training := classify.Training{Table: j.learnedTable.Select(columns), Attack: j.attack, Rows: rows}
	model, err := classifier.Fit(ctx, training, settings.Parameters, modelSeed)
	return model, j.blame(err)
}

// predict fills in the scores of a fold's rows, unless there are no columns.
func (j job) predict(ctx context.Context, f fold, columns []int, settings Settings, modelSeed uint64) error {
	if len(columns) == 0 {
		return nil
	}
	model, err := j.fit(ctx, f.fit, columns, settings, modelSeed)
	if err != nil {
		return err
	}
	scores, err := model.Predict(ctx, j.scoredTable.Select(columns), f.score)
	for i, score := range scores {
		j.scores[f.score[i]] = score
	}
	return err
}

// Score implements detect.Source, with the scores that the folds have filled in.
func (j job) Score(_ context.Context, scenario detect.Scenario) (fusion.SourceScores, error) {
	result := fusion.SourceScores{Name: j.view.Name(), Rating: j.rating}
	if i := slices.Index(j.scored.names(), scenario.Name); i >= 0 {
		result.Times, result.Scores = j.scored.Recordings[i].Times, j.scores[j.scored.Recordings[:i].Rows():]
	}
	return result.Spoken(), nil
}
