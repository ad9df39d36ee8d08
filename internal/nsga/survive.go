package nsga

import (
	"cmp"
	"math"
	"slices"
)

type member struct {
	Individual
	// rank is the number of the member's front, from 0.
	rank     int
	crowding float64
}

// survivors returns at most size members, best first: by front, and within a
// front the least crowded. It reorders population.
func survivors(population []member, size int) []member {
	// In this order, only an earlier member can dominate a later one.
	slices.SortStableFunc(population, func(a, b member) int { return slices.Compare(a.Objectives, b.Objectives) })
	var fronts [][]*member
	for i := range population {
		m := &population[i]
		m.rank, m.crowding = 0, 0
		for _, earlier := range population[:i] {
			if earlier.rank >= m.rank && dominates(earlier.Objectives, m.Objectives) {
				m.rank = earlier.rank + 1
			}
		}
		if m.rank == len(fronts) {
			fronts = append(fronts, nil)
		}
		fronts[m.rank] = append(fronts[m.rank], m)
	}
	for _, front := range fronts {
		measureCrowding(front)
	}
	slices.SortStableFunc(population, func(a, b member) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.crowding, a.crowding))
	})
	return population[:min(size, len(population))]
}

func dominates(a, b []float64) bool {
	for i := range a {
		if a[i] > b[i] {
			return false
		}
	}
	return !slices.Equal(a, b)
}

// measureCrowding sums, over the objectives, the gap between each member's
// neighbours as a share of the front's range.
func measureCrowding(front []*member) {
	last := len(front) - 1
	for k := range front[0].Objectives {
		slices.SortStableFunc(front, func(a, b *member) int { return cmp.Compare(a.Objectives[k], b.Objectives[k]) })
		span := front[last].Objectives[k] - front[0].Objectives[k]
		if span == 0 {
			continue
		}
		front[0].crowding, front[last].crowding = math.Inf(1), math.Inf(1)
		for i := 1; i < last; i++ {
			front[i].crowding += (front[i+1].Objectives[k] - front[i-1].Objectives[k]) / span
		}
	}
}
