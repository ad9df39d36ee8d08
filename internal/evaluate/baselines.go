package evaluate

import (
	"context"
	"slices"
	"time"

	"credence/internal/fusion"
)

// Baseline is how a simpler detector does.
type Baseline struct {
	Name string
	Tally
	verdict func(bayes fusion.Window) fusion.Verdict
}

// Baselines returns what fusion has to beat, on the same windows:
//
//   - "only SOURCE" for each source, which raises no alarm while it is silent
//   - "majority", the share of sources that call an attack
//   - "mean" of the sources' scores
//   - "bayes", their product under a flat prior, undecided in total conflict
//   - "alerts", whether the window holds an alert, if the scenario has any
//   - "always" an attack
//
// Each score is held against one half, as a run's threshold belongs to the fused criterion's scale.
func Baselines(ctx context.Context, scored Scored, length time.Duration) (baselines []Baseline, _ error) {
	bayes := fusion.DefaultSettings()
	bayes.Window, bayes.Rule, bayes.Masses = length, "dempster", fusion.Dogmatic // Dempster's rule is then Bayes's
	add := func(name string, score func(fusion.Window) float64) {
		verdict := func(w fusion.Window) fusion.Verdict { return fusion.Decide(score(w), bayes.Threshold) }
		baselines = append(baselines, Baseline{name, Tally{Length: length}, verdict})
	}
	for _, source := range scored.Sources {
		add("only "+source.Name, func(w fusion.Window) float64 {
			if i := slices.IndexFunc(w.Sources, func(s fusion.SourceMean) bool { return s.Name == source.Name }); i >= 0 {
				return w.Sources[i].Score
			}
			return 0
		})
	}
	add("majority", meanOf(func(p float64) float64 { return indicator(p > bayes.Threshold+fusion.TieTolerance) }))
	add("mean", meanOf(func(p float64) float64 { return p }))
	baselines = append(baselines, Baseline{"bayes", Tally{Length: length}, func(w fusion.Window) fusion.Verdict { return w.Verdict }})
	if alerts := scored.Alerts; len(alerts) > 0 {
		add("alerts", func(w fusion.Window) float64 {
			next, _ := slices.BinarySearch(alerts, w.Start.UnixNano())
			return indicator(next < len(alerts) && alerts[next]-w.Start.UnixNano() < int64(length))
		})
	}
	add("always", func(fusion.Window) float64 { return 1 })
	return baselines, scored.Judge(ctx, bayes, func(w fusion.Window, judged Judged) {
		for i := range baselines {
			judged.Verdict = baselines[i].verdict(w)
			baselines[i].Add(judged)
		}
	})
}

// meanOf scores a window by the mean vote of its sources.
func meanOf(vote func(score float64) float64) func(fusion.Window) float64 {
	return func(w fusion.Window) float64 {
		sum := 0.0
		for _, source := range w.Sources {
			sum += vote(source.Score)
		}
		return sum / float64(max(len(w.Sources), 1))
	}
}
