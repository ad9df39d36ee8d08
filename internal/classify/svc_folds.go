package classify

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// solveWithFolds solves the whole problem, and the folds, which differ from it
// only in their limits. The folds start from the whole problem's solution and
// share its cache of the given number of entries. That saves time alone: each
// still ends at its own optimum.
func solveWithFolds(ctx context.Context, kernel *rbfKernel, whole dual, folds []dual, entries int) error {
	cache, err := newKernelCache(kernel, entries)
	if err != nil {
		return err
	}
	fits, tolerance := cache.capacity >= len(whole.weight), svcTolerance
	if !fits {
		tolerance = 0.3 // enough to tell which points matter
	}
	if err := whole.solve(ctx, cache, tolerance); err != nil {
		return err
	}
	for _, fold := range folds {
		fold.startFrom(whole)
	}
	if err := updateResiduals(ctx, cache.row, folds, slices.Repeat([][]float64{whole.weight}, len(folds))); err != nil {
		return err
	}
	if fits {
		return solveEach(ctx, cache, folds)
	}
	cache.rows.Purge()
	return solveShrunk(ctx, kernel, append([]dual{whole}, folds...), entries)
}

func solveEach(ctx context.Context, cache *kernelCache, problems []dual) error {
	for _, d := range problems {
		if err := d.solve(ctx, cache, svcTolerance); err != nil {
			return err
		}
	}
	return nil
}

// startFrom takes the residuals of another solution, and feasible weights near its own.
func (d dual) startFrom(other dual) {
	copy(d.residual, other.residual)
	for i, w := range other.weight {
		d.weight[i] = min(max(w, d.low[i]), d.high[i])
	}
	excess := floats.Sum(d.weight)
	for i, w := range d.weight {
		if w != 0 && (w > 0) == (excess > 0) {
			cut := math.Copysign(min(math.Abs(w), math.Abs(excess)), w)
			d.weight[i], excess = w-cut, excess-cut
		}
	}
}

// updateResiduals accounts for each problem's change from its earlier weights,
// and reads each row of the kernel at most once.
func updateResiduals(ctx context.Context, rowOf func(int) []float32, problems []dual, earlier [][]float64) error {
	for i := range earlier[0] {
		var row []float32
		for p, d := range problems {
			if change := d.weight[i] - earlier[p][i]; change != 0 {
				if row == nil {
					row = rowOf(i)
				}
				subtractRow(d.residual, change, row)
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// solveShrunk solves problems whose kernel matrix exceeds the cache. It works
// on the points near the first problem's margin, whose rows are short, and adds
// every other point that then proves not to be optimal.
func solveShrunk(ctx context.Context, kernel *rbfKernel, problems []dual, entries int) error {
	inCore := make([]bool, len(kernel.norms))
	problems[0].markNearMargin(inCore, 0.3)
	for {
		var core, rest []int
		for i, in := range inCore {
			if in {
				core = append(core, i)
			} else {
				rest = append(rest, i)
			}
		}
		if err := solveCore(ctx, kernel, problems, core, rest, entries); err != nil {
			return err
		}
		optimal := true
		for _, d := range problems {
			if top, bottom := d.extremes(); top-bottom >= svcTolerance {
				optimal = !d.markNearMargin(inCore, 0.05) && optimal
			}
		}
		if optimal {
			return nil
		}
	}
}

// markNearMargin marks the points that are within slack of having to move, and
// reports whether any is new.
func (d dual) markNearMargin(marked []bool, slack float64) (grown bool) {
	bias := d.bias()
	for i := range marked {
		if !marked[i] && d.violation(i, bias) > -slack {
			marked[i], grown = true, true
		}
	}
	return grown
}

// solveCore optimises the weights of the core points, and holds the rest fixed.
func solveCore(ctx context.Context, kernel *rbfKernel, problems []dual, core, rest []int, entries int) error {
	cache, err := newKernelCache(kernel.subset(core), entries)
	if err != nil {
		return err
	}
	inner, outer, earlier := make([]dual, len(problems)), make([]dual, len(problems)), make([][]float64, len(problems))
	for p, d := range problems {
		inner[p], earlier[p] = d.subset(core), gather(d.weight, core)
		outer[p] = dual{weight: inner[p].weight, residual: gather(d.residual, rest)}
	}
	if err := solveEach(ctx, cache, inner); err != nil {
		return err
	}
	if len(rest) > 0 {
		others, row := kernel.subset(rest), make([]float32, len(rest))
		if err := updateResiduals(ctx, func(c int) []float32 { return others.singleAt(cache.point(c), row) }, outer, earlier); err != nil {
			return err
		}
	}
	for p, d := range problems {
		for c, i := range core {
			d.weight[i], d.residual[i] = inner[p].weight[c], inner[p].residual[c]
		}
		for r, i := range rest {
			d.residual[i] = outer[p].residual[r]
		}
	}
	return nil
}
