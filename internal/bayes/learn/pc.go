package learn

import (
	"cmp"
	"context"
	"slices"

	"credence/internal/bayes"
)

// maxSubsets bounds the conditioning sets of one size around one node. Past it,
// only the node's most informative neighbours are conditioned on; otherwise one
// hub would take exponential time.
const maxSubsets = 5000

// pc is PC-stable (Colombo and Maathuis, 2014) with G² tests. It leaves an edge
// undirected where the tests do not tell its direction.
func pc(ctx context.Context, t *task) (Result, error) {
	info, err := t.information(ctx)
	if err != nil {
		return Result{}, err
	}
	s := &skeleton{task: t, adjacent: make([][]int, len(info)), separators: map[bayes.Edge][]int{}}
	err = t.each(ctx, len(info), func(_ *counter, x int) {
		for y, gain := range info[x] {
			if t.newTest(x, y, gain, 1).p() <= t.Alpha {
				s.adjacent[x] = append(s.adjacent[x], y)
			}
		}
		slices.SortFunc(s.adjacent[x], info.strongerFirst(x))
	})
	for size := 1; err == nil && size <= t.MaxParents; size++ {
		err = s.thin(ctx, size)
	}
	if err != nil {
		return Result{}, err
	}
	graph, err := s.orient(ctx)
	return Result{Graph: graph}, err
}

// skeleton is the undirected graph that PC thins out.
type skeleton struct {
	*task
	// adjacent holds each node's neighbours, the most informative first.
	adjacent [][]int
	// separators holds the set that made a pair independent, unless it was empty.
	separators map[bayes.Edge][]int
}

func pair(x, y int) bayes.Edge { return bayes.Edge{From: min(x, y), To: max(x, y)} }

func (s *skeleton) separated(x, y int) bool { return s.separators[pair(x, y)] != nil }

// thin removes the edges whose ends are independent given size neighbours of
// either. Neighbours stay as they are until the end, so no order of tests matters.
func (s *skeleton) thin(ctx context.Context, size int) error {
	if !slices.ContainsFunc(s.adjacent, func(neighbours []int) bool { return len(neighbours) > size }) {
		return nil
	}
	// An edge is tried from its lower end first, which often spares the other.
	for _, fromLower := range [2]bool{true, false} {
		found := make([][]separation, len(s.adjacent))
		err := s.each(ctx, len(s.adjacent), func(c *counter, x int) {
			open := slices.DeleteFunc(slices.Clone(s.adjacent[x]), func(y int) bool {
				return (x < y) != fromLower || s.separated(x, y)
			})
			found[x] = s.separate(ctx, c, x, open, size)
		})
		if err != nil {
			return err
		}
		for x, separations := range found {
			for _, f := range separations {
				s.separators[pair(x, f.other)] = f.given
			}
		}
	}
	for x := range s.adjacent {
		s.adjacent[x] = slices.DeleteFunc(s.adjacent[x], func(y int) bool { return s.separated(x, y) })
	}
	return nil
}

type separation struct {
	other int
	given []int
}

// separate looks among x's neighbours for sets of the size that make x
// independent of the open nodes. One split of the rows serves all of those.
func (s *skeleton) separate(ctx context.Context, c *counter, x int, open []int, size int) []separation {
	if len(s.adjacent[x]) <= size {
		return nil
	}
	pool := s.adjacent[x][:poolSize(len(s.adjacent[x]), size)]
	var found []separation
	var extend func(given, pool []int)
	extend = func(given, pool []int) {
		if len(given) < size {
			for i := 0; i+size-len(given) <= len(pool) && len(open) > 0 && ctx.Err() == nil; i++ {
				extend(append(given, pool[i]), pool[i+1:])
			}
			return
		}
		open = slices.DeleteFunc(open, func(y int) bool {
			if slices.Contains(given, y) {
				return false
			}
			c.focus(x, given)
			independent := c.test(y).p() > s.Alpha
			if independent {
				found = append(found, separation{y, slices.Clone(given)})
			}
			return independent
		})
	}
	extend(make([]int, 0, size), pool)
	return found
}

// poolSize returns how many of the neighbours have at most maxSubsets subsets
// of the size.
func poolSize(neighbours, size int) int {
	pool, subsets := size, 1
	for ; pool < neighbours; pool++ {
		if subsets = subsets * (pool + 1) / (pool + 1 - size); subsets > maxSubsets {
			break
		}
	}
	return pool
}

// collider is a v-structure x → z ← y, with the p-value of x and y being
// independent once z joins their separating set.
type collider struct {
	x, y, z int
	p       float64
}

// orient directs the v-structures, then whatever Meek's rules compel. Tests on
// samples can contradict each other: the better supported v-structure wins, and
// one that would undo another or close a cycle is dropped.
func (s *skeleton) orient(ctx context.Context) (*bayes.Graph, error) {
	graph := bayes.NewGraph(s.names)
	for x, neighbours := range s.adjacent {
		for _, y := range neighbours {
			graph.AddEdge(x, y)
			graph.AddEdge(y, x)
		}
	}
	found := make([][]collider, len(s.adjacent))
	err := s.each(ctx, len(s.adjacent), func(c *counter, z int) {
		for i, x := range s.adjacent[z] {
			for _, y := range s.adjacent[z][:i] {
				if given := s.separators[pair(x, y)]; !graph.Adjacent(x, y) && !slices.Contains(given, z) && ctx.Err() == nil {
					c.focus(x, append([]int{z}, given...))
					found[z] = append(found[z], collider{x, y, z, c.test(y).p()})
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	colliders := slices.Concat(found...)
	slices.SortStableFunc(colliders, func(a, b collider) int { return cmp.Compare(a.p, b.p) })
	for _, v := range colliders {
		if ctx.Err() == nil && !graph.Reaches(v.z, v.x) && !graph.Reaches(v.z, v.y) {
			graph.Orient(v.x, v.z)
			graph.Orient(v.y, v.z)
		}
	}
	graph.ApplyMeekRules()
	return graph, ctx.Err()
}
