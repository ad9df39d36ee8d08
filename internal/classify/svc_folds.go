package classify

import (
	"math"
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"

	"gonum.org/v1/gonum/floats"
)

// solveWithFolds solves the whole problem, and the folds, which differ from it
// only in their limits. The folds start from the whole problem's solution and
// share its cache of the given number of entries. That saves time alone: each
// still ends at its own optimum.
func solveWithFolds(stop halt.Signal, kernel *rbfKernel, whole dual, folds []dual, entries int) {
	solver := newChunkSolver(kernel, entries)
	cache := solver.cache
	defer cache.release()
	fits, tolerance := cache.capacity >= len(whole.weight), svcTolerance
	if !fits {
		tolerance = 0.3 // enough to tell which points matter
	}
	whole.solve(stop, solver, tolerance)
	for _, fold := range folds {
		fold.startFrom(whole)
	}
	updateResiduals(stop, cache.row, folds, slices.Repeat([][]float64{whole.weight}, len(folds)))
	if !fits {
		cache.release()
		solveShrunk(stop, kernel, append([]dual{whole}, folds...), entries)
		return
	}
	for _, fold := range folds {
		fold.solve(stop, solver, svcTolerance)
	}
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
func updateResiduals(stop halt.Signal, rowOf func(int) []float32, problems []dual, earlier [][]float64) {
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
		stop.Check()
	}
}

// solveShrunk solves problems whose kernel matrix exceeds the cache. It works
// on the points near the first problem's margin, whose rows are short, and adds
// every other point that then proves not to be optimal.
func solveShrunk(stop halt.Signal, kernel *rbfKernel, problems []dual, entries int) {
	all, inCore := FirstRows(kernel.count), make([]bool, kernel.count)
	problems[0].markNearMargin(inCore, 0.3)
	for optimal := false; !optimal; {
		core, rest := lists.Where(all, func(i int) bool { return inCore[i] }), lists.Where(all, func(i int) bool { return !inCore[i] })
		solveCore(stop, kernel, problems, core, rest, entries)
		optimal = true
		for _, d := range problems {
			if top, bottom := d.extremes(); top-bottom >= svcTolerance {
				optimal = !d.markNearMargin(inCore, 0.05) && optimal
			}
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
func solveCore(stop halt.Signal, kernel *rbfKernel, problems []dual, core, rest []int, entries int) {
	solver := newChunkSolver(kernel.subset(core), entries)
	defer solver.cache.release()
	inner, outer, earlier := make([]dual, len(problems)), make([]dual, len(problems)), make([][]float64, len(problems))
	for p, d := range problems {
		inner[p], earlier[p] = d.subset(core), lists.At(d.weight, core)
		outer[p] = dual{weight: inner[p].weight, residual: lists.At(d.residual, rest)}
		inner[p].solve(stop, solver, svcTolerance)
	}
	if len(rest) > 0 {
		others, row := kernel.subset(rest), make([]float32, len(rest))
		updateResiduals(stop, func(c int) []float32 { return others.singleAt(solver.cache.point(c), row) }, outer, earlier)
	}
	for p, d := range problems {
		for c, i := range core {
			d.weight[i], d.residual[i] = inner[p].weight[c], inner[p].residual[c]
		}
		for r, i := range rest {
			d.residual[i] = outer[p].residual[r]
		}
	}
}
