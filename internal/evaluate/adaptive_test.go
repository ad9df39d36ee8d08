package evaluate

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"credence/internal/fusion"
	"credence/internal/halt"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// agreeing returns sources that are right, with some noise, about an attack in
// the second half of 40 windows.
func agreeing(names ...string) Scored {
	scores, random := Scored{Attacks: []testbed.Interval{{Start: 300 * second, End: 600 * second}}}, seed.Rand(1)
	for _, name := range names {
		source := fusion.SourceScores{Name: name}
		for at := int64(0); at < 600; at += 5 {
			source.Times = append(source.Times, at*second)
			source.Scores = append(source.Scores, 0.8*indicator(at >= 300)+0.2*random.Float64())
		}
		scores.Sources = append(scores.Sources, source)
	}
	return scores
}

func throughout(kind FaultKind, locations ...string) trouble {
	return trouble{Kind: kind, Locations: locations, To: 1}
}

func TestAdaptiveNamesTheLiarAndForgivesIt(t *testing.T) {
	for _, kind := range []FaultKind{StuckNormal, Inverted} {
		scored := inject(agreeing("a", "b", "c"), trouble{Kind: kind, Locations: []string{"b"}, From: 0.5, To: 0.75})
		windows, wrong := fuse(t, scored, fusion.DefaultSettings()), judge(t, scored, fusion.DefaultSettings()).Counts.Wrong()
		if windows[19].Distrusted != nil || !slices.Equal(windows[25].Distrusted, []string{"b"}) || windows[39].Distrusted != nil || wrong > 0 {
			t.Errorf("%s: got %+v", kind, windows)
		}
		want := []fusion.Incident{{Start: time.Unix(300, 0).UTC(), End: time.Unix(600, 0).UTC(), Windows: 20, Distrusted: []string{"b"}}}
		for _, w := range windows {
			want[0].Peak = max(want[0].Peak, w.Score)
		}
		if got := incidentsOf(windows); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", kind, got)
		}
		parts, _ := halt.Must(fusion.NewFuser(fusion.DefaultSettings(), fusion.State{})).Explain(windows[25])
		if parts[1].Either < 0.9 || parts[0].Either > 0.4 {
			t.Errorf("%s: got %+v", kind, parts)
		}
	}
}

func TestAdaptiveKnowsNoFuture(t *testing.T) {
	scores := inject(agreeing("a", "b", "c"), throughout(Random, "a"))
	whole := fuse(t, scores, fusion.DefaultSettings())
	for i, source := range scores.Sources {
		scores.Sources[i] = source.Keep(func(row int) bool { return row < 75 })
	}
	for i, w := range fuse(t, scores, fusion.DefaultSettings()) {
		if !reflect.DeepEqual(w, whole[i]) {
			t.Fatalf("got %+v, want %+v", w, whole[i])
		}
	}
}

func TestATrustedSensorOutweighsTwoLiars(t *testing.T) {
	for _, kind := range []FaultKind{StuckNormal, StuckAttack, Inverted} {
		scores, settings := inject(agreeing("a", "b", "c"), throughout(kind, "b", "c")), fusion.DefaultSettings()
		misled := judge(t, scores, settings).Counts.Wrong()
		settings.Trusted = []string{"a"}
		if wrong := judge(t, scores, settings).Counts.Wrong(); misled < 5 || wrong > 2 {
			t.Errorf("%s: %d windows are wrong with trust, and %d without", kind, wrong, misled)
		}
	}
}

