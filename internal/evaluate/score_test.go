package evaluate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/detect"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// smallDataset has three scenarios of 300 rows at two locations. Attacks add the
// signal to one cyber feature; the other features are noise.
func smallDataset(signal float64) *testbed.Dataset {
	random := seed.Rand(1)
	dataset := &testbed.Dataset{}
	for _, name := range []string{"a", "b", "c"} {
		scenario := testbed.Scenario{Name: name, Marked: true}
		for start := int64(0); start < 300*second; start += 60 * second {
			scenario.Attacks = append(scenario.Attacks, testbed.Interval{Start: start, End: start + 29*second})
		}
		for _, location := range []string{"router", "master"} {
			sensor := testbed.Sensor{Location: location, Features: []testbed.Feature{
				{Name: "delay", Domain: testbed.Cyber}, {Name: "length", Domain: testbed.Cyber}, {Name: "power", Domain: testbed.Physical},
			}}
			for row := range int64(300) {
				sensor.Times = append(sensor.Times, row*second)
				for i := range sensor.Features {
					sensor.Features[i].Values = append(sensor.Features[i].Values, random.Float64())
				}
				if row%60 < 30 {
					sensor.Features[0].Values[row] += signal
				}
			}
			scenario.Sensors = append(scenario.Sensors, sensor)
		}
		dataset.Scenarios = append(dataset.Scenarios, scenario)
	}
	return dataset
}

func score(t *testing.T, dataset *testbed.Dataset, scenario string, settings Settings) Scored {
	t.Helper()
	scores, err := Score(t.Context(), dataset, scenario, settings)
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

// A full tree recalls its training rows, so a leak would show as skill on noise.
func TestEverySplitFindsSignalAndNoneInNoise(t *testing.T) {
	for _, split := range SplitChoices.Values() {
		for signal, want := range map[float64]float64{0: 0.5, 5: 1} {
			settings := treeSettings()
			settings.Split = Split(split)
			scores := score(t, smallDataset(signal), "a", settings)
			right := 0.0
			for _, source := range scores.Sources {
				for row, p := range source.Scores {
					if (p > 0.5) == (row%60 < 30) {
						right++
					}
				}
			}
			if got := right / 600; math.Abs(got-want) > 0.08 {
				t.Errorf("%s, signal %g: the accuracy is %g, want %g", split, signal, got, want)
			}
		}
	}
}

func TestOwnLabelsDoNotChangeDecisions(t *testing.T) {
	dataset := smallDataset(0.5)
	before := score(t, dataset, "b", treeSettings())
	neighbour := score(t, dataset, "a", treeSettings())
	dataset.Scenarios[1].Attacks = []testbed.Interval{{Start: 30 * second, End: 200 * second}}
	after := score(t, dataset, "b", treeSettings())
	if !reflect.DeepEqual(before.Scores, after.Scores) {
		t.Error("the decisions changed")
	}
	if slices.Equal(before.Attacks, after.Attacks) || reflect.DeepEqual(neighbour, score(t, dataset, "a", treeSettings())) {
		t.Error("the new labels had no effect at all")
	}
}

func TestFeaturesMatchByNameAndMissingOnesAreZero(t *testing.T) {
	dataset := smallDataset(0.5)
	lacking := []*testbed.Sensor{&dataset.Scenarios[0].Sensors[0], &dataset.Scenarios[2].Sensors[0]}
	for _, sensor := range lacking {
		clear(sensor.Features[2].Values)
	}
	want := score(t, dataset, "a", treeSettings())
	for _, sensor := range lacking {
		sensor.Features = sensor.Features[:2]
	}
	slices.Reverse(dataset.Scenarios[1].Sensors[0].Features)
	slices.Reverse(dataset.Scenarios[0].Sensors)
	if !reflect.DeepEqual(score(t, dataset, "a", treeSettings()), want) {
		t.Error("the scores changed")
	}
}

func TestSourcesByDomainSurviveJSON(t *testing.T) {
	dataset := smallDataset(5)
	sensors := dataset.Scenarios[0].Sensors
	sensors[0].Features = sensors[0].Features[:2]
	sensors[0].Times[299] = 1602957921931890965
	settings := treeSettings()
	settings.Architecture = detect.ByLocationAndDomain
	scores := score(t, dataset, "a", settings)
	var names []string
	for _, source := range scores.Sources {
		names = append(names, source.Name)
	}
	if !slices.Equal(names, []string{"master/cyber", "master/physical", "router/cyber"}) {
		t.Fatalf("the sources are %v", names)
	}
	if slices.Contains(scores.Sources[0].Scores[:30], 0) || !slices.Contains(scores.Sources[1].Scores[:30], 0) {
		t.Error("the signal is not the cyber source's alone")
	}
	var restored Scored
	saved, err := json.Marshal(scores)
	if err = errors.Join(err, json.Unmarshal(saved, &restored)); err != nil || !reflect.DeepEqual(restored, scores) {
		t.Errorf("the restored scores differ (error: %v)", err)
	}
}

func TestAlertsBecomeIntervals(t *testing.T) {
	got := alertTruth([]testbed.Alert{
		{Time: time.Unix(10, 0), Message: "(spp_arpspoof) Attempted cache overwrite"},
		{Time: time.Unix(15, 0), Message: "DNP3 direct operate"},
		{Time: time.Unix(19, 0), Message: "Sharp rise in ICMP"},
		{Time: time.Unix(21, 0), Message: "Ethernet/ARP mismatch"},
	})
	if want := (Truth{{Start: 7.5e9, End: 17.5e9}, {Start: 18.5e9, End: 23.5e9}}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCoverAgreesWithScore(t *testing.T) {
	for reason, spoil := range map[string]func([]testbed.Scenario, *Settings){
		"not marked":        func(s []testbed.Scenario, _ *Settings) { s[0].Marked = false },
		"no rows":           func(s []testbed.Scenario, _ *Settings) { s[0].Sensors = nil },
		"no other labelled": func(s []testbed.Scenario, _ *Settings) { s[1].Marked, s[2].Marked = false, false },
		"hold no attack":    func(s []testbed.Scenario, _ *Settings) { s[1].Attacks, s[2].Attacks = nil, nil },
		"no alerts":         func(_ []testbed.Scenario, settings *Settings) { settings.Labels = LabelAlerts },
		"nothing but attacks": func(s []testbed.Scenario, settings *Settings) {
			s[0].Attacks[0].End, settings.Split = math.MaxInt64, SplitShuffle
		},
	} {
		dataset, settings := smallDataset(1), treeSettings()
		spoil(dataset.Scenarios, &settings)
		coverage, err := Cover(dataset, settings)
		if said := fmt.Sprint(coverage.LeftOut, err); !strings.Contains(said, reason) || slices.Contains(coverage.Scenarios, "a") {
			t.Errorf("%s: got %v and %s", reason, coverage.Scenarios, said)
		}
		if _, err := Score(t.Context(), dataset, "a", settings); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: Score gives %v", reason, err)
		}
		for _, name := range coverage.Scenarios {
			score(t, dataset, name, settings)
		}
	}
}

func TestScoreErrors(t *testing.T) {
	dataset, settings := smallDataset(1), treeSettings()
	if _, err := Score(t.Context(), dataset, "z", settings); err == nil || !strings.Contains(err.Error(), `"z"`) {
		t.Errorf("an unknown scenario gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Score(ctx, dataset, "a", settings); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gives %v", err)
	}
	settings.Split = "random"
	if _, err := Score(t.Context(), dataset, "a", settings); err == nil || !strings.Contains(err.Error(), "split: ") {
		t.Errorf("an unknown split gives %v", err)
	}
}
