package evaluate

import (
	"fmt"
	"slices"
	"testing"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/testbed/simulate"
)

// heldOut scores each scenario by the default settings, with alerts as a source.
func heldOut(t *testing.T, dataset *testbed.Dataset, seed uint64, trees int) (all []Scored) {
	t.Helper()
	settings := DefaultSettings()
	settings.AlertSensor, settings.Seed, settings.Parameters.Trees = true, seed, trees
	for _, scenario := range dataset.Scenarios {
		all = append(all, score(t, dataset, scenario.Name, settings))
	}
	return all
}

func percentWrong(t *testing.T, all []Scored, fault trouble, settings fusion.Settings) float64 {
	t.Helper()
	var counts Counts
	for _, scores := range all {
		counts = counts.Add(judge(t, inject(scores, fault), settings).Counts)
	}
	return 100 * (1 - counts.Accuracy())
}

// worstFault returns the most that a kind of fault costs in any of the groups of
// locations, for all or part of the time.
func worstFault(t *testing.T, all []Scored, kind string, groups [][]string, settings fusion.Settings) (worst float64) {
	t.Helper()
	for _, locations := range groups {
		for _, span := range [][2]float64{{0, 1}, {0, 0.5}, {0.5, 1}, {0.3, 0.7}} {
			worst = max(worst, percentWrong(t, all, trouble{FaultKind(kind), locations, span[0], span[1], 1}, settings))
		}
	}
	return worst
}

// checkFaults holds the default to its targets under one fault, and under two
// with the master trusted.
func checkFaults(t *testing.T, all []Scored, locations []string) {
	t.Helper()
	singles := slices.Collect(slices.Chunk(locations, 1))
	pair := [][]string{lists.Where(locations, func(location string) bool { return location != "master" })}
	adaptive, dempster, trusting := fusion.DefaultSettings(), dempsterSettings(), fusion.DefaultSettings()
	trusting.Trusted = []string{"master"}
	row := func(kind string) [5]float64 {
		return [5]float64{
			worstFault(t, all, kind, singles, adaptive), worstFault(t, all, kind, singles, dempster),
			worstFault(t, all, kind, pair, adaptive), worstFault(t, all, kind, pair, trusting), worstFault(t, all, kind, pair, dempster),
		}
	}
	t.Log("% wrong. One fault: adaptive, Dempster. Two: adaptive, master trusted, Dempster.")
	t.Logf("%-12s %4.1f", "none", [2]float64{percentWrong(t, all, trouble{}, adaptive), percentWrong(t, all, trouble{}, dempster)})
	var worst [5]float64
	for _, kind := range FaultChoices.Values() {
		figures := row(kind)
		t.Logf("%-12s %4.1f", kind, figures)
		for i, figure := range figures {
			worst[i] = max(worst[i], figure)
		}
	}
	if worst[0] > 5 || worst[0] >= worst[1] {
		t.Errorf("one fault costs up to %.1f%%, and %.1f%% under Dempster's rule", worst[0], worst[1])
	}
	if worst[3] > 12 || worst[3] >= worst[2] {
		t.Errorf("two faults cost up to %.1f%% with the master trusted, and %.1f%% without", worst[3], worst[2])
	}
}

func TestDefaultsOnTheCaptures(t *testing.T) {
	dataset := openMitM(t, testbed.Captures)
	locations := Locations(dataset.Scenarios...)
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			all := heldOut(t, dataset, seed, 0)
			if wrong := percentWrong(t, all, trouble{}, fusion.DefaultSettings()); wrong > 2 {
				t.Errorf("%.1f%% of the windows are wrong", wrong)
			}
			for _, location := range locations {
				if wrong := percentWrong(t, all, throughout(Silent, location), fusion.DefaultSettings()); wrong > 2 {
					t.Errorf("without %s, %.1f%% of the windows are wrong", location, wrong)
				}
			}
			checkFaults(t, slices.DeleteFunc(all, func(s Scored) bool { return len(s.Sources) <= len(locations) }), locations)
		})
	}
}

func TestDefaultsOnTheSimulator(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dataset := simulate.Testbed(seed)
			checkFaults(t, heldOut(t, dataset, seed, 25), Locations(dataset.Scenarios...)) // a quarter of the trees, for time
		})
	}
}
