package gates

import (
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sys/cpu"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// minGain is the least change of a score that is not taken for rounding error.
const minGain = 1e-6

// Rater gives the score that a node reaches with parents from some of its
// candidates: bit i of allowed admits its candidate i.
type Rater func(node int, allowed uint64) float64

// Ordering improves an order of the nodes by moving one node at a time, as BOSS
// does (Andrews et al., 2023). A node's parents come from its at most 64
// candidates, so a move costs the same in any size of graph.
type Ordering struct {
	// Order lists the nodes, causes first.
	Order []int
	place []int
	// links holds, for each node, the nodes that are its candidates or have it
	// as one. Only passing one of those changes a score.
	links [][]link
	rate  Rater
	// allowed marks each node's candidates that stand before it.
	allowed []uint64
	// hopeless is the loss at which a move looks no further in its direction.
	hopeless float64
	gains    []float64
	_        cpu.CacheLinePad
}

// link joins a node to other. Mine is other's bit among the node's candidates
// and theirs the node's bit among other's; either may be zero. The nodes of a
// fixed link never pass each other.
type link struct {
	other        int
	mine, theirs uint64
	fixed        bool
}

// NewOrdering starts from an order, which it goes on to modify.
func NewOrdering(start []int, candidates [][]int, rate Rater) *Ordering {
	n := len(start)
	o := &Ordering{Order: start, place: bayes.Places(start), links: make([][]link, n), rate: rate, allowed: make([]uint64, n), hopeless: math.Inf(1)}
	o.gains = make([]float64, 0, 256) // A small one would share a cache line with another thread's.
	for node, others := range candidates {
		for i, other := range others {
			o.admit(other, node, i)
		}
	}
	return o
}

// reset goes to the given order.
func (o *Ordering) reset(order []int) {
	copy(o.Order, order)
	o.place = bayes.Places(order)
	for node, links := range o.links {
		o.allowed[node] = 0
		for _, l := range links {
			if o.place[l.other] < o.place[node] {
				o.allowed[node] |= l.mine
			}
		}
	}
}

func (o *Ordering) link(node, other int) *link {
	i := slices.IndexFunc(o.links[node], func(l link) bool { return l.other == other })
	if i < 0 {
		i, o.links[node] = len(o.links[node]), append(o.links[node], link{other: other})
	}
	return &o.links[node][i]
}

// admit makes parent the child's candidate number i.
func (o *Ordering) admit(parent, child, i int) {
	o.link(child, parent).mine, o.link(parent, child).theirs = 1<<i, 1<<i
	if o.place[parent] < o.place[child] {
		o.allowed[child] |= 1 << i
	}
}

// fix keeps two nodes from passing each other.
func (o *Ordering) fix(a, b int) { o.link(a, b).fixed, o.link(b, a).fixed = true, true }

// Climb moves each node to its best place, until no move raises the score.
func (o *Ordering) Climb(stop halt.Signal) {
	for moved := true; moved; {
		moved = false
		for node := range o.Order {
			stop.Check()
			moved = o.improve(node) || moved
		}
	}
}

// survey sorts a node's links by place, and fills gains with the change of score
// from moving the node into each gap between them. It returns the present gap.
func (o *Ordering) survey(node int) (now int) {
	links := o.links[node]
	for i := 1; i < len(links); i++ { // They are nearly sorted from the last time.
		for j := i; j > 0 && o.place[links[j].other] < o.place[links[j-1].other]; j-- {
			links[j], links[j-1] = links[j-1], links[j]
		}
	}
	now, _ = slices.BinarySearchFunc(links, o.place[node], func(l link, place int) int { return o.place[l.other] - place })
	o.gains = o.gains[:0]
	for range len(links) + 1 {
		o.gains = append(o.gains, math.Inf(-1))
	}
	o.gains[now] = 0
	own := o.rate(node, o.allowed[node])
	for _, way := range [2]struct{ first, step, gap int }{{now - 1, -1, 0}, {now, 1, 1}} {
		allowed, othersGain, gain := o.allowed[node], 0.0, 0.0
		for i := way.first; i >= 0 && i < len(links) && !links[i].fixed && gain > -o.hopeless; i += way.step {
			l := links[i]
			allowed ^= l.mine
			if l.theirs != 0 {
				othersGain += o.rate(l.other, o.allowed[l.other]^l.theirs) - o.rate(l.other, o.allowed[l.other])
			}
			gain = othersGain + o.rate(node, allowed) - own
			o.gains[i+way.gap] = gain
		}
	}
	return now
}

// improve moves a node to its best place, and reports whether that is a new one.
func (o *Ordering) improve(node int) bool {
	now := o.survey(node)
	best := now
	for _, step := range [2]int{-1, 1} {
		for gap := now + step; gap >= 0 && gap < len(o.gains); gap += step {
			if o.gains[gap] > o.gains[best]+minGain {
				best = gap
			}
		}
	}
	if best < now {
		o.move(node, now, best, o.place[o.links[node][best].other])
	} else if best > now {
		o.move(node, now, best, o.place[o.links[node][best-1].other])
	}
	return best != now
}

// resample draws a node's place from its tempered posterior: a Gibbs step.
func (o *Ordering) resample(node int, temperature float64, rng *rand.Rand) {
	now := o.survey(node)
	links, top := o.links[node], slices.Max(o.gains)
	// Places are counted with the node taken out of the order.
	chosen, to, sum, first := now, 0, 0.0, 0
	for gap, gain := range o.gains {
		last := len(o.Order) - 1
		if gap < len(links) {
			if last = o.place[links[gap].other]; gap >= now {
				last--
			}
		}
		if gain > top-20*temperature {
			weight := float64(last-first+1) * math.Exp((gain-top)/temperature)
			if sum += weight; rng.Float64()*sum < weight {
				chosen, to = gap, first+rng.IntN(last-first+1)
			}
		}
		first = last + 1
	}
	o.move(node, now, chosen, to)
}

// move takes a node from one gap between its sorted links to a place in another.
func (o *Ordering) move(node, now, gap, to int) {
	for _, l := range o.links[node][min(gap, now):max(gap, now)] {
		o.allowed[node] ^= l.mine
		o.allowed[l.other] ^= l.theirs
	}
	from := o.place[node]
	o.Order = slices.Insert(slices.Delete(o.Order, from, from+1), to, node)
	for place := min(from, to); place <= max(from, to); place++ {
		o.place[o.Order[place]] = place
	}
}
