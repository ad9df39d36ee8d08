package evaluate

import (
	"math"
	"testing"
	"time"

	"credence/internal/fusion"
)

const second = int64(time.Second)

func treeSettings() Settings {
	settings := DefaultSettings()
	settings.Classifier, settings.RateSources = "dt", false
	return settings
}

func dempsterSettings() fusion.Settings {
	settings := fusion.DefaultSettings()
	settings.Rule = "dempster"
	return settings
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func scoredBy(sources ...fusion.SourceScores) Scored {
	return Scored{Scores: fusion.Scores{Sources: sources}}
}

func says(name string, times []int64, scores ...float64) fusion.SourceScores {
	return fusion.SourceScores{Name: name, Times: times, Scores: scores}
}

func fuse(t *testing.T, scored Scored, settings fusion.Settings) (windows []fusion.Window) {
	t.Helper()
	if err := scored.Judge(t.Context(), settings, func(w fusion.Window, _ Judged) { windows = append(windows, w) }); err != nil {
		t.Fatal(err)
	}
	return windows
}

func judge(t *testing.T, scored Scored, settings fusion.Settings) *Tally {
	t.Helper()
	tally := &Tally{Length: settings.Window}
	for _, w := range fuse(t, scored, settings) {
		tally.Add(scored.Attacks.Judge(w, settings.Window))
	}
	return tally
}

func incidentsOf(windows []fusion.Window) []fusion.Incident {
	var incidents fusion.Incidents
	for _, w := range windows {
		incidents.Add(w, 15*time.Second)
	}
	return incidents.List
}

// trouble is a fault from one share of the scored time to another.
type trouble struct {
	Kind      FaultKind
	Locations []string
	From, To  float64
	Seed      uint64
}

func inject(scored Scored, t trouble) Scored {
	return Inject(scored, Fault{t.Kind, t.Locations, Between(scored.Span(), t.From, t.To), t.Seed})
}
