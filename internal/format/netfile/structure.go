package netfile

import (
	"context"

	"credence/internal/format/samplefile"
)

// ReadStructure returns the edges of any graph file. Those of a plain list may
// be what no model can hold: constraints, cycles and undirected edges.
func ReadStructure(ctx context.Context, file File) ([]samplefile.NamedEdge, error) {
	d, err := load(ctx, file)
	if err != nil {
		return nil, err
	}
	if d.format == edgeList {
		return samplefile.ReadEdges(ctx, d.name, d.reader())
	}
	model, err := parse([]document{d})
	if err != nil {
		return nil, err
	}
	var edges []samplefile.NamedEdge
	graph := model.Graph()
	for _, edge := range graph.Edges() {
		edges = append(edges, samplefile.NamedEdge{From: graph.Names[edge.From], To: graph.Names[edge.To], Kind: samplefile.Expected})
	}
	return edges, nil
}
