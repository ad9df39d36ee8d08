package evaluate

import (
	"context"
	"slices"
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

// hearing counts the windows in which a source has rows: by its own calls, by those of any source, and by those that it alone makes.
type hearing struct{ own, any, alone Counts }

// hear tries the jobs' sources, and any ready-made scores, on scenarios that they did not learn from. It returns them by name.
func hear(ctx context.Context, jobs []job, selection *Selection, scenarios []labelled, settings Settings) map[string]hearing {
	var tried []detect.Source
	for i := 0; settings.RateSources && i < len(jobs); i++ {
		tried = append(tried, jobs[i].crossValidated(ctx, jobs[i].selected(selection), settings))
	}
	heard := map[string]hearing{}
	for _, scenario := range scenarios {
		sources := slices.Clone(tried)
		for _, given := range detect.ReadyMadeIn(scenario.Scenario) {
			sources = append(sources, given)
		}
		scores := halt.Must(detect.Score(ctx, scenario.Scenario, sources))
		for w := range scores.Means(halt.On(ctx), ratingWindow) {
			judged, alarms := scenario.truth.Judge(w, ratingWindow), w.Alarms()
			count := func(c *Counts, alarm bool) {
				judged.Verdict = fusion.Decide(indicator(alarm), 0.5)
				c.Count(judged)
			}
			for _, source := range w.Sources {
				h := heard[source.Name]
				count(&h.own, source.Alarms())
				count(&h.any, alarms > 0)
				count(&h.alone, source.Alarms() && alarms == 1)
				heard[source.Name] = h
			}
		}
	}
	return heard
}

func (h hearing) rating() *fusion.Rating {
	share := func(hits, windows, prior float64) float64 {
		return (hits + priorWindows*prior) / (windows + priorWindows)
	}
	precision := func(right, wrong int) float64 { return share(float64(right), float64(right+wrong), 0) }
	neutral, hits, attacks := fusion.NeutralRating, float64(h.own.TruePositives), float64(h.own.Attacks())
	normal := float64(h.own.Windows()) - attacks
	falseAlarm := share(float64(h.own.FalsePositives), normal, neutral.FalseAlarm)
	// Some of the attack windows that nobody can hear are hidden by false alarms.
	unalarmed := 1 - share(float64(h.any.FalsePositives), normal, neutral.FalseAlarm)
	silent := min(float64(h.any.FalseNegatives)/unalarmed, float64(h.own.FalseNegatives)/(1-falseAlarm), attacks)
	rating := &fusion.Rating{
		Detection: share(hits, attacks, neutral.Detection), FalseAlarm: falseAlarm,
		Alone:    precision(h.alone.TruePositives, h.alone.FalsePositives),
		Seconded: precision(h.own.TruePositives-h.alone.TruePositives, h.own.FalsePositives-h.alone.FalsePositives),
	}
	if attacks > 0 {
		rating.Prevalence = share(attacks-silent, attacks+normal, 0.5)
		rating.Audible = share(max(0, hits-silent*falseAlarm), attacks-silent, neutral.Detection)
	}
	return rating
}

// crossValidated returns the job's source with out-of-fold scores of the scenarios that it learns from.
func (j job) crossValidated(ctx context.Context, columns []int, settings Settings) detect.Source {
	settings.Parameters.Trees = ratingTrees
	j.scored, j.scoredTable, j.scores = j.learned, j.learnedTable, unscored(len(j.attack))
	for i, inner := range deal(classify.FirstRows(len(j.attack)), j.innerNumbers(j.learned.names(), SplitScenario)) {
		if len(inner.fit) > 0 && len(inner.score) > 0 {
			j.predict(ctx, inner, columns, settings, seed.Derive(settings.Seed, "rating", j.view.Name(), strconv.Itoa(i)))
		}
	}
	return j
}
