package evaluate

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/fusion"
	"credence/internal/testbed"
)

func TestOnlyMatchingAlertsThatAreNotLabelsAreKept(t *testing.T) {
	dataset, settings := smallDataset(1), treeSettings()
	for i := range dataset.Scenarios {
		dataset.Scenarios[i].Alerts = []testbed.Alert{{Time: time.Unix(5, 0), Message: "DNP3"}, {Time: time.Unix(6, 0), Message: "ICMP"}}
	}
	for labels, want := range map[Labels][]int64{LabelIntervals: {5 * second}, LabelAlerts: nil} {
		settings.Labels = labels
		if got := score(t, dataset, "a", settings).Alerts; !slices.Equal(got, want) {
			t.Errorf("%s: got %v", labels, got)
		}
	}
}

func TestBaselines(t *testing.T) {
	times := []int64{0, 15 * second, 30 * second}
	scored := scoredBy(says("a", times, 0.7, 0.6, 1), says("b", times, 0.8, 0.6, 0), says("c", times[:2], 0.05, 0.1))
	scored.Alerts = []int64{15 * second, 45 * second}
	got := map[string]string{}
	// Each window in turn is the attack, and so shows its decision in the counts.
	for _, start := range times {
		scored.Attacks = Truth{{Start: start, End: start + 14*second}}
		baselines, err := Baselines(t.Context(), scored, 15*time.Second)
		if err != nil {
			t.Fatal(err)
		}
		for _, b := range baselines {
			c := b.Counts
			got[b.Name] += strings.Repeat("a", c.TruePositives) + strings.Repeat("n", c.FalseNegatives) + strings.Repeat("u", c.UndecidedAttacks)
		}
	}
	want := map[string]string{
		"only a": "aaa", "only b": "aan", "only c": "nnn", "majority": "aan", "mean": "ann", "bayes": "nnu", "alerts": "nan", "always": "aaa",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestRespond(t *testing.T) {
	at := func(start int64, label, decision fusion.Decision) Judged {
		return Judged{start * second, fusion.Verdict{Decision: decision}, label == fusion.Attack}
	}
	tally := Tally{Length: 10 * time.Second}
	for _, w := range []Judged{
		at(0, fusion.Normal, fusion.Attack), at(30, fusion.Normal, fusion.Attack), // one alarm across a gap
		at(60, fusion.Attack, fusion.Normal), at(90, fusion.Attack, fusion.Attack), at(100, fusion.Attack, fusion.Attack),
		at(110, fusion.Normal, fusion.Attack), at(9000, fusion.Normal, fusion.Attack), // two across a pause
		at(9010, fusion.Attack, fusion.Undecided),
	} {
		tally.Add(w)
	}
	r := tally.Response().Add(tally.Response())
	if r.FalseAlarms != 6 || r.Attacks != 4 || r.Missed != 2 || !near(r.MeanDelay(), 40) || !near(r.FalseAlarmsPerHour(), 3*3600/80) {
		t.Errorf("got %+v", r)
	}
}

func TestCurves(t *testing.T) {
	at := func(score float64, attack bool) Judged {
		return Judged{Verdict: fusion.Verdict{Score: score}, Attack: attack}
	}
	windows := []Judged{at(0.25, true), at(1, true), at(0.25, false), at(0.75, false), at(0.5, true)}
	windows[4].Decision = fusion.Undecided
	if got := BestPrecision(windows, 6); !slices.Equal(got, []float64{1, 1, 0.5, 0.5, 0, 0}) {
		t.Errorf("got %v", got)
	}
	if got := Calibration(windows, 3); !slices.Equal(got, []Bin{{0.25, 0.5, 2}, {0.875, 0.5, 2}}) {
		t.Errorf("got %v", got)
	}
}

func TestCounts(t *testing.T) {
	var c Counts
	if !math.IsNaN(c.Precision()) || !math.IsNaN(c.Recall()) || !math.IsNaN(c.F1()) || !math.IsNaN(c.Accuracy()) {
		t.Error("a ratio of no windows is defined")
	}
	for i, decision := range []fusion.Decision{fusion.Attack, fusion.Attack, fusion.Normal, fusion.Normal, fusion.Undecided, fusion.Undecided} {
		for range i + 1 {
			c.Count(Judged{Verdict: fusion.Verdict{Decision: decision, Tied: i == 2}, Attack: i%2 == 0})
		}
	}
	if c != (Counts{1, 2, 3, 4, 5, 6, 3}) || c.Wrong() != 16 || c.Windows() != 21 {
		t.Errorf("got %+v", c)
	}
	if !near(c.Precision(), 1.0/3) || !near(c.Recall(), 1.0/9) || !near(c.F1(), 1.0/6) || !near(c.Accuracy(), 5.0/21) {
		t.Errorf("got %g, %g, %g, %g", c.Precision(), c.Recall(), c.F1(), c.Accuracy())
	}
}
