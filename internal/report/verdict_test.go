package report

import (
	"math"
	"testing"
)

func TestAVerdictFollowsTheInterval(t *testing.T) {
	for e, want := range map[Estimate]Finding{
		{Value: 2, Low: 1.8, High: 2.2}: Holds, {Value: 2.35, Low: -7.5, High: 12.2}: Unclear, {Value: 3, Low: 2.6, High: 3.4}: Fails,
		{Value: 1, Low: 0.9, High: 1.1}: Fails, {Value: 2, Low: math.NaN(), High: math.NaN()}: Unclear,
	} {
		if got := Between(e, 1.5, 2.5); got != want {
			t.Errorf("%+v: %s, want %s", e, got, want)
		}
	}
}
