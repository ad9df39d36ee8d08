package calculator

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"credence/internal/belief"
	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// tie is the gap below which two probabilities count as equal.
const tie = 1e-9

// column is a mass function under a heading: a source's, or a rule's result.
type column struct {
	tabular.Column
	mass belief.Mass
}

type outcome struct {
	Rule           string  `json:"rule" label:"Rule"`
	Decision       string  `json:"decision" label:"Most probable"`
	Pignistic      float64 `json:"pignistic" label:"Its pignistic probability" role:"chance"`
	Conflict       float64 `json:"conflict_kept" label:"Conflict kept" role:"chance"`
	NonSpecificity float64 `json:"non_specificity" label:"Non-specificity (bits)"`
	Note           string  `json:"note" label:"Note"`
}

// Report combines the input's sources by every rule. An input that cannot be
// read gives a refusal.
func Report(in Input) (report.Page, error) {
	f, given, err := parse(in)
	if err != nil {
		return report.Page{}, err
	}
	masses := lists.Map(given, func(c column) belief.Mass { return c.mass })
	conflict := belief.Conflict(masses...)
	var fused []column
	var outcomes []outcome
	for _, rule := range belief.Rules() {
		mass, err := rule.Combine(masses...)
		if err != nil {
			outcomes = append(outcomes, failed(rule, err))
			continue
		}
		fused = append(fused, column{tabular.Column{Name: rule.Name, Label: rule.Title, Chance: true}, mass})
		outcomes = append(outcomes, f.decide(rule, mass))
	}
	answer, support := summarise(outcomes)
	return report.Page{
		Answer:  answer,
		Support: append(support, fmt.Sprintf("The conflict among the sources is %.12g, on a scale from 0 to 1.", conflict)),
		Sections: []report.Section{
			{
				ID: "decisions", Title: "What each rule concludes", Wide: true,
				Note: "A dot is a pignistic probability, and its line runs from belief to plausibility. " +
					"The conjunctive rule keeps the conflict, so its lines can lie below its dots.",
				Charts: []report.Chart{f.chart(fused)},
				Tables: []report.Table{{ID: "decisions", Title: "Decisions", Table: tabular.Of(outcomes)}},
			},
			{ID: "masses", Title: "Combined masses", Tables: []report.Table{f.massTable("masses", "Combined masses", fused)}},
			{
				ID: "measures", Title: "Support for each hypothesis", Tables: []report.Table{f.measureTable(fused)},
				Note: "GBT is the pignistic probability after the generalised Bayesian theorem, with the plausibilities as likelihoods.",
			},
			{
				ID: "given", Title: "The sources as read", Note: "Each with its remainder on the whole frame, and after its discount.",
				Tables: []report.Table{f.massTable("given", "The sources' masses", given)},
			},
		},
	}, nil
}

func failed(rule belief.Rule, err error) outcome {
	note := "No result: " + err.Error() + "."
	if errors.Is(err, belief.ErrDogmatic) {
		note = "No result: every source must leave some mass on the whole frame, as a small discount does."
	}
	return outcome{Rule: rule.Title, Pignistic: math.NaN(), Conflict: math.NaN(), NonSpecificity: math.NaN(), Note: note}
}

func pignistic(m belief.Mass, a belief.Set) float64 { return orUndefined(m.Pignistic(a)) }
func gbt(m belief.Mass, a belief.Set) float64       { return orUndefined(m.GBT(a)) }

// orUndefined gives NaN, an empty cell, where all mass is on the empty set.
func orUndefined(p float64, err error) float64 {
	if err != nil {
		return math.NaN()
	}
	return p
}

