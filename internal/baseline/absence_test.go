package baseline

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"credence/internal/lists"
	"credence/internal/testbed/simulate"
	"credence/internal/traffic"
)

func TestASignalIsLearnedWhereItWasRead(t *testing.T) {
	const rows, rigs = 3000, 10
	for name, read := range map[string][2]int{"late": {2850, rows}, "early": {0, 150}, "for a while": {1400, 1550}} {
		calm, alone, faulty := 0.0, 0.0, 0.0
		for rigSeed := range uint64(rigs) {
			rig := simulate.Rig(rigSeed, rows+400, simulate.NoFault, 0, 0)
			normal, later := rowsOf(rig, 0, rows), rowsOf(rig, rows, rows+400)
			values := slices.Repeat([]float64{math.NaN()}, rows)
			copy(values[read[0]:read[1]], normal.Features[0].Values[read[0]:])
			normal.Features[0].Values = values
			b := learn(t, normal, Settings{})
			calm += alarming(reasons(t, b, later)) / rigs
			// So few rows may not show a drift, which is no fault of the gaps.
			brief := rowsOf(rig, read[0], read[1])
			brief.Features = brief.Features[:1]
			alone += alarming(reasons(t, learn(t, brief, Settings{}), later)) / rigs
			later.Features[0].Values = lists.Map(later.Features[0].Values, func(x float64) float64 { return 100 * x })
			faulty += alarming(reasons(t, b, later)) / rigs
		}
		if calm > alone+0.02 || faulty < 0.9 {
			t.Errorf("read %s, %.3f of normal rows alarm (%.3f from its rows alone), and %.3f of faulty ones", name, calm, alone, faulty)
		}
	}
}

func TestAPointThatWasHardlyPolledIsLeftOut(t *testing.T) {
	all := polls(1, time.Hour)
	for i, m := range all {
		if m.Src == stations[0] && m.Time > int64(55*time.Minute) {
			all[i].Points = append(all[i].Points, traffic.Point{Kind: traffic.AnalogInput, Index: 9, Value: m.Points[1].Value})
		}
	}
	b, leftOut, err := Learn(t.Context(), []Recording{{Sensor: captureOf(all)}}, Settings{})
	if err != nil || len(b.Sites[0].Signals.List) != 4 {
		t.Fatalf("got %+v and %v", b, err)
	}
	wantIn(t, strings.Join(leftOut.Notes(), " "), "Left out signal analog input 9 of 10.0.1.1", "in 64 rows")
}
