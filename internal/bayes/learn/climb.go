package learn

import (
	"context"
	"hash/maphash"
	"math"
	"slices"

	"credence/internal/bayes"
)

// tabuPatience is the number of moves that tabu search makes without finding a
// better graph. It is bnlearn's.
const tabuPatience = 10

// hillClimb adds, deletes or reverses the edge that raises the score most, until
// none does.
func hillClimb(ctx context.Context, t *task) (Result, error) { return climb(ctx, t, 0) }

// tabuSearch climbs, and at a peak goes on by the least harmful moves that lead
// to no graph that it has seen. It returns the best graph it saw.
func tabuSearch(ctx context.Context, t *task) (Result, error) { return climb(ctx, t, tabuPatience) }

func climb(ctx context.Context, t *task, patience int) (Result, error) {
	c := newClimber(ctx, t)
	best, score, bestScore := slices.Clone(c.graph.parents), 0.0, 0.0
	seen := map[uint64]bool{c.key: true}
	for stale := 0; ; {
		t.stop.Check()
		m := c.bestMove(func(m move) bool { return !seen[c.keyAfter(m)] })
		if c.revise(m) {
			continue
		}
		if score += m.gain; score > bestScore+minGain {
			stale = 0
		} else if stale++; stale > patience || math.IsInf(m.gain, -1) {
			break
		}
		c.apply(m)
		seen[c.key] = true
		if stale == 0 {
			bestScore = score
			copy(best, c.graph.parents)
		}
	}
	return Result{Graph: bayes.GraphOf(t.names, best)}, nil
}

// move is a dag's move (u, v), with the change of score that it brings.
type move struct {
	u, v int
	gain float64
}

// climber keeps the gain of every move, so that a move recounts only the one or
// two families that it changes.
type climber struct {
	*task
	counter      *counter
	graph, spare *dag
	// key is a hash of the graph's edges.
	key uint64
	// gains[v][u] is what v's score gains if u joins or leaves its parents, or
	// minus infinity if it may not. bound[v] is the largest of gains[v].
	gains [][]float64
	bound []float64
	// active lists the nodes by activity.
	active []int
}

func newClimber(ctx context.Context, t *task) *climber {
	n := len(t.columns)
	c := &climber{task: t, counter: &counter{table: t.table}, graph: newDAG(t.start), spare: newDAG(t.start), bound: make([]float64, n), active: t.byActivity()}
	c.gains = slices.Collect(slices.Chunk(make([]float64, n*n), n))
	t.each(ctx, n, c.rescore)
	return c
}

// rescore fills in the gains of a node's family.
func (c *climber) rescore(counter *counter, v int) {
	parents, gains, limit := c.graph.parents[v], c.gains[v], c.limit(v)
	counter.focus(v, parents)
	for u := range gains {
		gains[u] = math.Inf(-1)
		if len(parents) < limit && c.allowed(u, v) && !slices.Contains(parents, u) {
			gains[u] = counter.gain(c.Score, u) + c.logPrior(u, v)
		}
	}
	for _, u := range slices.Backward(parents) {
		if !c.mandatory.HasEdge(u, v) {
			counter.focus(v, toggled(nil, parents, u))
			gains[u] = -counter.gain(c.Score, u) - c.logPrior(u, v)
		}
	}
	c.bound[v] = slices.Max(gains)
}

// bestMove returns the legal and admitted move that gains most. An edge often gains the
// same in both directions, and then points to the rarer node. If there is no move, its gain is minus infinity.
func (c *climber) bestMove(admit func(move) bool) move {
	best := move{gain: math.Inf(-1)}
	consider := func(m move) {
		if m.gain > best.gain+minGain && c.graph.legal(m.u, m.v) && admit(m) {
			best = m
		}
	}
	for _, v := range slices.Backward(c.active) {
		gains := c.gains[v]
		if c.bound[v] <= best.gain+minGain {
			continue
		}
		for u, gain := range gains {
			if gain > best.gain+minGain && !c.graph.has(v, u) {
				consider(move{u, v, gain})
			}
		}
	}
	for u, parents := range c.graph.parents {
		for _, v := range parents {
			consider(move{u, v, c.gains[v][u] + c.gains[u][v]})
		}
	}
	return best
}

// revise replaces a move's gain by the change in its families' scores, and
// reports whether that differs. It does where cells are unobserved: gains on
// different rows need not sum to zero round a loop of moves, and a climb by them
// could go on for ever.
func (c *climber) revise(m move) bool {
	if math.IsInf(m.gain, -1) {
		return false
	}
	return c.reviseToggle(m.u, m.v) || c.graph.has(m.v, m.u) && c.reviseToggle(m.v, m.u)
}

func (c *climber) reviseToggle(u, v int) bool {
	parents := c.graph.parents[v]
	if c.columns[u].complete && c.complete(parents) {
		return false
	}
	gain := c.counter.familyScore(c.Score, v, toggled(nil, parents, u)) - c.counter.familyScore(c.Score, v, parents)
	if c.graph.has(u, v) {
		gain -= c.logPrior(u, v)
	} else {
		gain += c.logPrior(u, v)
	}
	differs := gain != c.gains[v][u]
	c.gains[v][u], c.bound[v] = gain, max(c.bound[v], gain)
	return differs
}

func (c *climber) apply(m move) {
	reverses := c.graph.has(m.v, m.u)
	c.key = c.keyAfter(m)
	c.spare.setMoved(c.graph, m.u, m.v)
	c.graph, c.spare = c.spare, c.graph
	c.rescore(c.counter, m.v)
	if reverses {
		c.rescore(c.counter, m.u)
	}
}

func (c *climber) keyAfter(m move) uint64 {
	key := c.key ^ edgeHash(m.u, m.v)
	if c.graph.has(m.v, m.u) {
		key ^= edgeHash(m.v, m.u)
	}
	return key
}

var hashSeed = maphash.MakeSeed()

func edgeHash(from, to int) uint64 { return maphash.Comparable(hashSeed, [2]int{from, to}) }
