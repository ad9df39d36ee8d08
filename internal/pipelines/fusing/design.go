package fusing

import (
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/report"
)

var (
	evaluationDesign = experiment.Design{
		Unit: "scenario", Units: []string{"scenario"}, Method: "rule", Advantages: []string{"trusted"},
		Apart: []experiment.Stratum{
			{Column: "data"}, {Column: "split", Usual: string(fusion.SplitScenario)}, {Column: "labels", Usual: string(fusion.LabelIntervals)},
			{Column: "method", Usual: fused}, {Column: "fault"},
		},
		Headline: "f1", Higher: []string{"f1", "precision", "recall", "accuracy"},
		Lower: []string{"wrong", "false_alarms_per_hour", "delay_s", "attacks_missed", "false_alarms", "false_positives", "false_negatives"},
		Data:  []string{"dataset"}, Fixed: []string{"dataset"},
		DataWith: map[string][]string{"faults": {"faulty", "fault_from", "fault_to"}},
		Labels: report.ValueLabels{
			"split": fusion.SplitChoices, "labels": fusion.LabelsChoices, "classifier": fusion.ClassifierChoices,
			"architecture": fusion.ArchitectureChoices, "features": fusion.FeatureChoices, "selection": selectionChoices,
			"rule": fusion.RuleChoices, "criterion": fusion.CriterionChoices, "fault": fusion.FaultChoices,
		},
	}
	detectionDesign = experiment.Design{
		Unit: "scenario", Units: []string{"scenario"}, Headline: "incidents", Data: []string{"dataset"}, Fixed: []string{"dataset"},
	}
)
