package fusion

import "slices"

// Baseline is a simpler detector's verdict on the windows of Fuse.
type Baseline struct {
	Name    string   `json:"name"`
	Windows []Window `json:"windows"`
}

// Baselines returns what fusion has to beat, on the same windows as Fuse:
//
//   - "only SOURCE" for each source, which raises no alarm while it is silent
//   - "majority", the share of sources that call an attack
//   - "mean" of the sources' scores
//   - "bayes", their product under a flat prior, undecided in total conflict
//   - "alerts", whether the window holds an alert, if the scenario has any
//   - "always" an attack
//
// Only the window's length is taken from the settings. Each score is held
// against one half, as the threshold belongs to the fused criterion's scale.
func Baselines(scores Scores, settings FuseSettings) ([]Baseline, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	bayes := DefaultFuseSettings()
	bayes.Window, bayes.Rule, bayes.Masses = settings.Window, "dempster", Dogmatic // Dempster's rule is then Bayes's
	windows, err := Fuse(scores, bayes)
	if err != nil {
		return nil, err
	}
	var baselines []Baseline
	add := func(name string, score func(Window) float64) {
		decided := make([]Window, len(windows))
		for i, w := range windows {
			d, p := &decided[i], score(w)
			*d = w.withSources(w.Sources)
			d.Score, d.Belief, d.Plausibility = p, p, p
			d.holdAgainst(bayes.Threshold)
		}
		baselines = append(baselines, Baseline{name, decided})
	}
	for _, source := range scores.Sources {
		add("only "+source.Name, func(w Window) float64 {
			if i := slices.IndexFunc(w.Sources, func(s SourceMean) bool { return s.Name == source.Name }); i >= 0 {
				return w.Sources[i].Score
			}
			return 0
		})
	}
	add("majority", meanOf(func(p float64) float64 { return indicator(p > bayes.Threshold+tieTolerance) }))
	add("mean", meanOf(func(p float64) float64 { return p }))
	baselines = append(baselines, Baseline{"bayes", windows})
	if len(scores.Alerts) > 0 {
		add("alerts", func(w Window) float64 {
			next, _ := slices.BinarySearch(scores.Alerts, w.Start.UnixNano())
			return indicator(next < len(scores.Alerts) && scores.Alerts[next]-w.Start.UnixNano() < int64(settings.Window))
		})
	}
	add("always", func(Window) float64 { return 1 })
	return baselines, nil
}

// meanOf scores a window by the mean vote of its sources.
func meanOf(vote func(score float64) float64) func(Window) float64 {
	return func(w Window) float64 {
		sum := 0.0
		for _, source := range w.Sources {
			sum += vote(source.Score)
		}
		return sum / float64(max(len(w.Sources), 1))
	}
}
