package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"credence/internal/format/testbedfile"
	"credence/internal/pipelines/fusing"
)

// recordingsFlag sets a spec's data set, or its bare files.
func recordingsFlag(ctx context.Context, paths []string) (flag, error) {
	switch sets := slices.IndexFunc(paths, func(path string) bool { return testbedfile.IsDataset(ctx, path) }); {
	case sets < 0:
		return set("", "files", paths...), nil
	case len(paths) > 1:
		return flag{}, errors.New(paths[sets] + " is a data set, and comes alone")
	}
	return set("", "dataset", paths...), nil
}

type baselineCommand struct {
	Normal       []string `arg:"" help:"Captures or tables without an attack, a folder of them, or one data set."`
	SaveDetector string   `required:"" placeholder:"FILE" help:"Where to write the detector."`
	Window       string   `placeholder:"DURATION" help:"${baseline_window}"`
	FalseAlarms  string   `placeholder:"N" help:"False alarms a day. ${baseline_false_alarms_per_day}"`
	Input        string   `placeholder:"NAME" help:"${baseline_input}"`
	Seed         string   `hidden:""`
	threadsFlag
}

func (c baselineCommand) Run(ctx context.Context, console console) error {
	data, err := recordingsFlag(ctx, c.Normal)
	if err != nil {
		return err
	}
	done, err := console.executeFlags(ctx, fusing.Baseline, c.threads(), []flag{
		data, set("--window", "window", c.Window), set("--false-alarms", "false_alarms_per_day", c.FalseAlarms),
		set("--input", "input", c.Input), set("--seed", "seed", c.Seed),
	})
	if err != nil {
		return err
	}
	return errors.Join(done.save(c.SaveDetector, func(w io.Writer) error { return done.copyDetail(ctx, w) }), done.printTable(ctx, "summary", console.out))
}

type detectCommand struct {
	Detector string   `arg:"" help:"A file from 'baseline' or 'fuse --save-detector', or from the Detectors page."`
	Data     []string `arg:"" help:"Captures or tables, a folder of them, or one data set. - follows standard input."`
	Windows  string   `placeholder:"FILE" help:"Also write a CSV row for each window to this file."`
	Location string   `placeholder:"NAME" help:"Where bare files were recorded, if the detector knows several locations and their names do not say."`
	Format   string   `default:"csv" enum:"csv,json" help:"Print csv, or json with a line for each incident."`
	Seed     string   `hidden:""`
	threadsFlag
}

func (c detectCommand) Run(ctx context.Context, console console) error {
	flags := []flag{set("", "detector", c.Detector), set("--location", "location", c.Location), set("--seed", "seed", c.Seed)}
	if slices.Contains(c.Data, standardInput) {
		return c.follow(ctx, console, flags)
	}
	data, err := recordingsFlag(ctx, c.Data)
	if err != nil {
		return err
	}
	done, err := console.executeFlags(ctx, fusing.Detection, c.threads(), append(flags, data))
	if err != nil {
		return err
	}
	lines, err := fusing.Lines(ctx, done.spec, done.Results)
	return errors.Join(err, writeLines(console.out, c.Format, lines), done.saveTable(ctx, "windows", c.Windows))
}

func (c detectCommand) follow(ctx context.Context, console console, flags []flag) (err error) {
	if len(c.Data) > 1 {
		return errors.New("standard input comes alone, without files")
	}
	spec, err := specOf(fusing.Detection, flags)
	if err == nil {
		err = spareInputs(spec, c.Windows)
	}
	if err != nil {
		return namingFlags(err, flags)
	}
	live := fusing.Live{Write: lineWriter[fusing.Line](console.out, c.Format), Say: console.say}
	if c.Windows != "" {
		file, failure := os.Create(c.Windows)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		live.Window = lineWriter[fusing.WindowLine](file, "csv")
	}
	return namingFlags(live.Follow(ctx, spec, "standard input", openStandardInput(ctx)), flags)
}
