package evaluate

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// onlyLogs returns three networks' logs of a length, with routine alerts throughout and an attack in the eighth tenth.
func onlyLogs(length time.Duration, attack func(network string) testbed.Alert) *testbed.Dataset {
	const ticks = 2000
	dataset := &testbed.Dataset{}
	for _, name := range []string{"a", "b", "c"} {
		random, tick := seed.Rand(1, name), int64(length/ticks)
		scenario := testbed.Scenario{Name: name, Marked: true, Attacks: []testbed.Interval{{Start: 1400 * tick, End: 1600 * tick}}}
		for at := int64(0); at < int64(length); at += tick {
			if random.Float64() < 0.3 {
				routine := testbed.Alert{Time: time.Unix(0, at), Message: fmt.Sprint("routine ", random.IntN(3)), Host: fmt.Sprint(name, random.IntN(2))}
				scenario.Alerts = append(scenario.Alerts, routine)
			}
			if alert := attack(name); scenario.Attacks[0].Contains(at) {
				alert.Time = time.Unix(0, at)
				scenario.Alerts = append(scenario.Alerts, alert)
			}
		}
		dataset.Scenarios = append(dataset.Scenarios, scenario)
	}
	return dataset
}

func sameAttack(network string) testbed.Alert {
	return testbed.Alert{Message: "shell", Host: network + "0"}
}

func ownAttack(network string) testbed.Alert {
	return testbed.Alert{Message: "exploit of " + network, Host: network + "0"}
}

func TestLogsAloneGiveAResultWhateverTheirWords(t *testing.T) {
	for name, dataset := range map[string]*testbed.Dataset{
		"minutes, a known attack": onlyLogs(20*time.Minute, sameAttack), "minutes, a new attack": onlyLogs(20*time.Minute, ownAttack),
		"hours, a known attack": onlyLogs(12*time.Hour, sameAttack), "hours, a new attack": onlyLogs(12*time.Hour, ownAttack),
	} {
		if counts, _ := againstTheMean(t, heldOut(t, dataset, 1, 10)); counts.F1() < 0.85 {
			t.Errorf("%s: got %+v", name, counts)
		}
	}
}

func TestALogsScoresKnowNeitherItsLabelsNorItsFuture(t *testing.T) {
	dataset, settings := onlyLogs(12*time.Hour, ownAttack), DefaultSettings()
	settings.AlertSensor, settings.Parameters.Trees = true, 10
	whole := score(t, dataset, "a", settings).Sources[0]
	a := &dataset.Scenarios[0]
	a.Attacks, a.Alerts = []testbed.Interval{{End: int64(time.Hour)}}, a.Alerts[:len(a.Alerts)*3/4]
	cut := score(t, dataset, "a", settings).Sources[0]
	if rows := len(cut.Scores) - 1; !slices.Equal(cut.Scores[:rows], whole.Scores[:rows]) || *cut.Rating != *whole.Rating || slices.Max(cut.Scores) < 0.5 {
		t.Error("the scores differ, or never rise")
	}
}

func TestASavedDetectorKeepsItsNorm(t *testing.T) {
	dataset, settings := onlyLogs(20*time.Minute, ownAttack), DefaultSettings()
	settings.AlertSensor, settings.Parameters.Trees, dataset.Scenarios[2].Marked = true, 10, false
	scores, err := reread(t, dataset, settings).Detect(t.Context(), &dataset.Scenarios[2])
	if err != nil {
		t.Fatal(err)
	}
	if counts := judge(t, Scored{Scores: scores.Scores, Attacks: dataset.Scenarios[2].Attacks}, fusion.DefaultSettings()).Counts; counts.F1() < 0.85 {
		t.Errorf("got %+v", counts)
	}
	if !reflect.DeepEqual(saved(t, dataset, settings), saved(t, dataset, settings)) {
		t.Error("the same data gives another file")
	}
}

func TestTheSensorsThatAllScenariosNameAreSourcesOfTheirOwn(t *testing.T) {
	dataset, settings := onlyLogs(20*time.Minute, sameAttack), treeSettings()
	for _, scenario := range dataset.Scenarios {
		for i := range scenario.Alerts {
			scenario.Alerts[i].Sensor = []string{"host", "network", "only in " + scenario.Name}[i%3]
		}
	}
	settings.AlertSensor = true
	applied, err := reread(t, dataset, settings).Detect(t.Context(), &dataset.Scenarios[0])
	for _, scores := range []fusion.Scores{score(t, dataset, "a", settings).Scores, applied.Scores} {
		got := lists.Map(scores.Sources, func(s fusion.SourceScores) string { return s.Name })
		if err != nil || !slices.Equal(got, []string{"alerts", "alerts (host)", "alerts (network)"}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
