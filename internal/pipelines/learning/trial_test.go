package learning

import (
	"slices"
	"testing"

	"credence/internal/bayes"
)

func TestAnUndirectedEdgeBetweenRoutineSignaturesIsDrawn(t *testing.T) {
	truth := &bayes.Model{Nodes: []bayes.ModelNode{{Name: "a", Gate: bayes.Entry}}}
	learned := bayes.NewGraph([]string{"a", "lone", "x", "y"}, bayes.Edge{From: 2, To: 3}, bayes.Edge{From: 3, To: 2})
	_, detail := compare(truth, learned)
	if !slices.Equal(detail.Names, []string{"a", "x", "y"}) {
		t.Fatalf("the nodes are %q", detail.Names)
	}
	if edges := detail.overlay().Edges; len(edges) != 1 {
		t.Errorf("the edges are %+v", edges)
	}
}
