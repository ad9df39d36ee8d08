package main

import (
	"context"

	"credence/internal/pipelines/fusing"
)

// A flag left out takes the default of the spec's field.
type fuseCommand struct {
	Dataset      string `arg:"" optional:"" help:"A folder or zip. Without one, the simulated testbed."`
	Input        string `default:"tables" enum:"tables" help:"What the sensors' features come from: ${enum}."`
	Classifier   string `placeholder:"NAME" help:"${fusion_classifiers}"`
	Rule         string `placeholder:"NAME" help:"${fusion_rules}"`
	Architecture string `placeholder:"NAME" help:"${fusion_architectures}"`
	Window       string `placeholder:"DURATION" help:"${fusion_windows}"`
	Labels       string `placeholder:"NAME" help:"${fusion_labels}"`
	Split        string `placeholder:"NAME" help:"${fusion_splits}"`
	Features     string `placeholder:"NAME" help:"${fusion_features}"`
	Selection    string `placeholder:"NAME" help:"${fusion_selections}"`
	Criterion    string `placeholder:"NAME" help:"${fusion_criteria}"`
	FalseAlarms  string `placeholder:"N" help:"${fusion_false_alarms_per_hour}"`
	MaxConflict  string `placeholder:"X" help:"${fusion_max_conflict}"`
	MaxIgnorance string `placeholder:"X" help:"${fusion_max_ignorance}"`
	Trees        string `placeholder:"N" help:"${fusion_trees}"`
	Masses       string `placeholder:"NAME" help:"${fusion_masses}"`
	Epsilon      string `placeholder:"X" help:"${fusion_epsilon}"`
	Threshold    string `placeholder:"X" help:"${fusion_threshold}"`
	Seed         string `placeholder:"N" help:"${fusion_seed}"`
	Windows      string `placeholder:"FILE" help:"Also write a CSV row for each window to this file."`
	threadsFlag
}

func (c fuseCommand) Run(ctx context.Context, console console) error {
	done, err := console.executeFlags(ctx, fusing.Evaluation, c.threads(), []flag{
		{"", "dataset", c.Dataset}, {"--classifier", "classifiers", c.Classifier}, {"--rule", "rules", c.Rule},
		{"--architecture", "architectures", c.Architecture}, {"--window", "windows", c.Window}, {"--labels", "labels", c.Labels},
		{"--split", "splits", c.Split}, {"--masses", "masses", c.Masses}, {"--epsilon", "epsilon", c.Epsilon},
		{"--threshold", "threshold", c.Threshold}, {"--seed", "seed", c.Seed}, {"--features", "features", c.Features},
		{"--selection", "selections", c.Selection}, {"--criterion", "criteria", c.Criterion}, {"--false-alarms", "false_alarms_per_hour", c.FalseAlarms},
		{"--max-conflict", "max_conflict", c.MaxConflict}, {"--max-ignorance", "max_ignorance", c.MaxIgnorance}, {"--trees", "trees", c.Trees},
	})
	if err != nil {
		return err
	}
	if err := done.printTable("baselines", console.out); err != nil {
		return err
	}
	return done.saveTable("windows", c.Windows)
}
