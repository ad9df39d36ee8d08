package gates

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// minProbability is the least probability of an edge that is reported.
const minProbability = 0.01

// Posterior is what Search found.
type Posterior struct {
	// Edges holds the plausible edges, likeliest first.
	Edges []bayes.EdgeProbability
	// Best holds each node's parents in the likeliest graph that was met, and
	// Order an order of that graph.
	Best  [][]int
	Order []int
	// Graphs holds the likeliest parents under each of some sampled orders.
	Graphs [][][]int
	// Related holds the possible parents that tell most of each node, best first.
	Related [][]int
	search  *search
}

// Found is what a search for gates ends with, whatever it reads.
type Found struct {
	// Graph is the Consensus of Edges, which holds the plausible edges, likeliest first.
	Graph *bayes.Graph
	Edges []bayes.EdgeProbability
	// Gates have the chances of true steps, with or without an alert.
	Gates []bayes.NodeGate
}

// Consensus returns the acyclic graph that is chosen, likeliest edge first, to
// have the least expected structural Hamming distance. An edge is wrong with
// probability 1-p, and leaving its pair empty with p plus that of its reverse.
// Edges that are averaged over graphs can exceed the limit on a node's parents; it
// then keeps the likeliest.
func (t *Terms) Consensus(stop halt.Signal, edges []bayes.EdgeProbability) *bayes.Graph {
	probability := make(map[bayes.Edge]float64, len(edges))
	for _, e := range edges {
		probability[e.Edge] = e.Probability
	}
	g := bayes.NewGraph(t.Names)
	for _, e := range edges {
		stop.Check()
		if 2*e.Probability+probability[bayes.Edge{From: e.To, To: e.From}] > 1 && !g.Reaches(e.To, e.From) {
			g.AddEdge(e.From, e.To)
		}
	}
	for _, e := range slices.Backward(edges) {
		if len(g.Parents(e.To)) > t.limit(e.To) && !slices.Contains(t.Required[e.To], e.From) {
			g.RemoveEdge(e.From, e.To)
		}
	}
	return g
}

// A run records at least minSweeps orders, and keeps graphsPerRun of their graphs.
const minSweeps, graphsPerRun = 2, 12

// run sums over the orders that one stretch of sampling visited.
type run struct {
	sweeps float64
	// rating is the orders' summed log posterior, and edges each candidate's
	// summed probability of being its node's parent.
	rating float64
	edges  [][64]float64
	last   []int
	// graphs holds the best families under a fair draw of the orders.
	graphs [][]uint64
	// best is the likeliest graph: its families, an order, and its score.
	best struct {
		masks []uint64
		order []int
		score float64
	}
}

func (r *run) meanRating() float64 { return r.rating / r.sweeps }

func compareRuns(a, b *run) int { return cmp.Compare(a.meanRating(), b.meanRating()) }

// sample records each chain's orders until a share of the effort is spent.
func (s *search) sample(end float64) []*run {
	n := len(s.nodes)
	runs, readings := make([]*run, len(s.chains)), make([][]reading, len(s.chains))
	for i := range runs {
		runs[i], readings[i] = &run{edges: make([][64]float64, n)}, make([]reading, n)
	}
	for runs[0].sweeps < minSweeps || s.spent() < end {
		s.sweep(s.chains, 1)
		s.eachNode(func(f *families) {
			for i, c := range s.chains {
				readings[i][f.node] = f.read(c.allowed[f.node], &runs[i].edges[f.node])
			}
		})
		for i, c := range s.chains {
			runs[i].record(c, readings[i])
		}
	}
	return runs
}

// reading is a node's rating and best family under one order.
type reading struct {
	rating float64
	best   family
}

// read adds each candidate's probability under an order to edges.
func (f *families) read(allowed uint64, edges *[64]float64) reading {
	var weights [64]float64
	best, total := f.best(allowed), 0.0
	rating, work := f.weigh(best, allowed, func(mask uint64, weight float64) {
		for total += weight; mask != 0; mask &= mask - 1 {
			weights[bits.TrailingZeros64(mask)] += weight
		}
	})
	f.work += work
	for i := range f.candidates {
		edges[i] += weights[i] / total
	}
	return reading{rating, f.list[best]}
}

