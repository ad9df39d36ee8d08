package learn

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"credence/internal/bayes"
	"credence/internal/seed"
)

// A chain's default length proposes every move this many times, within bounds.
const (
	proposalsPerMove = 25
	minSteps         = 5_000
	maxSteps         = 10_000_000
)

// maxCachedFamilies bounds the memory of a chain.
const maxCachedFamilies = 1 << 18

// maxRHat is the usual limit past which chains are said to disagree.
const maxRHat = 1.1

// mcmc samples graphs from their posterior by Metropolis-Hastings (Giudici and
// Castelo, 2003). Apart from the expert's edges, the prior is uniform on the
// graphs within the constraints and the parent limit. The result joins the pairs
// that are joined in most sampled graphs, each in its likelier direction.
func mcmc(ctx context.Context, t *task) (Result, error) {
	n := len(t.columns)
	steps := cmp.Or(t.Steps, min(max(proposalsPerMove*n*n, minSteps), maxSteps))
	start, chains := t.start, t.Chains
	if t.LastGraph {
		start, chains = t.mandatory, 1
	}
	visits, last := make([]map[bayes.Edge]int, chains), make([][][]int, chains)
	t.each(ctx, chains, func(c *counter, i int) {
		chain := newChain(c, t, start, seed.Rand(t.Seed, "mcmc", strconv.Itoa(i)))
		chain.run(cmp.Or(t.BurnIn, steps))
		visits[i] = chain.run(steps)
		last[i] = chain.graph.parents
	})
	if !t.LastGraph {
		return t.summarise(visits, steps), nil
	}
	result := Result{Graph: bayes.GraphOf(t.names, last[0])}
	if len(t.prior.Edges()) > 0 {
		result.note("The paper's chain starts from the empty graph, so the prior counted only by its strength.")
	}
	return result, nil
}

// summarise returns the consensus of chains that each recorded so many steps.
func (t *task) summarise(visits []map[bayes.Edge]int, steps int) Result {
	total := map[bayes.Edge]int{}
	for _, chain := range visits {
		for edge, count := range chain {
			t.stop.Check()
			total[edge] += count
		}
	}
	result := Result{Graph: bayes.NewGraph(t.names, t.mandatory.Edges()...), Probabilities: []bayes.EdgeProbability{}}
	recorded := steps * len(visits)
	for edge, count := range total {
		if t.stop.Check(); count > 0 {
			result.Probabilities = append(result.Probabilities, bayes.EdgeProbability{Edge: edge, Probability: float64(count) / float64(recorded)})
			result.RHat = max(result.RHat, rHat(visits, edge, steps))
		}
	}
	slices.SortFunc(result.Probabilities, bayes.LikeliestFirst)
	for _, p := range result.Probabilities {
		t.stop.Check()
		joined := total[p.Edge] + total[bayes.Edge{From: p.To, To: p.From}]
		if 2*joined > recorded && len(result.Graph.Parents(p.To)) < t.limit(p.To) && !result.Graph.Reaches(p.To, p.From) {
			result.Graph.AddEdge(p.From, p.To)
		}
	}
	return result
}

// rHat is the potential scale reduction of Gelman and Rubin (1992) for whether
// an edge is in the graph, or 0 for a single chain.
func rHat(visits []map[bayes.Edge]int, edge bayes.Edge, steps int) float64 {
	if len(visits) < 2 {
		return 0
	}
	shares, within := make([]float64, len(visits)), 0.0
	for i, chain := range visits {
		shares[i] = float64(chain[edge]) / float64(steps)
		within += shares[i] * (1 - shares[i]) / float64(len(visits))
	}
	// Chains that never moved count as if they had for one step, which keeps it finite.
	return math.Sqrt(1 + stat.Variance(shares, nil)/max(within, 1/float64(steps)))
}

// chain is one Markov chain over graphs.
type chain struct {
	counter         *counter
	task            *task
	rng             *rand.Rand
	graph, proposed *dag
	// scores holds each node's current score, and families the scores seen so
	// far, keyed by the child and its parents.
	scores   []float64
	families map[string]float64
	key      []byte
	parents  []int
}