func TestFaults(t *testing.T) {
	times := []int64{0, 40 * second, 60 * second, 100 * second}
	healthy := func() Scored {
		return scoredBy(says("a/cyber", times, 0.125, 0.25, 0.5, 0.75), says("b", times[:1], 1))
	}
	for kind, want := range map[FaultKind][][]float64{
		Silent: {{0.125}, {1}}, StuckNormal: {{0.125, 0, 0, 0}, {1}}, StuckAttack: {{0.125, 1, 1, 1}, {1}},
		Inverted: {{0.125, 0.75, 0.5, 0.25}, {1}}, Delayed: {{0.125, 0.125, 0.25}, {1}},
		Duplicated: {{0.125, 0.25, 0.5, 0.75}, {1}, {0.25, 0.5, 0.75}},
	} {
		scores := healthy()
		faulty := inject(scores, trouble{Kind: kind, Locations: []string{"a"}, From: 0.3, To: 1})
		var got [][]float64
		for _, source := range faulty.Sources {
			got = append(got, source.Scores)
		}
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(scores, healthy()) {
			t.Errorf("%s: got %v, and left %v", kind, got, scores)
		}
		baselines, err := Baselines(t.Context(), faulty, 15*time.Second)
		if windows := fuse(t, faulty, fusion.DefaultSettings()); err != nil || len(windows) != 4 ||
			slices.ContainsFunc(baselines, func(b Baseline) bool { return b.Counts.Windows() != 4 }) {
			t.Errorf("%s: got %+v and %+v, %v", kind, windows, baselines, err)
		}
	}
	random := throughout(Random, "a")
	first, again := inject(healthy(), random), inject(healthy(), random)
	if random.Seed++; !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, inject(healthy(), random)) {
		t.Error("the seed does not decide a random fault")
	}
}

func TestAnAlertLogSpeaksInEveryWindowAndAddsNone(t *testing.T) {
	dataset, settings := alertedDataset(), treeSettings()
	before := judge(t, score(t, dataset, "a", settings), fusion.DefaultSettings()).Counts
	settings.AlertSensor, settings.RateSources = true, true
	scored := score(t, dataset, "a", settings)
	after := fuse(t, scored, fusion.DefaultSettings())
	if len(after) != before.Windows() || judge(t, scored, fusion.DefaultSettings()).Counts.Wrong() > 0 || before.Wrong() == 0 ||
		slices.ContainsFunc(after, func(w fusion.Window) bool { return len(w.Sources) != 3 || w.Sources[2].Name != "snort alerts" }) {
		t.Errorf("got %+v", after)
	}
	settings.Labels = LabelAlerts
	if sources := score(t, dataset, "a", settings).Sources; len(sources) != 2 {
		t.Errorf("the labels are among %d sources", len(sources))
	}
}

// alertedDataset has traffic that tells nothing, and a log that tells all.
func alertedDataset() *testbed.Dataset {
	dataset := smallDataset(0)
	for i := range dataset.Scenarios {
		for at := range int64(400) {
			if at%60 < 30 {
				dataset.Scenarios[i].Alerts = append(dataset.Scenarios[i].Alerts, testbed.Alert{Time: time.Unix(at, 0), Message: "ARP", Log: "snort"})
			}
		}
	}
	return dataset
}

func TestReadyMadeScoresNeedNoTraining(t *testing.T) {
	given := agreeing("own")
	feature := testbed.Feature{Name: "score", Values: given.Sources[0].Scores}
	sensor := testbed.Sensor{Location: "own", Scored: true, Times: given.Sources[0].Times, Features: []testbed.Feature{feature}}
	dataset := &testbed.Dataset{Scenarios: []testbed.Scenario{{Name: "a", Marked: true, Attacks: given.Attacks, Sensors: []testbed.Sensor{sensor}}}}
	scores := score(t, dataset, "a", DefaultSettings())
	if !slices.Equal(scores.Sources[0].Scores, given.Sources[0].Scores) || *scores.Sources[0].Rating != fusion.NeutralRating {
		t.Errorf("got %+v", scores)
	}
	applied, err := reread(t, dataset, DefaultSettings()).Detect(t.Context(), &dataset.Scenarios[0])
	if err != nil || applied.Sources[0].Rating.Detection <= fusion.NeutralRating.Detection {
		t.Errorf("got %+v, %v", applied, err)
	}
}
