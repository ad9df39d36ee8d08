package fusion

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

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
	// Lost holds the times of rows that a fault silenced. Their windows still count.
	Lost []int64 `json:"lost,omitempty"`
	// Selection is set if features were selected. Under the splits within a
	// scenario each fold selects its own, and this is the first fold's.
	Selection *Selection `json:"selection,omitempty"`
}

// Hears reports whether a source is at the location.
func (s Scores) Hears(location string) bool {
	return slices.ContainsFunc(s.Sources, func(source SourceScores) bool { return locationOf(source.Name) == location })
}

// SourceScores holds one source's probability of an attack for each of its rows.
type SourceScores struct {
	// Name is a location, or a location and a domain as in "router/cyber".
	Name string `json:"name"`
	// Times holds each row's Unix time in nanoseconds, ascending.
	Times  []int64   `json:"times"`
	Scores []float64 `json:"scores"`
	// Rating is nil if the source was not rated.
	Rating *Rating `json:"rating,omitempty"`
}

// keep returns the source with only some of its rows.
func (s SourceScores) keep(wanted func(row int) bool) SourceScores {
	kept := SourceScores{Name: s.Name, Rating: s.Rating}
	for row, t := range s.Times {
		if wanted(row) {
			kept.Times, kept.Scores = append(kept.Times, t), append(kept.Scores, s.Scores[row])
		}
	}
	return kept
}

// spoken returns the source without the rows whose score is NaN.
func (s SourceScores) spoken() SourceScores {
	return s.keep(func(row int) bool { return !math.IsNaN(s.Scores[row]) })
}

func unscored(rows int) []float64 { return slices.Repeat([]float64{math.NaN()}, rows) }

func sortSources(sources []SourceScores) {
	slices.SortStableFunc(sources, func(a, b SourceScores) int { return strings.Compare(a.Name, b.Name) })
}

// assemble returns the sensors' and the alert logs' sources that have rows, sorted.
func assemble(sensors, logs []SourceScores) []SourceScores {
	sources := slices.Clone(sensors)
	for _, log := range logs {
		sources = append(sources, alongside(log, sensors))
	}
	sortSources(sources)
	return slices.DeleteFunc(sources, func(s SourceScores) bool { return len(s.Times) == 0 })
}

// Score scores every row of a scenario with models that did not learn from that
// row. Features match across scenarios by name, and fillGaps estimates missing values.
// A source that reads none of the selected features is silent.
func Score(ctx context.Context, dataset *testbed.Dataset, scenario string, settings ScoreSettings) (Scores, error) {
	if err := settings.Validate(); err != nil {
		return Scores{}, err
	}
	target, others, err := pick(dataset, scenario, settings)
	if err != nil {
		return Scores{}, err
	}
	targets := []labelled{target}
	work, err := plan(targets, others, settings)
	if err != nil {
		return Scores{}, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	scores, err := execute(ctx, work.tasks, targets, others, settings)
	if err != nil {
		return Scores{}, fmt.Errorf("scenario %s: %w", scenario, err)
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
	rating *Rating
}

func newJob(t task) (j job, err error) {
	j = job{task: t, features: t.source.features(t.learned), scores: unscored(rowCount(t.scored))}
	j.medians = medians(t.learned, j.features)
	if j.learnedTable, err = stack(t.learned, j.features, j.medians); err == nil {
		j.scoredTable, err = stack(t.scored, j.features, j.medians)
	}
	return j, j.blame(err)
}

func (t task) blame(err error) error {
	if err != nil {
		return fmt.Errorf("source %s: %w", t.source.name(), err)
	}
	return nil
}

func newJobs(tasks []task) (jobs []job, err error) {
	jobs = make([]job, len(tasks))
	for i, t := range tasks {
		if jobs[i], err = newJob(t); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// execute runs the tasks planned for the targets, and returns each one's scores.
func execute(ctx context.Context, tasks []task, targets, others []labelled, settings ScoreSettings) ([]Scores, error) {
	settings.RateSources = settings.RateSources && settings.Split == SplitScenario
	jobs, err := newJobs(tasks)
	if err != nil {
		return nil, err
	}
	selection, err := runFolds(ctx, jobs, targets[0].Name, settings)
	if err != nil {
		return nil, err
	}
	results := make([]Scores, len(targets))
	for i, target := range targets {
		sensors := readyMade(target.Scenario)
		if settings.RateSources {
			for k := range sensors {
				if sensors[k].Rating, err = rateReadyMade(sensors[k].Name, others); err != nil {
					return nil, err
				}
			}
		}
		var logs []SourceScores
		for _, j := range jobs {
			if j.source.log {
				logs = append(logs, j.scoresIn(target))
			} else {
				sensors = append(sensors, j.scoresIn(target))
			}
		}
		results[i] = Scores{Scenario: target.Name, Sources: assemble(sensors, logs), Attacks: target.truth, Selection: selection}
		if settings.Labels != LabelAlerts {
			results[i].Alerts = alertTimes(target.Alerts)
		}
	}
	return results, nil
}

// runFolds fills in the jobs' scores and ratings, and returns the first fold's selection.
func runFolds(ctx context.Context, jobs []job, scenario string, settings ScoreSettings) (reported *Selection, err error) {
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
			modelSeed := seed.Derive(settings.Seed, "model", scenario, j.source.name(), strconv.Itoa(i))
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
	if selection == nil || j.source.log {
		return j.columns(j.features)
	}
	return j.columns(selection.Chosen)
}

func (j job) fit(ctx context.Context, rows, columns []int, settings ScoreSettings, modelSeed uint64) (classify.Model, error) {
	classifier, _ := classify.Lookup(settings.Classifier)
	training := classify.Training{Table: j.learnedTable.Select(columns), Attack: j.attack, Rows: rows}
	model, err := classifier.Fit(ctx, training, settings.Parameters, modelSeed)
	return model, j.blame(err)
}

// predict fills in the scores of a fold's rows, unless there are no columns.
func (j job) predict(ctx context.Context, f fold, columns []int, settings ScoreSettings, modelSeed uint64) error {
	if len(columns) == 0 {
		return nil
	}
	model, err := j.fit(ctx, f.fit, columns, settings, modelSeed)
	if err != nil {
		return err
	}
	for i, score := range model.Predict(j.scoredTable.Select(columns), f.score) {
		j.scores[f.score[i]] = score
	}
	return nil
}

// scoresIn returns the rows of a scenario that have a score.
func (j job) scoresIn(scenario labelled) SourceScores {
	result := SourceScores{Name: j.source.name(), Rating: j.rating}
	i := slices.IndexFunc(j.scored, func(r recording) bool { return r.scenario.Name == scenario.Name })
	if i < 0 {
		return result
	}
	result.Times, result.Scores = j.scored[i].Times, j.scores[rowCount(j.scored[:i]):]
	return result.spoken()
}
