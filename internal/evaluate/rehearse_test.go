package evaluate

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"time"

	"credence/internal/fusion"
	"credence/internal/seed"
	"credence/internal/testbed"
)

func rehearse(t *testing.T, dataset *testbed.Dataset, settings Settings) []Scored {
	t.Helper()
	rehearsal, err := Rehearse(t.Context(), dataset, "a", settings)
	if err != nil {
		t.Fatal(err)
	}
	return rehearsal
}

func TestRehearsalIgnoresTheScoredScenario(t *testing.T) {
	for _, split := range SplitChoices.Values() {
		dataset, settings := smallDataset(0.3), selecting(Split(split))
		before := rehearse(t, dataset, settings)
		dataset.Scenarios[0].Attacks, dataset.Scenarios[0].Sensors = nil, nil
		if len(before) != 2 || !reflect.DeepEqual(before, rehearse(t, dataset, settings)) {
			t.Errorf("%s: the rehearsal of %d scenarios changed", split, len(before))
		}
		dataset.Scenarios = dataset.Scenarios[:1]
		if _, err := Rehearse(t.Context(), dataset, "a", settings); err == nil || !strings.Contains(err.Error(), "no other labelled") {
			t.Errorf("%s: a lone scenario gives %v", split, err)
		}
	}
}

func TestRehearsalsShareScoresWithoutChangingThem(t *testing.T) {
	both := onlyLogs(time.Minute, sameAttack)
	for i, scenario := range smallDataset(0.3).Scenarios {
		both.Scenarios[i].Sensors = scenario.Sensors
	}
	for _, c := range []struct {
		dataset *testbed.Dataset
		split   Split
		want    int
	}{{both, SplitScenario, 0}, {both, SplitTime, 3}, {both, SplitShuffle, 3}, {onlyLogs(time.Minute, sameAttack), SplitShuffle, 3}} {
		dataset, split, want, alone, kept := c.dataset, c.split, c.want, selecting(c.split), map[string][]Scored{}
		alone.AlertSensor = true
		sharing := alone
		sharing.Once = func(ctx context.Context, scenario string, score func(context.Context) ([]Scored, error)) (_ []Scored, err error) {
			if kept[scenario] == nil {
				kept[scenario], err = score(ctx)
			}
			return kept[scenario], err
		}
		for _, scenario := range dataset.Scenarios {
			got, err := Rehearse(t.Context(), dataset, scenario.Name, sharing)
			if own, _ := Rehearse(t.Context(), dataset, scenario.Name, alone); err != nil || !reflect.DeepEqual(got, own) {
				t.Errorf("%s: sharing changes the rehearsal of %s, or %v", split, scenario.Name, err)
			}
		}
		if len(kept) != want {
			t.Errorf("%s: %d scenarios are shared, want %d", split, len(kept), want)
		}
	}
}

func TestScenariosThatShareAFoldKeepTheirOwnScores(t *testing.T) {
	dataset := smallDataset(5)
	for _, name := range []string{"d", "e"} {
		calm := smallDataset(0).Scenarios[0]
		calm.Name, calm.Attacks = name, nil
		dataset.Scenarios = append(dataset.Scenarios, calm)
	}
	rehearsal := rehearse(t, dataset, treeSettings())
	var all Counts
	for _, scores := range rehearsal {
		all = all.Add(judge(t, scores, dempsterSettings()).Counts)
	}
	if all != (Counts{TruePositives: 20, TrueNegatives: 60}) {
		t.Errorf("got %+v", all)
	}
}

func TestOperatingPointIsTheLowestThatHoldsFromAbove(t *testing.T) {
	random := seed.Rand(1)
	for range 40 {
		source := fusion.SourceScores{Name: "s"}
		for at := int64(0); len(source.Times) < 60; at += []int64{15, 15, 30, 600}[random.IntN(4)] * second {
			source.Times, source.Scores = append(source.Times, at), append(source.Scores, float64(random.IntN(20))/20)
		}
		scores := scoredBy(source)
		scores.Attacks = Truth{{Start: source.Times[9], End: source.Times[20]}}
		settings, budget := dempsterSettings(), 80*random.Float64()
		lowest, err := OperatingPoint(t.Context(), []Scored{scores, scores}, settings, budget)
		if err != nil {
			t.Fatal(err)
		}
		holds := func(threshold float64) bool {
			settings.Threshold = threshold
			tally := judge(t, scores, settings)
			c := tally.Counts
			return tally.Response().FalseAlarmsPerHour() <= budget && c.FalsePositives <= c.TrueNegatives
		}
		if holds(lowest - 1e-6) {
			t.Errorf("budget %g: it holds below %g", budget, lowest)
		}
		for threshold := lowest; threshold <= 1; threshold += 0.02 {
			if !holds(threshold) {
				t.Errorf("budget %g: got %g, but %g fails", budget, lowest, threshold)
			}
		}
	}
}

func TestAnEndlessAlarmIsNoOperatingPoint(t *testing.T) {
	scores := scoredBy(says("s", []int64{0, 15 * second, 30 * second}, 1, 1, 1))
	if threshold, err := OperatingPoint(t.Context(), []Scored{scores}, dempsterSettings(), 1000); err != nil || !near(threshold, 0.95) {
		t.Errorf("got %g, %v", threshold, err)
	}
}
