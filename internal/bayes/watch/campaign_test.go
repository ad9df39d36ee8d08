package watch

import (
	"flag"
	"testing"

	"credence/internal/bayes"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed of the campaign tests")
	seedCount = flag.Uint64("seeds", 20, "the number of seeds of the campaign tests")
)

func track(t testing.TB, model *bayes.Model, settings Settings, signals ...Signal) *Tracker {
	t.Helper()
	tracker, err := NewTracker(model, settings)
	if err != nil {
		t.Fatal(err)
	}
	for _, signal := range signals {
		tracker.Observe(signal)
	}
	return tracker
}

func propose(t testing.TB, s Scenario, seed uint64) []Proposal {
	t.Helper()
	proposals, err := Propose(t.Context(), s.Expert, track(t, s.Expert, s.Settings, s.Signals...).Episodes(), s.Settings, seed)
	if err != nil {
		t.Fatal(err)
	}
	return proposals
}

func TestCampaign(t *testing.T) {
	var found, alone, spurious uint64
	hidden := map[[2]string]bool{}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		s := Campaign(seed, true)
		hidden[s.Missing] = true
		proposals := propose(t, s, seed)
		if len(proposals) > 0 && proposals[0].Add && [2]string{proposals[0].From, proposals[0].To} == s.Missing {
			found++
			if len(proposals) == 1 {
				alone++
			}
		} else {
			t.Logf("seed %d lacks %q: %+v", seed, s.Missing, proposals)
		}
		if proposals := propose(t, Campaign(seed, false), seed); len(proposals) > 0 {
			spurious++
			t.Logf("seed %d lacks nothing: %+v", seed, proposals)
		}
	}
	t.Logf("of %d: first in %d, alone in %d, spurious in %d; %d different edges", *seedCount, found, alone, spurious, len(hidden))
	if found*10 < *seedCount*9 || spurious*10 > *seedCount || len(hidden) < 5 {
		t.Error("want the edge first in 90% of runs, spurious proposals in at most 10%, and 5 different edges")
	}
}
