package evaluate

import (
	"fmt"
	"slices"
	"testing"

	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/seed"
	"credence/internal/testbed"
)

// rarity describes attacks that fill 3% of the time, and can be heard only in some stretches of so many windows.
type rarity struct {
	sensors, stretch int
	// loud is the share of an attack that can be heard, and noise the most that a sensor bursts in other windows.
	loud, noise float64
	// scored sensors bring their own scores, and the others counts to learn from.
	scored bool
}

func (r rarity) dataset(from uint64) *testbed.Dataset {
	const windows, period, attack = 6000, 2000, 60
	random, dataset := seed.Rand(from, fmt.Sprint(r)), &testbed.Dataset{}
	var hears, noise []float64
	for range r.sensors {
		hears, noise = append(hears, 0.2+0.8*random.Float64()), append(noise, r.noise*random.Float64())
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		scenario := testbed.Scenario{Name: name, Marked: true}
		loud := make([]bool, windows)
		for start := period / 2; start < windows; start += period {
			scenario.Attacks = append(scenario.Attacks, testbed.Interval{Start: int64(start) * 15 * second, End: int64(start+attack)*15*second - 1})
			for part := range slices.Chunk(loud[start:start+attack], r.stretch) {
				copy(part, slices.Repeat([]bool{random.Float64() < r.loud}, r.stretch))
			}
		}
		for i := range r.sensors {
			sensor := testbed.Sensor{Location: fmt.Sprint("sensor ", i), Scored: r.scored, Features: []testbed.Feature{{Name: "alerts", Domain: testbed.Cyber}}}
			for w := range windows {
				value := random.IntN(4)
				if loud[w] && random.Float64() < hears[i] || random.Float64() < noise[i] {
					value = 14 + random.IntN(7)
				}
				sensor.Times, sensor.Features[0].Values = append(sensor.Times, int64(w)*15*second), append(sensor.Features[0].Values, float64(value)/20)
			}
			scenario.Sensors = append(scenario.Sensors, sensor)
		}
		dataset.Scenarios = append(dataset.Scenarios, scenario)
	}
	return dataset
}

// againstTheMean returns the pooled counts of the default rule and of the mean.
func againstTheMean(t *testing.T, all []Scored) (adaptive, mean Counts) {
	t.Helper()
	for _, scored := range all {
		baselines, err := Baselines(t.Context(), scored, fusion.DefaultSettings().Window)
		if err != nil {
			t.Fatal(err)
		}
		mean = mean.Add(baselines[slices.IndexFunc(baselines, func(b Baseline) bool { return b.Name == "mean" })].Counts)
		adaptive = adaptive.Add(judge(t, scored, fusion.DefaultSettings()).Counts)
	}
	return adaptive, mean
}

func TestTheDefaultRuleKeepsUpWithTheMeanOnRareSilentAttacks(t *testing.T) {
	for _, r := range []rarity{
		{2, 20, 0.05, 0.0005, true}, {3, 3, 0.05, 0.0005, true}, {3, 3, 0.3, 0.02, true}, {3, 20, 0.1, 0.003, true}, {5, 20, 0.3, 0.001, true},
		{2, 20, 0.3, 0.001, false}, {3, 20, 0.1, 0.0005, false}, {5, 3, 0.05, 0.0005, false},
	} {
		t.Run(fmt.Sprintf("%+v", r), func(t *testing.T) {
			t.Parallel()
			var all []Scored
			for from := range uint64(4) {
				all = append(all, heldOut(t, r.dataset(100+from), from, 5)...)
			}
			adaptive, mean := againstTheMean(t, all)
			t.Logf("F1 %.3f, and %.3f for the mean", adaptive.F1(), mean.F1())
			if adaptive.F1() < mean.F1() {
				t.Error("the mean wins")
			}
		})
	}
}

func TestALongCalmIsNoFault(t *testing.T) {
	scored := heldOut(t, rarity{3, 3, 0.3, 0.001, true}.dataset(1), 1, 5)[0]
	windows := fuse(t, scored, fusion.DefaultSettings())
	if doubted := lists.Where(windows, func(w fusion.Window) bool { return w.Distrusted != nil }); len(doubted) > len(windows)/100 {
		t.Errorf("a sound source is distrusted in %d of %d windows", len(doubted), len(windows))
	}
}

func TestARunOfTrueAlarmsIsNoFault(t *testing.T) {
	times := make([]int64, 1040)
	for i := range times {
		times[i] = int64(i) * 15 * second
	}
	quiet := slices.Repeat([]float64{0.002}, len(times))
	alarming := slices.Concat(quiet[:1000], slices.Repeat([]float64{0.95}, 40))
	scored := scoredBy(says("a", times, alarming...), says("b", times, alarming...), says("c", times, quiet...))
	// A rating that was stored without the later fields keeps its decisions.
	for rating, want := range map[fusion.Rating]fusion.Decision{
		{Detection: 0.03, FalseAlarm: 0.001}:                                                 fusion.Normal,
		{Detection: 0.03, FalseAlarm: 0.001, Audible: 0.9, Prevalence: 0.001, Seconded: 0.9}: fusion.Attack,
	} {
		for i := range scored.Sources {
			scored.Sources[i].Rating = &rating
		}
		if last := fuse(t, scored, fusion.DefaultSettings())[len(times)-1]; last.Decision != want {
			t.Errorf("%+v: got %+v", rating, last)
		}
	}
}
