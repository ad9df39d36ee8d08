package report

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// zones is an entry point before a row of zones, in which every host attacks every other.
// Each zone's last host leads to the next one's first, and the very last is an asset.
func zones(count, hosts int) Graph {
	g := Graph{Nodes: []Node{{Name: "internet", Label: "internet"}}}
	for z := range count {
		first := len(g.Nodes)
		g.Edges = append(g.Edges, Edge{From: first - 1, To: first, Style: PlainEdge})
		for h := range hosts {
			name := fmt.Sprintf("z%d-h%d", z, h)
			g.Nodes = append(g.Nodes, Node{Name: name, Label: name, Cluster: fmt.Sprint("zone ", z), Critical: z == count-1 && h == hosts-1})
			for other := range h {
				g.Edges = append(g.Edges, Edge{From: first + h, To: first + other, Style: PlainEdge}, Edge{From: first + other, To: first + h, Style: PlainEdge})
			}
		}
	}
	return g
}

func (g Graph) at(name string) int {
	return slices.IndexFunc(g.Nodes, func(node Node) bool { return node.Name == name })
}

func (g Graph) between(a, b string) *Edge {
	for i, edge := range g.Edges {
		if ends := []int{edge.From, edge.To}; ends[0] == g.at(a) && ends[1] == g.at(b) {
			return &g.Edges[i]
		}
	}
	return nil
}

func see(g Graph, query string) Sight {
	values, _ := url.ParseQuery(query)
	return g.Sight(values)
}

func TestSubstationsFoldIntoBoxes(t *testing.T) {
	g := zones(5, 40)
	g.Edges = append(g.Edges, Edge{From: g.at("z3-h1"), To: g.at("z4-h1"), Style: PlainEdge, EdgePaint: EdgePaint{Lit: true}})
	g.Nodes[g.at("z4-h1")].Paint, g.Nodes[g.at("z4-h2")].Paint = Paint{Reading: "20%", Heat: 0.2, Ring: true}, Paint{Reading: "70%", Heat: 0.7}
	sight := see(g, "")
	box, into := sight.Nodes[sight.at("zone 4")], sight.between("zone 3", "zone 4")
	if len(sight.Nodes) != 6 || box.Label != "zone 4\n40 nodes\n1 asset" || box.Reading != "up to 70%" || !box.Ring || into.Label != "×2" || !into.Lit {
		t.Errorf("%d nodes, the last %+v, entered by %+v", len(sight.Nodes), box, into)
	}
	sight = see(g, "unfold=zone+1&unfold=none")
	const note = "Inside the boxes: 160 nodes and 6,240 edges. Not drawn: 1,482 edges."
	if edge := sight.between("z1-h0", "z1-h7"); !edge.Mutual || sight.Note() != note || !slices.Equal(sight.Unfolded, []string{"zone 1"}) {
		t.Errorf("%+v; %s; %q", edge, sight.Note(), sight.Unfolded)
	}
}

func TestPathsReachTheAssetAndFoldWhenLong(t *testing.T) {
	for count, want := range map[int]string{3: "internet z0-h0 z0-h29 z1-h0 z1-h29 z2-h0 z2-h29", 70: "internet through\n138 nodes z69-h0 z69-h29"} {
		sight := see(zones(count, 30), "show=paths")
		if got := strings.Join(lists.Map(sight.Nodes, func(node Node) string { return node.Label }), " "); got != want || len(sight.Edges) != len(sight.Nodes)-1 {
			t.Errorf("got %q and %d edges, want %q", got, len(sight.Edges), want)
		}
	}
}

func TestFocusShowsNeighboursOrTheNearestNames(t *testing.T) {
	g := zones(20, 5)
	sight := see(g, "focus=+Z1-H0")
	if len(sight.Nodes) != 6 || !sight.Nodes[sight.at("z1-h0")].Focused || sight.between("z0-h4", "z1-h0") == nil {
		t.Errorf("got %+v", sight)
	}
	if sight = see(g, "focus=z12h3"); sight.Unknown != "z12h3" || sight.Nearest[0] != "z12-h3" || len(sight.Nodes) != 21 {
		t.Errorf("got %q, %q and %d nodes", sight.Unknown, sight.Nearest, len(sight.Nodes))
	}
}

func TestSmallGraphsAndDrawableFindingsStayWhole(t *testing.T) {
	small := GraphOf("", bayes.Generate(bayes.Shape{Clusters: 4, Nodes: 10, MaxParents: 3}, rand.New(rand.NewPCG(1, 2))))
	for _, g := range []Graph{small, {Nodes: make([]Node, maxDrawnNodes)}} {
		if sight := see(g, "show=paths&focus=n01"); !reflect.DeepEqual(sight.Graph, g) || len(sight.Views) > 0 || sight.Note() != "" {
			t.Errorf("a graph of %d nodes became %+v", len(g.Nodes), sight)
		}
	}
}

