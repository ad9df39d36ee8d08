package triage

import (
	"maps"
	"math"
	"slices"

	"credence/internal/unusual"
)

const (
	// A block of windows gives one peak, so that an event on many hosts counts once.
	blockWindows = 15
	// Peaks count from firstHour on watch, for a week, or as long as keptAlarms take.
	firstHour, keptAlarms = 12, 7
	// The tail begins where commonRate peaks a day reach it. From there, peaks get e times rarer with each
	// step of weight. The step is priorStep at first, which counts as priorPeaks.
	commonRate, priorStep, priorPeaks = 8, 2.0, 12
	// A false peak brings about so many incidents, with the weak evidence around it and a margin.
	incidentsAPeak = 1.5
	// spared is how many of the highest peaks may be attacks, and floor the least weight in a network where nothing happens.
	spared, floor = 2, 2
	// gravest is the least weight while the norm is being learned.
	gravest = 12
)

// threshold is the weight that the network's own past reaches no more often than the budget allows.
type threshold struct {
	budget, weight float64
	// peaks are in the order of time, and sorted holds their weights in ascending order.
	peaks  []peak
	sorted []float64
	// counted holds when a signature's strong evidence last made a peak.
	counted map[*unusual.Signature]int64
	block   int64
	current peak
}

type peak struct {
	hour   int
	weight float64
}

// observe takes a moment that may set its block's peak. An attack that goes on, or spreads, counts once in
// several hours at most, or it would raise the threshold above itself.
func (t *threshold) observe(m *moment, hot bool) {
	if hot && m.base >= t.weight/2 {
		return
	}
	if m.base >= t.weight {
		signature := m.heaviest().track.Signature
		if last, known := t.counted[signature]; known && m.window-last <= hotSpan {
			return
		}
		if t.counted == nil {
			t.counted = map[*unusual.Signature]int64{}
		}
		t.counted[signature] = m.window
	}
	t.current.weight = max(t.current.weight, m.base)
}

// advance sets the weight for a window, after so many hours on watch.
func (t *threshold) advance(window int64, hours int) {
	if window/blockWindows == t.block && t.weight > 0 {
		return
	}
	if t.current.weight > 0 && t.current.hour >= firstHour {
		at, _ := slices.BinarySearch(t.sorted, t.current.weight)
		t.peaks, t.sorted = append(t.peaks, t.current), slices.Insert(t.sorted, at, t.current.weight)
	}
	keptHours := int(unusual.Day * max(7, keptAlarms/t.budget))
	for ; len(t.peaks) > 0 && hours-t.peaks[0].hour > keptHours; t.peaks = t.peaks[1:] {
		at, _ := slices.BinarySearch(t.sorted, t.peaks[0].weight)
		t.sorted = slices.Delete(t.sorted, at, at+1)
	}
	maps.DeleteFunc(t.counted, func(_ *unusual.Signature, last int64) bool { return window-last > hotSpan })
	t.block, t.current = window/blockWindows, peak{hour: hours}

	t.weight = max(floor, t.estimate(float64(min(max(hours-firstHour, 1), keptHours))/unusual.Day))
	switch {
	case hours < SilentHours:
		t.weight = math.Inf(1)
	case hours < LearningHours:
		t.weight = max(t.weight, gravest)
	}
}

// estimate fits an exponential tail to the peaks of so many days, with the highest censored. Where the tail is heavier, their own order decides.
func (t *threshold) estimate(days float64) float64 {
	rate := t.budget / incidentsAPeak
	common := max(commonRate, 2*rate)
	start, end := t.exceededBy(common*days), t.exceededBy(rate*days+spared)
	excess := priorStep * priorPeaks
	for at := len(t.sorted) - 1; at >= 0 && t.sorted[at] > start; at-- {
		excess += min(t.sorted[at], max(start, end)) - start
	}
	step := excess / (priorPeaks + max(0, (common-rate)*days-spared))
	return max(end, start+step*math.Log(common/rate))
}

// exceededBy returns a weight just above all but so many of the peaks.
func (t *threshold) exceededBy(count float64) float64 {
	if at := len(t.sorted) - 1 - int(count); at >= 0 {
		return t.sorted[at] + 1e-6
	}
	return 0
}
