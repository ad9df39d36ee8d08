package classify

import (
	"math"
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"

	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/f64"
)

const (
	svcTolerance = 1e-3    // on the optimality gap, as in libsvm
	cacheEntries = 1 << 26 // 256 MB of kernel values
	chunkPoints  = 256     // optimised at a time
)

// dual is the dual problem of a support vector machine. Each weight is signed
// by its point's class and lies between low and high, and the weights sum to 0.
// A residual is the point's class, ±1, less its margin without the bias.
type dual struct {
	weight, low, high, residual []float64
}

func (d dual) subset(points []int) dual {
	return dual{lists.At(d.weight, points), lists.At(d.low, points), lists.At(d.high, points), lists.At(d.residual, points)}
}

// floorOf rules out a weight that has no room, without an unpredictable branch.
var floorOf = [2]float64{math.Inf(-1), 0}

// extremes returns the largest residual of a weight that can rise, and the
// least of one that can fall. At the optimum the first is not above the second.
func (d dual) extremes() (top, bottom float64) {
	top, bottom = math.Inf(-1), math.Inf(1)
	n := len(d.residual)
	weight, low, high := d.weight[:n], d.low[:n], d.high[:n]
	for i, r := range d.residual {
		if rising := r + floorOf[exceeds(high[i], weight[i])]; rising > top {
			top = rising
		}
		if falling := r - floorOf[exceeds(weight[i], low[i])]; falling < bottom {
			bottom = falling
		}
	}
	return top, bottom
}

// bias is the middle of the optimal range. With one class it is that class.
func (d dual) bias() float64 {
	top, bottom := d.extremes()
	switch {
	case math.IsInf(top, 0) && math.IsInf(bottom, 0):
		return 0
	case math.IsInf(top, 0):
		return bottom
	case math.IsInf(bottom, 0):
		return top
	}
	return (top + bottom) / 2
}

// violation tells how far a point is from optimal, given the bias. It is
// negative for a weight that is rightly held at a limit.
func (d dual) violation(i int, bias float64) float64 {
	violation := math.Inf(-1)
	if d.weight[i] < d.high[i] {
		violation = d.residual[i] - bias
	}
	if d.weight[i] > d.low[i] {
		violation = max(violation, bias-d.residual[i])
	}
	return violation
}

// solve optimises one chunk of points after another, so that a step of SMO
// costs the size of the chunk and not that of the problem.
func (d dual) solve(stop halt.Signal, solver *chunkSolver, tolerance float64) {
	var points []int
	cache := solver.cache
	order, keys := FirstRows(len(d.weight)), make([]float64, len(d.weight))
	shift := make([]float32, len(order)) // of the margins, by one chunk
	for {
		top, bottom := d.extremes()
		if top-bottom < tolerance {
			return
		}
		points = d.nextChunk(points, order, keys, top, bottom)
		chunk := d.subset(points)
		if len(points) == len(order) {
			top = bottom // nothing outside the chunk can undo its precision
		}
		solver.optimise(stop, chunk, points, max(tolerance, (top-bottom)/5))
		moved := points[:0]
		clear(shift)
		for c, i := range points {
			if change := chunk.weight[c] - d.weight[i]; change != 0 {
				stop.Check()
				d.weight[i] = chunk.weight[c]
				f32.AddScaled(shift, float32(change), cache.row(i))
				moved = append(moved, i)
			}
		}
		if len(moved) == 0 {
			return // the steps are below the weights' precision
		}
		subtractRow(d.residual, 1, shift)
		points = moved
	}
}

