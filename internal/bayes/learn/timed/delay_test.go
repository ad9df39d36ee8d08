package timed

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
)

func TestADelaysDensityIntegratesToItsDistribution(t *testing.T) {
	for _, d := range delaysUpTo(4096) {
		density := func(t float64) float64 { value, _ := d.at(t); return value }
		sooner := func(t float64) float64 { _, share := d.at(t); return share }
		// At 0 lies the share that logs round to it.
		for _, span := range [][2]float64{{-9, -1}, {-1, -1e-9}, {0, 1}, {1, 9}} {
			from, to := span[0]*d.median, span[1]*d.median
			if got, want := quad.Fixed(density, from, to, 60, nil, 0), sooner(to)-sooner(from); math.Abs(got-want) > 1e-6 {
				t.Errorf("%+v: %v lies between %v and %v, want %v", d, got, from, to, want)
			}
		}
		if sooner(-1e12) > 1e-6 || sooner(1e12) < 1-1e-6 || sooner(0) < sooner(-1e-9) {
			t.Errorf("%+v: the distribution does not rise from 0 to 1", d)
		}
		if late := (sooner(d.quantile(0.9)) - d.early) / (1 - d.early); math.Abs(late-0.9) > 1e-9 {
			t.Errorf("%+v: %v lies under the quantile of 0.9", d, late)
		}
	}
}
