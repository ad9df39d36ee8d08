package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"credence/internal/lists"
)

// Graph is a picture of nodes and edges. The browser lays out its Parts.
type Graph struct {
	Title string
	// Caption is drawn inside the picture, so that a download keeps it.
	Caption string
	Nodes   []Node
	Edges   []Edge
	// SameSizes sizes the DOT's nodes by their labels alone, as a page does, so
	// that pictures whose nodes differ in shape still share a layout.
	SameSizes bool
}

// NodeStyle is one look of a node, with its meaning for the legend. Shape is
// box, ellipse, hexagon, folder or plaintext.
type NodeStyle struct {
	Meaning, Shape, Fill string
}

// EdgeStyle is one look of an edge, with its meaning for the legend. Line is a
// Graphviz style: solid, dashed, dotted, bold or invis.
type EdgeStyle struct {
	Meaning, Colour, Line string
	// Head is normal, empty, or none for an undirected edge.
	Head string
}

// Hidden edges shape the layout unseen, so that pictures can share one.
var Hidden = EdgeStyle{Line: "invis", Colour: "black", Head: "normal"}

// Node is one node. Nodes with the same Cluster are boxed together.
type Node struct {
	// Name finds a stored graph's node, whatever its Label. An exploit's box has none.
	Name                    string
	Label, Tooltip, Cluster string
	Style                   NodeStyle
	// Critical draws a double outline.
	Critical bool
	Paint
}

// Paint is the part of a node that can change without a new layout.
type Paint struct {
	// Reading, such as "37%", stands under the label. Heat, from 0 to 1, then
	// colours the node in place of its style.
	Reading string  `json:"reading,omitempty"`
	Heat    float64 `json:"heat,omitempty"`
	// Ring draws a heavy outline, as around evidence or a selection.
	Ring bool `json:"ring,omitempty"`
	// Focused draws a halo around it.
	Focused bool `json:"focused,omitempty"`
	// Link is the place to which a click moves the page's #view. Its fragment
	// may name a section to bring into view.
	Link string `json:"link,omitempty"`
	// Pick stands for Link in a report, which does not know its own place.
	Pick Pick `json:"-"`
}

// Edge joins two nodes, by their positions.
type Edge struct {
	From, To       int
	Label, Tooltip string
	Style          EdgeStyle
	// Backward points the arrow at From, and leaves the layout as it is.
	Backward bool
	// Mutual gives it a head at each end.
	Mutual bool
	// Weight, from 0 to 1, thickens the line.
	Weight float64
	EdgePaint
}

// Width returns the thickness of the edge's line, in points.
func (e Edge) Width() float64 {
	width := 1.3
	if e.Style.Line == "bold" {
		width = 2.8
	}
	if e.Weight > 0 {
		width += 2.7 * min(e.Weight, 1)
	}
	return width
}

// EdgePaint is the part of an edge that can change without a new layout.
type EdgePaint struct {
	// Lit marks the edge as part of a likeliest path.
	Lit bool `json:"lit,omitempty"`
	// LitBack marks the other way of a Mutual edge too.
	LitBack bool `json:"litBack,omitempty"`
	// Selected draws a halo around it.
	Selected bool `json:"selected,omitempty"`
	// Link and Pick are as in Paint.
	Link string `json:"link,omitempty"`
	Pick Pick   `json:"-"`
}

// Joined returns the picture without the nodes that have no edge.
func (g Graph) Joined() Graph {
	nodes, places := g.Nodes, map[int]int{}
	g.Nodes, g.Edges = nil, slices.Clone(g.Edges)
	for i := range g.Edges {
		for _, end := range []*int{&g.Edges[i].From, &g.Edges[i].To} {
			if _, known := places[*end]; !known {
				places[*end], g.Nodes = len(g.Nodes), append(g.Nodes, nodes[*end])
			}
			*end = places[*end]
		}
	}
	return g
}

// Layout takes minutes in a browser beyond these sizes.
const (
	maxDrawnNodes = 400
	maxDrawnEdges = 1200
)

