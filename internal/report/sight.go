package report

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/words"
)

// The keys of the query that choose how a large graph is seen.
const (
	ShowKey   = "show"
	UnfoldKey = "unfold"
	FocusKey  = "focus"
)

// The values of ShowKey.
const (
	ShowSubstations = "substations"
	ShowPaths       = "paths"
	ShowAll         = "all"
)

const (
	// A stored graph of up to so many nodes and edges is readable whole.
	smallNodes, smallEdges = 60, 160
	// A view has at most so many boxes; nodes on paths, or in one unfolded substation; and nodes in all that are unfolded.
	maxBoxes, maxPathNodes, maxUnfoldedNodes = 60, 44, 132
	// Up to so many nodes without a substation stand beside the boxes, and more get a box of their own.
	maxLooseNodes = 8
	// So many boxes stay, whatever is unfolded.
	fewBoxes     = 10
	noSubstation = "No substation"
)

// Sight is what a page draws of a graph.
type Sight struct {
	Graph
	// Views are the values of ShowKey on offer. A small graph has none, and is seen whole.
	Views menu.Options
	// Show is the view that is drawn, unless Focus names a node.
	Show, Focus string
	// Unfolded are the substations that are drawn node by node.
	Unfolded []string
	// Unknown is a focus that names no node, and Nearest are the names most like it.
	Unknown string
	Nearest []string
	// NodeCensus leaves out the steps of a logical attack graph.
	NodeCensus, EdgeCensus Census
	omittedAssets          int
	// about says what the view is.
	about string
}

// Census says where a graph's nodes or edges went.
type Census struct{ Drawn, Boxed, Omitted int }

// Stored reports whether the graph is one of the workbench's, whose nodes have names.
func (g Graph) Stored() bool { return len(g.Nodes) > 0 && g.Nodes[0].Name != "" }

// Sight returns the view of the graph that a query chooses, which is always Drawable.
// The pictures of a run are seen whole if they can be, as each of their edges is a finding.
func (g Graph) Sight(query url.Values) Sight {
	if !g.Stored() {
		if g.Drawable() {
			return Sight{Graph: g}
		}
		g.Nodes, g.Edges = slices.Clone(g.Nodes), lists.Where(g.Edges, func(edge Edge) bool { return edge.Style != Hidden })
		for i := range g.Nodes {
			g.Nodes[i].Name = g.Nodes[i].Label
		}
	}
	s := surveyOf(g)
	named := s.where(func(node int) bool { return !s.isStep(node) })
	if len(named) <= smallNodes && len(g.Edges) <= smallEdges && g.Drawable() {
		return s.whole()
	}
	views := s.views()
	show := views[max(0, slices.Index(views.Values(), query.Get(ShowKey)))].Value
	names := lists.Map(named, func(node int) string { return g.Nodes[node].Name })
	focus, known := query.Get(FocusKey), false
	if focus != "" {
		if known = slices.Contains(names, focus); !known {
			focus, known = words.Spelling(names, focus)
		}
	}
	var sight Sight
	switch {
	case known:
		sight = s.around(named[slices.Index(names, focus)])
	case show == ShowSubstations:
		sight = s.substations(query[UnfoldKey])
	case show == ShowPaths:
		sight = s.paths()
	default:
		sight = s.whole()
	}
	if sight.Views, sight.Show = views, show; focus != "" && !known {
		sight.Unknown, sight.Nearest = focus, words.Nearest(names, focus, 5)
	}
	return sight
}

// views returns those that suit the graph, the best first.
func (s survey) views() menu.Options {
	views, sizes := menu.Options{{Value: ShowPaths, Label: "Paths"}}, map[string]int{}
	for _, node := range s.Nodes {
		sizes[node.Cluster]++
	}
	loose := sizes[""]
	if delete(sizes, ""); len(sizes) > 1 {
		views = append(views, menu.Option{Value: ShowSubstations, Label: "Substations"})
		if len(sizes) > 2 && len(sizes) < maxBoxes && 2*loose < len(s.Nodes) {
			slices.Reverse(views)
		}
	}
	if s.Drawable() {
		views = append(views, menu.Option{Value: ShowAll, Label: "Whole graph"})
	}
	return views
}

func (s survey) whole() Sight {
	return s.draw(plan{nodes: bayes.Indices(len(s.Nodes)), whole: true})
}

