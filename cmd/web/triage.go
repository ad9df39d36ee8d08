package main

import (
	"context"
	"errors"
	"slices"

	"credence/internal/lists"
	"credence/internal/pipelines/triaging"
)

type triageCommand struct {
	Logs        []string `arg:"" name:"log" help:"Alert logs of one network, or a folder of them. - follows standard input."`
	History     []string `placeholder:"FILE" sep:"none" help:"An earlier log or a folder of them, which only teaches what is usual. May be repeated."`
	FalseAlarms string   `placeholder:"N" help:"False alarms a day. ${triage_false_alarms_per_day}"`
	Format      string   `default:"csv" enum:"csv,json" help:"Print csv, or json with a line for each incident."`
	Attacks     string   `placeholder:"FILE" help:"Marked attacks. ${triage_attacks}"`
	Column      []string `placeholder:"ROLE=NAME" sep:"none" help:"Name a column that is not recognised: time, signature, source, destination, host, sensor or class."`
	Year        string   `placeholder:"YYYY" help:"The year of the first alert, for logs that state none."`
	Zone        string   `placeholder:"ZONE" help:"The time zone. ${triage_zone}"`
	Alerts      string   `placeholder:"FILE" help:"Also write the incidents' unusual alerts to this file, which 'learn' reads."`
	Routine     string   `placeholder:"FILE" help:"Also write the routine signatures and their rates to this file."`
	Judged      string   `placeholder:"FILE" help:"With --attacks, also write how each method did to this file."`
	Seed        string   `hidden:""`
	threadsFlag
}

func (c triageCommand) Run(ctx context.Context, console console) error {
	flags := []flag{
		set("", "logs", lists.Where(c.Logs, func(log string) bool { return log != standardInput })...), set("--history", "history", c.History...),
		set("--false-alarms", "false_alarms_per_day", c.FalseAlarms), set("--attacks", "attacks", c.Attacks),
		set("--column", "columns", c.Column...), set("--year", "year", c.Year), set("--zone", "zone", c.Zone), set("--seed", "seed", c.Seed),
	}
	switch live := slices.Contains(c.Logs, standardInput); {
	case c.Judged != "" && c.Attacks == "":
		return errors.New("--judged needs --attacks")
	case live && c.Alerts+c.Routine != "":
		return errors.New("--alerts and --routine need files, not a live log")
	case live:
		return c.follow(ctx, console, flags)
	}
	done, err := console.executeFlags(ctx, triaging.Triage, c.threads(), flags)
	if err != nil {
		return err
	}
	lines, err := triaging.Lines(ctx, done.spec, done.Results)
	err = errors.Join(err, writeLines(console.out, c.Format, lines))
	return errors.Join(err, done.saveTable(ctx, "alerts", c.Alerts), done.saveTable(ctx, "routine", c.Routine), done.saveTable(ctx, "baselines", c.Judged))
}

func (c triageCommand) follow(ctx context.Context, console console, flags []flag) error {
	spec, err := specOf(triaging.Triage, flags)
	if err == nil {
		live := triaging.Live{Write: lineWriter[triaging.Line](console.out, c.Format), Say: console.say}
		err = live.Follow(ctx, spec, "standard input", openStandardInput(ctx))
	}
	return namingFlags(err, flags)
}
