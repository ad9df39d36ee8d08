package fusing

import (
	"fmt"
	"slices"

	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/fusion"
	"credence/internal/lists"
	"credence/internal/menu"
	"credence/internal/report"
	"credence/internal/tabular"
)

func facet[S ~string](label string, from menu.Options, of func(row) S) report.Facet[row] {
	return report.Facet[row]{Label: label, Of: func(r row) menu.Option {
		return menu.Option{Value: string(of(r)), Label: titleOf(from, of(r))}
	}}
}

var trialFacets = []report.Facet[row]{
	facet("Scenario", nil, scenarioOf),
	facet("Classifier", evaluate.MethodChoices, func(r row) string { return r.Trial.Classifier }),
	facet("Settings", noneChoice, func(r row) string { return r.Trial.Settings }),
	facet("Architecture", detect.ArchitectureChoices, func(r row) detect.Architecture { return r.Trial.Architecture }),
	facet("Features", detect.FeatureChoices, func(r row) detect.FeatureSet { return r.Trial.Features }),
	facet("Selection", selectionChoices, func(r row) string { return r.Trial.Selection }),
	facet("Scored on", evaluate.SplitChoices, func(r row) evaluate.Split { return r.Trial.Split }),
	facet("Labels", evaluate.LabelsChoices, func(r row) evaluate.Labels { return r.Trial.Labels }),
}

var noneChoice = menu.Options{{Label: "None"}}

// resultFacets tell a trial's rows apart. Their keys are their columns' names.
var resultFacets = []struct {
	key string
	report.Facet[row]
}{
	{"rule", facet("Rule", fusion.RuleChoices, func(r row) string { return r.Result.Rule })},
	{"criterion", facet("Criterion", fusion.CriterionChoices, func(r row) fusion.Criterion { return r.Result.Criterion })},
	{"window_s", facet("Window (s)", nil, func(r row) string { return tabular.Number(r.Result.Window).String() })},
	{"alarm_budget", facet("Alarm budget (/h)", nil, func(r row) string { return r.Result.Budget.String() })},
	{"fault", facet("Fault", slices.Concat(noneChoice, evaluate.FaultChoices), func(r row) evaluate.FaultKind { return r.Result.Fault })},
	{"faulty", facet("Faulty", nil, func(r row) string { return r.Result.Faulty })},
	{"trusted", facet("Trusted", noneChoice, func(r row) string { return r.Result.Trusted })},
}

// inspect shows the timeline of the result that the query selects.
func inspect(v view) []report.Section {
	current, controls := report.Navigate(v.Query, v.Rows, func(r row) int { return r.Number }, trialFacets)
	own := lists.Where(v.Rows, func(r row) bool { return r.Number == current.Number && isFused(r) })
	for _, facet := range resultFacets {
		var control report.Control
		own, control = report.Narrow(v.Query, facet.key, own, facet.Facet)
		controls = append(controls, report.Varying(control)...)
	}
	replayed := replayRow(v, own[0])
	sections := replayed.sections(v.Context, replayed.outline(v.Context), v.Query, caption(v))
	sections[0].Controls = slices.Concat(controls, sections[0].Controls)
	sections[0].Note = fmt.Sprintf("%d of %s wrong. %s", own[0].Result.Wrong, report.Count(own[0].Result.Windows, own[0].Result.unit()), sections[0].Note)
	return sections
}
