package learning

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"credence/internal/bayes/learn"
	"credence/internal/experiment"
	"credence/internal/format/alertlog"
	"credence/internal/format/samplefile"
	"credence/internal/format/textfile"
	"credence/internal/lists"
	"credence/internal/memo"
	"credence/internal/refusal"
)

// givens is what a spec's files hold.
type givens struct {
	learn.Problem
	// logs is nil unless the samples are the episodes of logs.
	logs               *logs
	notes, substations []string
	root               string
}

var dataFiles = memo.Inputs[string, givens](2)

// readData reads the logs or the samples once for all trials.
func (s samplesSpec) readData(ctx context.Context, env experiment.Env) (givens, error) {
	switch given := len(lists.Where([]bool{len(s.Logs) > 0, s.Samples.Given(), s.Simulated}, func(on bool) bool { return on })); {
	case given == 0:
		return givens{}, refusal.Field("logs", "give alert logs, or a table of samples")
	case given > 1:
		return givens{}, refusal.Field("logs", "give only one of alert logs, a table of samples and the simulated log")
	}
	key := fmt.Sprintf("%q %q %q %#v", s.Logs, s.Samples, s.Reading, s.Meaning)
	if s.Simulated {
		key += fmt.Sprint(s.Seed)
	}
	return dataFiles.Get(ctx, key, func(ctx context.Context) (givens, error) { return s.readAfresh(ctx, env) })
}

func (s samplesSpec) readAfresh(ctx context.Context, env experiment.Env) (g givens, err error) {
	reader, err := s.newLogReader(ctx, env)
	if err != nil {
		return g, err
	}
	if s.Simulated {
		reader.simulate(s.Seed)
	}
	for _, log := range s.Logs {
		if err := env.Read(ctx, "logs", log, func(name string, file io.Reader) error { return reader.read(ctx, name, file) }); err != nil {
			return g, err
		}
	}
	err = env.Read(ctx, "samples", s.Samples, func(name string, file io.Reader) error {
		// The file may be a pipe, so what tells its kind is read from a copy.
		var head bytes.Buffer
		content := alertlog.Detect(ctx, io.TeeReader(file, &head))
		if content == alertlog.Log || len(s.Columns) > 0 {
			return reader.read(ctx, name, io.MultiReader(&head, file))
		}
		err := g.readSamples(ctx, name, io.MultiReader(bytes.NewReader(head.Bytes()), file), s.Meaning)
		switch {
		case err == nil || ctx.Err() != nil:
		case content == alertlog.Other && errors.Is(err, textfile.ErrNotText):
			// The reader of logs knows captures, images and the like.
			return cmp.Or(reader.read(ctx, name, &head), err)
		default:
			return fmt.Errorf("%w. It was read as a table of samples, since it is no alert log: that has a time and a signature for each alert", err)
		}
		return err
	})
	if err != nil || g.Samples != nil {
		return g, cmp.Or(err, s.unused())
	}
	if g.logs, g.notes, err = reader.finish(ctx); err == nil {
		g.Episodes, g.Samples = g.logs.Set, g.logs.Samples()
	}
	return g, err
}

func (g *givens) readSamples(ctx context.Context, name string, file io.Reader, meaning Meaning) (err error) {
	if g.Samples, g.notes, err = samplefile.ReadSamples(ctx, name, file, samplefile.Meaning(meaning)); err != nil {
		return err
	}
	return g.Validate()
}

// read reads and cross-checks the spec's files. Its errors name their fields.
func (s samplesSpec) read(ctx context.Context, env experiment.Env) (givens, error) {
	g, err := s.readData(ctx, env)
	if err != nil {
		return g, err
	}
	names := g.Samples.Names()
	if s.Root != "" {
		root, found := samplefile.NodeFinder(names)(s.Root)
		if !found {
			return g, refusal.Field("root", "there is no node %q", s.Root)
		}
		g.root = names[root]
	}
	g.Knowledge.PriorStrength = s.PriorStrength
	for _, file := range []struct {
		field string
		input experiment.Input
		read  func(context.Context, string, io.Reader) error
	}{{"order", s.Order, g.readOrder}, {"node_table", s.NodeTable, g.readNodeTable}, {"prior", s.Prior, g.readPrior}} {
		read := func(name string, content io.Reader) error { return file.read(ctx, name, content) }
		if err := env.Read(ctx, file.field, file.input, read); err != nil {
			return g, err
		}
		if err := g.Validate(); err != nil {
			return g, refusal.Field(file.field, "%s: %w", file.input.Name, err)
		}
	}
	return g, nil
}

func (g *givens) readOrder(ctx context.Context, name string, file io.Reader) (err error) {
	g.Order, err = samplefile.ReadOrder(ctx, name, file, g.Samples.Names())
	return err
}

func (g *givens) readPrior(ctx context.Context, name string, file io.Reader) error {
	edges, err := readEdges(ctx, name, file, g.Samples.Names())
	g.Knowledge.Prior, g.Knowledge.Required, g.Knowledge.Forbidden = edges[samplefile.Expected], edges[samplefile.Required], edges[samplefile.Forbidden]
	return err
}

func (g *givens) readNodeTable(ctx context.Context, name string, file io.Reader) error {
	rows, err := samplefile.ReadNodeTable(ctx, name, file)
	if err != nil {
		return err
	}
	names := g.Samples.Names()
	find, substations := samplefile.NodeFinder(names), make([]string, len(names))
	g.Knowledge.Tiers = slices.Repeat([]int{samplefile.NoTier}, len(names))
	for _, row := range rows {
		node, found := find(row.Node)
		if !found {
			return textfile.Errorf(name, row.Line, "%q is not one of the nodes", row.Node)
		}
		g.Knowledge.Tiers[node], substations[node] = row.Tier, row.Substation
	}
	if g.Knowledge.Parts = partsOf(substations); g.Knowledge.Parts != nil {
		g.substations = substations
	}
	return nil
}
