package learn

import (
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// maxSubsets bounds the conditioning sets of one size around one node. Past it,
// only the node's most informative neighbours are conditioned on; otherwise one
// hub would take exponential time.
const maxSubsets = 5000

// pc is PC-stable (Colombo and Maathuis, 2014) with G² tests or an oracle. It
// leaves an edge undirected where the tests do not tell its direction.
func pc(ctx context.Context, t *task) (Result, error) {
	s := &skeleton{task: t, level: newGLevel(t.Alpha), adjacent: make([][]int, len(t.names)), separators: map[bayes.Edge][]int{}}
	connect, largest := s.connectBySamples, t.MaxParents
	if t.oracle != nil {
		connect, largest = s.connectByOracle, 0
		for node := range t.names {
			largest = max(largest, len(t.oracle.Parents(node)))
		}
	}
	connect(ctx)
	for size := 1; size <= largest; size++ {
		s.thin(ctx, size)
	}
	result := Result{Graph: s.orient(ctx)}
	if len(t.prior.Edges()) > 0 {
		result.note("PC tests independence and has no score, so the prior graph changed nothing. Required and forbidden edges and tiers do apply.")
	}
	return result, nil
}

// connectBySamples joins the pairs that are dependent or required.
func (s *skeleton) connectBySamples(ctx context.Context) {
	info := s.information(ctx)
	s.each(ctx, len(info), func(_ *counter, x int) {
		for y, gain := range info[x] {
			if s.level.rejects(s.newTest(x, y, gain, 1)) || s.mandatory.Adjacent(x, y) {
				s.adjacent[x] = append(s.adjacent[x], y)
			}
		}
		slices.SortFunc(s.adjacent[x], info.strongerFirst(x))
	})
}

// connectByOracle joins the pairs that are d-connected or required. A node's
// parents come first, so that maxSubsets never hides the set that separates.
func (s *skeleton) connectByOracle(ctx context.Context) {
	s.each(ctx, len(s.adjacent), func(_ *counter, x int) {
		s.adjacent[x] = s.oracle.Parents(x)
		for y, connected := range s.oracle.Connected(x, nil) {
			if y != x && !s.oracle.HasEdge(y, x) && (connected || s.mandatory.Adjacent(x, y)) {
				s.adjacent[x] = append(s.adjacent[x], y)
			}
		}
	})
}

// skeleton is the undirected graph that PC thins out.
type skeleton struct {
	*task
	level gLevel
	// adjacent holds each node's neighbours, the most informative first.
	adjacent [][]int
	// separators holds the set that made a pair independent, unless it was empty.
	separators map[bayes.Edge][]int
}

func pair(x, y int) bayes.Edge { return bayes.Edge{From: min(x, y), To: max(x, y)} }

func (s *skeleton) separated(x, y int) bool { return s.separators[pair(x, y)] != nil }

// thin removes the edges whose ends are independent given size neighbours of
// either. Neighbours stay as they are until the end, so no order of tests matters.
func (s *skeleton) thin(ctx context.Context, size int) {
	if !slices.ContainsFunc(s.adjacent, func(neighbours []int) bool { return len(neighbours) > size }) {
		return
	}
	// An edge is tried from its lower end first, which often spares the other.
	for _, fromLower := range [2]bool{true, false} {
		found := make([]map[bayes.Edge][]int, len(s.adjacent))
		s.each(ctx, len(s.adjacent), func(c *counter, x int) {
			open := slices.DeleteFunc(slices.Clone(s.adjacent[x]), func(y int) bool {
				return (x < y) != fromLower || s.separated(x, y) || s.mandatory.Adjacent(x, y)
			})
			found[x] = s.separate(c, x, open, size)
		})
		for _, separators := range found {
			s.stop.Check()
			maps.Copy(s.separators, separators)
		}
	}
	for x := range s.adjacent {
		s.stop.Check()
		s.adjacent[x] = slices.DeleteFunc(s.adjacent[x], func(y int) bool { return s.separated(x, y) })
	}
}

// separate looks among x's neighbours for sets of the size that make x
// independent of the open nodes. One split of the rows serves all of those.
func (s *skeleton) separate(c *counter, x int, open []int, size int) map[bayes.Edge][]int {
	neighbours, pool := s.adjacent[x], size
	if len(neighbours) <= size {
		return nil
	}
	for pool < len(neighbours) && combin.Binomial(pool+1, size) <= maxSubsets {
		pool++
	}
	found, places := map[bayes.Edge][]int{}, make([]int, size)
	for sets := combin.NewCombinationGenerator(pool, size); len(open) > 0 && sets.Next(); {
		s.stop.Check()
		given := lists.At(neighbours, sets.Combination(places))
		var connected []bool
		if s.oracle != nil {
			connected = s.oracle.Connected(x, given)
		}
		open = slices.DeleteFunc(open, func(y int) bool {
			if slices.Contains(given, y) {
				return false
			}
			var independent bool
			if s.oracle != nil {
				independent = !connected[y]
			} else {
				c.focus(x, given)
				independent = !c.dependent(y, s.level)
			}
			if independent {
				found[pair(x, y)] = given
			}
			return independent
		})
	}
	return found
}
