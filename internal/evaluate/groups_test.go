package evaluate

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"credence/internal/testbed"
)

func manyScenarios(count int) *testbed.Dataset {
	dataset, models := &testbed.Dataset{}, smallDataset(0.5).Scenarios
	for i := range count {
		scenario := models[i%len(models)]
		scenario.Name, scenario.Sensors = fmt.Sprint("s", i), slices.Clone(scenario.Sensors)
		dataset.Scenarios = append(dataset.Scenarios, scenario)
	}
	return dataset
}

func TestFewScenariosAreHeldOutAlone(t *testing.T) {
	for count, grouped := range map[int]bool{15: false, 16: true} {
		coverage, err := Cover(manyScenarios(count), treeSettings())
		if err != nil || len(coverage.Scenarios) != count || (coverage.GroupingNote() != "") != grouped {
			t.Errorf("%d scenarios: got the groups %q and the error %v", count, coverage.Groups, err)
		}
	}
}

func TestNothingOfAGroupReachesItsModels(t *testing.T) {
	dataset, settings := manyScenarios(20), treeSettings()
	settings.RateSources = true
	before, err := ScoreGroup(t.Context(), dataset, "s6", settings)
	if err != nil || len(before) != 4 || !reflect.DeepEqual(before.Of("s11"), score(t, dataset, "s11", settings)) {
		t.Fatalf("a group of %d scores a member otherwise than Score does (error: %v)", len(before), err)
	}
	outsider := score(t, dataset, "s0", settings)
	dataset.Scenarios[11].Attacks = []testbed.Interval{{Start: 30 * second, End: 200 * second}}
	dataset.Scenarios[16].Sensors = smallDataset(9).Scenarios[0].Sensors
	if !reflect.DeepEqual(before.Of("s6"), score(t, dataset, "s6", settings)) {
		t.Error("the labels or rows of its group changed a scenario's scores")
	}
	if reflect.DeepEqual(outsider, score(t, dataset, "s0", settings)) {
		t.Error("another group did not learn from them")
	}
}

// Dealing in turn would put both scenarios of each pair into one group.
func TestRareAttacksAndLocationsFallIntoDifferentGroups(t *testing.T) {
	dataset := manyScenarios(30)
	for i := range dataset.Scenarios {
		if s := &dataset.Scenarios[i]; i == 2 || i == 27 {
			s.Sensors[0].Location = "relay"
		} else if i != 4 && i != 19 {
			s.Attacks = nil
		}
	}
	coverage, err := Cover(dataset, treeSettings())
	if err != nil || len(coverage.LeftOut) > 0 {
		t.Errorf("got the error %v, and left out %v", err, coverage.LeftOut)
	}
}
