package watch

import (
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
)

// maxWatched limits the nodes that Propose learns over, as it counts per pair.
const maxWatched = 1000

// study holds episodes beside the model that they test.
type study struct {
	model    *bayes.Model
	graph    *bayes.Graph
	episodes []episode
	// watched lists the nodes that have a rule: the learner's columns. column is
	// its inverse, with -1 for the other nodes.
	watched, column []int
}

func newStudy(model *bayes.Model, episodes Episodes, settings Settings) (*study, error) {
	rules, err := newMatcher(model, settings)
	if err != nil {
		return nil, err
	}
	s := &study{model: model, graph: model.Graph(), column: slices.Repeat([]int{-1}, len(model.Nodes))}
	for _, p := range rules.patterns {
		if s.column[p.node] < 0 {
			s.column[p.node], s.watched = len(s.watched), append(s.watched, p.node)
		}
	}
	if len(s.watched) > maxWatched {
		return nil, fmt.Errorf("rules watch %d nodes, and edges are proposed for at most %d", len(s.watched), maxWatched)
	}
	positions := model.Positions()
	for _, recorded := range episodes.list {
		var e episode
		for _, alert := range recorded {
			if node, ok := positions[episodes.names[alert.node]]; ok && s.column[node] >= 0 {
				e = append(e, step{node, alert.at})
			}
		}
		slices.SortFunc(e, func(a, b step) int { return a.node - b.node })
		s.episodes = append(s.episodes, e)
	}
	return s, nil
}

// causes returns the ancestors that reach a node with no watched node between:
// the watched ones, and the hidden ones.
func (s *study) causes(node int) (watched, hidden []int) {
	seen := map[int]bool{}
	for queue := []int{node}; len(queue) > 0; queue = queue[1:] {
		for _, parent := range s.graph.Parents(queue[0]) {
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

// mayAdd reports whether the edge fits the model, and is more than the trace of
// a path or a common cause that no rule watches.
func (s *study) mayAdd(from, to int) bool {
	known, hidden := s.causes(to)
	_, hiddenOfSource := s.causes(from)
	return s.model.Nodes[from].Gate != bayes.Table && s.model.Nodes[to].Gate != bayes.Table &&
		!slices.Contains(known, from) && !s.graph.Reaches(to, from) &&
		!slices.ContainsFunc(hidden, func(node int) bool { return slices.Contains(hiddenOfSource, node) })
}

func (s *study) problem() (learn.Problem, error) {
	var names []string
	knowledge := learn.Knowledge{PriorStrength: priorStrength}
	for column, node := range s.watched {
		names = append(names, s.graph.Names[node])
		causes, _ := s.causes(node)
		for _, cause := range causes {
			knowledge.Prior = append(knowledge.Prior, bayes.Edge{From: s.column[cause], To: column})
		}
	}
	knowledge.Forbidden = s.againstTime(bayes.NewGraph(names, knowledge.Prior...))

	// Attempts that raise no alert leave no episode. Without some rows for them,
	// an entry point that is in every episode would seem to cause nothing.
	silent := make([]episode, 1+len(s.episodes)/10)
	builder := bayes.NewSamplesBuilder(names)
	for _, e := range slices.Concat(s.episodes, silent) {
		row := slices.Repeat([]string{"0"}, len(names))
		for _, alert := range e {
			row[s.column[alert.node]] = "1"
		}
		if err := builder.Add(row); err != nil {
			return learn.Problem{}, err
		}
	}
	return learn.Problem{Samples: builder.Samples(), Knowledge: knowledge}, nil
}

// againstTime returns the new edges, between columns, whose effect alerted
// before its cause at least four times as often as after it.
func (s *study) againstTime(prior *bayes.Graph) []bayes.Edge {
	n := len(s.watched)
	before := make([]int32, n*n)
	for _, e := range s.episodes {
		for _, a := range e {
			for _, b := range e {
				if a.at < b.at {
					before[s.column[a.node]*n+s.column[b.node]]++
				}
			}
		}
	}
	var edges []bayes.Edge
	for from := range n {
		for to := range n {
			if against := before[to*n+from]; against >= minSupport && against >= 4*before[from*n+to] && !prior.HasEdge(from, to) {
				edges = append(edges, bayes.Edge{From: from, To: to})
			}
		}
	}
	return edges
}

// count returns how many episodes could speak for a change, and how many of those do.
func (s *study) count(could, does func(episode) bool) (support, of int) {
	for _, e := range s.episodes {
		if could(e) {
			of++
			if does(e) {
				support++
			}
		}
	}
	return support, of
}

// othersQuiet reports whether no watched cause of to, other than from, alerted.
func (s *study) othersQuiet(e episode, from, to int) bool {
	causes, _ := s.causes(to)
	return !slices.ContainsFunc(causes, func(cause int) bool { return cause != from && e.has(cause) })
}

// othersOpen reports whether every watched parent of to, other than from, alerted.
func (s *study) othersOpen(e episode, from, to int) bool {
	return !slices.ContainsFunc(s.graph.Parents(to), func(parent int) bool { return parent != from && s.column[parent] >= 0 && !e.has(parent) })
}
