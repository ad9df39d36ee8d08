package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/lists"
)

// The boxes into which nodes are folded.
var (
	FoldedSubstation = NodeStyle{Meaning: "substation", Shape: "folder", Fill: "#8891a422"}
	foldedPath       = NodeStyle{Meaning: "part of a path", Shape: "folder", Fill: "transparent"}
)

var mixedEdge = EdgeStyle{Meaning: "edges of several kinds", Colour: "#b08a2e", Line: "solid", Head: "normal"}

// maxViewEdges keeps the layout of any view to about a second.
const maxViewEdges = 260

// plan says which nodes a view draws, and which it folds into boxes.
type plan struct {
	nodes []int
	boxes []unit
	// centre keeps all its edges, and is -1 if no node does. A star needs no others.
	centre int
	star   bool
	// abridged makes the boxes parts of paths.
	abridged bool
	// whole keeps the nodes' order and every edge.
	whole bool
}

// unit is the nodes that one of a view's stands for, with their substation if they are one.
type unit = lists.Group[string, int]

// bundle is the edges between two of a view's nodes.
type bundle struct {
	from, to int
	edges    []int
}

// draw carries a plan out, and counts what it leaves.
func (s survey) draw(p plan) Sight {
	units := p.boxes
	for _, node := range lists.Distinct(p.nodes) {
		units = append(units, unit{Items: []int{node}})
	}
	if !p.whole {
		// Layouts break a cycle where they come back to its first node, so that should be the way in.
		first := func(nodes []int) int { return slices.Min(lists.At(s.rank, nodes)) }
		slices.SortFunc(units, func(a, b unit) int { return first(a.Items) - first(b.Items) })
	}
	sight, at := Sight{Graph: Graph{Title: s.Title, Caption: s.Caption}}, slices.Repeat([]int{-1}, len(s.Nodes))
	for u, unit := range units {
		for _, node := range unit.Items {
			at[node] = u
		}
		if unit.Key == "" && len(unit.Items) == 1 {
			sight.Nodes = append(sight.Nodes, s.Nodes[unit.Items[0]])
		} else {
			sight.Nodes = append(sight.Nodes, s.box(unit.Key, unit.Items))
		}
	}
	for node, u := range at {
		switch {
		case s.isStep(node):
		case u < 0:
			if sight.NodeCensus.Omitted++; s.Nodes[node].Critical {
				sight.omittedAssets++
			}
		case sight.Nodes[u].folded():
			sight.NodeCensus.Boxed++
		default:
			sight.NodeCensus.Drawn++
		}
	}
	var bundles []bundle
	bundleAt := map[[2]int]int{}
	for i, edge := range s.Edges {
		from, to := at[edge.From], at[edge.To]
		if from < 0 || to < 0 {
			continue
		}
		boxed := sight.Nodes[from].folded() || sight.Nodes[to].folded()
		if boxed && from == to {
			sight.EdgeCensus.Boxed++
			continue
		}
		// Other edges would give the folded parts of paths cycles that the graph lacks.
		if boxed && p.abridged && !s.isOnWay(edge) {
			continue
		}
		// Edges both ways become one with two heads, unless each has a label to show.
		key := [2]int{from, to}
		if from > to && (boxed || edge.Label == "") {
			key = [2]int{to, from}
		}
		if _, known := bundleAt[key]; !known {
			bundleAt[key], bundles = len(bundles), append(bundles, bundle{from: from, to: to})
		}
		b := &bundles[bundleAt[key]]
		if b.edges = append(b.edges, i); from != b.from {
			b.from, b.to = key[0], key[1]
		}
	}
	if !p.whole {
		bundles = s.thin(bundles, sight.Nodes, at, p)
	}
	for _, b := range bundles {
		sight.Edges, sight.EdgeCensus.Drawn = append(sight.Edges, s.merge(b, sight.Nodes, at)), sight.EdgeCensus.Drawn+len(b.edges)
	}
	sight.EdgeCensus.Omitted = len(s.Edges) - sight.EdgeCensus.Drawn - sight.EdgeCensus.Boxed
	return sight
}

func (n Node) folded() bool { return n.Style.Shape == foldedPath.Shape }

