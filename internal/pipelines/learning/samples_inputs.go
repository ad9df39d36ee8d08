package learning

import (
	"context"
	"fmt"
	"io"

	"credence/internal/bayes"
	"credence/internal/bayes/learn"
	"credence/internal/bayes/netfile"
	"credence/internal/ingest"
	"credence/internal/memo"
	"credence/internal/pipelines/experiment"
)

// givens is what a spec's files hold.
type givens struct {
	learn.Problem
	notes, substations []string
	root               string
}

var sampleFiles = memo.New[givens](2)

// read reads and cross-checks the spec's files. Its errors name their fields.
func (s samplesSpec) read(ctx context.Context, env experiment.Env) (givens, error) {
	if !s.Samples.Given() {
		return givens{}, experiment.Invalid("samples", "give a table of samples")
	}
	g, err := sampleFiles.Get(ctx, s.Samples.String(), func(ctx context.Context) (g givens, err error) {
		err = env.Read(ctx, "samples", s.Samples, func(name string, file io.Reader) (err error) {
			if g.Samples, g.notes, err = ingest.ReadSamples(ctx, name, file); err != nil {
				return err
			}
			return g.Validate()
		})
		return g, err
	})
	if err != nil {
		return g, err
	}
	names := g.Samples.Names()
	if s.Root != "" {
		root, found := ingest.NodeFinder(names)(s.Root)
		if !found {
			return g, experiment.Invalid("root", "the samples have no node %q", s.Root)
		}
		g.root = names[root]
	}
	g.Knowledge.PriorStrength = s.PriorStrength
	for _, file := range []struct {
		field string
		input experiment.Input
		read  func(string, io.Reader) error
	}{{"order", s.Order, g.readOrder}, {"node_table", s.NodeTable, g.readNodeTable}, {"prior", s.Prior, g.readPrior}} {
		if err := env.Read(ctx, file.field, file.input, file.read); err != nil {
			return g, err
		}
		if err := g.Validate(); err != nil {
			return g, experiment.Invalid(file.field, "%s: %v", file.input.Name, err)
		}
	}
	return g, nil
}

func (g *givens) readOrder(name string, file io.Reader) (err error) {
	g.Order, err = ingest.ReadOrder(name, file, g.Samples.Names())
	return err
}

func unknownNode(file string, line int, node string) error {
	if line > 0 {
		file = fmt.Sprintf("%s, line %d", file, line)
	}
	return fmt.Errorf("%s: %q is not one of the nodes", file, node)
}

func (g *givens) readPrior(name string, file io.Reader) error {
	edges, err := netfile.ReadStructure(netfile.File{Name: name, Content: file})
	if err != nil {
		return err
	}
	find := ingest.NodeFinder(g.Samples.Names())
	lists := map[ingest.EdgeKind]*[]bayes.Edge{ingest.Expected: &g.Knowledge.Prior, ingest.Required: &g.Knowledge.Required, ingest.Forbidden: &g.Knowledge.Forbidden}
	for _, named := range edges {
		edge, err := locate(name, named, find)
		if err != nil {
			return err
		}
		*lists[named.Kind] = append(*lists[named.Kind], edge)
	}
	return nil
}

func (g *givens) readNodeTable(name string, file io.Reader) error {
	rows, err := ingest.ReadNodeTable(name, file)
	if err != nil {
		return err
	}
	names := g.Samples.Names()
	find, substations := ingest.NodeFinder(names), make([]string, len(names))
	g.Knowledge.Tiers = make([]int, len(names))
	for _, row := range rows {
		node, found := find(row.Node)
		if !found {
			return unknownNode(name, row.Line, row.Node)
		}
		// A file counts tiers from 0, which to a learner means none.
		g.Knowledge.Tiers[node], substations[node] = row.Tier-ingest.NoTier, row.Substation
	}
	if g.Knowledge.Parts = partsOf(substations); g.Knowledge.Parts != nil {
		g.substations = substations
	}
	return nil
}
