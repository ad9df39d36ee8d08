package testbedfile

import (
	"fmt"
	"math"
	"slices"

	"credence/internal/halt"
	"credence/internal/omission"
	"credence/internal/testbed"
)

// wordCells is the omission of what a historian writes in place of a reading, such as Bad.
func (c *column) wordCells(count int) omission.Omission {
	return omission.Omission{What: "cell", Count: count, Where: fmt.Sprintf("%.40q", c.Heading), Why: "text among readings is taken for none"}
}

// joinRows makes one of the rows of one time, as tables with different columns give them. Rows that disagree stay apart.
func joinRows(stop halt.Signal, s *testbed.Sensor) {
	var kept []int
	// first is the place, among the kept, of the first row of this time.
	first := 0
	for row, at := range s.Times {
		stop.Check()
		if first < len(kept) && s.Times[kept[first]] != at {
			first = len(kept)
		}
		if first == len(kept) || slices.ContainsFunc(s.Features, func(f testbed.Feature) bool { return math.Abs(f.Values[kept[first]]-f.Values[row]) > 0 }) {
			kept = append(kept, row)
			continue
		}
		for _, f := range s.Features {
			if !math.IsNaN(f.Values[row]) {
				f.Values[kept[first]] = f.Values[row]
			}
		}
	}
	if len(kept) < len(s.Times) {
		keepRows(stop, s, kept)
	}
}