func (s survey) paths() Sight {
	const longPath = 16
	groups, matter := s.ranking(false)
	p := plan{nodes: slices.Concat(groups[:matter]...)}
	if len(p.nodes) > maxPathNodes || slices.ContainsFunc(groups[:matter], func(group []int) bool { return len(group) > longPath }) {
		groups, matter = s.ranking(true)
		p = s.abridged(groups[:matter])
	}
	p.centre = s.selection()
	sight := s.draw(p)
	switch sight.about = "The shortest ways to critical assets."; {
	case slices.ContainsFunc(s.Edges, func(edge Edge) bool { return edge.Lit }):
		sight.about = "The likeliest ways to critical assets, in red."
	case !slices.ContainsFunc(s.Nodes, func(node Node) bool { return node.Critical }):
		sight.about = "The ways to the nodes that lie deepest."
	}
	return sight
}

// abridged makes room for more paths by folding each but for its entry point and its last two nodes.
func (s survey) abridged(paths [][]int) plan {
	p := plan{abridged: true}
	for _, path := range paths {
		from, to := min(2, len(path)), len(path)
		if to > from && s.isEntry(path[to-1]) {
			to--
		}
		var boxes []unit
		if middle := path[from:to]; len(middle)-len(lists.Where(middle, s.isStep)) > 2 {
			boxes, path = []unit{{Items: middle}}, slices.Concat(path[:from], path[to:])
		}
		if len(p.nodes)+len(p.boxes)+len(path)+len(boxes) > maxPathNodes {
			break
		}
		p.nodes, p.boxes = append(p.nodes, path...), append(p.boxes, boxes...)
	}
	return p
}

func (s survey) around(centre int) Sight {
	sight := s.draw(plan{nodes: s.neighbours(centre, maxPathNodes/2), centre: centre, star: true})
	sight.Nodes[slices.IndexFunc(sight.Nodes, func(node Node) bool { return node.Name == s.Nodes[centre].Name })].Focused = true
	sight.Focus = s.Nodes[centre].Name
	sight.about = fmt.Sprintf("“%s” has %s in and %s out.", sight.Focus, Count(len(s.in[centre]), "edge"), Thousands(len(s.out[centre])))
	return sight
}

func (s survey) substation(node int) string { return cmp.Or(s.Nodes[node].Cluster, noSubstation) }

func (s survey) substations(unfold []string) Sight {
	groups, _ := s.ranking(false)
	all := lists.GroupBy(slices.Concat(groups...), s.substation)
	asked, p := lists.Positions(unfold), plan{centre: s.selection()}
	var unfolded []string
	for _, substation := range all {
		_, open := asked[substation.Key]
		switch {
		case substation.Key == noSubstation && len(substation.Items) <= maxLooseNodes:
			p.nodes = substation.Items
		case open && len(unfolded) < maxBoxes:
			unfolded = append(unfolded, substation.Key)
		default:
			p.boxes = append(p.boxes, substation)
		}
	}
	for _, name := range unfolded {
		within := func(group []int) []int {
			return lists.Where(group, func(node int) bool { return s.substation(node) == name })
		}
		p.nodes = append(p.nodes, take(lists.Map(groups, within), min(maxPathNodes, maxUnfoldedNodes/len(unfolded)))...)
	}
	var about string
	if len(unfolded) > 0 && len(p.nodes)+len(p.boxes) > maxBoxes {
		// Far boxes would pull the unfolded substations apart.
		near := map[string]bool{}
		for _, node := range p.nodes {
			for _, edge := range lists.At(s.Edges, slices.Concat(s.in[node], s.out[node])) {
				near[s.substation(edge.From)], near[s.substation(edge.To)] = true, true
			}
		}
		if kept := lists.Where(p.boxes, func(box unit) bool { return near[box.Key] }); len(p.boxes) > max(len(kept), fewBoxes) {
			p.boxes, about = kept, "Only the boxes next to what is unfolded."
		}
	}
	p.boxes = p.boxes[:min(len(p.boxes), maxBoxes)]
	sight := s.draw(p)
	sight.about = about
	sight.Unfolded = lists.Distinct(unfolded)
	return sight
}

// Note says what a view is, and counts what it does not draw.
func (s Sight) Note() string {
	note := s.about
	count := func(lead string, nodes, assets, edges int) {
		counts := []string{Count(nodes, "node"), Count(edges, "edge")}
		if assets > 0 {
			counts[0] += " (" + Count(assets, "asset") + ")"
		}
		if counts = lists.Where(counts, func(text string) bool { return text[0] != '0' }); len(counts) > 0 {
			note += " " + lead + ": " + strings.Join(counts, " and ") + "."
		}
	}
	count("Inside the boxes", s.NodeCensus.Boxed, 0, s.EdgeCensus.Boxed)
	count("Not drawn", s.NodeCensus.Omitted, s.omittedAssets, s.EdgeCensus.Omitted)
	return strings.TrimSpace(note)
}
