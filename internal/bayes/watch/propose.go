package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
)

const (
	// priorStrength is the log odds in favour of each of the expert's edges.
	priorStrength = 4
	// A proposal needs this confidence, and this many episodes that speak for it.
	minConfidence = 0.9
	minSupport    = 5
)

// Propose returns the changes to the model that the episodes call for, best
// first. The default learner starts at the model's graph and has it as its prior.
// If ctx ends first, its error is returned.
func Propose(ctx context.Context, history History, seed uint64) ([]Proposal, error) {
	s, model := newStudy(history), history.model
	switch {
	case len(s.watched) > maxWatched:
		return nil, fmt.Errorf("%d nodes have alerts, and edges are proposed for at most %d", len(s.watched), maxWatched)
	case len(s.episodes) < minSupport || len(s.watched) < 2:
		return nil, nil
	}
	problem, tuning := s.problem(), learn.DefaultSettings()
	tuning.Seed = seed
	result, err := learn.Learn(ctx, "auto", problem, tuning)
	if err != nil {
		return nil, err
	}
	confidence := map[bayes.Edge]float64{}
	for _, edge := range result.Probabilities {
		confidence[edge.Edge] = edge.Probability
	}
	var proposals []Proposal
	consider := func(edge bayes.Edge, p Proposal) {
		p.From, p.To, p.Confidence = model.Nodes[s.watched[edge.From]].Name, model.Nodes[s.watched[edge.To]].Name, confidence[edge]
		if !p.Add {
			p.Confidence = 1 - p.Confidence
		}
		if p.Confidence >= minConfidence && p.Support >= minSupport {
			proposals = append(proposals, p)
		}
	}
	for _, edge := range result.Graph.Edges() {
		from, to, gate := s.watched[edge.From], s.watched[edge.To], result.Gates[edge.To]
		if s.mayAdd(from, to) && gate.Gate == gateAfterAdding(&model.Nodes[to]) {
			consider(edge, s.addition(from, to, gate.Exploits[slices.Index(result.Graph.Parents(edge.To), edge.From)]))
		}
	}
	for _, edge := range problem.Knowledge.Prior {
		if from, to := s.watched[edge.From], s.watched[edge.To]; s.mayDrop(from, to) {
			if p, surprising := s.removal(from, to); surprising {
				consider(edge, p)
			}
		}
	}
	slices.SortFunc(proposals, func(a, b Proposal) int {
		return cmp.Or(cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(b.Support, a.Support), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return proposals, ctx.Err()
}

// addition counts the episodes that speak for a new edge.
func (s *study) addition(from, to int, chance float64) Proposal {
	p, source, target := Proposal{Add: true, Probability: chance}, s.model.Nodes[from].Name, s.model.Nodes[to].Name
	if gateAfterAdding(&s.model.Nodes[to]) == bayes.AND {
		p.Support, p.Of = s.count(from, to, bayes.AND, func(e row) bool { return !e.has(to) })
		p.Reason = fmt.Sprintf("%s stayed quiet in %d of the %d episodes in which its known conditions alerted and %s did not.", target, p.Support, p.Of, source)
		return p
	}
	p.Support, p.Of = s.count(from, to, bayes.OR, func(e row) bool {
		cause, _ := e.find(from)
		effect, alerted := e.find(to)
		return alerted && cause <= effect
	})
	p.Reason = fmt.Sprintf("%s followed %s in %d of the %d episodes in which that alerted and no known way in did.", target, source, p.Support, p.Of)
	return p
}

// removal counts the episodes that speak against one of the model's edges, and
// reports whether they are more than the model expects.
func (s *study) removal(from, to int) (p Proposal, surprising bool) {
	node, source, target := &s.model.Nodes[to], s.model.Nodes[from].Name, s.model.Nodes[to].Name
	p = Proposal{Probability: node.Chances()[slices.Index(node.ParentNames(), source)]}
	if node.Gate == bayes.AND && len(s.parents[to]) > 1 {
		p.Support, p.Of = s.count(from, to, bayes.AND, func(e row) bool { return e.has(to) })
		p.Reason = fmt.Sprintf("%s alerted without %s in %d of the %d episodes in which only its other conditions did.", target, source, p.Support, p.Of)
		return p, true
	}
	p.Support, p.Of = s.count(from, to, bayes.OR, func(e row) bool { return !e.has(to) })
	p.Reason = fmt.Sprintf("%s stayed quiet in %d of the %d episodes in which %s was the only way in that alerted.", target, p.Support, p.Of, source)
	// An exploit that the expert thinks hard may well fail many times.
	return p, p.Probability*float64(p.Of) >= float64(minSupport+2*(p.Of-p.Support))
}