func newChain(c *counter, t *task, start *bayes.Graph, rng *rand.Rand) *chain {
	ch := &chain{counter: c, task: t, rng: rng, graph: newDAG(start), proposed: newDAG(start), families: map[string]float64{}}
	for node, parents := range ch.graph.parents {
		ch.scores = append(ch.scores, ch.logPosterior(node, parents))
	}
	return ch
}

func (ch *chain) logPosterior(child int, parents []int) float64 {
	score := ch.counter.familyScore(ch.task.Score, child, parents)
	for _, parent := range parents {
		score += ch.task.logPrior(parent, child)
	}
	return score
}

// run takes the steps, and returns for each edge after how many of them it was
// in the graph. An edge that appears is credited with all the steps that remain,
// and debited when it goes, so a rejected step costs nothing.
func (ch *chain) run(steps int) map[bayes.Edge]int {
	visits := map[bayes.Edge]int{}
	for child, parents := range ch.graph.parents {
		for _, parent := range parents {
			visits[bayes.Edge{From: parent, To: child}] = steps
		}
	}
	for left := steps; left > 0; left-- {
		ch.task.stop.Check()
		u, v := ch.propose()
		deletes, reverses := ch.graph.has(u, v), ch.graph.has(v, u)
		if !ch.accept(u, v, reverses) {
			continue
		}
		if deletes {
			visits[bayes.Edge{From: u, To: v}] -= left
		} else {
			visits[bayes.Edge{From: u, To: v}] += left
		}
		if reverses {
			visits[bayes.Edge{From: v, To: u}] -= left
		}
	}
	return visits
}

// propose draws one of the legal moves, each with the same chance.
func (ch *chain) propose() (u, v int) {
	for n := len(ch.scores); ; {
		if u, v = ch.rng.IntN(n), ch.rng.IntN(n); ch.graph.legal(u, v) {
			return u, v
		}
	}
}

// accept makes the move (u, v) with the probability of the paper's Eq. 4: the
// ratio of the posteriors times the inverse ratio of the neighbourhoods' sizes.
func (ch *chain) accept(u, v int, reverses bool) bool {
	scoreU, scoreV := ch.scores[u], ch.scoreToggled(v, u)
	if reverses {
		scoreU = ch.scoreToggled(u, v)
	}
	ratio := math.Exp(scoreU - ch.scores[u] + scoreV - ch.scores[v])
	mostMoves := ratio * float64(ch.graph.moves) / ch.rng.Float64()
	// Any graph has a move per pair of nodes, which rejects most proposals
	// without building them.
	if n := len(ch.scores); !(float64(n*(n-1)/2) < mostMoves) {
		return false
	}
	ch.proposed.setMoved(ch.graph, u, v)
	if float64(ch.proposed.moves) >= mostMoves {
		return false
	}
	ch.graph, ch.proposed = ch.proposed, ch.graph
	ch.scores[u], ch.scores[v] = scoreU, scoreV
	return true
}

// scoreToggled returns the child's score once it gains or loses the parent. A
// graph outside the constraints has no probability, but counts as a neighbour.
func (ch *chain) scoreToggled(child, parent int) float64 {
	ch.parents = toggled(ch.parents[:0], ch.graph.parents[child], parent)
	if len(ch.parents) > ch.task.limit(child) || !ch.task.allowed(parent, child) || ch.task.mandatory.HasEdge(parent, child) {
		return math.Inf(-1)
	}
	ch.key = binary.AppendUvarint(ch.key[:0], uint64(child))
	for _, p := range ch.parents {
		ch.key = binary.AppendUvarint(ch.key, uint64(p))
	}
	score, ok := ch.families[string(ch.key)]
	if !ok {
		if len(ch.families) == maxCachedFamilies {
			clear(ch.families)
		}
		score = ch.logPosterior(child, ch.parents)
		ch.families[string(ch.key)] = score
	}
	return score
}
