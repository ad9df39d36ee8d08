package learn

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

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

// mcmc samples graphs from their posterior by Metropolis-Hastings (Giudici and
// Castelo, 2003), under a uniform prior on the graphs within the parent limit.
// Each chain starts from the empty graph. The result joins the pairs that are
// joined in most sampled graphs, each in its likelier direction.
func mcmc(ctx context.Context, t *task) (Result, error) {
	n := len(t.columns)
	steps := cmp.Or(t.Steps, min(max(proposalsPerMove*n*n, minSteps), maxSteps))
	visits := make([]map[bayes.Edge]int, t.Chains)
	err := t.each(ctx, t.Chains, func(c *counter, i int) {
		chain := newChain(c, t.Settings, seed.Rand(t.Seed, "mcmc", strconv.Itoa(i)))
		chain.run(ctx, cmp.Or(t.BurnIn, steps))
		visits[i] = chain.run(ctx, steps)
	})
	if err != nil {
		return Result{}, err
	}
	total := map[bayes.Edge]int{}
	for _, chain := range visits {
		for edge, count := range chain {
			total[edge] += count
		}
	}
	result, recorded := Result{Graph: bayes.NewGraph(t.names)}, steps*t.Chains
	for edge, count := range total {
		if count > 0 {
			result.Probabilities = append(result.Probabilities, EdgeProbability{edge, float64(count) / float64(recorded)})
		}
	}
	slices.SortFunc(result.Probabilities, func(a, b EdgeProbability) int {
		return cmp.Or(cmp.Compare(b.Probability, a.Probability), a.From-b.From, a.To-b.To)
	})
	for _, p := range result.Probabilities {
		joined := total[p.Edge] + total[bayes.Edge{From: p.To, To: p.From}]
		if 2*joined > recorded && len(result.Graph.Parents(p.To)) < t.MaxParents && !result.Graph.Reaches(p.To, p.From) {
			result.Graph.AddEdge(p.From, p.To)
		}
	}
	return result, nil
}

// chain is one Markov chain over graphs.
type chain struct {
	counter         *counter
	settings        Settings
	rng             *rand.Rand
	graph, proposed *dag
	// scores holds each node's current score, and families the scores seen so
	// far, keyed by the child and its parents.
	scores   []float64
	families map[string]float64
	key      []byte
	parents  []int
}

func newChain(c *counter, settings Settings, rng *rand.Rand) *chain {
	n := len(c.columns)
	ch := &chain{
		counter: c, settings: settings, rng: rng,
		graph: newDAG(n), proposed: newDAG(n), families: map[string]float64{},
	}
	for node := range n {
		ch.scores = append(ch.scores, c.familyScore(settings.Score, node, nil))
	}
	return ch
}

// run takes the steps, and returns for each edge after how many of them it was
// in the graph. An edge that appears is credited with all the steps that remain,
// and debited when it goes, so a rejected step costs nothing.
func (ch *chain) run(ctx context.Context, steps int) map[bayes.Edge]int {
	visits := map[bayes.Edge]int{}
	for child, parents := range ch.graph.parents {
		for _, parent := range parents {
			visits[bayes.Edge{From: parent, To: child}] = steps
		}
	}
	for left := steps; left > 0 && ctx.Err() == nil; left-- {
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

// scoreToggled returns the child's score once it gains or loses the parent.
func (ch *chain) scoreToggled(child, parent int) float64 {
	ch.parents = toggled(ch.parents[:0], ch.graph.parents[child], parent)
	if len(ch.parents) > ch.settings.MaxParents {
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
		score = ch.counter.familyScore(ch.settings.Score, child, ch.parents)
		ch.families[string(ch.key)] = score
	}
	return score
}
