package templates

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"credence/internal/lists"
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
	// Note counts what a view leaves out, for its downloads.
	Note string `json:"note,omitempty"`
	// ClusterLinks fold or unfold each substation.
	ClusterLinks map[string]string `json:"clusterLinks,omitempty"`
}

type nodeSource struct {
	Name     string   `json:"name,omitempty"`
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
	Mutual   bool    `json:"mutual,omitempty"`
	report.EdgePaint
}

func graphJSON(place Place, sight report.Sight) (string, error) {
	graph := linked(place, sight)
	source := graphSource{Title: graph.Title, Caption: strings.ReplaceAll(graph.Caption, "\n", " · "), Parts: graph.Parts(), Note: sight.Note()}
	graph.Caption = strings.TrimSpace(graph.Caption + "\n" + source.Note)
	source.DOT, source.ClusterLinks = graph.DOT(), map[string]string{}
	unfolds := slices.Contains(sight.Views.Values(), report.ShowSubstations)
	source.NodeLegend, source.EdgeLegend = graph.Legend()
	for _, n := range graph.Nodes {
		if unfolds && n.Cluster != "" {
			source.ClusterLinks[n.Cluster] = toggling(place, sight, n.Cluster)
		}
		tooltip := strings.TrimSpace(n.Label + "\n" + n.Tooltip)
		source.Nodes = append(source.Nodes, nodeSource{n.Name, n.Lines(), tooltip, n.Cluster, n.Style.Shape, n.Style.Fill, n.Critical, n.Paint})
	}
	for _, e := range graph.Edges {
		source.Edges = append(source.Edges, edgeSource{
			e.From, e.To, e.Label, e.Tooltip, e.Style.Colour, e.Style.Line, e.Style.Head, e.Width(), e.Backward, e.Mutual, e.EdgePaint,
		})
	}
	return templ.JSONString(source)
}

// linked returns the view with its picks turned into links from the place. In a large graph
// a box unfolds, and a node that takes no other click comes into focus.
func linked(place Place, sight report.Sight) report.Graph {
	graph := sight.Graph
	graph.Nodes, graph.Edges = slices.Clone(graph.Nodes), slices.Clone(graph.Edges)
	for i, node := range graph.Nodes {
		switch {
		case node.Pick.Key != "":
			graph.Nodes[i].Link = place.Picking(node.Pick)
		case node.Style == report.FoldedSubstation:
			graph.Nodes[i].Link = toggling(place, sight, node.Name)
		case node.Link == "" && node.Name != "" && len(sight.Views) > 0:
			graph.Nodes[i].Link = place.With(report.FocusKey, node.Name).URL()
		}
	}
	for i, edge := range graph.Edges {
		if edge.Pick.Key != "" {
			graph.Edges[i].Link = place.Picking(edge.Pick)
		}
	}
	return graph
}

// toggling returns the address at which a substation is folded if it is unfolded now, and else unfolded.
func toggling(place Place, sight report.Sight, name string) string {
	unfolded := lists.Where(sight.Unfolded, func(other string) bool { return other != name })
	if len(unfolded) == len(sight.Unfolded) {
		unfolded = append(unfolded, name)
	}
	return place.With(report.FocusKey).With(report.ShowKey, report.ShowSubstations).With(report.UnfoldKey, unfolded...).URL()
}
