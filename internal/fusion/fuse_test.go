package fusion

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"credence/internal/belief"
	"credence/internal/halt"
	"credence/internal/refusal"
	"credence/internal/seed"
)

const second = int64(time.Second)

func dempsterSettings() Settings {
	settings := DefaultSettings()
	settings.Rule = "dempster"
	return settings
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func collect(ctx context.Context, scores Scores, settings Settings) (all []Window, err error) {
	defer halt.Catch(&err)
	for w := range halt.Must(NewFuser(settings, State{})).Fuse(halt.On(ctx), scores) {
		all = append(all, w)
	}
	return all, nil
}

func fuse(t *testing.T, scores Scores, settings Settings) []Window {
	t.Helper()
	windows, err := collect(t.Context(), scores, settings)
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
	}, settings)
	want := []struct {
		start    int64
		sources  []SourceMean
		decision Decision
	}{
		{-7, []SourceMean{{"a", 0, 1}}, Normal},
		{0, []SourceMean{{"a", 0.75, 1}, {"b", 1, 1}}, Attack},
		{7, []SourceMean{{"a", 1, 1}}, Attack},
		{70, []SourceMean{{"b", 0, 1}}, Normal},
	}
	if len(windows) != len(want) {
		t.Fatalf("got %+v", windows)
	}
	for i, w := range windows {
		if w.Start.Unix() != want[i].start || !slices.Equal(w.Sources, want[i].sources) || w.Decision != want[i].decision {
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
	for field, spoil := range map[string]func(*Settings){
		"window":    func(s *Settings) { s.Window = 0 },
		"rule":      func(s *Settings) { s.Rule = "vote" },
		"masses":    func(s *Settings) { s.Rule, s.Masses = "cautious", Dogmatic },
		"epsilon":   func(s *Settings) { s.Epsilon = 0 },
		"criterion": func(s *Settings) { s.Criterion = "" },
		"threshold": func(s *Settings) { s.Threshold = math.NaN() },
	} {
		settings := dempsterSettings()
		spoil(&settings)
		_, err := collect(t.Context(), Scores{}, settings)
		if len(refusal.All(err).Of(field)) != 1 {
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
		if _, err := collect(t.Context(), Scores{Sources: []SourceScores{source}}, dempsterSettings()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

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

func TestExplain(t *testing.T) {
	fuser := halt.Must(NewFuser(dempsterSettings(), State{}))
	parts, _ := fuser.Explain(fuseOne(t, "dempster", NonDogmatic, 1, 0.25))
	if s := parts[1]; !near(s.Attack, 0.225) || !near(s.Normal, 0.675) || !near(s.Either, 0.1) ||
		!near(s.ScoreWithout, 0.95) || parts[0].DecisionWithout != Normal {
		t.Errorf("got %+v", parts)
	}
	if parts, _ = fuser.Explain(fuseOne(t, "yager", Dogmatic, 1)); parts[0].DecisionWithout != Undecided {
		t.Errorf("a lone source gives %+v", parts)
	}
}

func TestAnExplainedConflictFollowsFromTheDiscountedMasses(t *testing.T) {
	parts, got := halt.Must(NewFuser(DefaultSettings(), State{})).Explain(Window{Sources: []SourceMean{{"a", 0.9, 0.8}, {"b", 0.2, 0.5}}})
	a, b := parts[0], parts[1]
	if want := a.Attack*b.Normal + a.Normal*b.Attack; math.Abs(got-want) > 1e-12 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestAFuserGoesOnFromItsStoredState(t *testing.T) {
	scores, random := Scores{Sources: []SourceScores{{Name: "a", Rating: &Rating{Detection: 0.7, FalseAlarm: 0.2}}, {Name: "b"}, {Name: "c"}}}, seed.Rand(1)
	for range 600 {
		source := &scores.Sources[random.IntN(3)]
		source.Times, source.Scores = append(source.Times, int64(len(source.Times))*7*second), append(source.Scores, random.Float64())
	}
	var got []Window
	var state State
	for from := int64(0); from < 1800*second; from += 150 * second {
		fuser, err := NewFuser(DefaultSettings(), state)
		if err != nil {
			t.Fatal(err)
		}
		got = slices.AppendSeq(got, fuser.Fuse(halt.Never, scores.Within(from, from+150*second)))
		stored, unstorable := json.Marshal(fuser.State())
		if err = errors.Join(unstorable, json.Unmarshal(stored, &state)); err != nil {
			t.Fatal(err)
		}
	}
	if want := fuse(t, scores, DefaultSettings()); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestFusingStopsAtTheNextWindow(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := collect(ctx, Scores{Lost: []int64{0, 20 * second, 40 * second}}, DefaultSettings()); len(got) > 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", got, err)
	}
}
