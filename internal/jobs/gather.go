package jobs

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"credence/internal/db"
	"credence/internal/record"
	"credence/internal/tabular"
)

// The results of recently viewed runs stay in memory, within about 64 MiB unless the latest alone takes more.
const maxGatheredRuns, maxGatheredCells = 24, 8 << 20

// maxDerived is how many states of runs keep their typed rows and summaries, which take more than a frame.
const maxDerived = 2

// gathered is a run's results, of which each is read from the database once.
type gathered struct {
	mutex   sync.Mutex
	builder *tabular.FrameBuilder
	frame   tabular.Frame
	// done is how many trials the frame is known to hold.
	done  int
	cells atomic.Int64
}

func (r *Runner) frameOf(ctx context.Context, run record.Run) (tabular.Frame, error) {
	g, err := r.gathered.Get(ctx, run.ID, func(ctx context.Context) (*gathered, error) {
		g := &gathered{builder: tabular.NewFrameBuilder(run.Columns)}
		return g, g.catchUp(ctx, r.DB, run)
	})
	if err != nil {
		return tabular.Frame{}, err
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.done < run.Done {
		err = g.catchUp(context.WithoutCancel(ctx), r.DB, run)
	}
	return g.frame, err
}

// catchUp reads the trials that the frame lacks: those after its last, and those in its gaps.
func (g *gathered) catchUp(ctx context.Context, database *db.DB, run record.Run) error {
	trial := func(row tabular.Row) int { return int(g.frame.Series[0].At(row).Float()) }
	last, gaps := 0, []int{}
	for _, row := range g.frame.Rows {
		for last++; last < trial(row); last++ {
			gaps = append(gaps, last)
		}
		last = trial(row)
	}
	if err := database.ReadResults(ctx, run, last, gaps, g.builder.Add); err != nil {
		g.builder, g.frame, g.done = tabular.NewFrameBuilder(run.Columns), tabular.Frame{}, -1 // it may hold part of a trial
		return err
	}
	g.frame, g.done = g.builder.Frame(), run.Done
	slices.SortFunc(g.frame.Rows, func(a, b tabular.Row) int { return cmp.Or(trial(a)-trial(b), int(a-b)) })
	g.cells.Store(int64(len(g.frame.Rows) * len(run.Columns)))
	return nil
}
