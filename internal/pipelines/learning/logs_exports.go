package learning

import (
	"context"

	"credence/internal/report"
	"credence/internal/tabular"
)

// episodeExports read the logs again.
func episodeExports(view samplesView) []report.Export {
	export := func(id, title string, build func(givens) tabular.Table) report.Export {
		return report.Export{ID: id, Title: title, Build: func() (tabular.Table, error) {
			given, err := view.Spec.readData(context.Background(), view.Env)
			if err != nil {
				return tabular.Table{}, err
			}
			return build(given), nil
		}}
	}
	return []report.Export{export("episodes", "The episodes, as samples", samplesTable), export("steps", "Every episode's steps", stepsTable)}
}

func samplesTable(given givens) (table tabular.Table) {
	for _, name := range given.Samples.Names() {
		table.Columns = append(table.Columns, tabular.Column{Name: name, Label: name})
	}
	for row := range given.Samples.Rows() {
		cells := make([]tabular.Cell, len(table.Columns))
		for column := range cells {
			cells[column] = tabular.Text(given.Samples.Cell(row, column))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table
}

func stepsTable(given givens) tabular.Table {
	type line struct {
		Episode int    `json:"episode" label:"Episode"`
		Network string `json:"network" label:"Network"`
		Time    string `json:"time" label:"Time"`
		Node    string `json:"signature" label:"Node"`
		Source  string `json:"source" label:"Source"`
		Target  string `json:"target" label:"Target"`
		Alerts  int    `json:"alerts" label:"Alerts"`
	}
	var lines []line
	for number, e := range given.logs.Episodes {
		for _, step := range e.Steps {
			s := given.logs.sighting(&step)
			lines = append(lines, line{number + 1, given.logs.networks[e.Network], s.time(), given.logs.Nodes[step.Node], s.Source, s.Target, s.Alerts})
		}
	}
	return tabular.Of(lines)
}
