package simulate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/testbed"
	"credence/internal/traffic"
)

func TestSeedFixesTheData(t *testing.T) {
	// Printed, because NaN is not equal to itself.
	first := fmt.Sprint(Testbed(1))
	if first != fmt.Sprint(Testbed(1)) {
		t.Error("one seed gave two data sets")
	}
	if first == fmt.Sprint(Testbed(2)) {
		t.Error("two seeds gave one data set")
	}
}

func TestScenariosAreThePapers(t *testing.T) {
	want := strings.Fields(`UC1_10OS_30 UC1_10OS_60 UC2_10OS_30 UC2_10OS_60 UC2_5OS_30 UC2_5OS_60 UC3_10OS_30
		UC3_10OS_60 UC3_5OS_30 UC3_5OS_60 UC4_10OS_30 UC4_10OS_60 UC4_5OS_30 UC4_5OS_60`)
	dataset := Testbed(1)
	var names []string
	for _, scenario := range dataset.Scenarios {
		names = append(names, scenario.Name)
	}
	if !dataset.Simulated || !slices.Equal(names, want) || !slices.IsSorted(names) {
		t.Errorf("simulated: %v, scenarios: %v", dataset.Simulated, names)
	}
}

func TestSensorsWatchBeforeAndAfterTheAttack(t *testing.T) {
	for seed := range uint64(10) {
		for _, scenario := range Testbed(seed).Scenarios {
			if !scenario.Marked || len(scenario.Attacks) != 1 || len(scenario.Sensors) != 3 {
				t.Fatalf("seed %d, %s: attacks %v, %d sensors", seed, scenario.Name, scenario.Attacks, len(scenario.Sensors))
			}
			for _, sensor := range scenario.Sensors {
				times, attack := sensor.Times, scenario.Attacks[0]
				if !slices.IsSorted(times) || times[0] >= attack.Start || times[len(times)-1] <= attack.End {
					t.Errorf("seed %d, %s: the rows at %s do not surround the attack", seed, scenario.Name, sensor.Location)
				}
				domains := map[testbed.Domain]bool{}
				for _, feature := range sensor.Features {
					domains[feature.Domain] = true
				}
				if !domains[testbed.Cyber] || !domains[testbed.Physical] {
					t.Errorf("%s has the domains %v", sensor.Location, domains)
				}
			}
		}
	}
}

func TestAlertsAreBothTrueAndFalse(t *testing.T) {
	dataset := Testbed(1)
	for _, protocol := range []string{"ARP", "DNP3"} {
		during := map[bool]int{}
		for _, scenario := range dataset.Scenarios {
			if !slices.IsSortedFunc(scenario.Alerts, func(a, b testbed.Alert) int { return a.Time.Compare(b.Time) }) {
				t.Errorf("%s: alerts are out of order", scenario.Name)
			}
			for _, alert := range scenario.Alerts {
				if strings.Contains(alert.Message, protocol) {
					during[scenario.Attacks[0].Contains(alert.Time.UnixNano())]++
				}
			}
		}
		if during[false] == 0 || during[true] <= during[false] {
			t.Errorf("%s: %d true alerts and %d false ones", protocol, during[true], during[false])
		}
	}
}

// rewritten returns the times at which each kind of command or reading differs
// between the master and the outstation.
func rewritten(r *recording) map[traffic.PointKind][]int64 {
	times := map[traffic.PointKind][]int64{}
	for _, sent := range r.events[atMaster] {
		for _, seen := range r.events[atOutstation] {
			a, b := sent, seen
			sameMessage := sent.Src == seen.Src && sent.Dst == seen.Dst && a.Sequence == b.Sequence
			if !sameMessage || time.Duration(sent.Time-seen.Time).Abs() > 5*time.Second {
				continue
			}
			for i, point := range a.Points {
				if point != b.Points[i] {
					times[point.Kind] = append(times[point.Kind], seen.Time)
				}
			}
		}
	}
	return times
}

func TestUseCasesRewriteTheirOwnPointsDuringTheAttack(t *testing.T) {
	for attack, want := range map[useCase][]traffic.PointKind{
		tripBreakers:    {traffic.RelayCommand},
		lowerSetPoints:  {traffic.SetPoint},
		falsifyReadings: {traffic.AnalogInput, traffic.SetPoint},
		hideContingency: {traffic.AnalogInput, traffic.SetPoint},
	} {
		var kinds []traffic.PointKind
		for seed := range uint64(5) {
			r := record(plan{attack, 10, 30}, time.Unix(0, 0), seed)
			marked := r.scenario().Attacks[0]
			marked.End += int64(time.Second) // a packet may still be with the intruder
			for kind, times := range rewritten(r) {
				kinds = append(kinds, kind)
				if !marked.Contains(slices.Min(times)) || !marked.Contains(slices.Max(times)) {
					t.Errorf("UC%d, seed %d: points were rewritten outside the attack", attack, seed)
				}
			}
		}
		slices.Sort(kinds)
		if kinds = slices.Compact(kinds); !slices.Equal(kinds, want) {
			t.Errorf("UC%d rewrote the kinds %v, want %v", attack, kinds, want)
		}
	}
}

func tally(t *testing.T, scores evaluate.Scored) evaluate.Counts {
	t.Helper()
	settings := fusion.DefaultSettings()
	settings.Rule = "dempster"
	var counts evaluate.Counts
	if err := scores.Judge(t.Context(), settings, func(_ fusion.Window, w evaluate.Judged) { counts.Count(w) }); err != nil {
		t.Fatal(err)
	}
	return counts
}

func TestSensorsErrAndFusionHelps(t *testing.T) {
	settings := evaluate.DefaultSettings()
	settings.Classifier, settings.RateSources = "dt", false
	for seed := range uint64(3) {
		dataset := Testbed(seed)
		var fused evaluate.Counts
		var alone [len(locationNames)]evaluate.Counts
		for _, scenario := range dataset.Scenarios {
			scores, err := evaluate.Score(t.Context(), dataset, scenario.Name, settings)
			if err != nil {
				t.Fatal(err)
			}
			fused = fused.Add(tally(t, scores))
			for at := range alone {
				single := scores
				single.Sources = scores.Sources[at : at+1]
				alone[at] = alone[at].Add(tally(t, single))
			}
		}
		var mean float64
		for at, counts := range alone {
			mean += counts.F1() / float64(len(alone))
			if f1 := counts.F1(); f1 < 0.75 || f1 > 0.99 {
				t.Errorf("seed %d: F1 at %s is %.3f", seed, locationNames[at], f1)
			}
		}
		if mean > 0.96 || fused.F1() < mean+0.02 {
			t.Errorf("seed %d: fused F1 is %.3f, and a sensor's mean %.3f", seed, fused.F1(), mean)
		}
	}
}
