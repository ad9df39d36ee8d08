package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"credence/internal/method"
	"credence/internal/pipelines/fusing"
)

// A flag left out takes the default of the spec's field.
type fuseCommand struct {
	Dataset      string `arg:"" optional:"" help:"A manifest, a folder or zip, or one table with --label-column. Without one, the simulated testbed."`
	Input        string `placeholder:"NAME" help:"${fusion_input}"`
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
	AloneUpTo    string `placeholder:"N" help:"${fusion_alone_up_to}"`
	MaxConflict  string `placeholder:"X" help:"${fusion_max_conflict}"`
	MaxIgnorance string `placeholder:"X" help:"${fusion_max_ignorance}"`
	Trees        string `placeholder:"N" help:"${fusion_trees}"`
	Masses       string `placeholder:"NAME" help:"${fusion_masses}"`
	Epsilon      string `placeholder:"X" help:"${fusion_epsilon}"`
	Threshold    string `placeholder:"X" help:"${fusion_threshold}"`
	Seed         string `placeholder:"N" help:"${fusion_seed}"`
	Windows      string `placeholder:"FILE" help:"Also write a CSV row for each window to this file."`
	AlertSensor  string `placeholder:"NAME" help:"${fusion_alert_sensor}"`
	Trusted      string `placeholder:"LOCATION" help:"A location that the adaptive rule never distrusts."`
	Fault        string `placeholder:"NAME" help:"Also judge with this fault, and print that table instead: ${fusion_faults_choices}."`
	Faulty       string `placeholder:"LOCATION" help:"${fusion_faulty}"`
	FaultFrom    string `placeholder:"X" help:"When the fault begins. ${fusion_fault_from}"`
	FaultTo      string `placeholder:"X" help:"When the fault ends. ${fusion_fault_to}"`
	SaveDetector string `placeholder:"FILE" help:"Also train on all labelled scenarios, and write the detector to this file."`
	tableFlags
	settingFlags
	methodsFlag
	threadsFlag
}

type tableFlags struct {
	LabelColumn    string   `group:"One labelled table" placeholder:"NAME" help:"${fusion_label_column}"`
	NormalLabel    []string `group:"One labelled table" placeholder:"VALUE" help:"${fusion_normal_labels}"`
	TimeColumn     string   `group:"One labelled table" placeholder:"NAME" help:"${fusion_time_column}"`
	ScenarioColumn string   `group:"One labelled table" placeholder:"NAME" help:"${fusion_scenario_column}"`
	SensorColumn   string   `group:"One labelled table" placeholder:"NAME" help:"${fusion_sensor_column}"`
	PhysicalColumn []string `group:"One labelled table" placeholder:"NAME" help:"${fusion_physical_columns}"`
	IgnoreColumn   []string `group:"One labelled table" placeholder:"NAME" help:"${fusion_ignore_columns}"`
}

func (c fuseCommand) Run(ctx context.Context, console console) error {
	if _, isOwn := console.methods.Find(method.Classifier, c.Classifier); isOwn && c.SaveDetector != "" {
		return fmt.Errorf("--save-detector: %w", fusing.ErrNoModel)
	}
	done, err := console.executeFlags(ctx, fusing.Evaluation, c.threads(), c.after([]flag{
		set("", "dataset", c.Dataset), set("--classifier", "classifiers", c.Classifier), set("--rule", "rules", c.Rule),
		set("--architecture", "architectures", c.Architecture), set("--window", "windows", c.Window), set("--labels", "labels", c.Labels),
		set("--split", "splits", c.Split), set("--masses", "masses", c.Masses), set("--epsilon", "epsilon", c.Epsilon),
		set("--threshold", "threshold", c.Threshold), set("--seed", "seed", c.Seed), set("--features", "features", c.Features),
		set("--selection", "selections", c.Selection), set("--criterion", "criteria", c.Criterion),
		set("--false-alarms", "false_alarms_per_hour", c.FalseAlarms), set("--max-conflict", "max_conflict", c.MaxConflict),
		set("--max-ignorance", "max_ignorance", c.MaxIgnorance), set("--trees", "trees", c.Trees),
		set("--input", "input", c.Input), set("--alert-sensor", "alert_sensor", c.AlertSensor), set("--trusted", "trusted", c.Trusted),
		set("--fault", "faults", c.Fault), set("--faulty", "faulty", c.Faulty), set("--fault-from", "fault_from", c.FaultFrom),
		set("--fault-to", "fault_to", c.FaultTo), set("--alone-up-to", "alone_up_to", c.AloneUpTo),
		set("--label-column", "label_column", c.LabelColumn), set("--normal-label", "normal_labels", c.NormalLabel...),
		set("--time-column", "time_column", c.TimeColumn), set("--scenario-column", "scenario_column", c.ScenarioColumn),
		set("--sensor-column", "sensor_column", c.SensorColumn), set("--physical-column", "physical_columns", c.PhysicalColumn...),
		set("--ignore-column", "ignore_columns", c.IgnoreColumn...),
	}))
	if err != nil {
		return err
	}
	summary := "baselines"
	if c.Fault != "" {
		summary = "faults"
	}
	return errors.Join(
		done.printTable(ctx, summary, console.out), done.saveTable(ctx, "windows", c.Windows),
		done.save(c.SaveDetector, func(w io.Writer) error { return c.train(ctx, done, w, console) }))
}

func (c fuseCommand) train(ctx context.Context, evaluation execution, w io.Writer, user console) error {
	keepsake, err := evaluation.spec.Keep(ctx, evaluation.Results, nil, "detector")
	if err != nil {
		return err
	}
	trained, err := console{err: io.Discard}.execute(ctx, keepsake.Making, c.threads())
	if err = cmp.Or(err, trained.failure); err != nil {
		return err
	}
	for _, warning := range trained.report.Warnings {
		user.say("The saved detector: " + warning)
	}
	return trained.copyDetail(ctx, w)
}