func (f frame) decide(rule belief.Rule, mass belief.Mass) outcome {
	probabilities := make([]float64, len(f))
	for i := range f {
		probabilities[i] = pignistic(mass, 1<<i)
	}
	best := slices.Max(probabilities)
	result := outcome{Rule: rule.Title, Pignistic: best, Conflict: mass.Of(belief.Empty), NonSpecificity: mass.NonSpecificity()}
	var leaders []string
	for i, p := range probabilities {
		if best-p < tie {
			leaders = append(leaders, f[i])
		}
	}
	switch len(leaders) {
	case 0:
		result.Decision, result.Note = "no hypothesis", "All mass is on the empty set, as the sources are in total conflict."
	case 1:
		result.Decision = leaders[0]
	default:
		result.Decision = "a tie of " + strings.Join(leaders, " and ")
	}
	return result
}

func summarise(outcomes []outcome) (answer string, support []string) {
	var tallies []string
	for _, group := range lists.GroupBy(outcomes, func(o outcome) string { return o.Decision }) {
		rules := lists.Map(group.Items, func(o outcome) string { return o.Rule })
		heading := "No result"
		if group.Key != "" {
			heading = "For " + group.Key
			tallies = append(tallies, fmt.Sprintf("%s by %s", group.Key, report.Count(len(rules), "rule")))
		}
		support = append(support, heading+": "+strings.Join(rules, ", ")+".")
	}
	return "Most probable: " + strings.Join(tallies, "; ") + ".", support
}

func (f frame) chart(fused []column) report.Chart {
	chart := report.Chart{
		Title: "Pignistic probability, belief and plausibility",
		X:     report.Axis{Label: "Rule", Scale: report.Category},
		Y:     report.Axis{Label: "Probability", Domain: []float64{0, 1}},
	}
	for i, name := range f {
		series := report.Series{Name: name, Mark: report.Dots, Colour: report.Colour(i)}
		for _, c := range fused {
			estimate := report.Estimate{Value: pignistic(c.mass, 1<<i), Low: c.mass.Belief(1 << i), High: c.mass.Plausibility(1 << i)}
			if !math.IsNaN(estimate.Value) {
				series.Points = append(series.Points, estimate.At(tabular.Text(c.Label)))
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}

// sideBySide returns a table without rows, with the columns after the leading ones.
func sideBySide(id, title string, columns []column, leading ...tabular.Column) report.Table {
	for _, c := range columns {
		leading = append(leading, c.Column)
	}
	return report.Table{ID: id, Title: title, Table: tabular.Table{Columns: leading}}
}

func rowOf(columns []column, measure func(belief.Mass, belief.Set) float64, set belief.Set, leading ...tabular.Cell) []tabular.Cell {
	for _, c := range columns {
		leading = append(leading, tabular.Number(measure(c.mass, set)))
	}
	return leading
}

// massTable has a row for each set with some mass, the smallest sets first.
func (f frame) massTable(id, title string, columns []column) report.Table {
	table := sideBySide(id, title, columns, tabular.Column{Name: "set", Label: "Set"})
	for size := range len(f) + 1 {
		for set := range f.whole() + 1 {
			if set.Size() != size || !slices.ContainsFunc(columns, func(c column) bool { return c.mass.Of(set) > 0 }) {
				continue
			}
			name := strings.Join(f.names(set), " | ")
			if set == belief.Empty {
				name = "empty set (conflict)"
			}
			table.Rows = append(table.Rows, rowOf(columns, belief.Mass.Of, set, tabular.Text(name)))
		}
	}
	return table
}

func (f frame) measureTable(fused []column) report.Table {
	measures := []struct {
		name string
		of   func(belief.Mass, belief.Set) float64
	}{{"Belief", belief.Mass.Belief}, {"Plausibility", belief.Mass.Plausibility}, {"Pignistic", pignistic}, {"GBT", gbt}}
	table := sideBySide("measures", "Support for each hypothesis", fused,
		tabular.Column{Name: "hypothesis", Label: "Hypothesis", Parameter: true}, tabular.Column{Name: "measure", Label: "Measure", Parameter: true})
	for i, name := range f {
		for _, measure := range measures {
			table.Rows = append(table.Rows, rowOf(fused, measure.of, 1<<i, tabular.Text(name), tabular.Text(measure.name)))
		}
	}
	return table
}
