//go:build linux && bench

package main

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"credence/internal/format/testbedfile"
	"credence/internal/testbed"
)

// labelledTable is a table whose first rows are for learning, and the rest for scoring.
type labelledTable struct {
	columns [][]float64
	attack  []bool
	learned int
}

func (t labelledTable) scored() int { return len(t.attack) - t.learned }

// right counts the scores that are on the side of their row's label.
func (t labelledTable) right(scores []float64) int {
	right := 0
	for i, p := range scores {
		if (p > 0.5) == t.attack[t.learned+i] {
			right++
		}
	}
	return right
}

// write saves the table as bench/peers/classifiers.py reads it.
func (t labelledTable) write(path string) {
	numbers := append([]float64{float64(t.learned), float64(len(t.attack))}, slices.Concat(t.columns...)...)
	for _, attack := range t.attack {
		label := 0.0
		if attack {
			label = 1
		}
		numbers = append(numbers, label)
	}
	writeFile(path, func(w io.Writer) { check(binary.Write(w, binary.LittleEndian, numbers)) })
}

// sensorRow is a row of a sensor, with its label.
type sensorRow struct {
	sensor *testbed.Sensor
	row    int
	attack bool
}

// openMITM reads the fusion paper's published tables.
func openMITM(ctx context.Context) *testbed.Dataset {
	return must(testbedfile.Open(ctx, filepath.Join("..", "shared", "mitm"), testbedfile.Options{Input: testbed.Tables}))
}

// mitmTables returns the tables of the marked scenarios' sensors under two
// protocols: each held out from the others at its location, and each split
// 67/33 at random. Tables with one class to learn from are left out.
func mitmTables(ctx context.Context, random *rand.Rand) (heldOut, shuffled []labelledTable) {
	var recordings [][]sensorRow
	for _, scenario := range openMITM(ctx).Scenarios {
		for i, sensor := range scenario.Sensors {
			var rows []sensorRow
			for row, at := range sensor.Times {
				attack := slices.ContainsFunc(scenario.Attacks, func(span testbed.Interval) bool { return span.Contains(at) })
				rows = append(rows, sensorRow{&scenario.Sensors[i], row, attack})
			}
			if scenario.Marked && len(rows) > 0 {
				recordings = append(recordings, rows)
			}
		}
	}
	for i, own := range recordings {
		var others []sensorRow
		for j, other := range recordings {
			if j != i && other[0].sensor.Location == own[0].sensor.Location {
				others = append(others, other...)
			}
		}
		heldOut = append(heldOut, tableOf(slices.Concat(others, own), len(others)))
		mixed := slices.Clone(own)
		random.Shuffle(len(mixed), func(a, b int) { mixed[a], mixed[b] = mixed[b], mixed[a] })
		shuffled = append(shuffled, tableOf(mixed, len(mixed)*67/100))
	}
	oneClass := func(t labelledTable) bool {
		return !slices.Contains(t.attack[:t.learned], true) || !slices.Contains(t.attack[:t.learned], false)
	}
	return slices.DeleteFunc(heldOut, oneClass), slices.DeleteFunc(shuffled, oneClass)
}

// tableOf matches features by name. A missing value is 0 for both sides.
func tableOf(rows []sensorRow, learned int) labelledTable {
	t := labelledTable{learned: learned}
	places := map[string]int{}
	for i, r := range rows {
		t.attack = append(t.attack, r.attack)
		for _, feature := range r.sensor.Features {
			if _, known := places[feature.Name]; !known {
				places[feature.Name] = len(t.columns)
				t.columns = append(t.columns, make([]float64, len(rows)))
			}
			if value := feature.Values[r.row]; !math.IsNaN(value) {
				t.columns[places[feature.Name]][i] = value
			}
		}
	}
	return t
}

// syntheticTable has 8 measurements and 8 fields of 2 to 256 values. Normal
// rows and attacks each come from 3 overlapping clusters, a third of the rows
// are attacks, and 1% of the labels are wrong.
func syntheticTable(learned, scored int, random *rand.Rand) labelledTable {
	const measurements, fields, clusters = 8, 8, 3
	var centres [2 * clusters][measurements + fields]float64
	for c := range centres {
		for j := range centres[c] {
			centres[c][j] = random.NormFloat64()
		}
	}
	t := labelledTable{columns: make([][]float64, measurements+fields), learned: learned}
	for range learned + scored {
		attack, cluster := random.IntN(3) == 0, random.IntN(clusters)
		if attack {
			cluster += clusters
		}
		for j, centre := range centres[cluster] {
			value := centre + random.NormFloat64()
			if j < fields {
				value = math.Floor(float64(int(2)<<j) / (1 + math.Exp(-value)))
			}
			t.columns[j] = append(t.columns[j], value)
		}
		t.attack = append(t.attack, attack != (random.IntN(100) == 0))
	}
	return t
}
