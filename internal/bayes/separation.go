package bayes

// Connected marks the nodes that are not d-separated from a node by the given
// ones, in a directed acyclic graph. It is the Bayes-ball algorithm (Shachter, 1998).
func (g *Graph) Connected(node int, given []int) []bool {
	n := len(g.Names)
	observed, connected := make([]bool, n), make([]bool, n)
	for _, z := range given {
		observed[z] = true
	}
	sentUp, sentDown := make([]bool, n), make([]bool, n)
	var visit func(at int, fromChild bool)
	visit = func(at int, fromChild bool) {
		connected[at] = !observed[at]
		// An observed node turns back what comes from a parent, and stops the rest.
		if fromChild != observed[at] && !sentUp[at] {
			sentUp[at] = true
			for _, parent := range g.in[at] {
				visit(parent, true)
			}
		}
		if !observed[at] && !sentDown[at] {
			sentDown[at] = true
			for _, child := range g.out[at] {
				visit(child, false)
			}
		}
	}
	visit(node, true)
	return connected
}
