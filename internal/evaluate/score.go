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
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// Scored is what the sources make of one scenario, with its truth.
type Scored struct {
	Scenario string `json:"scenario"`
	fusion.Scores
	Attacks Truth `json:"attacks"`
	// Alerts holds the Unix times in nanoseconds of the DNP3 and ARP alerts, or without sensors of all,
	// ascending. It is nil if there are none, or if they are the labels.
	Alerts []int64 `json:"alerts,omitempty"`
	// Selection is set if features were selected. Under the splits within a
	// scenario each fold selects its own, and this is the first fold's.
	Selection *Selection `json:"selection,omitempty"`
	// Ignores says what a baseline left out, or raises no alarm for. A plan cannot know that.
	Ignores []string `json:"ignores,omitempty"`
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
	group, err := ScoreGroup(ctx, dataset, scenario, settings)
	if err != nil {
		return Scored{}, err
	}
	return group.Of(scenario), nil
}

// Group holds the scores of scenarios that were held out together.
type Group []Scored

// Of returns the scores of a member.
func (g Group) Of(scenario string) Scored {
	return g[slices.IndexFunc(g, func(s Scored) bool { return s.Scenario == scenario })]
}

// ScoreGroup is Score for all that are held out with the scenario, at the same cost. Any member gives the same result.
func ScoreGroup(ctx context.Context, dataset *testbed.Dataset, scenario string, settings Settings) (group Group, _ error) {
	targets, others, err := pick(dataset, scenario, settings)
	if err != nil {
		return nil, err
	}
	work, err := plan(targets, others, settings)
	if err == nil {
		group, err = work.execute(ctx, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("scenario %s: %w", scenario, err)
	}
	return group, nil
}

// load returns the jobs with their tables.
func (w workload) load(stop halt.Signal, settings Settings) (jobs []job) {
	for _, j := range w.jobs {
		if j.attack = slices.AppendSeq(make([]bool, 0, j.learned.Rows()), j.learned.labels); j.folds == nil {
			j.folds = []fold{{fit: classify.FirstRows(len(j.attack)), score: classify.FirstRows(j.scored.Rows())}}
		}
		if j.view.Log {
			j.weighLog(stop, w.others, settings)
		}
		j.medians, j.scores = j.learned.Medians(stop, j.features), unscored(j.scored.Rows())
		j.learnedTable, j.scoredTable = j.learned.Table(stop, j.features, j.medians), j.scored.Table(stop, j.features, j.medians)
		jobs = append(jobs, j)
	}
	return jobs
}

// execute runs the jobs, and returns each target's scores.
func (w workload) execute(ctx context.Context, settings Settings) (results []Scored, err error) {
	defer halt.Catch(&err)
	if w.normal != nil {
		return w.scoreByBaseline(ctx, settings), nil
	}
	settings.RateSources = settings.RateSources && settings.Split == SplitScenario
	jobs := w.load(halt.On(ctx), settings)
	selection := runFolds(ctx, jobs, w.targets[0].Name, settings)
	var heard map[string]hearing
	if settings.RateSources {
		heard = hear(ctx, jobs, selection, w.others, settings)
	}
	for _, target := range w.targets {
		sources := lists.Map(detect.ReadyMadeIn(target.Scenario), func(given detect.ReadyMade) detect.Source { return given })
		if w.beside != nil {
			sources, selection = lists.Map(w.beside.Sources, func(s fusion.SourceScores) detect.Source { return scoredBefore(s) }), w.beside.Selection
		}
		for _, j := range jobs {
			sources = append(sources, j.view.Source(j))
		}
		scored := target.scored(halt.Must(detect.Score(ctx, target.Scenario, sources)), settings)
		scored.Selection = selection
		for i := 0; settings.RateSources && i < len(scored.Sources); i++ {
			scored.Sources[i].Rating = heard[scored.Sources[i].Name].rating()
		}
		results = append(results, scored)
	}
	return results, nil
}

func (l labelled) scored(scores fusion.Scores, settings Settings) Scored {
	scored := Scored{Scenario: l.Name, Scores: scores, Attacks: l.truth}
	if len(l.Sensors) == 0 {
		scored.Alerts = lists.Map(l.Alerts, func(a testbed.Alert) int64 { return a.Time.UnixNano() })
	} else if settings.Labels != LabelAlerts {
		scored.Alerts = detect.AlertTimes(l.Alerts)
	}
	return scored
}

// runFolds fills in the jobs' scores, and returns the first fold's selection.
func runFolds(ctx context.Context, jobs []job, scenario string, settings Settings) (reported *Selection) {
	for i := 0; len(jobs) > 0 && i < len(jobs[0].folds); i++ {
		selection := halt.Must(selectFeatures(ctx, jobs, i, settings))
		if i == 0 {
			reported, settings.OnGeneration = selection, nil
		}
		for _, j := range jobs {
			j.predict(ctx, j.folds[i], j.selected(selection), settings, seed.Derive(settings.Seed, "model", scenario, j.view.Name(), strconv.Itoa(i)))
		}
	}
	return reported
}

// columns returns the job's columns for those of the features that it reads.
func (j job) columns(features []string) (columns []int) {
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

func (j job) fit(ctx context.Context, rows, columns []int, settings Settings, modelSeed uint64) classify.Model {
	training := classify.Training{Table: j.learnedTable.Select(columns), Attack: j.attack, Rows: rows}
	if settings.Outside != nil {
		return settings.Outside.Fit(lists.At(j.features, columns), training, modelSeed)
	}
	halt.Raise(classify.Choices.Check("classifier", settings.Classifier))
	return halt.Must(classify.Named(settings.Classifier).Fit(ctx, training, settings.Parameters, modelSeed))
}

// predict fills in the scores of a fold's rows, unless there are no columns.
func (j job) predict(ctx context.Context, f fold, columns []int, settings Settings, modelSeed uint64) {
	if len(columns) == 0 {
		return
	}
	model := j.fit(ctx, f.fit, columns, settings, modelSeed)
	for i, score := range halt.Must(model.Predict(ctx, j.scoredTable.Select(columns), f.score)) {
		j.scores[f.score[i]] = score
	}
}

// Score implements detect.Source, with the scores that the folds have filled in.
func (j job) Score(_ context.Context, scenario detect.Scenario) (fusion.SourceScores, error) {
	result := fusion.SourceScores{Name: j.view.Name()}
	if i := slices.Index(j.scored.names(), scenario.Name); i >= 0 {
		result.Times, result.Scores = j.scored.Recordings[i].Times, j.scores[j.scored.Recordings[:i].Rows():]
	}
	return result.Spoken(), nil
}