// Drawable reports whether a browser can lay the graph out in a few seconds.
func (g Graph) Drawable() bool { return len(g.Nodes) <= maxDrawnNodes && len(g.Edges) <= maxDrawnEdges }

// Graphviz reads backslash escapes and HTML entities inside a quoted label.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`, "\n", `\n`, "\r", "", "\x00", "")

func quote(text string) string { return `"` + dotEscaper.Replace(text) + `"` }

// DOT returns the graph in Graphviz's language. Users' text appears only in
// quoted labels, never as an identifier.
func (g Graph) DOT() string {
	var out strings.Builder
	fmt.Fprintf(&out, "digraph {\ngraph [bgcolor=transparent fontname=Helvetica fontsize=11 rankdir=LR nodesep=0.22 ranksep=0.42 label=%s];\n", quote(g.Caption))
	out.WriteString("node [fontname=Helvetica fontsize=11 style=filled height=0.32 width=0.5 margin=\"0.07,0.03\"];\n")
	out.WriteString("edge [fontname=Helvetica fontsize=9 arrowsize=0.7];\n")
	clusters := map[string][]int{}
	for i, node := range g.Nodes {
		lines := node.Lines()
		if node.Reading != "" {
			lines = append(lines, node.Reading)
		}
		label, tooltip := quote(strings.Join(lines, "\n")), quote(node.Label+"\n"+node.Tooltip)
		fmt.Fprintf(&out, "n%d [id=n%[1]d label=%s tooltip=%s shape=%s fillcolor=%q", i, label, tooltip, node.Style.Shape, node.Style.Fill)
		if node.Critical {
			out.WriteString(" peripheries=2")
		}
		if g.SameSizes {
			longest := slices.Max(lists.Map(lines, utf8.RuneCountInString))
			fmt.Fprintf(&out, " fixedsize=true width=%.2f height=%.2f", 0.3+0.105*float64(longest), 0.1+0.22*float64(len(lines)))
		}
		out.WriteString("];\n")
		if node.Cluster != "" {
			clusters[node.Cluster] = append(clusters[node.Cluster], i)
		}
	}
	for c, cluster := range slices.Sorted(maps.Keys(clusters)) {
		fmt.Fprintf(&out, "subgraph cluster_%d { label=%s; tooltip=%[2]s; labeljust=l; style=rounded; color=\"#8891a4\";", c, quote(cluster))
		for _, node := range clusters[cluster] {
			fmt.Fprintf(&out, " n%d;", node)
		}
		out.WriteString(" }\n")
	}
	for i, edge := range g.Edges {
		direction := "forward"
		if edge.Mutual {
			direction = "both"
		} else if edge.Backward {
			direction = "back"
		}
		// An xlabel, unlike a label, does not move the nodes.
		fmt.Fprintf(&out, "n%d -> n%d [color=%q style=%s dir=%s arrowhead=%s arrowtail=%[6]s xlabel=%s tooltip=%s id=e%d penwidth=%.1f];\n",
			edge.From, edge.To, edge.Style.Colour, edge.Style.Line, direction, edge.Style.Head, quote(edge.Label), quote(edge.Tooltip), i, edge.Width())
	}
	out.WriteString("}\n")
	return out.String()
}

// Legend returns the styles in use that have a meaning, sorted by it.
func (g Graph) Legend() (nodes []NodeStyle, edges []EdgeStyle) {
	for _, node := range g.Nodes {
		if node.Style.Meaning != "" && !slices.Contains(nodes, node.Style) {
			nodes = append(nodes, node.Style)
		}
	}
	for _, edge := range g.Edges {
		if edge.Style.Meaning != "" && !slices.Contains(edges, edge.Style) {
			edges = append(edges, edge.Style)
		}
	}
	slices.SortFunc(nodes, func(a, b NodeStyle) int { return strings.Compare(a.Meaning, b.Meaning) })
	slices.SortFunc(edges, func(a, b EdgeStyle) int { return strings.Compare(a.Meaning, b.Meaning) })
	return nodes, edges
}
