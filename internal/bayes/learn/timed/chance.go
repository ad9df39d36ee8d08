package timed

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/episode"
)

// setChances gives each step its rates by chance. They follow the busy hours of
// the network and of the node, and the node's usual places, so that none of these
// can pass for a cause.
func setChances(steps []step, networks []int, counts []float64) {
	type place struct {
		network int
		host    episode.Host
	}
	type haunt struct {
		place
		node int32
	}
	atPlace, atHaunt, inNetwork := map[place]float64{}, map[haunt]float64{}, map[int]float64{}
	byTime := make([]int, len(steps))
	for i := range steps {
		where := place{networks[i], steps[i].Place()}
		atPlace[where]++
		atHaunt[haunt{where, steps[i].Node}]++
		inNetwork[networks[i]]++
		byTime[i] = i
	}
	slices.SortStableFunc(byTime, func(a, b int) int {
		return cmp.Or(cmp.Compare(networks[a], networks[b]), cmp.Compare(steps[a].At, steps[b].At))
	})
	busy := densities(steps, byTime, func(a, b int) bool { return networks[a] == networks[b] })
	slices.SortStableFunc(byTime, func(a, b int) int { return cmp.Compare(steps[a].Node, steps[b].Node) })
	own := densities(steps, byTime, func(a, b int) bool { return networks[a] == networks[b] && steps[a].Node == steps[b].Node })

	shares, repeats := make([]float64, len(steps)), make([]float64, len(steps))
	for i := range steps {
		where := place{networks[i], steps[i].Place()}
		shares[i], repeats[i] = atPlace[where]/float64(len(steps)), atHaunt[haunt{where, steps[i].Node}]-1
	}
	// A node's places are a Dirichlet process around those of all nodes. Its
	// concentration is the one that best predicts each step from the others.
	placeChance := func(i int, concentration float64) float64 {
		return (repeats[i] + concentration*shares[i]) / (counts[steps[i].Node] - 1 + concentration)
	}
	concentration, best := 0.0, math.Inf(-1)
	for trial := 1.0; trial < 1e6; trial *= 8 {
		fit := 0.0
		for i := 0; i < len(steps); i += 1 + len(steps)/20_000 {
			fit += math.Log(placeChance(i, trial))
		}
		if fit > best {
			concentration, best = trial, fit
		}
	}
	for i := range steps {
		steps[i].exposure = shares[i] * busy[i]
		steps[i].usual = counts[steps[i].Node] * placeChance(i, concentration) * (busy[i] + own[i]) / 2
	}
}

// densities returns the density in time of each step's group around it, from its
// nearest neighbours on both sides. The order is by group, and then by time.
func densities(steps []step, order []int, together func(a, b int) bool) []float64 {
	const shortestBusy = 300 // seconds
	result := make([]float64, len(steps))
	for len(order) > 0 {
		size := 1
		for size < len(order) && together(order[0], order[size]) {
			size++
		}
		group := order[:size]
		reach := 4 + int(math.Sqrt(float64(size))/2)
		for k, i := range group {
			first, last := max(0, k-reach), min(size-1, k+reach)
			result[i] = float64(last-first) / float64(size) / (steps[group[last]].At - steps[group[first]].At + shortestBusy)
		}
		order = order[size:]
	}
	for i := range result {
		result[i] = max(result[i], 1e-12)
	}
	return result
}
