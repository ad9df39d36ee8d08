package compare

import (
	"context"
	"io"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

func (e *entry) trial(r row) int { return int(e.column(experiment.TrialColumn).At(r).Float()) }

// graphs draws a trial of the baseline beside the nearest one of each other run.
func (c *comparer) graphs(ctx context.Context) ([]report.Section, error) {
	base := c.baseline
	if base.Kind.Draw == nil || len(base.rows) == 0 {
		return nil, nil
	}
	var facets []report.Facet[row]
	for _, parameter := range c.telling() {
		column := base.column(parameter.Name)
		facets = append(facets, report.Facet[row]{
			Label: parameter.Label, Of: func(r row) menu.Option { return c.option(parameter.Name, column.At(r)) },
			Same: func(a, b row) bool { return column.Code(a) == column.Code(b) },
		})
	}
	chosen, controls := report.Navigate(c.query, base.rows, base.trial, facets)
	section := report.Section{ID: report.InspectID, Title: "Graphs", Controls: controls, Note: "Each run's nearest result to the chosen one, all in one layout."}
	var details []*io.SectionReader
	var labels []report.Graph
	for _, e := range c.entries {
		if e.Kind != base.Kind {
			continue
		}
		nearest, found := c.nearest(e, chosen)
		if !found {
			section.Note += " " + e.letter() + " has no result for it."
			continue
		}
		detail, err := e.Results.Detail(ctx, e.trial(nearest))
		if err != nil {
			return nil, err
		}
		details, labels = append(details, detail), append(labels, c.labelGraph(e, nearest, chosen))
	}
	var err error
	section.Graphs, err = base.Kind.Draw(details)
	for i := range section.Graphs {
		section.Graphs[i].Title, section.Graphs[i].Caption = labels[i].Title, labels[i].Caption
	}
	return []report.Section{section}, err
}

// telling returns the parameters that tell the selected results apart, whatever advantages those have.
func (c *comparer) telling() []tabular.Column {
	return lists.Where(c.varying, func(p tabular.Column) bool { return !c.isAside(p.Name) })
}

// nearest returns the row of the same unit that agrees in most parameters with one of the baseline's.
func (c *comparer) nearest(e *entry, wanted row) (nearest row, found bool) {
	rows := rowsWhere(e.rows, func(r row) bool { return e.units[r] == c.baseline.units[wanted] })
	if len(rows) == 0 {
		return 0, false
	}
	agreed := make([]int, len(e.units))
	for _, parameter := range c.telling() {
		for _, r := range e.where(rows, parameter.Name, c.baseline.column(parameter.Name).At(wanted)) {
			agreed[r]++
		}
	}
	return slices.MaxFunc(rows, func(a, b row) int { return agreed[a] - agreed[b] }), true
}

// labelGraph titles a picture with its method and whatever sets it apart from
// the baseline's. The caption, which a download keeps, names its advantages.
func (c *comparer) labelGraph(e *entry, r, wanted row) report.Graph {
	title := e.title()
	for _, parameter := range c.parameters {
		cell := e.column(parameter.Name).At(r)
		differs := cell != c.baseline.column(parameter.Name).At(wanted) && !c.isAside(parameter.Name)
		if !cell.IsEmpty() && (differs || parameter.Name == c.design.Method) {
			title += " · " + parameter.Label + " " + c.show(parameter.Name, cell)
		}
	}
	if value := e.column(c.metric.Name).At(r); !value.IsEmpty() {
		title += " · " + c.metric.Label + " " + value.Rounded()
	}
	changed := func(field string) bool { return !e.sameSetting(c.baseline, field) }
	if len(c.design.Units) > 0 && (!e.sharesSeed(c.baseline) || slices.ContainsFunc(c.design.Data, changed)) {
		title += " · drawn from other data"
	}
	caption := strings.Join(append([]string{"Run " + e.letter()}, c.advantages(e, r)...), ", ")
	if e.Simulated {
		caption += ", simulated data"
	}
	return report.Graph{Title: title, Caption: caption}
}