// box stands for a substation, or without a name for a part of a path. That takes the name of a node in it, to focus on.
func (s survey) box(name string, members []int) Node {
	box, nodes, assets := Node{Name: name, Style: FoldedSubstation}, 0, 0
	for _, node := range lists.At(s.Nodes, members) {
		if node.Name != "" {
			nodes, box.Name = nodes+1, cmp.Or(box.Name, node.Name)
		}
		if node.Critical {
			assets++
		}
		box.Ring = box.Ring || node.Ring
		if node.Reading == Percent(node.Heat) && (box.Reading == "" || node.Heat > box.Heat) {
			box.Heat, box.Reading, box.Tooltip = node.Heat, strings.Replace("up to "+node.Reading, "up to <", "all <", 1), "Likeliest: "+node.Label
		}
	}
	if box.Label = name + "\n" + Count(nodes, "node"); name == "" {
		box.Label, box.Style = "through\n"+Count(nodes, "node"), foldedPath
	}
	if box.Critical = assets > 0; box.Critical {
		box.Label += "\n" + Count(assets, "asset")
	}
	return box
}

// thin keeps the bundles that are lit, those at the centre, and the shortest way into each node. The rest
// of those between nodes, between boxes, or between the two are kept all or none, as they are few or many.
func (s survey) thin(bundles []bundle, nodes []Node, at []int, p plan) []bundle {
	const needed, spare, crowded = 0, 1, 2
	boxEnds := func(b bundle) int { return len(lists.Where([]Node{nodes[b.from], nodes[b.to]}, Node.folded)) }
	room := [3]int{min(2*(len(nodes)-len(p.boxes)), 100), 40, 2 * len(p.boxes)}
	for _, b := range bundles {
		room[boxEnds(b)]--
	}
	need, wayIn, earliest := make([]int, len(bundles)), map[int]int{}, map[int]int{}
	for k, b := range bundles {
		if need[k] = spare; room[boxEnds(b)] < 0 {
			need[k] = crowded
		}
		for _, edge := range lists.At(s.Edges, b.edges) {
			if edge.Lit || edge.From == p.centre || edge.To == p.centre || boxEnds(b) == 0 && (s.isStep(edge.From) || s.isStep(edge.To)) {
				need[k] = needed
			}
			from, to := s.rank[edge.From], at[edge.To]
			if before, known := earliest[to]; !p.star && at[edge.From] < to && edge.Style != ClosedEdge && (!known || from < before) {
				wayIn[to], earliest[to] = k, from
			}
		}
	}
	for _, k := range wayIn {
		need[k] = needed
	}
	kept := lists.Where(bayes.Indices(len(bundles)), func(k int) bool { return need[k] != crowded })
	slices.SortStableFunc(kept, func(a, b int) int { return cmp.Compare(need[a], need[b]) })
	return lists.At(bundles, lists.Distinct(kept[:min(len(kept), maxViewEdges)]))
}

// merge draws a bundle as one edge. A closed edge gives it no head, unless all are closed.
func (s survey) merge(b bundle, nodes []Node, at []int) Edge {
	edges := lists.At(s.Edges, b.edges)
	merged := edges[0]
	merged.From, merged.To = b.from, b.to
	if len(edges) == 1 {
		if nodes[b.from].folded() || nodes[b.to].folded() {
			merged.Label = ""
		}
		return merged
	}
	const listed = 8
	tips := lists.Where(lists.Map(edges[:min(len(edges), listed)], func(edge Edge) string { return edge.Tooltip }), func(tip string) bool { return tip != "" })
	if len(edges) > listed {
		tips = append(tips, Count(len(edges), "edge")+" in all")
	}
	merged = Edge{From: b.from, To: b.to, Tooltip: strings.Join(tips, "\n")}
	if open := lists.Where(edges, func(edge Edge) bool { return edge.Style != ClosedEdge }); len(open) > 0 {
		edges = open
	}
	if len(edges) > 1 && (nodes[b.from].folded() || nodes[b.to].folded()) {
		merged.Label, merged.Weight = fmt.Sprint("×", Thousands(len(edges))), math.Log10(float64(len(edges)))/5
	}
	var heads, lit [2]bool
	merged.Style = edges[0].Style
	for _, edge := range edges {
		way := 0
		if (at[edge.From] != b.from) != edge.Backward {
			way = 1
		}
		if heads[way], lit[way] = true, lit[way] || edge.Lit; edge.Style != merged.Style {
			merged.Style = mixedEdge
		}
	}
	merged.Backward, merged.Mutual = !heads[0] || lit[1] && !lit[0], heads[0] && heads[1]
	merged.Lit, merged.LitBack = lit[0] || lit[1], lit[0] && lit[1]
	return merged
}