func (r *run) record(c *chain, readings []reading) {
	masks, score := make([]uint64, len(readings)), 0.0
	for node, read := range readings {
		r.rating += read.rating
		masks[node], score = read.best.mask, score+read.best.score
	}
	if len(r.graphs) < graphsPerRun {
		r.graphs = append(r.graphs, masks)
	} else if i := c.rng.IntN(int(r.sweeps) + 1); i < graphsPerRun {
		r.graphs[i] = masks
	}
	r.last = slices.Clone(c.Order)
	if r.sweeps == 0 || score > r.best.score {
		r.best.masks, r.best.order, r.best.score = masks, r.last, score
	}
	r.sweeps++
}

// posterior pools the runs. One that was stuck among poor orders counts less,
// but gently, since a run that is poor in one part may be right in the others.
func (s *search) posterior(runs []*run) *Posterior {
	top, weights, total := slices.MaxFunc(runs, compareRuns).meanRating(), make([]float64, len(runs)), 0.0
	for i, r := range runs {
		weights[i] = math.Exp((r.meanRating() - top) / (1 + float64(len(s.nodes))/4))
		total += weights[i] * r.sweeps
	}
	best := slices.MaxFunc(runs, func(a, b *run) int { return cmp.Compare(a.best.score, b.best.score) }).best
	p := &Posterior{Best: s.parentLists(best.masks), Order: best.order, Related: s.pools, search: s}
	for i, r := range runs {
		for _, masks := range r.graphs[:int(math.Round(weights[i]*float64(len(r.graphs))))] {
			p.Graphs = append(p.Graphs, s.parentLists(masks))
		}
	}
	for node := range s.nodes {
		f := &s.nodes[node]
		for _, parent := range f.required {
			p.Edges = append(p.Edges, bayes.EdgeProbability{Edge: bayes.Edge{From: parent, To: node}, Probability: 1})
		}
		for c, parent := range f.candidates {
			probability := 0.0
			for i, r := range runs {
				probability += weights[i] * r.edges[node][c] / total
			}
			if probability >= minProbability {
				p.Edges = append(p.Edges, bayes.EdgeProbability{Edge: bayes.Edge{From: parent, To: node}, Probability: min(probability, 1)})
			}
		}
	}
	slices.SortStableFunc(p.Edges, func(a, b bayes.EdgeProbability) int { return cmp.Compare(b.Probability, a.Probability) })
	return p
}

func (s *search) parentLists(masks []uint64) [][]int {
	lists := make([][]int, len(masks))
	for node, mask := range masks {
		lists[node] = s.nodes[node].parents(nil, mask)
	}
	return lists
}

// Typical returns the sampled graph whose equivalence class differs least from
// those of the others. It suits scores that leave many directions open, where
// choosing edge by edge would make colliders that no likely graph has.
func (p *Posterior) Typical(stop halt.Signal, names []string) *bayes.Graph {
	// A mark is an edge of a class. An undirected one runs from the lower node.
	type mark struct {
		bayes.Edge
		directed bool
	}
	graphs, marks := make([]*bayes.Graph, len(p.Graphs)), make([][]mark, len(p.Graphs))
	// saved counts, for each mark, the differences that it saves over an empty pair.
	saved := map[mark]int{}
	for i, lists := range p.Graphs {
		stop.Check()
		graphs[i] = bayes.GraphOf(names, lists)
		class := graphs[i].CPDAG()
		for _, e := range graphs[i].Edges() {
			pair := bayes.Edge{From: min(e.From, e.To), To: max(e.From, e.To)}
			m := mark{pair, false}
			if class.Directed(e.From, e.To) {
				m = mark{e, true}
			}
			marks[i] = append(marks[i], m)
			for _, joined := range []mark{m, {pair, false}, {e, true}, {bayes.Edge{From: e.To, To: e.From}, true}} {
				saved[joined]++
			}
		}
	}
	best, bestSaving := 0, math.MinInt
	for i := range graphs {
		saving := 0
		for _, m := range marks[i] {
			saving += saved[m] - len(graphs)
		}
		if saving > bestSaving {
			best, bestSaving = i, saving
		}
	}
	return graphs[best]
}
