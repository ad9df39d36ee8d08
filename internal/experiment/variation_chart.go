package experiment

import (
	"slices"
	"strconv"
	"strings"

	"credence/internal/lists"
	"credence/internal/report"
	"credence/internal/tabular"
)

// Measured is a method under one variant, with what it scored.
type Measured struct {
	// Title names all but the variant.
	Method, Title, Variant string
	report.Estimate
}

// Flattered is a note for a measure that a setting could be picked by.
const Flattered = "With 95% intervals. The best value here is picked on the scored data, which flatters it; “Choose for me” picks one without that."

// SettingSections draws a measure along each setting that was given several values, with a line for each value of the others.
func (c Common) SettingSections(all []Measured, measure, caption, note string) []report.Section {
	var charts []report.Chart
	for _, v := range c.Varied {
		if chart := v.chart(all); len(chart.Series) > 0 {
			chart.Title, chart.Caption, chart.Y.Label = measure+" by "+v.Label, caption, measure
			charts = append(charts, chart)
		}
	}
	if charts == nil {
		return nil
	}
	return []report.Section{{ID: "settings", Title: "By setting", Note: note, Charts: charts}}
}

func (v Variation) chart(all []Measured) report.Chart {
	// More would make a legend unreadable.
	const maxLines = 12
	chart, mark := report.Chart{X: report.Axis{Label: v.Label, Scale: v.scale()}}, report.Line
	if chart.X.Scale == report.Category {
		mark = report.Dots
	}
	along := lists.Where(all, func(m Measured) bool { value, _ := v.ValueIn(m.Method, m.Variant); return value != "" })
	lines := lists.GroupBy(along, func(m Measured) string {
		_, rest := v.ValueIn(m.Method, m.Variant)
		return strings.TrimSuffix(m.Title+variantJoint+rest, variantJoint)
	})
	for i, line := range lines[:min(len(lines), maxLines)] {
		points := lists.Map(line.Items, func(m Measured) report.Point {
			value, _ := v.ValueIn(m.Method, m.Variant)
			if number, _ := strconv.ParseFloat(value, 64); mark == report.Line {
				return m.At(tabular.Number(number))
			}
			return m.At(tabular.Text(value))
		})
		slices.SortStableFunc(points, func(a, b report.Point) int { return a.X.Compare(b.X) })
		chart.Series = append(chart.Series, report.Series{Name: line.Key, Mark: mark, Colour: report.Colour(i), Points: lists.Spaced(points, report.MaxOptions)})
	}
	return chart
}

func (v Variation) scale() report.Scale {
	var numbers []float64
	for _, value := range v.Values {
		number, err := strconv.ParseFloat(value, 64)
		if numbers = append(numbers, number); err != nil || v.Name == SeedField {
			return report.Category
		}
	}
	if least := slices.Min(numbers); least > 0 && slices.Max(numbers) >= 20*least {
		return report.Log
	}
	return report.Linear
}

// Choices says how often each variant was chosen, one for each unit.
func Choices(chosen []string, unit string) string {
	groups := lists.GroupBy(chosen, strings.TrimSpace)
	slices.SortStableFunc(groups, func(a, b lists.Group[string, string]) int { return len(b.Items) - len(a.Items) })
	counted := lists.Map(groups, func(g lists.Group[string, string]) string { return g.Key + " in " + report.Count(len(g.Items), unit) })
	return "Chosen inside the training data: " + strings.Join(counted[:min(len(counted), 5)], "; ") + "."
}
