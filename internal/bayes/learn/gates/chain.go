package gates

import (
	"math/rand/v2"
	"slices"

	"golang.org/x/sys/cpu"

	"credence/internal/halt"
)

// hopelessLoss is the loss at which a node is moved no further.
const hopelessLoss = 25.0

// chain is one order that the search moves. While it moves, it only reads the
// families, so chains move side by side. What it finds unscored is scored afterwards.
type chain struct {
	*Ordering
	nodes []families
	rng   *rand.Rand
	// present holds each node's rating where it stands, which is asked for most, and recent some others.
	present []rating
	recent  [][128]rating
	// wishes holds, by node, the sets of candidates among which a better family may lie.
	wishes [][]uint64
	work   int
	// source is here, as one of its own would share a cache line with another chain's.
	source rand.PCG
	_      cpu.CacheLinePad
}

// rating is a node's score with parents among allowed. A score of 0 marks an empty one.
type rating struct {
	allowed uint64
	score   float64
}

func newChain(start []int, nodes []families, source *rand.PCG) *chain {
	n := len(nodes)
	c := &chain{nodes: nodes, source: *source, present: make([]rating, n), recent: make([][128]rating, n), wishes: make([][]uint64, n)}
	c.Ordering = NewOrdering(slices.Clone(start), nil, c.rate)
	c.hopeless, c.rng = hopelessLoss, rand.New(&c.source)
	return c
}

// rate returns the log posterior summed over the listed families within allowed.
func (c *chain) rate(node int, allowed uint64) float64 {
	c.work += 25
	present := &c.present[node]
	if present.allowed == allowed && present.score != 0 {
		return present.score
	}
	r := &c.recent[node][allowed*0x9e3779b97f4a7c15>>57]
	if r.allowed != allowed || r.score == 0 {
		f := &c.nodes[node]
		first := f.first(allowed)
		if allowed&^f.list[first].tried != 0 {
			c.wishes[node] = append(c.wishes[node], allowed)
		}
		score, work := f.weigh(first, allowed, nil)
		*r, c.work = rating{allowed, score}, c.work+work
	}
	if allowed == c.allowed[node] {
		*present = *r
	}
	return r.score
}

// forget drops a node's ratings.
func (c *chain) forget(node int) { c.present[node], c.recent[node] = rating{}, [128]rating{} }

// sweep resamples every node's place. At a temperature of 1 that leaves the
// posterior unchanged; at 0 each node takes its best place.
func (c *chain) sweep(stop halt.Signal, temperature float64) {
	for node := range c.nodes {
		stop.Check()
		if temperature == 0 {
			c.improve(node)
		} else {
			c.resample(node, temperature, c.rng)
		}
	}
}
