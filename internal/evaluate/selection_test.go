package evaluate

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"credence/internal/detect"
	"credence/internal/fusion"
	"credence/internal/refusal"
	"credence/internal/testbed"
)

func selecting(split Split) Settings {
	settings, selection := treeSettings(), DefaultSelectionSettings()
	selection.Population, selection.Generations = 3, 3
	settings.Split, settings.Selection = split, &selection
	return settings
}

func TestSelectionFindsTheSignal(t *testing.T) {
	for _, split := range SplitChoices.Values() {
		for architecture, sources := range map[detect.Architecture]string{detect.ByLocation: "master", detect.ByLocationAndDomain: "master/cyber"} {
			settings := selecting(Split(split))
			settings.Architecture, settings.Selection.MaxFeatures = architecture, 1
			var live []Selection
			settings.OnGeneration = func(s Selection) { live = append(live, s) }
			scores := score(t, smallDataset(5), "a", settings)
			if !slices.Equal(scores.Selection.Chosen, []string{"delay"}) || len(scores.Sources) != 2 || scores.Sources[0].Name != sources {
				t.Errorf("%s, %s: chose %v for %d sources", split, architecture, scores.Selection.Chosen, len(scores.Sources))
			}
			if len(live) != 3 || len(live[0].Fronts) != 1 || !reflect.DeepEqual(&live[2], scores.Selection) {
				t.Errorf("%s, %s: reported %v", split, architecture, live)
			}
			if wrong := judge(t, scores, dempsterSettings()).Counts.Wrong(); wrong != 0 {
				t.Errorf("%s, %s: %d windows are wrong", split, architecture, wrong)
			}
		}
	}
}

// With one feature there are no ties for a seed to break, so the inner folds
// score just as the rehearsal does.
func TestFitnessIsTheMeanErrorOfFuse(t *testing.T) {
	for _, scenarios := range []int{2, 3} {
		dataset, settings := smallDataset(1), selecting(SplitScenario)
		dataset.Scenarios, settings.Features = dataset.Scenarios[:scenarios], detect.PhysicalFeatures
		got := score(t, dataset, "a", settings).Selection.Fronts[0][0].Errors
		settings.Selection = nil
		for i, name := range fusion.Criteria {
			fusing, want := dempsterSettings(), 0.0
			fusing.Criterion = name
			for _, scores := range rehearse(t, dataset, settings) {
				for _, w := range fuse(t, scores, fusing) {
					want += math.Abs(w.Score-indicator(scores.Attacks.Judge(w, fusing.Window).Attack)) / float64(20*(scenarios-1))
				}
			}
			if !near(got[i], want) {
				t.Errorf("%d scenarios, %s: got %g, want %g", scenarios, name, got[i], want)
			}
		}
	}
}

func TestScoredLabelsNeverChangeTheChoice(t *testing.T) {
	for _, split := range []Split{SplitScenario, SplitTime} {
		dataset := smallDataset(0.3)
		before := score(t, dataset, "a", selecting(split)).Selection
		// The first fold scores the first 34 s, which held the first attack.
		dataset.Scenarios[0].Attacks[0] = testbed.Interval{Start: 28 * second, End: 33 * second}
		if !reflect.DeepEqual(before, score(t, dataset, "a", selecting(split)).Selection) {
			t.Errorf("%s: held-out labels changed the search", split)
		}
		for i := range dataset.Scenarios {
			dataset.Scenarios[i].Attacks[1].End += 20 * second
		}
		if reflect.DeepEqual(before, score(t, dataset, "a", selecting(split)).Selection) {
			t.Errorf("%s: training labels had no effect", split)
		}
	}
}

func TestBadSelectionSettingsNameTheirField(t *testing.T) {
	for field, spoil := range map[string]func(*SelectionSettings){
		"min_features": func(s *SelectionSettings) { s.MinFeatures = 4 },
		"max_features": func(s *SelectionSettings) { s.MinFeatures, s.MaxFeatures = 2, 1 },
		"max_conflict": func(s *SelectionSettings) { s.Fuse.MaxConflict = 2 },
	} {
		settings := selecting(SplitScenario)
		spoil(settings.Selection)
		_, err := Score(t.Context(), smallDataset(1), "a", settings)
		if len(refusal.All(err).Of(field)) != 1 {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

// An alert log has features and a job, but takes no part in a search either.
func TestReadyMadeScoresLeaveNothingToSelect(t *testing.T) {
	dataset, settings := alertedDataset(), selecting(SplitScenario)
	for _, scenario := range dataset.Scenarios {
		for i, sensor := range scenario.Sensors {
			scenario.Sensors[i].Scored, scenario.Sensors[i].Features = true, sensor.Features[1:2]
		}
	}
	settings.Selection.MinFeatures = 100
	for alerts, want := range map[bool]int{false: 2, true: 3} {
		settings.AlertSensor = alerts
		_, err := Cover(dataset, settings)
		scored, detector := score(t, dataset, "a", settings), reread(t, dataset, settings)
		if err != nil || scored.Selection != nil || len(scored.Sources) != want || len(detector.Sources) != want {
			t.Errorf("alerts %t: selected %v for %d sources, and trained %d; error %v", alerts, scored.Selection, len(scored.Sources), len(detector.Sources), err)
		}
	}
}
