package netfile

import (
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"credence/internal/bayes"
)

// goals marks the attacker's goals. MulVAL's files do not, but it numbers each
// goal before what the goal needs: so a goal is a fact that no earlier one needs.
func (p *proof) goals() []bool {
	goals, needed := make([]bool, len(p.vertices)), make([]bool, len(p.vertices))
	for i, v := range p.vertices {
		if v.Type != derivedFact || needed[i] {
			continue
		}
		goals[i], needed[i] = true, true
		for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
			for _, need := range p.needs[queue[0]] {
				if !needed[need] {
					needed[need], queue = true, append(queue, need)
				}
			}
		}
	}
	return goals
}

// earliest returns the vertices in the order in which an attacker can first
// reach them, followed by any that are out of reach.
func (p *proof) earliest() []int {
	var order []int
	waiting := make([]int, len(p.vertices))
	for i, v := range p.vertices {
		switch v.Type {
		case givenFact:
			order = append(order, i)
		case derivedFact:
			waiting[i] = 1
		case rule:
			waiting[i] = len(p.needs[i])
		}
	}
	for at := 0; at < len(order); at++ {
		for _, next := range p.feeds[order[at]] {
			if waiting[next]--; waiting[next] == 0 {
				order = append(order, next)
			}
		}
	}
	for i := range waiting {
		if waiting[i] > 0 {
			order = append(order, i)
		}
	}
	return order
}

// components labels each vertex with its strongly connected component.
func (p *proof) components() []int {
	graph := simple.NewDirectedGraph()
	for i := range p.vertices {
		graph.AddNode(simple.Node(i))
	}
	for i, needs := range p.needs {
		p.stop.Check()
		for _, need := range needs {
			graph.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(need)})
		}
	}
	labels := make([]int, len(p.vertices))
	for label, component := range topo.TarjanSCC(graph) {
		for _, node := range component {
			labels[node.ID()] = label
		}
	}
	return labels
}

// cuts maps each arc (conclusion, rule) that monotonicity cuts to the premise
// at fault: one on a cycle with the conclusion, and reached no earlier. The
// rule that first reaches a conclusion is never cut, so all stays within reach.
func (p *proof) cuts(order []int) map[[2]int]int {
	rank, components := bayes.Places(order), p.components()
	cuts := map[[2]int]int{}
	for r, v := range p.vertices {
		if v.Type != rule {
			continue
		}
		latest := -1
		for _, premise := range p.needs[r] {
			if components[premise] == components[r] && (latest < 0 || rank[premise] > rank[latest]) {
				latest = premise
			}
		}
		for _, conclusion := range p.feeds[r] {
			if components[conclusion] == components[r] && rank[latest] >= rank[conclusion] {
				cuts[[2]int{conclusion, r}] = latest
			}
		}
	}
	return cuts
}
