package learning

import (
	"context"
	"io"
	"slices"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/format/netfile"
	"credence/internal/format/samplefile"
	"credence/internal/memo"
)

var models = memo.Inputs[string, *bayes.Model](4)

// readModel reads a field's graph file once for all trials.
func readModel(ctx context.Context, env experiment.Env, field string, input experiment.Input) (*bayes.Model, error) {
	return models.Get(ctx, input.String(), func(ctx context.Context) (model *bayes.Model, err error) {
		err = env.Read(ctx, field, input, func(name string, file io.Reader) (err error) {
			model, err = netfile.Read(ctx, netfile.File{Name: name, Content: file})
			return err
		})
		return model, err
	})
}

// locate finds an edge's ends among some nodes.
func locate(file string, edge samplefile.NamedEdge, find func(string) (int, bool)) (bayes.Edge, error) {
	from, hasFrom := find(edge.From)
	to, hasTo := find(edge.To)
	switch {
	case !hasFrom:
		return bayes.Edge{}, unknownNode(file, edge.Line, edge.From)
	case !hasTo:
		return bayes.Edge{}, unknownNode(file, edge.Line, edge.To)
	}
	return bayes.Edge{From: from, To: to}, nil
}

// partsOf numbers the nodes' substations, or is nil if there is only one. Nodes
// without a substation form a part of their own.
func partsOf(substations []string) (parts []int) {
	if names := slices.Compact(slices.Sorted(slices.Values(substations))); len(names) > 1 {
		for _, substation := range substations {
			part, _ := slices.BinarySearch(names, substation)
			parts = append(parts, part)
		}
	}
	return parts
}
