package testbedfile

import (
	"math/rand/v2"

	"credence/internal/testbed/features"
)

// MaxSensorRows limits the rows kept from the captures at one location.
const MaxSensorRows = 200_000

// thinner collects rows in time order. Past its limit it keeps one row for each
// slot of time, and doubles the slots' length as needed. A slot's row is drawn
// by lot, as its first would always be a poll and never the response.
type thinner struct {
	features.Table
	limit, seen int
	thinning    bool
	// A slot lasts 2^shift nanoseconds.
	shift uint
	lots  []uint64
	draw  rand.PCG
}

func (t *thinner) add(row *features.Row) {
	t.seen++
	t.Append(row)
	t.lots = append(t.lots, t.draw.Uint64())
	if t.thinning {
		t.compact(len(t.Times) - 2)
	}
	for len(t.Times) > t.limit {
		t.thinning = true
		t.shift++
		t.compact(0)
	}
}

// compact leaves one row for each slot, from the row last onwards.
func (t *thinner) compact(last int) {
	for i := last + 1; i < len(t.Times); i++ {
		if t.Times[i]>>t.shift != t.Times[last]>>t.shift {
			last++
		} else if t.lots[i] <= t.lots[last] {
			continue
		}
		t.Times[last], t.lots[last] = t.Times[i], t.lots[i]
		for _, values := range &t.Values {
			values[last] = values[i]
		}
	}
	t.Times, t.lots = t.Times[:last+1], t.lots[:last+1]
	for i := range t.Values {
		t.Values[i] = t.Values[i][:last+1]
	}
}
