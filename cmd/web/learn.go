package main

import (
	"context"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"credence/internal/bayes/learn"
	"credence/internal/ingest"
	"credence/internal/tabular"
)

type learnCommand struct {
	Samples   string `arg:"" help:"A table with one column per node."`
	Algorithm string `default:"k2" enum:"${learners}" help:"One of ${enum}."`
	Order     string `placeholder:"FILE" help:"The nodes, one a line, causes first."`
	Seed      uint64 `default:"1" placeholder:"N" help:"Seeds the learners that draw at random."`
	threadsFlag
}

func learnVars() kong.Vars {
	var names []string
	for _, learner := range learn.All() {
		names = append(names, learner.Name)
	}
	return kong.Vars{"learners": strings.Join(names, ",")}
}

func (c learnCommand) Run(ctx context.Context, console console) error {
	file, err := os.Open(c.Samples)
	if err != nil {
		return err
	}
	defer file.Close()
	samples, notes, err := ingest.ReadSamples(ctx, c.Samples, file)
	if err != nil {
		return err
	}
	console.say(notes...)
	problem := learn.Problem{Samples: samples}
	if c.Order != "" {
		order, err := os.Open(c.Order)
		if err != nil {
			return err
		}
		defer order.Close()
		if problem.Order, err = ingest.ReadOrder(c.Order, order, samples.Names()); err != nil {
			return err
		}
	}
	settings := learn.DefaultSettings()
	settings.Seed, settings.Threads = c.Seed, c.threads()
	result, err := learn.Learn(ctx, c.Algorithm, problem, settings)
	if err != nil {
		return err
	}
	table := tabular.Table{Columns: []tabular.Column{{Name: "from"}, {Name: "to"}}}
	for _, edge := range result.Graph.Edges() {
		table.Rows = append(table.Rows, []tabular.Cell{tabular.Text(result.Graph.Names[edge.From]), tabular.Text(result.Graph.Names[edge.To])})
	}
	return table.WriteCSV(console.out)
}
