package fusion

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"credence/internal/testbed"
)

func TestCriteriaAndLimits(t *testing.T) {
	// Dempster's rule gives (0.54, 0.045, 0.01) / 0.595, under a conflict of 0.405.
	scores := Scores{Sources: []SourceScores{{"a", []int64{0}, []float64{1}, nil}, {"b", []int64{0}, []float64{0.5}, nil}}}
	attack, normal, either := 0.55/0.595, 0.055/0.595, 0.01/0.595
	settings := dempsterSettings()
	for name, want := range map[Criterion]float64{
		Belief: attack - either, Plausibility: attack, GBT: attack * (1 - normal/2) / (1 - (1-attack)*(1-normal)),
	} {
		settings.Criterion = name
		if w := fuse(t, scores, settings)[0]; !near(w.Score, want) || !near(w.Ignorance, either) || !near(w.NonSpecificity, either) {
			t.Errorf("%s: got %+v", name, w)
		}
	}
	for limits, want := range map[[2]float64]Decision{{0.4, 1}: Undecided, {1, 0.01}: Undecided, {0.405, 0.02}: Attack} {
		settings.MaxConflict, settings.MaxIgnorance = limits[0], limits[1]
		if got := fuse(t, scores, settings)[0].Decision; got != want {
			t.Errorf("%v: got %s", limits, got)
		}
	}
	if w := fuseOne(t, "conjunctive", Dogmatic, 1, 0); w.Decision != Undecided {
		t.Errorf("total conflict gives %+v", w)
	}
}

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
	baselines, err := Baselines(Scores{
		Sources: []SourceScores{{"a", times, []float64{0.7, 0.6, 1}, nil}, {"b", times, []float64{0.8, 0.6, 0}, nil}, {"c", times[:2], []float64{0.05, 0.1}, nil}},
		Alerts:  []int64{15 * second, 45 * second},
	}, dempsterSettings())
	got := map[string]string{}
	for _, b := range baselines {
		for _, w := range b.Windows {
			got[b.Name] += string(w.Decision[0])
		}
	}
	want := map[string]string{
		"only a": "aaa", "only b": "aan", "only c": "nnn", "majority": "aan", "mean": "ann", "bayes": "nnu", "alerts": "nan", "always": "aaa",
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRespond(t *testing.T) {
	at := func(start int64, label, decision Decision) Window {
		return Window{Start: time.Unix(start, 0), Label: label, Decision: decision}
	}
	r := Respond([]Window{
		at(0, Normal, Attack), at(30, Normal, Attack), // one alarm across a gap
		at(60, Attack, Normal), at(90, Attack, Attack), at(100, Attack, Attack),
		at(110, Normal, Attack), at(9000, Normal, Attack), // two across a pause
		at(9010, Attack, Undecided),
	}, 10*time.Second)
	r = r.Add(r)
	if r.FalseAlarms != 6 || r.Attacks != 4 || r.Missed != 2 || !near(r.MeanDelay(), 40) || !near(r.FalseAlarmsPerHour(), 3*3600/80) {
		t.Errorf("got %+v", r)
	}
}

func TestCurves(t *testing.T) {
	windows := []Window{
		{Score: 0.25, Label: Attack}, {Score: 1, Label: Attack}, {Score: 0.25, Label: Normal},
		{Score: 0.75, Label: Normal}, {Score: 0.5, Label: Attack, Decision: Undecided},
	}
	if got := PrecisionRecall(windows); !slices.Equal(got, []PRPoint{{1, 1, 1.0 / 3}, {0.75, 0.5, 1.0 / 3}, {0.25, 0.5, 2.0 / 3}}) {
		t.Errorf("got %v", got)
	}
	if got := Calibration(windows, 3); !slices.Equal(got, []Bin{{0.25, 0.5, 2}, {0.875, 0.5, 2}}) {
		t.Errorf("got %v", got)
	}
}

func TestExplain(t *testing.T) {
	e, err := Explain(fuseOne(t, "dempster", NonDogmatic, 1, 0.25), dempsterSettings())
	if err != nil {
		t.Fatal(err)
	}
	if s := e.Sources[1]; !near(s.Attack, 0.225) || !near(s.Normal, 0.675) || !near(s.Either, 0.1) ||
		!near(s.Without.Score, 0.95) || e.Sources[0].Without.Decision != Normal {
		t.Errorf("got %+v", e)
	}
	if e, err = Explain(fuseOne(t, "yager", Dogmatic, 1), dempsterSettings()); err != nil || e.Sources[0].Without.Decision != Undecided {
		t.Errorf("a lone source gives %+v, %v", e, err)
	}
}