// nextChunk returns the worst violators in either direction, with some of the
// points that moved last and are still free, which keeps chunks from undoing
// each other.
func (d dual) nextChunk(moved, order []int, keys []float64, top, bottom float64) []int {
	if len(order) <= chunkPoints {
		return FirstRows(len(order))
	}
	points := slices.DeleteFunc(moved, func(i int) bool { return d.weight[i] == d.low[i] || d.weight[i] == d.high[i] })
	points = points[:min(len(points), chunkPoints/2)]
	each := (chunkPoints - len(points)) / 2
	for _, side := range []struct {
		limit []float64
		// Only a key below the bound violates.
		sign, bound float64
	}{{d.high, -1, -bottom}, {d.low, 1, top}} {
		movable := 0
		for i, w := range d.weight {
			keys[i] = side.sign * d.residual[i]
			order[movable] = i
			movable += exceeds(side.bound, keys[i]) & exceeds(math.Abs(w-side.limit[i]), 0) // a branch would be unpredictable
		}
		moveSmallestFirst(order[:movable], keys, each)
		points = append(points, order[:min(each, movable)]...)
	}
	// Marks put them in order, and drop repeats, sooner than sorting does.
	clear(order)
	for _, i := range points {
		order[i] = 1
	}
	chosen := 0
	for i, mark := range order {
		order[chosen] = i
		chosen += mark
	}
	return append(points[:0], order[:chosen]...)
}

// chunkSolver is sequential minimal optimisation with the second-order choice
// of pairs of Fan, Chen and Lin (2005).
type chunkSolver struct {
	cache  *kernelCache
	matrix []float64
	filled [chunkPoints]bool
	// A floor is −∞ for a weight that cannot rise, a ceiling ∞ for one that cannot fall, and the others are 0.
	floors, ceilings, scratch []float64
}

// newChunkSolver serves all the problems of a kernel, and caches a number of its entries.
func newChunkSolver(kernel *rbfKernel, entries int) *chunkSolver {
	size := min(chunkPoints, kernel.count)
	vector := func(n int) []float64 { return make([]float64, n) }
	return &chunkSolver{
		cache: newKernelCache(kernel, entries), matrix: vector(size * size),
		floors: vector(size), ceilings: vector(size), scratch: vector(size),
	}
}

// curvatures returns the objective's second derivative along each pair with a point.
func (s *chunkSolver) curvatures(points []int, c int) []float64 {
	row := s.matrix[c*len(s.scratch):][:len(points)]
	if !s.filled[c] {
		pick(row, s.cache.row(points[c]), points)
		f64.Affine(row, row, -2, 2+1e-12)
		s.filled[c] = true
	}
	return row
}

//go:noinline
func pick(into []float64, row []float32, points []int) {
	for j, i := range points[:len(into)] {
		into[j] = float64(row[i])
	}
}

func (s *chunkSolver) set(d *dual, i int, weight float64) {
	d.weight[i] = weight
	s.floors[i] = floorOf[exceeds(d.high[i], weight)]
	s.ceilings[i] = -floorOf[exceeds(weight, d.low[i])]
}

func (s *chunkSolver) optimise(stop halt.Signal, d dual, points []int, tolerance float64) {
	clear(s.filled[:])
	for i, w := range d.weight {
		s.set(&d, i, w)
	}
	scratch := s.scratch[:len(points)]
	for range 20 * chunkPoints {
		stop.Check()
		f64.Add(scratch, d.residual, s.floors)
		top := f64.Max(scratch)
		rising := slices.Index(scratch, top)
		f64.Add(scratch, d.residual, s.ceilings)
		if gap := top - f64.Min(scratch); gap < tolerance {
			return
		}
		curvatures := s.curvatures(points, rising)
		// The gain of a pair is its slope squared over its curvature.
		f64.Clamp(scratch, scratch, math.Inf(-1), top)
		f64.AddScalar(scratch, scratch, -top)
		f64.Mul(scratch, scratch, scratch)
		f64.Div(scratch, scratch, curvatures)
		falling := slices.Index(scratch, f64.Max(scratch))
		roomUp, roomDown := d.high[rising]-d.weight[rising], d.weight[falling]-d.low[falling]
		step := min((top-d.residual[falling])/curvatures[falling], roomUp, roomDown)
		raised, lowered := d.high[rising], d.low[falling]
		if step < roomUp {
			raised = min(d.weight[rising]+step, raised)
		}
		if step < roomDown {
			lowered = max(d.weight[falling]-step, lowered)
		}
		s.set(&d, rising, raised)
		s.set(&d, falling, lowered)
		f64.AddScaled(d.residual, step/2, curvatures)
		f64.AddScaled(d.residual, -step/2, s.curvatures(points, falling))
	}
}
