package fusion

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"credence/internal/belief"
	"credence/internal/seed"
	"credence/internal/testbed"
)

const second = int64(time.Second)

func treeSettings() ScoreSettings {
	settings := DefaultScoreSettings()
	settings.Classifier, settings.RateSources = "dt", false
	return settings
}

func dempsterSettings() FuseSettings {
	settings := DefaultFuseSettings()
	settings.Rule = "dempster"
	return settings
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func fuse(t *testing.T, scores Scores, settings FuseSettings) []Window {
	t.Helper()
	windows, err := Fuse(scores, settings)
	if err != nil {
		t.Fatal(err)
	}
	return windows
}

// fuseOne fuses a window in which each source has one of the scores.
func fuseOne(t *testing.T, rule string, masses Masses, values ...float64) Window {
	t.Helper()
	var scores Scores
	for i, value := range values {
		scores.Sources = append(scores.Sources, SourceScores{strconv.Itoa(i), []int64{0}, []float64{value}, nil})
	}
	settings := dempsterSettings()
	settings.Rule, settings.Masses = rule, masses
	return fuse(t, scores, settings)[0]
}

func TestPrintedMassesNormaliseToOurs(t *testing.T) {
	random := seed.Rand(1)
	for i := range 200 {
		a, epsilon := random.Float64(), []float64{0, 0.1}[i%2]
		centre := (1 - epsilon) / 2
		empty := -1 / ((a-centre)*(a-centre) + (1-a-centre)*(1-a-centre))
		printed := map[belief.Set]float64{
			attackSet: a * (1 - empty) * (1 - epsilon),
			normalSet: (1 - a) * (1 - empty) * (1 - epsilon),
			eitherSet: epsilon * (1 - empty),
		}
		total := printed[attackSet] + printed[normalSet] + printed[eitherSet]
		ours, err := massOf(a, epsilon)
		if err != nil {
			t.Fatal(err)
		}
		for set, mass := range printed {
			if !near(ours.Of(set), mass/total) {
				t.Fatalf("a = %g, ε = %g: set %b has %g, want %g", a, epsilon, set, ours.Of(set), mass/total)
			}
		}
	}
}

func TestWindows(t *testing.T) {
	settings := dempsterSettings()
	settings.Window, settings.Rule = 7*time.Second, "disjunctive"
	windows := fuse(t, Scores{
		Sources: []SourceScores{
			{"a", []int64{-1, 0, 7*second - 1, 7 * second}, []float64{0, 1, 0.5, 1}, nil},
			{"b", []int64{3 * second, 71 * second}, []float64{1, 0}, nil},
		},
		Attacks: []testbed.Interval{{Start: 70 * second, End: 73 * second}, {Start: 3 * second, End: 10 * second}},
	}, settings)
	want := []struct {
		start           int64
		sources         []SourceMean
		label, decision Decision
	}{
		{-7, []SourceMean{{"a", 0, 1}}, Normal, Normal},
		{0, []SourceMean{{"a", 0.75, 1}, {"b", 1, 1}}, Attack, Attack},
		{7, []SourceMean{{"a", 1, 1}}, Normal, Attack},
		{70, []SourceMean{{"b", 0, 1}}, Normal, Normal},
	}
	if len(windows) != len(want) {
		t.Fatalf("got %+v", windows)
	}
	for i, w := range windows {
		if w.Start.Unix() != want[i].start || !slices.Equal(w.Sources, want[i].sources) || w.Label != want[i].label || w.Decision != want[i].decision {
			t.Errorf("got %+v, want %+v", w, want[i])
		}
	}
}

func TestWorkedWindow(t *testing.T) {
	// The masses are (0.9, 0, 0.1) and (0.45, 0.45, 0.1).
	w := fuseOne(t, "dempster", NonDogmatic, 1, 0.5)
	if !near(w.Conflict, 0.405) || !near(w.Belief, 0.54/0.595) || !near(w.Plausibility, 0.55/0.595) || !near(w.Score, 0.545/0.595) {
		t.Errorf("got %+v", w)
	}
}

func TestMirroredSourcesTieInAnyOrder(t *testing.T) {
	random := seed.Rand(1)
	for _, rule := range RuleChoices.Values()[1:] { // the adaptive rule expects a recording to start calm
		for range 300 {
			a, b := random.Float64(), random.Float64()
			values := []float64{a, 1 - a, b, 1 - b}
			random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
			if w := fuseOne(t, rule, NonDogmatic, values...); !w.Tied || w.Decision != Normal {
				t.Fatalf("%s: got %+v", rule, w)
			}
		}
		if w := fuseOne(t, rule, NonDogmatic, 0.500001); w.Tied || w.Decision != Attack {
			t.Errorf("%s: got %+v", rule, w)
		}
	}
}

func TestRulesThatEqualBayesianFusion(t *testing.T) {
	random := seed.Rand(1)
	for range 300 {
		a, b, c := random.Float64(), random.Float64(), random.Float64()
		want := a*b*c > (1-a)*(1-b)*(1-c)
		for rule, masses := range map[string]Masses{"disjunctive": NonDogmatic, "dempster": Dogmatic} {
			if w := fuseOne(t, rule, masses, a, b, c); (w.Decision == Attack) != want {
				t.Fatalf("%s: got %+v", rule, w)
			}
		}
	}
}

func TestTotalConflictIsUndecided(t *testing.T) {
	w := fuseOne(t, "dempster", Dogmatic, 1, 0.3, 0)
	if w.Decision != Undecided || !near(w.Conflict, 1) || w.Tied || w.Belief != 0 || w.Plausibility != 1 {
		t.Errorf("got %+v", w)
	}
	if _, err := json.Marshal(w); err != nil {
		t.Error(err)
	}
}

func TestBadFuseSettingsNameTheirField(t *testing.T) {
	for field, spoil := range map[string]func(*FuseSettings){
		"window":    func(s *FuseSettings) { s.Window = 0 },
		"rule":      func(s *FuseSettings) { s.Rule = "vote" },
		"masses":    func(s *FuseSettings) { s.Rule, s.Masses = "cautious", Dogmatic },
		"epsilon":   func(s *FuseSettings) { s.Epsilon = 0 },
		"criterion": func(s *FuseSettings) { s.Criterion = "" },
		"threshold": func(s *FuseSettings) { s.Threshold = math.NaN() },
	} {
		settings := dempsterSettings()
		spoil(&settings)
		_, err := Fuse(Scores{}, settings)
		if bad, ok := errors.AsType[*SettingError](err); !ok || bad.Field != field {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestBadScoresNameTheirPlace(t *testing.T) {
	for want, source := range map[string]SourceScores{
		"1 scores for 2 times": {"a", []int64{0, 1}, []float64{0}, nil},
		"row 2: the score NaN": {"a", []int64{0, 1}, []float64{0, math.NaN()}, nil},
		"row 2 is earlier":     {"a", []int64{1, 0}, []float64{0, 0}, nil},
	} {
		if _, err := Fuse(Scores{Sources: []SourceScores{source}}, dempsterSettings()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCounts(t *testing.T) {
	var c Counts
	if !math.IsNaN(c.Precision()) || !math.IsNaN(c.Recall()) || !math.IsNaN(c.F1()) || !math.IsNaN(c.Accuracy()) {
		t.Error("a ratio of no windows is defined")
	}
	for i, w := range []Window{
		{Label: Attack, Decision: Attack}, {Label: Normal, Decision: Attack},
		{Label: Attack, Decision: Normal, Tied: true}, {Label: Normal, Decision: Normal},
		{Label: Attack, Decision: Undecided}, {Label: Normal, Decision: Undecided},
	} {
		c = c.Add(Tally(slices.Repeat([]Window{w}, i+1)))
	}
	if c != (Counts{1, 2, 3, 4, 5, 6, 3}) || c.Wrong() != 16 || c.Windows() != 21 {
		t.Errorf("got %+v", c)
	}
	if !near(c.Precision(), 1.0/3) || !near(c.Recall(), 1.0/9) || !near(c.F1(), 1.0/6) || !near(c.Accuracy(), 5.0/21) {
		t.Errorf("got %g, %g, %g, %g", c.Precision(), c.Recall(), c.F1(), c.Accuracy())
	}
}
