package infer

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/seed"
)

const (
	// cellsPerTrial is how many cells, per variable, pay for one more search. A tree that is
	// asked only once needs cellsPerTrialOnce.
	cellsPerTrial     = 4000
	cellsPerTrialOnce = 16 * cellsPerTrial
	// trialVariables bounds the variables eliminated over all searches.
	trialVariables = 20_000
	// hopeless is how far past the limit a first search ends all searching.
	hopeless = 8
)

// elimination is a triangulation of the moral graph.
type elimination struct {
	order []int
	// neighbours are those that each variable has when its turn comes.
	neighbours [][]int
	// cells is the size of all maximal cliques, or infinite if the search gave up.
	cells float64
}

// triangulate searches greedily by weighted fill-in, and again with disturbed
// scores for as long as that costs less than the propagation that it may save, at a price in cells.
func triangulate(f *factorization, limit float64, price int) elimination {
	moral := make([][]int, len(f.states))
	for _, factor := range f.factors {
		for _, v := range factor.scope {
			moral[v] = append(moral[v], factor.scope...)
		}
	}
	for v := range moral {
		slices.Sort(moral[v])
		moral[v] = without(slices.Compact(moral[v]), v)
	}
	best := eliminate(f.states, moral, hopeless*limit, nil)
	rng := seed.Rand(0, "triangulation")
	for spent := len(moral); spent < trialVariables && float64(spent*price) < best.cells && !math.IsInf(best.cells, 1); spent += len(moral) {
		if trial := eliminate(f.states, moral, best.cells, rng); trial.cells < best.cells {
			best = trial
		}
	}
	return best
}

func without(sorted []int, v int) []int {
	at, _ := slices.BinarySearch(sorted, v)
	return slices.Delete(sorted, at, at+1)
}

// eliminator is one greedy search, and a heap of the variables that remain.
type eliminator struct {
	states      []int
	adjacent    [][]int
	limit       float64
	rng         *rand.Rand
	scores      []float64
	queue, slot []int
}

func (e *eliminator) Len() int           { return len(e.queue) }
func (e *eliminator) Less(i, j int) bool { return e.scores[e.queue[i]] < e.scores[e.queue[j]] }
func (e *eliminator) Push(v any)         { e.queue = append(e.queue, v.(int)) }
func (e *eliminator) Pop() any           { e.queue = e.queue[:len(e.queue)-1]; return nil }
func (e *eliminator) Swap(i, j int) {
	e.queue[i], e.queue[j] = e.queue[j], e.queue[i]
	e.slot[e.queue[i]], e.slot[e.queue[j]] = i, j
}

func eliminate(states []int, moral [][]int, limit float64, rng *rand.Rand) elimination {
	n := len(states)
	e := &eliminator{states, make([][]int, n), limit, rng, make([]float64, n), make([]int, n), make([]int, n)}
	all := slices.Concat(moral...)
	for v := range n {
		size := len(moral[v])
		e.adjacent[v], all, e.queue[v], e.slot[v] = all[:size:size], all[size:], v, v
	}
	for v := range n {
		e.scores[v] = e.score(v)
	}
	heap.Init(e)
	result := elimination{order: make([]int, 0, n), neighbours: e.adjacent}
	// covered is the most neighbours that an eliminated variable left to each other.
	covered := make([]int, n)
	var changed []int
	for range n {
		v := e.queue[0]
		heap.Pop(e)
		if covered[v] <= len(e.adjacent[v]) {
			result.cells += e.cells(v)
		}
		if result.cells > limit {
			return elimination{cells: math.Inf(1)}
		}
		result.order = append(result.order, v)
		changed = e.remove(v, changed[:0])
		for _, u := range e.adjacent[v] {
			if len(e.adjacent[u])+1 == len(e.adjacent[v]) {
				covered[u] = len(e.adjacent[v])
			}
		}
		for _, u := range changed {
			e.scores[u] = e.score(u)
			heap.Fix(e, e.slot[u])
		}
	}
	return result
}

// remove joins the neighbours of v, and appends the variables whose scores change.
func (e *eliminator) remove(v int, changed []int) []int {
	around := e.adjacent[v]
	for _, a := range around {
		e.adjacent[a] = without(e.adjacent[a], v)
	}
	for _, a := range around {
		for _, b := range around {
			at, joined := slices.BinarySearch(e.adjacent[a], b)
			if joined || a == b {
				continue
			}
			e.adjacent[a] = slices.Insert(e.adjacent[a], at, b)
			if len(e.adjacent[a]) > len(e.adjacent[b])+1 {
				continue // The shorter list finds the common neighbours.
			}
			for _, c := range e.adjacent[a] {
				if _, common := slices.BinarySearch(e.adjacent[b], c); common {
					changed = append(changed, c)
				}
			}
		}
	}
	changed = append(changed, around...)
	slices.Sort(changed)
	return slices.Compact(changed)
}

// cells returns the size of the clique of v, or infinity past the limit.
func (e *eliminator) cells(v int) float64 {
	cells := float64(e.states[v])
	for _, u := range e.adjacent[v] {
		if cells *= float64(e.states[u]); cells > e.limit {
			return math.Inf(1)
		}
	}
	return cells
}

// score weighs the edges that eliminating v would add; clique size breaks ties.
func (e *eliminator) score(v int) float64 {
	cells := e.cells(v)
	if math.IsInf(cells, 1) {
		return cells
	}
	fill := 0
	for i, a := range e.adjacent[v] {
		for _, b := range e.adjacent[v][:i] {
			if _, joined := slices.BinarySearch(e.adjacent[a], b); !joined {
				fill += e.states[a] * e.states[b]
			}
		}
	}
	score := float64(fill)
	if e.rng != nil {
		score *= 1 + e.rng.Float64()
	}
	return score + cells/(cells+1000)
}
