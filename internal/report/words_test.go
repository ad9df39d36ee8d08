package report

import (
	"math"
	"testing"
)

func TestCountsAndTimesReadPlainly(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1, "alert"), "1 alert"}, {Count(0, "alert"), "0 alerts"}, {Count(28676, "alert"), "28,676 alerts"},
		{Seconds(0), "0 s"}, {Seconds(0.012), "12 ms"}, {Seconds(0.34), "0.3 s"}, {Seconds(40.2), "40 s"}, {Seconds(59.7), "1 min"},
		{Seconds(180), "3 min"}, {Seconds(3599), "1 h"}, {Seconds(5400), "1.5 h"}, {Seconds(3 * 86400), "3 days"}, {Seconds(math.NaN()), "undefined"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestRate(t *testing.T) {
	for rate, want := range map[float64]string{0: "0", 0.04761: "0.048", 0.8: "0.8", 9.99: "10", 3031.4: "3,031"} {
		if got := Rate(rate); got != want {
			t.Errorf("Rate(%v) = %q, want %q", rate, got, want)
		}
	}
}
