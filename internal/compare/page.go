package compare

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"credence/internal/experiment"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

// Comparison is the report on several runs.
type Comparison struct {
	report.Page
	// Warnings say where runs are incomparable, unpaired or incomplete.
	Warnings []string
}

type comparer struct {
	query    url.Values
	entries  []*entry
	baseline *entry
	// design is the baseline's.
	design     experiment.Design
	metric     tabular.Column
	metrics    []tabular.Column
	parameters []tabular.Column
	// varying are the parameters with several values in the selected rows.
	varying []tabular.Column
	// scope names the values to which the rows were narrowed, and their advantages.
	scope    []string
	warnings []string
}

func (c *comparer) warn(format string, details ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, details...))
}

// Compare reports on one run or more, as the query asks.
func Compare(ctx context.Context, runs []Run, query url.Values) (Comparison, error) {
	c := &comparer{query: query}
	for i, run := range runs {
		e, err := newEntry(run, i)
		if err != nil {
			return Comparison{}, err
		}
		c.entries = append(c.entries, e)
	}
	spellOutSeeds(c.entries)
	selection := report.Section{ID: "selection", Title: "What is compared", Controls: c.selectRows()}
	others := lists.Where(c.entries, func(e *entry) bool { return e != c.baseline })
	contrasts := lists.Map(lists.Map(others, c.contrast), c.judge)
	c.warnOfRuns()
	result := Comparison{Page: c.answer(contrasts), Warnings: c.warnings}
	result.Sections = []report.Section{selection, c.specs()}
	if len(values(runColumn.Name, c.entries...)) > 0 {
		graphs, err := c.graphs(ctx)
		if err != nil {
			return result, err
		}
		result.Sections = slices.Concat(result.Sections, []report.Section{c.differences(contrasts), c.curves(), c.pivot(), c.parallel()}, graphs)
	}
	return result, nil
}

func columnOption(column tabular.Column) menu.Option {
	return menu.Option{Value: column.Name, Label: column.Label}
}

// choose returns the column that the query selects, or else the one named usual, or else the first.
func (c *comparer) choose(key, label string, columns []tabular.Column, usual string) (tabular.Column, report.Control) {
	return report.Choose(c.query, key, label, columns, max(0, tabular.Table{Columns: columns}.Index(usual)), columnOption)
}

// selectRows settles the baseline and the metric, and narrows each run's rows.
func (c *comparer) selectRows() []report.Control {
	var baseline, metric report.Control
	first := max(0, slices.IndexFunc(c.entries, func(e *entry) bool { return len(e.rows) > 0 }))
	c.baseline, baseline = report.Choose(c.query, "baseline", "Baseline", c.entries, first, func(e *entry) menu.Option {
		return menu.Option{Value: e.letter(), Label: e.title()}
	})
	c.design = c.baseline.Kind.Design
	seen := map[string]bool{experiment.TrialColumn: true, experiment.ErrorColumn: true, c.design.Fingerprint: true}
	for _, e := range slices.Concat([]*entry{c.baseline}, c.entries) {
		if !c.measuresAlike(e) {
			e.rows, e.columns = nil, nil
			continue
		}
		for _, column := range e.Results.Columns {
			switch {
			case seen[column.Name]:
			case column.Parameter:
				c.parameters = append(c.parameters, column)
			default:
				c.metrics = append(c.metrics, column)
			}
			seen[column.Name] = true
		}
	}
	c.metric, metric = c.choose("metric", "Metric", c.metrics, c.design.Headline)
	strata := c.strata()
	controls := append([]report.Control{baseline, metric}, lists.Map(strata, c.separate)...)
	for _, column := range c.parameters {
		if !slices.ContainsFunc(strata, func(s experiment.Stratum) bool { return s.Column == column.Name }) {
			controls = append(controls, c.filter(column))
		}
	}
	c.varying = lists.Where(c.parameters, func(p tabular.Column) bool { return len(values(p.Name, c.entries...)) > 1 })
	units := map[uint64]int{}
	for _, e := range c.entries {
		e.numberUnits(units)
		for _, advantage := range c.advantages(e, e.rows...) {
			c.scope = append(c.scope, e.letter()+" "+advantage)
		}
	}
	return report.Varying(controls...)
}

// measuresAlike reports whether a run's metrics mean what the baseline's do. A
// sweep's F1 is over edges and a fusion's over windows: they share no axis.
func (c *comparer) measuresAlike(e *entry) bool {
	return e.Kind.Design.Unit == c.design.Unit && e.Kind.Design.Headline == c.design.Headline
}

// isAside reports whether rows pair whatever a parameter holds.
func (c *comparer) isAside(parameter string) bool {
	return parameter == experiment.VersionColumn || slices.Contains(c.design.Advantages, parameter)
}

// advantages names what the methods of some rows were told.
func (c *comparer) advantages(e *entry, rows ...row) (named []string) {
	for _, column := range e.Kind.Design.Advantages {
		if given := slices.DeleteFunc(e.column(column).Distinct(rows), tabular.Cell.IsEmpty); len(given) > 0 {
			named = append(named, strings.ToLower(c.label(column))+" "+c.list(column, given))
		}
	}
	return named
}

