package watch

import (
	"math"

	"credence/internal/bayes"
)

// groundless returns the new edges, between columns, that the learner is not to
// try. Beside the effect's known causes, the cause must make it likelier by more
// than chance gives among so many pairs, and must not mostly alert after it.
func (s *study) groundless(rows []row, prior *bayes.Graph) []bayes.Edge {
	n := len(s.watched)
	threshold := math.Log(float64(n*n)) + 1
	var edges []bayes.Edge
	for to, node := range s.watched {
		exposes := s.exposing(-1, node, gateAfterAdding(&s.model.Nodes[node]))
		var all tally
		with, late := make([]tally, n), make([]int, n)
		for _, e := range rows {
			if !exposes(e) {
				continue
			}
			at, alerted := e.find(node)
			all.add(alerted)
			for _, cause := range e {
				with[s.column[cause.node]].add(alerted)
				if alerted && cause.at > at {
					late[s.column[cause.node]]++
				}
			}
		}
		for from, w := range with {
			without := tally{all.hits - w.hits, all.trials - w.trials}
			raises := w.hits*without.trials > without.hits*w.trials && w.logLikelihood()+without.logLikelihood()-all.logLikelihood() > threshold
			if from != to && !prior.HasEdge(from, to) && (!raises || 3*late[from] > 2*w.hits) {
				edges = append(edges, bayes.Edge{From: from, To: to})
			}
		}
	}
	return edges
}

// tally counts episodes, and those in which a node alerted.
type tally struct{ hits, trials int }

func (t *tally) add(hit bool) {
	t.trials++
	if hit {
		t.hits++
	}
}

// logLikelihood is taken at the observed rate.
func (t *tally) logLikelihood() float64 {
	if t.hits == 0 || t.hits == t.trials {
		return 0
	}
	rate := float64(t.hits) / float64(t.trials)
	return float64(t.hits)*math.Log(rate) + float64(t.trials-t.hits)*math.Log1p(-rate)
}
