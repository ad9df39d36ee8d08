package report

import (
	"slices"
	"testing"
)

func TestSharedLayoutKeepsEachPicturesArrows(t *testing.T) {
	pictures := []Graph{
		{Nodes: []Node{{Label: "a"}, {Label: "b"}}, Edges: []Edge{{From: 0, To: 1, Style: PlainEdge}}},
		{Nodes: []Node{{Label: "c"}, {Label: "b"}, {Label: "a"}}, Edges: []Edge{{From: 0, To: 1, Style: PlainEdge}, {From: 1, To: 2, Style: PlainEdge}}},
	}
	ShareLayout(pictures)
	for i, want := range [][]Edge{
		{{From: 0, To: 1, Style: PlainEdge}, {From: 2, To: 1, Style: Hidden}},
		{{From: 0, To: 1, Style: PlainEdge, Backward: true}, {From: 2, To: 1, Style: PlainEdge}},
	} {
		if got := pictures[i]; !slices.Equal(got.Edges, want) || len(got.Nodes) != 3 || got.Nodes[2].Label != "c" {
			t.Errorf("picture %d is %+v", i, got)
		}
	}
}
