package report

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"credence/internal/lists"
)

func TestLabelsWrap(t *testing.T) {
	for label, want := range map[string]string{
		"":                      "",
		"h004":                  "h004",
		"Web Service\n6":        "Web Service|6",
		"ProgrammableLogicUnit": "ProgrammableLogicUnit",
		"ET SCAN Nmap Scripting Engine User-Agent Detected (Nmap Scripting Engine)": "ET SCAN Nmap Scripting|Engine User-Agent|Detected (Nmap|Scripting Engine)",
		"substation_seven_relay_controller":                                         "substation_seven_relay_|controller",
		strings.Repeat("é", 30):                                                     strings.Repeat("é", 24) + "|éééééé",
		strings.Repeat("word ", 50) + "port 22":                                     strings.Repeat("word word word word word|", 4) + "…word word word port 22",
	} {
		if got := strings.Join(Node{Label: label}.Lines(), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEdgesAndClustersTieParts(t *testing.T) {
	graph := Graph{Nodes: make([]Node, 6), Edges: []Edge{{From: 1, To: 2}, {From: 5, To: 3, Style: Hidden}}}
	graph.Nodes[4].Cluster, graph.Nodes[5].Cluster = "a", "a"
	want := []Part{{Nodes: []int{3, 4, 5}, Edges: []int{1}}, {Nodes: []int{1, 2}, Edges: []int{0}}, {Nodes: []int{0}}}
	if got := graph.Parts(); !slices.EqualFunc(got, want, func(a, b Part) bool { return slices.Equal(a.Nodes, b.Nodes) && slices.Equal(a.Edges, b.Edges) }) {
		t.Errorf("got %+v", got)
	}
}

func TestFoldsKeepTheirWidthAndTheEdgesDirection(t *testing.T) {
	rng, folds := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 300 {
		graph, acyclic := Graph{Nodes: make([]Node, 1+rng.IntN(80))}, round%2 == 0
		order := rng.Perm(len(graph.Nodes))
		for range rng.IntN(120) {
			if from, to := rng.IntN(len(order)), rng.IntN(len(order)); from < to || !acyclic {
				graph.Edges = append(graph.Edges, Edge{From: order[from], To: order[to]})
			}
		}
		for _, part := range graph.Parts() {
			for _, fold := range part.Folds {
				folds++
				for _, row := range lists.GroupBy(fold.Rows, func(row int) int { return row }) {
					if len(row.Items) > fold.Width {
						t.Fatalf("round %d: %d nodes in a row of %d", round, len(row.Items), fold.Width)
					}
				}
				for _, i := range part.Edges {
					edge := graph.Edges[i]
					drop := fold.Rows[slices.Index(part.Nodes, edge.To)] - fold.Rows[slices.Index(part.Nodes, edge.From)]
					if edge.From != edge.To && drop == 0 || acyclic && drop < 0 {
						t.Fatalf("round %d: an edge drops %d rows", round, drop)
					}
				}
			}
		}
	}
	if folds == 0 {
		t.Error("nothing was folded")
	}
}
