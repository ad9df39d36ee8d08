package learning

import (
	"context"
	"io"

	"credence/internal/bayes"
	"credence/internal/experiment"
	"credence/internal/format/netfile"
	"credence/internal/format/samplefile"
	"credence/internal/format/textfile"
	"credence/internal/lists"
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

// readEdges reads a graph file's edges among some nodes, by what it claims of them.
func readEdges(ctx context.Context, name string, file io.Reader, nodes []string) (map[samplefile.EdgeKind][]bayes.Edge, error) {
	named, err := netfile.ReadStructure(ctx, netfile.File{Name: name, Content: file})
	if err != nil {
		return nil, err
	}
	find, edges := samplefile.NodeFinder(nodes), map[samplefile.EdgeKind][]bayes.Edge{}
	for _, edge := range named {
		from, hasFrom := find(edge.From)
		to, hasTo := find(edge.To)
		switch {
		case !hasFrom:
			return nil, textfile.Errorf(name, edge.Line, "%q is not one of the nodes", edge.From)
		case !hasTo:
			return nil, textfile.Errorf(name, edge.Line, "%q is not one of the nodes", edge.To)
		case from == to && edge.Kind == samplefile.Expected:
			continue // It says nothing of the structure.
		}
		edges[edge.Kind] = append(edges[edge.Kind], bayes.Edge{From: from, To: to})
	}
	return edges, nil
}

// partsOf numbers the nodes' substations, or is nil if there is only one. Nodes
// without a substation form a part of their own.
func partsOf(substations []string) []int {
	numbers := lists.Positions(substations)
	if len(numbers) < 2 {
		return nil
	}
	return lists.Map(substations, func(substation string) int { return numbers[substation] })
}
