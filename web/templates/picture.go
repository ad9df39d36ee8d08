package templates

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"credence/internal/report"
)

// graphSource is what web/static/graph.js draws. Its DOT is for the download.
type graphSource struct {
	Title      string             `json:"title"`
	Caption    string             `json:"caption"`
	DOT        string             `json:"dot"`
	Nodes      []nodeSource       `json:"nodes,omitempty"`
	Edges      []edgeSource       `json:"edges,omitempty"`
	Parts      []report.Part      `json:"parts,omitempty"`
	NodeLegend []report.NodeStyle `json:"nodeLegend,omitempty"`
	EdgeLegend []report.EdgeStyle `json:"edgeLegend,omitempty"`
}

type nodeSource struct {
	Lines    []string `json:"lines"`
	Tooltip  string   `json:"tooltip"`
	Cluster  string   `json:"cluster,omitempty"`
	Shape    string   `json:"shape"`
	Fill     string   `json:"fill"`
	Critical bool     `json:"critical,omitempty"`
	report.Paint
}

type edgeSource struct {
	From     int     `json:"from"`
	To       int     `json:"to"`
	Label    string  `json:"label,omitempty"`
	Tooltip  string  `json:"tooltip,omitempty"`
	Colour   string  `json:"colour"`
	Line     string  `json:"line"`
	Head     string  `json:"head"`
	Width    float64 `json:"width"`
	Backward bool    `json:"backward,omitempty"`
	report.EdgePaint
}

func graphJSON(graph report.Graph) (string, error) {
	source := graphSource{Title: graph.Title, Caption: strings.ReplaceAll(graph.Caption, "\n", " · "), DOT: graph.DOT(), Parts: graph.Parts()}
	source.NodeLegend, source.EdgeLegend = graph.Legend()
	for _, n := range graph.Nodes {
		tooltip := strings.TrimSpace(n.Label + "\n" + n.Tooltip)
		source.Nodes = append(source.Nodes, nodeSource{n.Lines(), tooltip, n.Cluster, n.Style.Shape, n.Style.Fill, n.Critical, n.Paint})
	}
	for _, e := range graph.Edges {
		source.Edges = append(source.Edges, edgeSource{
			e.From, e.To, e.Label, e.Tooltip, e.Style.Colour, e.Style.Line, e.Style.Head, e.Width(), e.Backward, e.EdgePaint,
		})
	}
	return templ.JSONString(source)
}

// linked returns the graph with its picks turned into links from the place.
func linked(place Place, graph report.Graph) report.Graph {
	graph.Nodes, graph.Edges = slices.Clone(graph.Nodes), slices.Clone(graph.Edges)
	for i, node := range graph.Nodes {
		if node.Pick.Key != "" {
			graph.Nodes[i].Link = place.Picking(node.Pick)
		}
	}
	for i, edge := range graph.Edges {
		if edge.Pick.Key != "" {
			graph.Edges[i].Link = place.Picking(edge.Pick)
		}
	}
	return graph
}
