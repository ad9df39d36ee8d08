package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"credence/internal/pipelines/experiment"
	"credence/internal/pipelines/fusing"
)

// A flag left out takes the default of the spec's field.
type fuseCommand struct {
	Dataset      string `arg:"" optional:"" help:"A folder or zip. Without one, the simulated testbed."`
	Input        string `default:"tables" enum:"tables" help:"What the sensors' features come from: ${enum}."`
	Classifier   string `placeholder:"NAME" help:"${classifiers}"`
	Rule         string `placeholder:"NAME" help:"${rules}"`
	Architecture string `placeholder:"NAME" help:"${architectures}"`
	Window       string `placeholder:"DURATION" help:"${windows}"`
	Labels       string `placeholder:"NAME" help:"${labels}"`
	Split        string `placeholder:"NAME" help:"${splits}"`
	Masses       string `placeholder:"NAME" help:"${masses}"`
	Epsilon      string `placeholder:"X" help:"${epsilon}"`
	Threshold    string `placeholder:"X" help:"${threshold}"`
	Seed         string `placeholder:"N" help:"${seed}"`
	Windows      string `placeholder:"FILE" help:"Also write a CSV row for each window to this file."`
	threadsFlag
}

func fuseVars() kong.Vars { return fieldHelp(fusing.Evaluation) }

// fieldHelp words the help of the flags that stand for a kind's fields.
func fieldHelp(kind *experiment.Kind) kong.Vars {
	vars, defaults := kong.Vars{}, experiment.FormOf(kind.Defaults())
	for _, field := range kind.Fields {
		help := field.Help
		if field.Choices != nil {
			help += " One of " + strings.Join(field.ChoiceValues(), ", ") + "."
		}
		if value := defaults.Get(field.Name); value != "" {
			help += " Default: " + value + "."
		}
		vars[field.Name] = help
	}
	return vars
}

// flag is a flag's name, the spec field that it sets, and its value.
type flag struct{ name, field, value string }

// specOf returns a kind's spec with the given flags applied.
func specOf(kind *experiment.Kind, flags []flag) (experiment.Spec, error) {
	var settings []experiment.Setting
	for _, flag := range flags {
		if flag.value != "" {
			settings = append(settings, experiment.Setting{Name: flag.field, Texts: []string{flag.value}})
		}
	}
	return kind.New(settings)
}

// blameFlags rewords problems of a spec's fields as problems of their flags.
func blameFlags(err error, flags []flag) error {
	problems, _ := errors.AsType[experiment.Problems](err)
	for i := range problems {
		for _, flag := range flags {
			if flag.field == problems[i].Field {
				problems[i].Field = flag.name
				break
			}
		}
	}
	return err
}

func (c fuseCommand) Run(ctx context.Context, console console) (err error) {
	flags := []flag{
		{"", "dataset", c.Dataset}, {"--classifier", "classifiers", c.Classifier}, {"--rule", "rules", c.Rule},
		{"--architecture", "architectures", c.Architecture}, {"--window", "windows", c.Window}, {"--labels", "labels", c.Labels},
		{"--split", "splits", c.Split}, {"--masses", "masses", c.Masses}, {"--epsilon", "epsilon", c.Epsilon},
		{"--threshold", "threshold", c.Threshold}, {"--seed", "seed", c.Seed},
	}
	defer func() { err = blameFlags(err, flags) }()
	spec, err := specOf(fusing.Evaluation, flags)
	if err != nil {
		return err
	}
	done, err := console.execute(ctx, spec, c.threads())
	if err = errors.Join(err, done.failure); err != nil {
		return err
	}
	if c.Windows != "" {
		if err := done.saveTable("windows", c.Windows); err != nil {
			return err
		}
	}
	summary, err := done.report.Table("summary")
	if err != nil {
		return err
	}
	return summary.WriteCSV(console.out)
}

func (e execution) saveTable(id, path string) error {
	table, err := e.report.Table(id)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(table.WriteCSV(file), file.Close())
}
