package learn

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"credence/internal/bayes/learn/gates"
)

// Bounds on the families that estimateOrder tries. A node's candidates are a
// third of all nodes, within the bounds: in a large graph, many nodes that are
// not its parents tell as much about it as those that are.
const (
	minCandidates   = 12
	maxCandidates   = 32
	orderMaxParents = 4
)

// requiredGain outweighs what samples and prior can say against a required edge.
const requiredGain = 10 * maxPriorStrength

// estimateOrder returns an order in which greedily chosen parents score well.
//
// The score is BIC, which cannot tell many directions apart, plus a term that
// can. In an attack graph a node is never on while all its parents are off; if
// that holds over m such rows, the Bayes factor of a probability of zero against
// a uniform one is m+1. Other data rarely earns the term.
func estimateOrder(ctx context.Context, t *task) []int {
	info := t.information(ctx)
	g := &greedyFamilies{
		task:       t,
		counter:    &counter{table: t.table},
		maxParents: min(t.MaxParents, orderMaxParents),
		roots:      make([]choice, len(info)),
	}
	for node := range info {
		candidates := t.start.Parents(node)
		for _, other := range info.closest(node, min(max(len(info)/3, minCandidates), maxCandidates)) {
			if t.allowed(other, node) && !t.start.HasEdge(other, node) {
				candidates = append(candidates, other)
			}
		}
		g.candidates = append(g.candidates, candidates[:min(len(candidates), 64)])
	}
	search := gates.NewOrdering(consistentOrder(t.byTier(t.byActivity()), t.start), g.candidates, g.rate)
	search.Climb(t.stop)
	return consistentOrder(t.byTier(search.Order), t.mandatory)
}

// byTier returns the nodes in the given order, except that each comes after all
// those of lower tiers.
func (t *task) byTier(order []int) []int {
	if t.tiers == nil {
		return order
	}
	// A node without a tier stays behind the node that it follows.
	rank, last := make([]int, len(order)), 0
	for _, node := range order {
		last = cmp.Or(t.tiers[node], last)
		rank[node] = last
	}
	return slices.SortedStableFunc(slices.Values(order), func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
}

// greedyFamilies rates a node by the parents that a greedy choice gives it. It
// remembers the choices as a tree per node, so most ratings count nothing.
type greedyFamilies struct {
	*counter
	task       *task
	candidates [][]int
	maxParents int
	roots      []choice
	parents    []int
}

// choice is a set of parents: the candidates on the way to it from the root.
type choice struct {
	// candidate is the last one chosen, and gain what it added.
	candidate int
	gain      float64
	// tried marks the candidates that were scored as the next parent, and next
	// holds those that gained, best first.
	tried uint64
	next  []choice
	// explained reports whether the node is never on with all these parents off.
	explained bool
}

func (g *greedyFamilies) rate(node int, allowed uint64) float64 {
	at, sum := &g.roots[node], 0.0
	for g.parents = g.parents[:0]; len(g.parents) < g.maxParents; {
		if allowed&^at.tried != 0 {
			g.try(node, at, allowed&^at.tried)
		}
		i := 0
		for i < len(at.next) && allowed>>at.next[i].candidate&1 == 0 {
			i++
		}
		if i == len(at.next) {
			break
		}
		at = &at.next[i]
		sum += at.gain
		allowed &^= 1 << at.candidate
		g.parents = append(g.parents, g.candidates[node][at.candidate])
	}
	return sum
}

func (g *greedyFamilies) try(node int, at *choice, untried uint64) {
	g.focus(node, g.parents)
	at.tried |= untried
	for i, parent := range g.candidates[node] {
		if untried>>i&1 == 0 {
			continue
		}
		next := choice{candidate: i, gain: g.gain(BIC, parent) + g.task.logPrior(parent, node), explained: at.explained}
		if g.task.mandatory.HasEdge(parent, node) {
			next.gain += requiredGain
		}
		if !at.explained {
			if quiet, ok := g.explains(node, parent); ok {
				next.explained = true
				next.gain += math.Log1p(float64(quiet))
			}
		}
		if next.gain > minGain {
			at.next = append(at.next, next)
		}
	}
	slices.SortFunc(at.next, func(a, b choice) int { return cmp.Or(cmp.Compare(b.gain, a.gain), a.candidate-b.candidate) })
}

// explains reports whether a binary node is off in every row in which its
// current parents and one more are all off, and the number of those rows.
func (g *greedyFamilies) explains(node, parent int) (quiet int, ok bool) {
	if g.arity(node) != 2 || g.arity(parent) != 2 {
		return 0, false
	}
	for w, rows := range g.columns[parent].states[0].words {
		for _, other := range g.parents {
			rows &= g.columns[other].states[0].words[w]
		}
		if rows&g.columns[node].states[1].words[w] != 0 {
			return 0, false
		}
		quiet += bits.OnesCount64(rows & g.columns[node].states[0].words[w])
	}
	return quiet, true
}
