// Package unusual weighs alerts by how unusual they are: new for their host, rare
// everywhere, or far more than usual. It reads no label, and only the past.
package unusual

import (
	"cmp"
	"math"
	"slices"
)

// Period is how many windows make one occasion. However many alerts come in it, they are one sighting.
const Period = 60

const (
	// A signature that is sighted every usualGap periods has odds of 2.
	usualGap = 8
	// A signature starts with priorSightings, and more if its sensor often brings new ones.
	priorSightings, perNovelty = 0.5, 0.1
	// A flood's odds rise with its size to the power floodPower. Counts may pass the past's peak by slack.
	floodPower, slack = 1.5, 2
	// A level sums the counts of about levelSpan windows, to show floods that are slow.
	levelSpan = 15
	// ownPeakFrom is how many sightings give a host peaks of its own, in place of all hosts'.
	ownPeakFrom = 3
	// maxWeight keeps any one sensor from being certain.
	maxWeight = 15
)

// Finding is the evidence in one signature's alerts on one host in one window.
type Finding struct {
	// Rarity and Flood are logarithms of odds, and 0 for what is routine.
	Rarity, Flood float64
	// Here and Anywhere count the earlier sightings on this host and on all, with old ones faded.
	Here, Anywhere float64
	// Peak is the most alerts that an earlier window had.
	Peak float64
}

// Weight is the finding's weight of evidence.
func (f Finding) Weight() float64 { return f.Rarity + f.Flood }

// Weigh judges a track's alerts in the current window, and notes them to be learned. Call it once a window.
func (n *Norm) Weigh(t *Track, alerts int) Finding {
	s, count := t.Signature, float64(alerts)
	level := float64(t.level)*math.Exp(float64(t.seen-n.window)/levelSpan) + count
	t.level, t.seen = float32(level), n.window
	if t.fresh.alerts+t.older.alerts == 0 {
		n.waiting = append(n.waiting, t)
	}

	// Only sightings on hosts that knew the signature no better count. So one that often turns up on a new host is no surprise there.
	asRare := float64(s.sightings[rankOf(t.sightings)]) + priorSightings + perNovelty*s.habits.novelties
	usual := s.peaks
	if t.sightings >= ownPeakFrom {
		usual = t.peaks
	}
	// A level outlasts its flood, so it counts only as far as this window keeps it up.
	excess := math.Log(max(1, count/(float64(usual.count)+slack), min(level, levelSpan*count)/(float64(usual.level)+2*slack)))
	t.fresh.add(tally{float32(count), float32(excess), peaks{float32(count), float32(level)}})
	return Finding{
		Rarity: math.Log1p(n.memory / usualGap / asRare), Flood: floodPower * max(0, excess-s.habits.excess),
		Here: float64(t.sightings), Anywhere: float64(s.sightings[ranks-1]), Peak: float64(usual.count),
	}
}

// Together returns the weight of one sensor's findings on a host, and reorders them. As they
// mostly have one cause, the second heaviest counts half, the third a third, and so on.
func Together(weights []float64) (sum float64) {
	slices.SortFunc(weights, func(a, b float64) int { return cmp.Compare(b, a) })
	for i, weight := range weights {
		sum += weight / float64(i+1)
	}
	return min(sum, maxWeight)
}