func (c *comparer) strata() (strata []experiment.Stratum) {
	for _, e := range c.entries {
		for _, stratum := range e.Kind.Design.Apart {
			if e.has(stratum.Column) && !slices.Contains(strata, stratum) {
				strata = append(strata, stratum)
			}
		}
	}
	return strata
}

func (c *comparer) label(parameter string) string {
	return c.parameters[tabular.Table{Columns: c.parameters}.Index(parameter)].Label
}

func (c *comparer) option(column string, cell tabular.Cell) menu.Option {
	return menu.Option{Value: spell(cell), Label: c.show(column, cell)}
}

const filterPrefix = "where."

func (e *entry) where(rows []row, column string, value tabular.Cell) []row {
	series := e.column(column)
	return rowsWhere(rows, func(r row) bool { return series.At(r) == value })
}

// separate leaves each run one value of a parameter that is never pooled. A run
// that lacks the chosen value keeps another, and its contrast says so.
func (c *comparer) separate(stratum experiment.Stratum) report.Control {
	mixed := lists.Where(c.entries, func(e *entry) bool { return len(values(stratum.Column, e)) > 1 })
	if mixed == nil {
		return report.Control{}
	}
	all := values(stratum.Column, c.entries...)
	usual := func(cells []tabular.Cell) int { return max(0, slices.Index(cells, tabular.Text(stratum.Usual))) }
	chosen, control := report.Choose(c.query, filterPrefix+stratum.Column, c.label(stratum.Column), all, usual(all), func(cell tabular.Cell) menu.Option {
		return c.option(stratum.Column, cell)
	})
	for _, e := range mixed {
		kept := chosen
		if own := values(stratum.Column, e); !slices.Contains(own, chosen) {
			kept = own[usual(own)]
		}
		e.rows = e.where(e.rows, stratum.Column, kept)
	}
	c.scope = append(c.scope, control.Label+": "+c.show(stratum.Column, chosen))
	return control
}

func (c *comparer) filter(column tabular.Column) report.Control {
	all := values(column.Name, c.entries...)
	if len(all) < 2 || len(all) > report.MaxOptions {
		return report.Control{}
	}
	control := report.Control{Key: filterPrefix + column.Name, Label: column.Label, Options: menu.Options{{Label: "All"}}}
	for _, value := range all {
		control.Options = append(control.Options, c.option(column.Name, value))
		if spell(value) != c.query.Get(control.Key) {
			continue
		}
		control.Value, c.scope = spell(value), append(c.scope, column.Label+": "+c.show(column.Name, value))
		for _, e := range c.entries {
			if e.has(column.Name) && !e.triedOnlyOne(column.Name) {
				e.rows = e.where(e.rows, column.Name, value)
			}
		}
	}
	return control
}

// triedOnlyOne reports whether a parameter names a run's only learner or classifier. A filter leaves that, to be held against the chosen one.
func (e *entry) triedOnlyOne(parameter string) bool {
	isRole := slices.ContainsFunc(e.Kind.Fields, func(f experiment.Field) bool { return string(f.Role) == parameter })
	return isRole && len(values(parameter, e)) == 1
}

// caption goes with every figure and table, so that a download keeps it.
func (c *comparer) caption() string {
	simulated := lists.Map(lists.Where(c.entries, func(e *entry) bool { return e.Simulated }), (*entry).letter)
	parts := c.scope
	if len(simulated) == len(c.entries) {
		parts = slices.Concat([]string{"Simulated data"}, parts)
	} else if len(simulated) > 0 {
		parts = slices.Concat([]string{"Simulated data in " + strings.Join(simulated, ", ")}, parts)
	}
	return strings.Join(parts, " · ")
}

func (c *comparer) table(id, title string, table tabular.Table) report.Table {
	return report.Table{ID: id, Title: strings.TrimSuffix(title+" · "+c.caption(), " · "), Table: table, Labels: c.design.Labels}
}

func (c *comparer) warnOfRuns() {
	for _, e := range c.entries {
		if e.Done < e.Total {
			c.warn("%s has finished %s of %s.", e.letter(), report.Thousands(e.Done), report.Count(e.Total, "trial"))
		}
		if e.Failed > 0 {
			c.warn("In %s, %s failed. Leaving them out flatters it if they were the hard ones.", e.letter(), report.Count(e.Failed, "trial"))
		}
		if measured := len(e.measured(c.metric.Name)); !c.measuresAlike(e) {
			c.warn("%s measures something else, and is left out of the figures. Make it the baseline to see it.", e.letter())
		} else if measured == 0 {
			c.warn("%s has no result for %s in this selection.", e.letter(), c.metric.Label)
		} else if measured < len(e.rows) {
			c.warn("In %s, %s is undefined, and so left out, for %d of %s.", e.letter(), c.metric.Label, len(e.rows)-measured, report.Count(len(e.rows), "result"))
		}
		for _, advantage := range c.advantages(e, e.rows...) {
			c.warn("Some results of %s have an advantage: %s.", e.letter(), advantage)
		}
	}
}
