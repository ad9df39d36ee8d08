package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"credence/internal/bundle"
	"credence/internal/experiment"
	"credence/internal/pipelines"
	"credence/internal/report"
	"credence/internal/tabular"
)

type runCommand struct {
	Spec   string `arg:"" help:"A spec in JSON, such as examples/fusion.json."`
	Seed   string `placeholder:"N" help:"Replaces the spec's seed with one or several."`
	Bundle string `xor:"where" placeholder:"FILE" help:"Also write the run and its inputs to this zip, which a server imports."`
	Server string `xor:"where" placeholder:"URL" help:"Run it on this server, with the API token in CREDENCE_TOKEN. The spec's files are uploaded."`
	methodsFlag
	threadsFlag
}

func (c runCommand) Run(ctx context.Context, console console) error {
	file, err := os.Open(c.Spec)
	if err != nil {
		return err
	}
	defer file.Close()
	if c.Server != "" && c.Methods != "" {
		return errors.New("--methods cannot be sent to a server; start the server or a worker with it, or run here with --bundle")
	} else if c.Server != "" {
		return c.runOnServer(ctx, console, file)
	}
	spec, err := pipelines.Parse(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Spec, err)
	}
	if c.Seed != "" {
		if err := experiment.SetSeed(spec, c.Seed); err != nil {
			return fmt.Errorf("--seed: %w", err)
		}
	}
	local, err := c.beginBundle(ctx, spec)
	if err != nil {
		return err
	}
	done, err := console.execute(ctx, spec, c.threads())
	if err != nil {
		return fmt.Errorf("%s: %w", c.Spec, err)
	}
	if err := done.trials.Stream().WriteCSV(ctx, console.out); err != nil {
		return err
	}
	return errors.Join(done.save(c.Bundle, func(w io.Writer) error { return local.Write(ctx, done.plan, done.outcomes, w) }), done.failure)
}

// beginBundle refuses before the run what would stop its bundle after it. Without the flag it returns nil.
func (c runCommand) beginBundle(ctx context.Context, spec experiment.Spec) (*bundle.Local, error) {
	if c.Bundle == "" {
		return nil, nil
	}
	if _, err := os.Stat(filepath.Dir(c.Bundle)); err != nil {
		return nil, fmt.Errorf("--bundle: %w", err)
	}
	output, err := os.Stat(c.Bundle)
	if err == nil && output.IsDir() {
		return nil, fmt.Errorf("--bundle: %s is a folder; name a file, such as run.zip", c.Bundle)
	}
	if input, _ := os.Stat(c.Spec); os.SameFile(input, output) {
		return nil, fmt.Errorf("%s is the spec, and is left as it is; name another file for the bundle", c.Bundle)
	}
	local, err := bundle.Begin(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Spec, err)
	}
	return local, spareInputs(spec, c.Bundle)
}

func errFailed(failed, total int, firstTrial, cause string) error {
	return fmt.Errorf("%d of %s failed; trial %s: %s", failed, report.Count(total, "trial"), firstTrial, cause)
}

// execution is a run that has ended.
type execution struct {
	experiment.Results
	spec     experiment.Spec
	plan     experiment.Plan[[]byte]
	outcomes []experiment.Outcome
	trials   tabular.Table
	report   report.Page
	// failure tells of the trials that failed, if any did.
	failure error
}

// execute runs a spec in this process, and tells the user its answer.
func (c console) execute(ctx context.Context, spec experiment.Spec, threads int) (done execution, err error) {
	reading := c.progress(-1, "Reading", progressbar.OptionShowBytes(true))
	plan, err := spec.Plan(ctx, experiment.Env{Threads: threads, Methods: c.methods, Reading: func(read, total int64) {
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
	outcomes, err := experiment.RunHere(ctx, spec, plan, experiment.Env{Threads: threads, Methods: c.methods}, func() { _ = bar.Add(1) })
	_ = bar.Finish()
	if err != nil {
		return done, err
	}
	failed := 0
	for i := len(outcomes) - 1; i >= 0; i-- {
		if outcomes[i].Error != "" {
			failed++
			done.failure = errFailed(failed, len(outcomes), strconv.Itoa(i+1), outcomes[i].Error)
		}
	}
	done.plan, done.outcomes = plan, outcomes
	done.spec, done.Results, done.trials = spec, experiment.ResultsOf(spec.Kind(), outcomes), experiment.TableOf(spec.Kind(), outcomes)
	if done.report, err = spec.Report(ctx, done.Results, nil); done.report.Answer != "" {
		c.say(done.report.Warnings...)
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
