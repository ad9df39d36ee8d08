package bayes

import (
	"cmp"
	"slices"

	"credence/internal/lists"
)

// EdgeStatus says how a learned graph treats a pair of nodes.
type EdgeStatus string

// The statuses of a pair that is joined in at least one of two graphs.
const (
	Right      EdgeStatus = "right"      // the same edge in both
	Missing    EdgeStatus = "missing"    // only in the true graph
	Extra      EdgeStatus = "extra"      // only in the learned graph
	Reversed   EdgeStatus = "reversed"   // directed in both, in opposite ways
	Undirected EdgeStatus = "undirected" // directed in one and undirected in the other
)

// EdgeDiff is a pair of nodes, by their indices in the true graph. From and To
// follow the true edge, or the learned one if it is Extra.
type EdgeDiff struct {
	From, To int
	Status   EdgeStatus
}

// Diff lists once each pair of nodes that is joined in either graph, sorted.
// Nodes are matched by name, and truth must have every node of learned.
func Diff(truth, learned *Graph) []EdgeDiff {
	learned = learned.Over(truth.Names)
	diffs := []EdgeDiff{}
	for _, e := range truth.pairs() {
		status := Reversed
		switch {
		case !learned.Adjacent(e.From, e.To):
			status = Missing
		case learned.Undirected(e.From, e.To) != truth.Undirected(e.From, e.To):
			status = Undirected
		case learned.HasEdge(e.From, e.To):
			status = Right
		}
		diffs = append(diffs, EdgeDiff{e.From, e.To, status})
	}
	for _, e := range learned.pairs() {
		if !truth.Adjacent(e.From, e.To) {
			diffs = append(diffs, EdgeDiff{e.From, e.To, Extra})
		}
	}
	slices.SortFunc(diffs, func(a, b EdgeDiff) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	return diffs
}

// pairs returns the edges, with an undirected one in one direction only.
func (g *Graph) pairs() []Edge {
	return slices.DeleteFunc(g.Edges(), func(e Edge) bool { return e.From > e.To && g.HasEdge(e.To, e.From) })
}

// Distance measures a learned graph against the true one.
//
// An undirected edge in place of a directed one is one learned edge, and not a
// right one: it adds one to SHD and lowers precision and recall, as a reversed
// edge does. In the adjacency matrix it fills both cells, so one is wrong,
// whereas a reversed edge makes two wrong. CPDAGSHD does not charge for
// directions that no data could tell.
type Distance struct {
	// SHD is the structural Hamming distance: the number of node pairs whose
	// edge differs.
	SHD int `json:"shd" label:"SHD"`
	// CPDAGSHD is the SHD between the two equivalence classes. A graph with cycles
	// has no class, and whoever compares one sets it to NaN.
	CPDAGSHD float64 `json:"cpdag_shd" label:"CPDAG SHD"`
	// Precision and Recall are the shares of right edges among the learned and
	// the true ones. A share of no edges is 0, or 1 if both graphs are empty.
	Precision float64 `json:"precision" label:"Precision"`
	Recall    float64 `json:"recall" label:"Recall"`
	F1        float64 `json:"f1" label:"F1"`
	// Accuracy is the share of equal cells in the two adjacency matrices.
	Accuracy float64 `json:"adjacency_accuracy" label:"Adjacency accuracy"`
	// EmptyAccuracy is the Accuracy of a graph without edges.
	EmptyAccuracy float64 `json:"empty_graph_accuracy" label:"Empty graph's accuracy"`
	TrueEdges     int     `json:"true_edges" label:"True edges"`
}

// Compare measures learned against truth. Nodes are matched as by Diff.
func Compare(truth, learned *Graph) Distance {
	learned = learned.Over(truth.Names)
	right, wrong := tally(Diff(truth, learned))
	if right+wrong == 0 {
		return Distance{Precision: 1, Recall: 1, F1: 1, Accuracy: 1, EmptyAccuracy: 1}
	}
	_, classWrong := tally(Diff(truth.CPDAG(), learned.CPDAG()))

	trueCells := truth.Edges()
	sharedCells := lists.Where(trueCells, func(e Edge) bool { return learned.HasEdge(e.From, e.To) })
	wrongCells := len(trueCells) + len(learned.Edges()) - 2*len(sharedCells)
	cells := len(truth.Names) * len(truth.Names)
	trueEdges, learnedEdges := len(truth.pairs()), len(learned.pairs())
	return Distance{
		SHD:           wrong,
		CPDAGSHD:      float64(classWrong),
		Precision:     share(right, learnedEdges),
		Recall:        share(right, trueEdges),
		F1:            share(2*right, trueEdges+learnedEdges),
		Accuracy:      share(cells-wrongCells, cells),
		EmptyAccuracy: share(cells-len(trueCells), cells),
		TrueEdges:     trueEdges,
	}
}

func tally(diffs []EdgeDiff) (right, wrong int) {
	right = len(lists.Where(diffs, func(d EdgeDiff) bool { return d.Status == Right }))
	return right, len(diffs) - right
}

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }
