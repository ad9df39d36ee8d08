package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Thousands returns "28,676".
func Thousands(n int) string { return humanize.Comma(int64(n)) }

// Count returns "1 graph" or "28,676 alerts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Thousands(n) + " " + noun + "s"
}

// Seconds words a length of time to about two digits: "40 s", "3 min", "1.5 h".
func Seconds(seconds float64) string {
	if math.IsNaN(seconds) || math.IsInf(seconds, 0) {
		return Round(seconds)
	}
	units := []struct {
		name          string
		length, below float64
	}{{"ms", 0.001, 100}, {"s", 1, 60}, {"min", 60, 60}, {"h", 3600, 48}, {"days", 86400, math.Inf(1)}}
	for _, unit := range units {
		amount := seconds / unit.length
		if amount = math.Round(amount*10) / 10; math.Abs(amount) >= 10 {
			amount = math.Round(seconds / unit.length)
		}
		if amount != 0 && math.Abs(amount) < unit.below {
			return strconv.FormatFloat(amount, 'f', -1, 64) + " " + unit.name
		}
	}
	return "0 s"
}

// Percent rounds a probability, but never to a false 0% or 100%.
func Percent(p float64) string {
	switch {
	case p > 0 && p < 0.005:
		return "<1%"
	case p < 1-1e-12 && p >= 0.995:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}

// Rate words how often something happens, to two digits or a whole number: "0.048", "0.8", "262".
func Rate(rate float64) string {
	if !(rate < 10) {
		return humanize.Commaf(math.Round(rate))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(rate, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
