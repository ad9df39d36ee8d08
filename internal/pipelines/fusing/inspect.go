package fusing

import (
	"fmt"
	"slices"
	"time"

	"credence/internal/fusion"
	"credence/internal/pipelines/report"
	"credence/internal/tabular"
)

func facet[S ~string](label string, from fusion.Choices, of func(row) S) report.Facet[row] {
	return report.Facet[row]{Label: label, Of: func(r row) report.Option {
		return report.Option{Value: string(of(r)), Label: titleOf(from, of(r))}
	}}
}

var trialFacets = []report.Facet[row]{
	facet("Scenario", nil, scenarioOf),
	facet("Classifier", fusion.ClassifierChoices, func(r row) string { return r.Trial.Classifier }),
	facet("Architecture", fusion.ArchitectureChoices, func(r row) fusion.Architecture { return r.Trial.Architecture }),
	facet("Features", fusion.FeatureChoices, func(r row) fusion.FeatureSet { return r.Trial.Features }),
	facet("Selection", selectionChoices, func(r row) string { return r.Trial.Selection }),
	facet("Scored on", fusion.SplitChoices, func(r row) fusion.Split { return r.Trial.Split }),
	facet("Labels", fusion.LabelsChoices, func(r row) fusion.Labels { return r.Trial.Labels }),
}

// resultFacets tell a trial's rows apart. Their keys are their columns' names.
var resultFacets = []struct {
	key string
	report.Facet[row]
}{
	{"rule", facet("Rule", fusion.RuleChoices, func(r row) string { return r.Result.Rule })},
	{"criterion", facet("Criterion", fusion.CriterionChoices, func(r row) fusion.Criterion { return r.Result.Criterion })},
	{"window_s", facet("Window (s)", nil, func(r row) string { return tabular.Number(r.Result.Window).String() })},
	{"alarm_budget", facet("Alarm budget (/h)", nil, func(r row) string { return r.Result.Budget })},
}

// inspect shows the timeline of the result that the query selects.
func inspect(v view) ([]report.Section, error) {
	current, controls := report.Navigate(v.Query, v.Rows, func(r row) int { return r.Number }, trialFacets)
	own := report.Where(v.Rows, func(r row) bool { return r.Number == current.Number && isFused(r) })
	for _, facet := range resultFacets {
		var control report.Control
		own, control = report.Narrow(v.Query, facet.key, own, facet.Facet)
		controls = append(controls, report.Varying(control)...)
	}
	replayed, err := replayRow(v, own[0])
	if err != nil {
		return nil, err
	}
	sections, err := replayed.sections(v.Query, caption(v))
	sections[0].Controls = slices.Concat(controls, sections[0].Controls)
	sections[0].Note = fmt.Sprintf("%d of %d windows wrong. %s", own[0].Result.Wrong, own[0].Result.Windows, sections[0].Note)
	return sections, err
}

// allWindows lists every window of every fused result.
func allWindows(v view) (tabular.Table, error) {
	type record struct {
		Scenario       string          `json:"scenario" label:"Scenario"`
		Start          string          `json:"start" label:"Start"`
		Label          fusion.Decision `json:"label" label:"Label"`
		Decision       fusion.Decision `json:"decision" label:"Decision"`
		Score          float64         `json:"score" label:"Score"`
		Belief         float64         `json:"belief" label:"Belief"`
		Plausibility   float64         `json:"plausibility" label:"Plausibility"`
		Conflict       float64         `json:"conflict" label:"Conflict"`
		NonSpecificity float64         `json:"non_specificity" label:"Non-specificity"`
		Data           string          `json:"data" label:"Data"`
		configuration
	}
	var records []record
	for _, group := range report.GroupBy(report.Where(v.Rows, isFused), func(r row) int { return r.Number }) {
		scores, err := v.Detail(group.Key)
		if err != nil {
			return tabular.Table{}, err
		}
		for _, r := range group.Items {
			replayed, err := v.Spec.replay(scores, r.Result)
			if err != nil {
				return tabular.Table{}, err
			}
			for _, w := range replayed.windows {
				records = append(records, record{
					r.Trial.Scenario, w.Start.Format(time.RFC3339Nano), w.Label, w.Decision, w.Score, w.Belief, w.Plausibility, w.Conflict, w.NonSpecificity,
					r.Trial.Data, configurationOf(r),
				})
			}
		}
	}
	return tabular.Of(records), nil
}
