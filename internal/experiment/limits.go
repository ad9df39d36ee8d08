package experiment

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"credence/internal/duration"
	"credence/internal/refusal"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	defaultTimeLimit = duration.Duration(6 * time.Hour)
	// stopPatience is how long a trial may take to notice that it should stop.
	stopPatience = 500 * time.Millisecond
	// rowBytes is what a result takes while its run's page is drawn.
	rowBytes = 2500
)

// memory returns the least of the machine's memory, its container's and GOMEMLIMIT.
func memory() float64 {
	least := float64(debug.SetMemoryLimit(-1))
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil {
			least = min(least, float64(limit))
		}
	}
	return least
}

// checkMemory refuses a plan whose trials, side by side, and results would not fit.
func checkMemory[T any](plan Plan[T], threads int) error {
	together := min(max(threads, 1), len(plan.Trials))
	if plan.Exclusive {
		together = 1
	}
	need := float64(together)*plan.TrialBytes + float64(len(plan.Trials))*float64(max(plan.RowsPerTrial, 1))*rowBytes
	if have := memory(); need > have {
		return refusal.Errorf("this needs about %s of memory, and there are %s; make it smaller", humanize.IBytes(uint64(need)), humanize.IBytes(uint64(have)))
	}
	return nil
}

// within runs a trial under a time limit. One that ignores its context is left
// behind, so that it cannot hold a slot for ever.
func within(ctx context.Context, limit duration.Duration, run func(context.Context) Outcome, fail func(error) Outcome) Outcome {
	late := fmt.Errorf("it passed its time limit of %v", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(limit), late)
	defer cancel()
	done := make(chan Outcome, 1)
	go func() { done <- run(ctx) }()
	select {
	case outcome := <-done:
		if ctx.Err() == nil {
			return outcome
		}
	case <-ctx.Done():
		select {
		case outcome := <-done:
			// What a trial adds to the bare cause, such as a program's last words, follows on a line of its own.
			if _, more, has := strings.Cut(outcome.Error, ctx.Err().Error()+"\n"); has {
				return fail(fmt.Errorf("%w; %s", context.Cause(ctx), more))
			}
		case <-time.After(stopPatience):
		}
	}
	return fail(context.Cause(ctx))
}