func TestNewReadingsMoveNothing(t *testing.T) {
	rng, g := rand.New(rand.NewPCG(3, 4)), zones(5, 20)
	shape := func(query string) string {
		sight := see(g, query)
		return fmt.Sprint(lists.Map(sight.Nodes, func(n Node) string { return n.Label }), lists.Map(sight.Edges, func(e Edge) [2]int { return [2]int{e.From, e.To} }))
	}
	queries := []string{"", "unfold=zone+2", "show=paths", "focus=z1-h0"}
	before := lists.Map(queries, shape)
	for i := range g.Nodes {
		heat := rng.Float64()
		g.Nodes[i].Paint = Paint{Heat: heat, Reading: Percent(heat)}
	}
	g.Nodes[g.at("z2-h0")].Ring, g.between("z2-h0", "z2-h19").Lit = true, true
	if after := lists.Map(queries, shape); !slices.Equal(before, after) {
		t.Errorf("%q became %q", before, after)
	}
}

func TestClosedExploitsGiveFaintEdges(t *testing.T) {
	exploits := []bayes.Exploit{{From: "a", Status: bayes.Patched}, {From: "a"}, {From: "b", Status: bayes.Isolated}, {From: "c", Status: bayes.Unpatchable}}
	g := GraphOf("", &bayes.Model{Nodes: []bayes.ModelNode{
		{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "or", Gate: bayes.OR, Exploits: exploits}, {Name: "and", Gate: bayes.AND, Exploits: exploits},
	}})
	if got := lists.Map(g.Edges, func(edge Edge) bool { return edge.Style == ClosedEdge }); !slices.Equal(got, []bool{false, true, false, true, true, false}) {
		t.Errorf("closed: %v", got)
	}
}

func randomGraph(rng *rand.Rand) Graph {
	oneIn := func(n int) bool { return rng.IntN(n) == 0 }
	g, substations, rarity, steps := Graph{Nodes: make([]Node, 1+rng.IntN(1<<rng.IntN(12)))}, 1<<rng.IntN(9), 1<<rng.IntN(9), oneIn(3)
	for i := range g.Nodes {
		g.Nodes[i] = Node{Label: fmt.Sprint("n", i), Critical: oneIn(rarity), Paint: Paint{Ring: oneIn(rarity), Heat: rng.Float64()}}
		if i == 0 || !steps || oneIn(2) {
			g.Nodes[i].Name = g.Nodes[i].Label
		}
		if at := rng.IntN(substations); at > 0 {
			g.Nodes[i].Cluster = fmt.Sprint("s", at)
		}
	}
	for range rng.IntN(len(g.Nodes) << rng.IntN(4)) {
		edge := Edge{From: rng.IntN(len(g.Nodes)), To: rng.IntN(len(g.Nodes)), Style: PlainEdge, EdgePaint: EdgePaint{Lit: oneIn(rarity)}}
		if oneIn(10) {
			edge.Style = ClosedEdge
		}
		g.Edges = append(g.Edges, edge)
	}
	return g
}

func TestEveryNodeIsDrawnBoxedOrCounted(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for round := range 400 {
		g, unfold := randomGraph(rng), ""
		for range rng.IntN(1 << rng.IntN(9)) {
			unfold += fmt.Sprint("&unfold=s", rng.IntN(100))
		}
		joined := map[[2]string]bool{}
		for _, edge := range g.Edges {
			joined[[2]string{g.Nodes[edge.From].Label, g.Nodes[edge.To].Label}] = true
		}
		for _, query := range []string{"", "show=all", "show=paths", "show=substations" + unfold, fmt.Sprint("focus=n", rng.IntN(len(g.Nodes)))} {
			sight := see(g, query)
			var got Census
			for _, node := range sight.Nodes {
				if node.folded() {
					var inside int
					_, _ = fmt.Sscan(strings.Split(node.Label, "\n")[1], &inside)
					got.Boxed += inside
				} else if node.Name != "" {
					got.Drawn++
				}
			}
			got.Omitted = len(lists.Where(g.Nodes, func(node Node) bool { return node.Name != "" })) - got.Drawn - got.Boxed
			if got != sight.NodeCensus || sight.EdgeCensus.Omitted < 0 || got.Omitted+sight.EdgeCensus.Omitted > 0 != strings.Contains(sight.Note(), "Not drawn") {
				t.Fatalf("round %d, %s: drew %+v, counted %+v, and said %q", round, query, got, sight.NodeCensus, sight.Note())
			}
			if len(sight.Nodes) == 0 || !sight.Drawable() {
				t.Fatalf("round %d, %s: %d nodes and %d edges", round, query, len(sight.Nodes), len(sight.Edges))
			}
			for _, edge := range sight.Edges {
				from, to := sight.Nodes[edge.From], sight.Nodes[edge.To]
				if edge.Backward {
					from, to = to, from
				}
				if !from.folded() && !to.folded() && (!joined[[2]string{from.Label, to.Label}] || edge.Mutual && !joined[[2]string{to.Label, from.Label}]) {
					t.Fatalf("round %d, %s: an edge from %s to %s was made up: %+v", round, query, from.Label, to.Label, edge)
				}
			}
		}
	}
}

func BenchmarkSight(b *testing.B) {
	for _, nodes := range []int{5000, 50000} {
		g := GraphOf("", bayes.Generate(bayes.Shape{Clusters: 50, Nodes: nodes / 50, MaxParents: 3}, rand.New(rand.NewPCG(1, 2))))
		for _, query := range []string{"unfold=cluster+1", "show=paths", "focus=misspelt"} {
			b.Run(fmt.Sprint(nodes, "/", query), func(b *testing.B) {
				for b.Loop() {
					see(g, query)
				}
			})
		}
	}
}
