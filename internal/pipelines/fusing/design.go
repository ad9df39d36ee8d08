package fusing

import (
	"credence/internal/classify"
	"credence/internal/detect"
	"credence/internal/evaluate"
	"credence/internal/experiment"
	"credence/internal/fusion"
	"credence/internal/report"
)

var (
	evaluationDesign = experiment.Design{
		Unit: "scenario", Units: []string{"scenario"}, Method: "rule", Advantages: []string{"trusted"}, Numbers: []string{"alarm_budget"},
		Apart: []experiment.Stratum{
			{Column: "data"}, {Column: "split", Usual: string(evaluate.SplitScenario)}, {Column: "labels", Usual: string(evaluate.LabelIntervals)},
			{Column: "method", Usual: fused}, {Column: "fault"},
		},
		Headline: "f1", Higher: []string{"f1", "precision", "recall", "accuracy"},
		Lower: []string{"wrong", "false_alarms_per_hour", "delay_s", "attacks_missed", "false_alarms", "false_positives", "false_negatives"},
		Data:  []string{"dataset"}, Fixed: []string{"dataset"},
		DataWith: map[string][]string{"faults": {"faulty", "fault_from", "fault_to"}},
		Labels: report.ValueLabels{
			"split": evaluate.SplitChoices, "labels": evaluate.LabelsChoices, "classifier": classify.Choices,
			"architecture": detect.ArchitectureChoices, "features": detect.FeatureChoices, "selection": selectionChoices,
			"rule": fusion.RuleChoices, "criterion": fusion.CriterionChoices, "fault": evaluate.FaultChoices,
		},
	}
	detectionDesign = experiment.Design{
		Unit: "scenario", Units: []string{"scenario"}, Headline: "incidents", Data: []string{"dataset"}, Fixed: []string{"dataset"},
	}
)
