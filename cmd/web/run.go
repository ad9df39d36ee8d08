package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/report"
	"credence/internal/tabular"
)

type runCommand struct {
	Spec string  `arg:"" help:"A spec in JSON, such as examples/fusion.json."`
	Seed *uint64 `placeholder:"N" help:"Replaces the spec's seed."`
	threadsFlag
}

func (c runCommand) Run(ctx context.Context, console console) error {
	file, err := os.Open(c.Spec)
	if err != nil {
		return err
	}
	defer file.Close()
	spec, err := pipelines.Parse(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Spec, err)
	}
	if c.Seed != nil {
		experiment.SetSeed(spec, *c.Seed)
	}
	done, err := console.execute(ctx, spec, c.threads())
	if err != nil {
		return fmt.Errorf("%s: %w", c.Spec, err)
	}
	if err := done.trials.Stream().WriteCSV(ctx, console.out); err != nil {
		return err
	}
	return done.failure
}

// execution is a run that has ended.
type execution struct {
	experiment.Results
	spec   experiment.Spec
	trials tabular.Table
	report report.Page
	// failure tells of the trials that failed, if any did.
	failure error
}

// execute runs a spec in this process, and tells the user its answer.
func (c console) execute(ctx context.Context, spec experiment.Spec, threads int) (done execution, err error) {
	reading := c.progress(-1, "Reading", progressbar.OptionShowBytes(true))
	plan, err := spec.Plan(ctx, experiment.Env{Threads: threads, Reading: func(read, total int64) {
		reading.ChangeMax64(total)
		_ = reading.Set64(read)
	}})
	_ = reading.Finish()
	if err != nil {
		return done, err
	}
	if plan.Simulated {
		c.say("The data is simulated.")
	}
	c.say(plan.Notes...)
	bar := c.progress(int64(len(plan.Trials)), spec.Name(), progressbar.OptionSetRenderBlankState(true))
	outcomes, err := experiment.RunHere(ctx, spec, plan, threads, func() { _ = bar.Add(1) })
	_ = bar.Finish()
	if err != nil {
		return done, err
	}
	failed := 0
	for i := len(outcomes) - 1; i >= 0; i-- {
		if outcomes[i].Error != "" {
			failed++
			done.failure = fmt.Errorf("%d of %s failed; trial %d: %s", failed, report.Count(len(outcomes), "trial"), i+1, outcomes[i].Error)
		}
	}
	done.spec, done.Results, done.trials = spec, experiment.ResultsOf(spec.Kind(), outcomes), experiment.TableOf(spec.Kind(), outcomes)
	if done.report, err = spec.Report(ctx, done.Results, nil); done.report.Answer != "" {
		c.say(done.report.Answer)
		c.say(done.report.Support...)
	}
	return done, err
}

func (c console) say(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(c.err, line)
	}
}

// progress returns a bar that shows only on a terminal. A total of -1 spins.
func (c console) progress(total int64, title string, options ...progressbar.Option) *progressbar.ProgressBar {
	file, isFile := c.err.(*os.File)
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(file.Fd()))), progressbar.OptionSetWriter(c.err),
		progressbar.OptionSetDescription(title), progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond))...)
}
