package experiment

import (
	"context"
	"io"

	"credence/internal/parallel"
	"credence/internal/tabular"
)

// RunHere runs a plan's trials in this process, with the threads and methods of here,
// and returns their outcomes in order. It calls finished after each trial, from
// any goroutine.
func RunHere(ctx context.Context, spec Spec, plan Plan[[]byte], here Env, finished func()) ([]Outcome, error) {
	threads := here.Threads
	if plan.Exclusive {
		threads = 1
	}
	env := func() Env { return Env{Threads: ThreadsPerTrial(threads, len(plan.Trials)), Methods: here.Methods} }
	outcomes := make([]Outcome, len(plan.Trials))
	return outcomes, parallel.Each(ctx, threads, len(plan.Trials), env, func(env Env, i int) {
		outcomes[i] = spec.Run(ctx, env, i+1, plan.Trials[i])
		finished()
	})
}

// ThreadsPerTrial shares threads among a run's trials, so that a run of few
// trials still uses every core.
func ThreadsPerTrial(threads, trials int) int { return max(1, threads/trials) }

// TableOf lists the rows of a kind's outcomes.
func TableOf(kind *Kind, outcomes []Outcome) tabular.Table {
	table := tabular.Table{Columns: kind.Columns}
	for _, outcome := range outcomes {
		table.Rows = append(table.Rows, outcome.Rows...)
	}
	return table
}

// ResultsOf gathers the outcomes of trials 1, 2, … of a kind.
func ResultsOf(kind *Kind, outcomes []Outcome) Results {
	detail := func(_ context.Context, trial int) (*io.SectionReader, error) {
		return InMemory(outcomes[trial-1].Detail), nil
	}
	return Results{Frame: TableOf(kind, outcomes).Frame(), Detail: detail}
}
