package evaluate

import (
	"context"
	"strconv"
	"time"

	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/seed"
)

const (
	// ratingWindow is fixed, as one set of scores serves every window length.
	ratingWindow = 15 * time.Second
	// priorWindows is the weight of the neutral rating in each class.
	priorWindows = 4
	// ratingTrees is enough for a forest whose scores are only averaged and counted.
	ratingTrees = 15
)

// rate rates a source in scenarios that it did not learn from.
func rate(ctx context.Context, source detect.Source, scenarios []labelled) *fusion.Rating {
	var c Counts
	for _, scenario := range scenarios {
		scores := halt.Must(detect.Score(ctx, scenario.Scenario, []detect.Source{source}))
		for w := range scores.Means(halt.On(ctx), ratingWindow) {
			w.Verdict = fusion.Decide(w.Sources[0].Score, 0.5)
			c.Count(scenario.truth.Judge(w, ratingWindow))
		}
	}
	share := func(alarms, windows int, prior float64) float64 {
		return (float64(alarms) + priorWindows*prior) / float64(windows+priorWindows)
	}
	return &fusion.Rating{
		Detection:  share(c.TruePositives, c.Attacks(), fusion.NeutralRating.Detection),
		FalseAlarm: share(c.FalsePositives, c.Windows()-c.Attacks(), fusion.NeutralRating.FalseAlarm),
	}
}

// rate cross-validates the job's source within the scenarios that it learns from.
func (j job) rate(ctx context.Context, columns []int, settings Settings) *fusion.Rating {
	settings.Parameters.Trees = ratingTrees
	j.scored, j.scoredTable, j.scores = j.learned, j.learnedTable, unscored(len(j.attack))
	for i, inner := range deal(classify.FirstRows(len(j.attack)), j.innerNumbers(j.learned.names(), SplitScenario)) {
		if len(inner.fit) > 0 && len(inner.score) > 0 {
			j.predict(ctx, inner, columns, settings, seed.Derive(settings.Seed, "rating", j.view.Name(), strconv.Itoa(i)))
		}
	}
	return rate(ctx, j, j.learned.scenarios)
}
