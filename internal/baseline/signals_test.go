package baseline

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"credence/internal/lists"
	"credence/internal/testbed"
	"credence/internal/testbed/simulate"
)

func rowsOf(sensor testbed.Sensor, from, until int) *testbed.Sensor {
	return new(sensor.Slice(from, until))
}

func learn(t *testing.T, sensor *testbed.Sensor, settings Settings) *Baseline {
	t.Helper()
	b, _, err := Learn(t.Context(), []Recording{{Sensor: sensor}}, settings)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// reasons returns each window's alarms, which is "" for none.
func reasons(t *testing.T, b *Baseline, sensor *testbed.Sensor) (all []string) {
	t.Helper()
	w := b.Sites[0].Watch(b.Window, func(r Reading) {
		all = append(all, strings.Join(lists.Map(r.Findings[:], func(f Finding) string { return f.Reason }), ""))
	})
	if sensor.Traffic != nil {
		if err := sensor.Traffic(t.Context(), w.Message); err != nil {
			t.Fatal(err)
		}
	} else {
		w.Columns(lists.Map(sensor.Features, func(f testbed.Feature) string { return f.Name }))
		for row, at := range sensor.Times {
			w.Row(at, lists.Map(sensor.Features, func(f testbed.Feature) float64 { return f.Values[row] }))
		}
	}
	w.Flush()
	return all
}

func alarming(reasons []string) float64 {
	return float64(len(lists.Where(reasons, func(r string) bool { return r != "" }))) / float64(len(reasons))
}

func TestFewRowsOfDriftingSensors(t *testing.T) {
	const rigs = 40
	for _, fault := range append(simulate.RigFaults, simulate.NoFault) {
		share := 0.0
		for rigSeed := range uint64(rigs) {
			rig := simulate.Rig(rigSeed, 1200, fault, 600, 1200)
			share += alarming(reasons(t, learn(t, rowsOf(rig, 0, 400), Settings{}), rowsOf(rig, 400, 1200))[200:]) / rigs
		}
		if fault == simulate.NoFault && share > 0.02 || fault != simulate.NoFault && share < 0.5 {
			t.Errorf("with the fault %s, %.3f of the rows alarm", fault, share)
		}
	}
}

func TestTheBudgetHoldsOnNewData(t *testing.T) {
	const days = 3
	for _, budget := range []float64{2, 100} {
		rig := simulate.Rig(1, 20_000+days*86400, simulate.NoFault, 0, 0)
		// The fluid warms ever faster, so its later days are not like its first hours.
		rig.Features = slices.DeleteFunc(rig.Features, func(f testbed.Feature) bool { return f.Name == "fluid" })
		all := reasons(t, learn(t, rowsOf(rig, 0, 20_000), Settings{FalseAlarms: budget}), rowsOf(rig, 20_000, len(rig.Times)))
		alarms := float64(len(lists.Where(slices.CompactFunc(all, func(a, b string) bool { return (a == "") == (b == "") }), func(r string) bool { return r != "" })))
		if alarms/days > 1.5*budget || budget == 100 && alarms/days < budget/10 {
			t.Errorf("a budget of %g gives %g alarms a day", budget, alarms/days)
		}
	}
}

func TestTablesAsTheyCome(t *testing.T) {
	rig := simulate.Rig(2, 6000, simulate.NoFault, 0, 0)
	b := learn(t, rowsOf(rig, 0, 5000), Settings{})
	if b.Window != time.Second {
		t.Errorf("the window is %v", b.Window)
	}
	for name, change := range map[string]func(*testbed.Sensor){
		"fewer decimals": func(s *testbed.Sensor) {
			for i, value := range s.Features[1].Values {
				s.Features[1].Values[i] = math.Round(value*10) / 10
			}
		},
		"a column less": func(s *testbed.Sensor) { s.Features = s.Features[:7] },
		"an empty cell": func(s *testbed.Sensor) { s.Features[3].Values[500] = math.NaN() },
		"a pause": func(s *testbed.Sensor) {
			for row := 500; row < len(s.Times); row++ {
				s.Times[row] += int64(time.Hour)
				s.Features[0].Values[row] += 30
			}
		},
	} {
		later := rowsOf(rig, 5000, 6000)
		change(later)
		if all := reasons(t, b, later); alarming(all) > 0 {
			t.Errorf("%s raises %q", name, slices.Max(all))
		}
	}
}

func TestAReasonNamesTheSignal(t *testing.T) {
	for fault, want := range map[simulate.RigFault]string{
		simulate.Frozen: "current has stood at", simulate.Throttled: "flow has kept at about 3", simulate.Uncoupled: "what the other signals imply",
	} {
		rig := simulate.Rig(3, 3200, fault, 3100, 3200)
		all := reasons(t, learn(t, rowsOf(rig, 0, 3000), Settings{}), rowsOf(rig, 3000, 3200))
		if alarming(all[:100]) > 0 || !strings.Contains(strings.Join(all, ""), want) {
			t.Errorf("%s gives %q", fault, lists.Distinct(all))
		}
	}
}

// metered is a rig with a meter of its flow, which wraps around, and a counter of whole minutes.
func metered(rows int) testbed.Sensor {
	rig := simulate.Rig(6, rows, simulate.NoFault, 0, 0)
	total, minutes, sum := testbed.Feature{Name: "total"}, testbed.Feature{Name: "minutes"}, 1e5
	for row, flow := range rig.Features[2].Values {
		sum = math.Mod(sum+flow, 3e5)
		total.Values, minutes.Values = append(total.Values, sum), append(minutes.Values, float64(1000+row/60))
	}
	rig.Features = append(rig.Features, total, minutes)
	return rig
}

func TestCountersAreJudgedByTheirIncrease(t *testing.T) {
	rig := metered(9000)
	b := learn(t, rowsOf(rig, 0, 5000), Settings{})
	for from := 5000; from < 9000; from += 200 {
		if all := reasons(t, b, rowsOf(rig, from, from+200)); alarming(all) > 0 {
			t.Errorf("starting at row %d raises %q", from, slices.Max(all))
		}
	}
	later := rowsOf(rig, 5000, 5100)
	floats.AddConst(-532, later.Features[8].Values[50:])
	if got := reasons(t, b, later)[50]; !strings.Contains(got, "total fell by 50") {
		t.Errorf("a meter that is set back gives %q", got)
	}
}

func TestMissingReadingsAreToldAsSuch(t *testing.T) {
	rig := metered(5200)
	later := rowsOf(rig, 5000, 5200)
	floats.AddConst(math.NaN(), later.Features[1].Values[50:150])
	floats.AddConst(math.NaN(), later.Features[8].Values[170:175])
	all := lists.Where(reasons(t, learn(t, rowsOf(rig, 0, 5000), Settings{}), later), func(r string) bool { return r != "" })
	if all == nil || slices.ContainsFunc(all, func(r string) bool { return !strings.HasPrefix(r, "current has had no reading for") || len(r) > 40 }) {
		t.Errorf("got %q", all)
	}
}

func TestRowsAtAnotherRateAreJudgedByRangeAlone(t *testing.T) {
	rig := metered(7000)
	b, later := learn(t, rowsOf(rig, 0, 5000), Settings{}), rowsOf(rig, 5000, 5400)
	for row := range later.Times {
		later.Times[row] = rig.Times[5000+4*row]
		for i, feature := range rig.Features {
			later.Features[i].Values[row] = feature.Values[5000+4*row]
		}
	}
	later.Features[7].Values[399] = 0
	all, said := reasons(t, b, later), b.Sites[0].Signals.MatchTimes(later.Times).Notes()
	if alarming(all[:399]) > 0 || !strings.HasPrefix(all[399], "voltage is 0") || !strings.Contains(strings.Join(said, ""), "rows are 4s apart") {
		t.Errorf("it raises %q, and says %q", lists.Distinct(all), said)
	}
}

func TestTooLittleSaysHowMuchIsNeeded(t *testing.T) {
	rig := simulate.Rig(4, 100, simulate.NoFault, 0, 0)
	normal := []Recording{{Sensor: &rig, Except: []testbed.Interval{{Start: rig.Times[40], End: rig.Times[99]}}}}
	const want = `there is too little normal data at "rig": a baseline needs at least 64 rows (1m4s), and there are 40`
	if _, _, err := Learn(t.Context(), normal, Settings{}); err == nil || err.Error() != want {
		t.Errorf("Learn gives %v", err)
	}
	if _, _, err := Enough(normal, Settings{}); err == nil || err.Error() != want {
		t.Errorf("Enough gives %v", err)
	}
}

func TestATableThatIsWrittenOnChangeGivesTheSameAlarms(t *testing.T) {
	rig := simulate.Rig(3, 3000, simulate.Throttled, 2500, 2700)
	valve := testbed.Feature{Name: "valve"}
	for row := range rig.Times {
		valve.Values = append(valve.Values, float64(row/50%2))
	}
	rig.Features = append(rig.Features, valve)
	alarms := func(onChange bool) []string {
		normal, later := rowsOf(rig, 0, 2000), rowsOf(rig, 2000, 3000)
		for _, f := range slices.Concat(normal.Features, later.Features) {
			for row := len(f.Values) - 1; onChange && row > 0; row-- {
				if f.Values[row] == f.Values[row-1] {
					f.Values[row] = math.NaN()
				}
			}
		}
		return reasons(t, learn(t, normal, Settings{}), later)
	}
	// A coarser sensor rests for long, which must not pass for its falling silent.
	for row := 2000; row < 3000; row++ {
		rig.Features[0].Values[row] = math.Round(rig.Features[0].Values[row])
	}
	if want, got := alarms(false), alarms(true); alarming(want) < 0.1 || !slices.Equal(got, want) {
		t.Errorf("%.3f of the rows alarm, and %.3f of the full table's", alarming(got), alarming(want))
	}
}

func TestAConstantThatMovedAlarmsUntilItIsReadAgain(t *testing.T) {
	rig := simulate.Rig(4, 1100, simulate.NoFault, 0, 0)
	setPoint := slices.Concat(slices.Repeat([]float64{5}, 1010), []float64{99}, slices.Repeat([]float64{math.NaN()}, 49), slices.Repeat([]float64{5}, 40))
	rig.Features = append(rig.Features, testbed.Feature{Name: "set_point", Values: setPoint})
	all := reasons(t, learn(t, rowsOf(rig, 0, 1000), Settings{}), rowsOf(rig, 1000, 1100))
	if moved := lists.Where(all, func(r string) bool { return strings.Contains(r, "set_point is 99") }); len(moved) != 50 {
		t.Errorf("%d rows alarm", len(moved))
	}
}

func TestOneWildValueIsToldAsSuch(t *testing.T) {
	rig := simulate.Rig(1, 1100, simulate.NoFault, 0, 0)
	rig.Features[0].Values[1050] = 9000
	wantIn(t, reasons(t, learn(t, rowsOf(rig, 0, 1000), Settings{}), rowsOf(rig, 1000, 1100))[50], " 9000")
}

func TestASettingThatMovesOnlyBetweenRecordings(t *testing.T) {
	const rows = 1200
	tap := func(recordings int, position func(recording int) int) *testbed.Sensor {
		sensor := &testbed.Sensor{Location: "tap", Features: []testbed.Feature{{Name: "position"}}}
		for row := range rows {
			recording := row * recordings / rows
			sensor.Times = append(sensor.Times, int64(recording)*int64(24*time.Hour)+int64(row)*int64(time.Second))
			sensor.Features[0].Values = append(sensor.Features[0].Values, float64(position(recording)))
		}
		return sensor
	}
	for _, recordings := range []int{3, 40} {
		b := learn(t, tap(recordings, func(recording int) int { return 5 + recording%3 }), Settings{})
		if got := reasons(t, b, tap(1, func(int) int { return 6 })); alarming(got) > 0 {
			t.Errorf("after %d recordings, a usual position gives %q", recordings, lists.Distinct(got))
		}
		if got := reasons(t, b, tap(1, func(int) int { return 60 })); !strings.Contains(got[0], "position is 60") {
			t.Errorf("after %d recordings, a position far off gives %q", recordings, lists.Distinct(got))
		}
	}
}
