package infer

import (
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// A gate in a knot gets a single table up to about these sizes, as links of many states widen cliques much.
const (
	wholeKnotCells   = 1 << 17
	wholeKnotParents = 7
)

// knot gives each node on a cycle a clock, which says when it fell. A step against the knot's order takes
// a tick, so no cycle can explain itself, and each world has just one reading of the clocks. The
// product of their tables is thus the joint distribution, although it has no order.
type knot struct {
	nodes  []int
	places map[int]int
	// ticks counts a clock's states, and whole the most parents of a single table.
	ticks, whole int
	// cells estimates those of all tables.
	cells float64
}

func newKnot(nodes []int, families [][]int) knot {
	k := knot{nodes: nodes, places: lists.Positions(nodes)}
	heads, tails, widths := map[int]bool{}, map[int]bool{}, make([]float64, len(nodes))
	for at, i := range nodes {
		for _, parent := range families[i] {
			place, inside := k.places[parent]
			if inside {
				widths[at]++
			}
			if place > at {
				heads[i], tails[parent] = true, true
			}
		}
	}
	// A way passes a node once, so this bounds its steps against the order.
	k.ticks = min(len(heads), len(tails)) + 2
	ticks := float64(k.ticks)
	k.whole = min(wholeKnotParents, int(math.Round(math.Log(wholeKnotCells)/math.Log(ticks)))-1)
	for _, width := range widths {
		if int(width) > k.whole {
			k.cells += width * ticks * ticks * ticks
		} else {
			k.cells += 2 * math.Pow(ticks, width+1)
		}
	}
	return k
}

func (f *factorization) addKnot(model *bayes.Model, k knot, inputs [][]gateInput) {
	clocks := len(f.states)
	f.states = append(f.states, slices.Repeat([]int{k.ticks}, len(k.nodes))...)
	for at, i := range k.nodes {
		node := &model.Nodes[i]
		var inner, outer []gateInput
		for _, input := range inputs[i] {
			if place, inside := k.places[input.variable]; !inside {
				outer = append(outer, input)
			} else if place != at {
				inner = append(inner, gateInput{clocks + place, input.chance, min(1, max(0, place-at))})
			}
		}
		if len(outer) > 1 {
			link := f.addVariable(2)
			f.addGate(link, node.Gate, 0, outer, wholeGateParents)
			outer = []gateInput{{variable: link, chance: 1}}
		}
		inner = append(inner, outer...)
		if node.Gate == bayes.AND && slices.Contains(node.ParentNames(), node.Name) {
			inner = nil
		}
		f.addGate(clocks+at, node.Gate, node.Leak, inner, k.whole)
		fallen := slices.Repeat([]float64{0, 1}, k.ticks)
		fallen[0], fallen[1] = 1, 0
		f.factors = append(f.factors, factor{[]int{clocks + at, i}, fallen})
	}
}
