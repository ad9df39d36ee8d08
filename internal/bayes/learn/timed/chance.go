package timed

import (
	"cmp"
	"math"

	"credence/internal/bayes"
	"credence/internal/episode"
	"credence/internal/halt"
)

// setChances gives each step its rates by chance. They follow the busy hours of
// the network and of the node, and the node's usual places, so that none of these
// can pass for a cause.
func setChances(stop halt.Signal, steps []step, networks []int, counts []float64) {
	type place struct {
		network int
		host    episode.Host
	}
	type haunt struct {
		place
		node int32
	}
	hauntOf := func(i int) haunt { return haunt{place{networks[i], steps[i].Place()}, steps[i].Node} }
	atPlace, atHaunt, inNetwork := map[place]float64{}, map[haunt]float64{}, map[int]float64{}
	byTime := bayes.Indices(len(steps))
	for i := range steps {
		stop.Check()
		where := hauntOf(i)
		atPlace[where.place]++
		atHaunt[where]++
		inNetwork[networks[i]]++
	}
	halt.SortStable(stop, byTime, func(a, b int) int {
		return cmp.Or(cmp.Compare(networks[a], networks[b]), cmp.Compare(steps[a].At, steps[b].At))
	})
	busy := densities(stop, steps, byTime, func(a, b int) bool { return networks[a] == networks[b] })
	halt.SortStable(stop, byTime, func(a, b int) int { return cmp.Compare(steps[a].Node, steps[b].Node) })
	own := densities(stop, steps, byTime, func(a, b int) bool { return networks[a] == networks[b] && steps[a].Node == steps[b].Node })

	shares, repeats := make([]float64, len(steps)), make([]float64, len(steps))
	for i := range steps {
		stop.Check()
		where := hauntOf(i)
		shares[i], repeats[i] = atPlace[where.place]/float64(len(steps)), atHaunt[where]-1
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
	chatters := map[haunt]chatter{}
	for i := range steps {
		stop.Check()
		where := hauntOf(i)
		chatters[where] = chatters[where].with(&steps[i], busy[i])
	}
	for i := range steps {
		stop.Check()
		steps[i].exposure = shares[i] * busy[i]
		steps[i].usual = counts[steps[i].Node] * placeChance(i, concentration) * (busy[i] + own[i]) / 2
		steps[i].usual *= chatters[hauntOf(i)].factor()
	}
}

// chatter sums up a node's steps at one place. A node is one step in an episode
// however often it alerts, so its steps understate how soon it comes back, and
// chatty nodes would seem to follow each other at the start of every episode.
type chatter struct {
	// masked is the share of the time, by its busyness, that the steps mask.
	steps, alerts, masked float64
}

func (c chatter) with(s *step, busy float64) chatter {
	const burstSpacing = 10 // seconds
	return chatter{c.steps + 1, c.alerts + min(float64(s.Alerts), 1+(s.Last-s.At)/burstSpacing), c.masked + busy*s.masked}
}

// factor turns the rate of steps into that while the node is free to be one. The
// masked share is rough, and counts double; the rate of alerts bounds the result.
func (c chatter) factor() float64 {
	return max(1, min(c.alerts/c.steps, 1/max(1-2*c.masked, 0)))
}

// densities returns the density in time of each step's group around it, from its
// nearest neighbours on both sides. The order is by group, and then by time.
func densities(stop halt.Signal, steps []step, order []int, together func(a, b int) bool) []float64 {
	const shortestBusy = 300 // seconds
	// The higher of two noisy sides is too high, so it counts for less.
	const oneSided = 0.75
	result := make([]float64, len(steps))
	for len(order) > 0 {
		size := 1
		for size < len(order) && together(order[0], order[size]) {
			size++
		}
		group := order[:size]
		reach := 4 + int(math.Sqrt(float64(size))/2)
		for k, i := range group {
			stop.Check()
			first, last := max(0, k-reach), min(size-1, k+reach)
			between := func(from, to int) float64 {
				return float64(to-from) / float64(size) / (steps[group[to]].At - steps[group[from]].At + shortestBusy)
			}
			// Beside a silence, such as a night, only the other side tells.
			result[i] = max(between(first, last), oneSided*between(first, k), oneSided*between(k, last))
		}
		order = order[size:]
	}
	for i := range result {
		result[i] = max(result[i], 1e-12)
	}
	return result
}
