package bayes

import (
	"fmt"
	"slices"
	"testing"
)

// allDAGs returns every directed acyclic graph of four nodes.
func allDAGs() []*Graph {
	var graphs []*Graph
	for cells := range 1 << 12 {
		g := NewGraph([]string{"a", "b", "c", "d"})
		for i := range 12 {
			if from := i % 4; cells>>i&1 == 1 {
				g.AddEdge(from, (from+1+i/4)%4)
			}
		}
		if _, ok := g.TopologicalOrder(); ok && len(g.pairs()) == len(g.Edges()) {
			graphs = append(graphs, g)
		}
	}
	return graphs
}

// There are 543 such graphs in 185 classes (OEIS A003024 and A007984).
func TestCPDAGIsTheUnionOfItsClass(t *testing.T) {
	graphs, unions := allDAGs(), map[string]*Graph{}
	for _, g := range graphs {
		key := fmt.Sprint(g.CPDAG().Edges())
		if unions[key] != nil {
			g = NewGraph(g.Names, append(g.Edges(), unions[key].Edges()...)...)
		}
		unions[key] = g
	}
	if len(graphs) != 543 || len(unions) != 185 {
		t.Errorf("%d graphs in %d classes", len(graphs), len(unions))
	}
	for key, union := range unions {
		if fmt.Sprint(union.Edges()) != key || fmt.Sprint(union.CPDAG().Edges()) != key {
			t.Errorf("the class %s has the edges %v", key, union.Edges())
		}
	}
}

func TestCompareAndDiff(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	truth := NewGraph(names, Edge{0, 1}, Edge{1, 2}, Edge{2, 3}, Edge{3, 4})
	learned := NewGraph(names, Edge{0, 1}, Edge{2, 1}, Edge{2, 3}, Edge{3, 2}, Edge{4, 0}, Edge{0, 4}, Edge{4, 1}).
		Over([]string{"e", "c", "a", "d", "b"})
	diff := []EdgeDiff{{0, 1, Right}, {0, 4, Extra}, {1, 2, Reversed}, {2, 3, Undirected}, {3, 4, Missing}, {4, 1, Extra}}
	if got := Diff(truth, learned); !slices.Equal(got, diff) {
		t.Errorf("Diff = %v, want %v", got, diff)
	}
	want := Distance{SHD: 5, CPDAGSHD: 5, Precision: 0.2, Recall: 0.25, F1: 2.0 / 9, Accuracy: 0.72, EmptyAccuracy: 0.84, TrueEdges: 4}
	if got := Compare(truth, learned); got != want {
		t.Errorf("Compare = %+v, want %+v", got, want)
	}
	empty := NewGraph(names)
	if got := Compare(truth, empty); got != (Distance{SHD: 4, CPDAGSHD: 4, Accuracy: 0.84, EmptyAccuracy: 0.84, TrueEdges: 4}) {
		t.Errorf("the empty graph gets %+v", got)
	}
	if got := Compare(truth, truth.CPDAG()); got.SHD != 4 || got.CPDAGSHD != 0 {
		t.Errorf("the true class gets %+v", got)
	}
	if got := Compare(empty, empty); got.F1 != 1 {
		t.Errorf("two empty graphs get %+v", got)
	}
}
