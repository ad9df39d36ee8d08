package watch

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"credence/internal/bayes"
	"credence/internal/seed"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed of the campaign tests")
	seedCount = flag.Uint64("seeds", 10, "the number of seeds of the campaign tests")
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
	proposals, err := Propose(t.Context(), track(t, s.Expert, s.Settings, s.Signals...).History(), seed)
	if err != nil {
		t.Fatal(err)
	}
	return proposals
}

func TestCampaign(t *testing.T) { checkCampaigns(t, Campaign) }

// Each attempt gets its own source, and 20,000 others set off one of three rules.
func TestCampaignAmongRoutineSources(t *testing.T) {
	checkCampaigns(t, func(parent uint64, hideEdge bool) Scenario {
		s, rng := Campaign(parent, hideEdge), seed.Rand(parent, "routine")
		start := s.Signals[0].Time.Truncate(attemptSpacing)
		for i := range s.Signals {
			s.Signals[i].Source = fmt.Sprint("attacker", int(s.Signals[i].Time.Sub(start)/attemptSpacing))
		}
		noisy := rng.Perm(len(s.Settings.Rules))[:3]
		for i := range 20_000 {
			rule := s.Settings.Rules[noisy[i%len(noisy)]]
			s.Signals = append(s.Signals, Signal{
				Time: start.Add(between(0, campaignAttempts*attemptSpacing, rng)), Sensor: rule.Sensor, Message: rule.Signature,
				Host: rule.Host, Source: fmt.Sprint("routine", i), Score: 1,
			})
		}
		slices.SortStableFunc(s.Signals, func(a, b Signal) int { return a.Time.Compare(b.Time) })
		return s
	})
}

func checkCampaigns(t *testing.T, campaign func(seed uint64, hideEdge bool) Scenario) {
	var found, alone, spurious uint64
	hidden := map[[2]string]bool{}
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		s := campaign(seed, true)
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
		if proposals := propose(t, campaign(seed, false), seed); len(proposals) > 0 {
			spurious++
			t.Logf("seed %d lacks nothing: %+v", seed, proposals)
		}
	}
	t.Logf("of %d: first in %d, alone in %d, spurious in %d; %d different edges", *seedCount, found, alone, spurious, len(hidden))
	if found*10 < *seedCount*9 || spurious*10 > *seedCount || len(hidden) < 5 {
		t.Error("want the edge first in 90% of runs, spurious proposals in at most 10%, and 5 different edges")
	}
}
