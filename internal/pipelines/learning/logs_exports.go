package learning

import (
	"context"
	"slices"

	"credence/internal/lists"
	"credence/internal/refusal"
	"credence/internal/report"
	"credence/internal/tabular"
)

// episodeExports read the logs again. The names are those of their nodes.
func episodeExports(view samplesView, names []string) []report.Export {
	reading := func(columns []tabular.Column, rows func(givens, func([]tabular.Cell, error) bool)) tabular.Stream {
		return tabular.Stream{Columns: columns, Rows: func(ctx context.Context) tabular.Rows {
			return func(yield func([]tabular.Cell, error) bool) {
				given, err := view.Spec.readData(ctx, view.Env)
				if err == nil && !slices.Equal(given.Samples.Names(), names) {
					err = refusal.Errorf("this version of Credence reads other nodes from these logs; run it again")
				}
				if err != nil {
					yield(nil, err)
					return
				}
				rows(given, yield)
			}
		}}
	}
	nodes := lists.Map(names, func(name string) tabular.Column { return tabular.Column{Name: name, Label: name} })
	return []report.Export{
		{ID: "episodes", Title: "The episodes, as samples", Stream: reading(nodes, givens.sampleRows)},
		{ID: "steps", Title: "Every episode's steps", Stream: reading(stepLayout.Columns, givens.stepRows)},
	}
}

func (g givens) sampleRows(yield func([]tabular.Cell, error) bool) {
	for row := range g.Samples.Rows() {
		cells := make([]tabular.Cell, len(g.Samples.Names()))
		for column := range cells {
			cells[column] = tabular.Text(g.Samples.Cell(row, column))
		}
		if !yield(cells, nil) {
			return
		}
	}
}

type stepLine struct {
	Episode int    `json:"episode" label:"Episode"`
	Network string `json:"network" label:"Network"`
	Time    string `json:"time" label:"Time"`
	Node    string `json:"signature" label:"Node"`
	Source  string `json:"source" label:"Source"`
	Target  string `json:"target" label:"Target"`
	Alerts  int    `json:"alerts" label:"Alerts"`
}

var stepLayout = tabular.LayoutOf[stepLine]()

func (g givens) stepRows(yield func([]tabular.Cell, error) bool) {
	for number, e := range g.logs.Episodes {
		for _, step := range e.Steps {
			s := g.logs.sighting(&step)
			line := stepLine{number + 1, g.logs.networks[e.Network], s.time(), g.logs.Nodes[step.Node], s.Source, s.Target, s.Alerts}
			if !yield(stepLayout.Append(nil, line), nil) {
				return
			}
		}
	}
}
