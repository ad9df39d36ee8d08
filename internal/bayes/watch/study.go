package watch

import (
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/lists"
)

// maxWatched limits the nodes that Propose learns over, as it counts per pair.
const maxWatched = 1000

// study holds episodes beside the model that they test.
type study struct {
	History
	// parents leaves out a node's edge to itself.
	parents [][]int
	// watched lists the nodes that have a rule and an alert: the learner's columns.
	// column is its inverse, with -1 for the other nodes.
	watched, column []int
}

func newStudy(h History) *study {
	s := &study{History: h, parents: h.model.Families(), column: slices.Repeat([]int{-1}, len(h.model.Nodes))}
	for node, parents := range s.parents {
		s.parents[node] = slices.DeleteFunc(parents, func(parent int) bool { return parent == node })
	}
	// A node that never alerted may as well have a dead sensor or a mistyped rule.
	heard := make([]bool, len(s.column))
	for _, e := range h.episodes {
		for _, alert := range e {
			heard[alert.node] = true
		}
	}
	for _, p := range h.patterns {
		if s.column[p.node] < 0 && heard[p.node] {
			s.column[p.node], s.watched = len(s.watched), append(s.watched, p.node)
		}
	}
	return s
}

// causes returns the ancestors that reach a node with no watched node between:
// the watched ones, and the hidden ones.
func (s *study) causes(node int) (watched, hidden []int) {
	seen := map[int]bool{node: true}
	for queue := []int{node}; len(queue) > 0; queue = queue[1:] {
		for _, parent := range s.parents[queue[0]] {
			switch {
			case seen[parent]:
			case s.column[parent] >= 0:
				watched = append(watched, parent)
			default:
				hidden, queue = append(hidden, parent), append(queue, parent)
			}
			seen[parent] = true
		}
	}
	return watched, hidden
}

// leads reports whether a path leads from one node to another.
func (s *study) leads(from, to int) bool {
	seen := make([]bool, len(s.parents))
	for queue := []int{to}; len(queue) > 0 && !seen[from]; queue = queue[1:] {
		for _, parent := range s.parents[queue[0]] {
			if !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	return seen[from]
}

// mayDrop reports whether the model has the edge, and its absence from the learner's graph
// would speak against it. That graph lacks what is closed, and an edge of each cycle.
// An AND gate that lacks one edge is misjudged in all.
func (s *study) mayDrop(from, to int) bool {
	node := &s.model.Nodes[to]
	isAND := node.Gate == bayes.AND
	closed := slices.ContainsFunc(node.Exploits, func(e bayes.Exploit) bool { return e.Closed() && (isAND || e.From == s.model.Nodes[from].Name) })
	return node.Gate != bayes.Table && slices.Contains(s.parents[to], from) && !closed && !s.leads(to, from) && (!isAND || !s.leads(to, to))
}

// mayAdd reports whether the edge fits the model, and is more than the trace of
// a path or a common cause that no rule watches, or of a way round a cycle, for which
// the learner can only put a shortcut.
func (s *study) mayAdd(from, to int) bool {
	known, hidden := s.causes(to)
	_, hiddenOfSource := s.causes(from)
	return s.model.Nodes[from].Gate != bayes.Table && s.model.Nodes[to].Gate != bayes.Table &&
		!slices.Contains(known, from) && !s.leads(to, from) && (!s.leads(to, to) || !s.leads(from, to)) &&
		!slices.ContainsFunc(hidden, func(node int) bool { return slices.Contains(hiddenOfSource, node) })
}

func (s *study) problem() learn.Problem {
	names := lists.At(s.model.Names(), s.watched)
	knowledge := learn.Knowledge{PriorStrength: priorStrength}
	for column, node := range s.watched {
		causes, _ := s.causes(node)
		for _, cause := range causes {
			knowledge.Prior = append(knowledge.Prior, bayes.Edge{From: s.column[cause], To: column})
		}
	}

	// Attempts that raise no alert leave no episode. Without some rows for them,
	// an entry point that is in every episode would seem to cause nothing.
	rows := slices.Concat(s.episodes, make([]row, 1+len(s.episodes)/10))
	knowledge.Forbidden = s.groundless(rows, bayes.NewGraph(names, knowledge.Prior...))
	alerted := make([][]int, len(names))
	for i, e := range rows {
		for _, alert := range e {
			alerted[s.column[alert.node]] = append(alerted[s.column[alert.node]], i)
		}
	}
	return learn.Problem{Samples: bayes.BinarySamples(names, len(rows), alerted), Knowledge: knowledge}
}

// count returns how many episodes could speak for a change of the edge from → to,
// and how many of those do. An OR gate shows its need of from when that alerts,
// and an AND gate when it does not.
func (s *study) count(from, to int, gate bayes.Gate, does func(row) bool) (support, of int) {
	exposes := s.exposing(from, to, gate)
	for _, e := range s.episodes {
		if e.has(from) == (gate == bayes.OR) && exposes(e) {
			of++
			if does(e) {
				support++
			}
		}
	}
	return support, of
}

// exposing returns a test for the episodes in which an edge from → to would
// decide the matter: an AND gate's other causes all alerted, or an OR gate's none.
func (s *study) exposing(from, to int, gate bayes.Gate) func(row) bool {
	others, _ := s.causes(to)
	if gate == bayes.AND {
		others = lists.Where(s.parents[to], func(parent int) bool { return s.column[parent] >= 0 })
	}
	return func(e row) bool {
		return !slices.ContainsFunc(others, func(other int) bool { return other != from && e.has(other) != (gate == bayes.AND) })
	}
}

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
