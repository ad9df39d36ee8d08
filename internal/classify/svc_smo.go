package classify

import (
	"math"
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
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

// extremes returns the largest residual of a weight that can rise, and the
// least of one that can fall. At the optimum the first is not above the second.
func (d dual) extremes() (top, bottom float64) {
	top, bottom = math.Inf(-1), math.Inf(1)
	for i, r := range d.residual {
		if r > top && d.weight[i] < d.high[i] {
			top = r
		}
		if r < bottom && d.weight[i] > d.low[i] {
			bottom = r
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
func (d dual) solve(stop halt.Signal, cache *kernelCache, tolerance float64) {
	var points []int
	size := min(chunkPoints, cache.points.Rows)
	solver := &chunkSolver{cache: cache, matrix: make([]float64, size*size)}
	order, keys := FirstRows(len(d.weight)), make([]float64, len(d.weight))
	shift := blas32.Vector{N: len(order), Inc: 1, Data: make([]float32, len(order))} // of the margins, by one chunk
	for {
		top, bottom := d.extremes()
		if top-bottom < tolerance {
			return
		}
		points = d.nextChunk(points, order, keys)
		chunk := d.subset(points)
		if len(points) == len(order) {
			top = bottom // nothing outside the chunk can undo its precision
		}
		solver.optimise(stop, chunk, points, max(tolerance, (top-bottom)/5))
		moved := points[:0]
		clear(shift.Data)
		for c, i := range points {
			if change := chunk.weight[c] - d.weight[i]; change != 0 {
				stop.Check()
				d.weight[i] = chunk.weight[c]
				blas32.Axpy(float32(change), blas32.Vector{N: shift.N, Inc: 1, Data: cache.row(i)}, shift)
				moved = append(moved, i)
			}
		}
		if len(moved) == 0 {
			return // the steps are below the weights' precision
		}
		subtractRow(d.residual, 1, shift.Data)
		points = moved
	}
}

// nextChunk returns the worst violators in either direction, with some of the
// points that moved last and are still free, which keeps chunks from undoing
// each other.
func (d dual) nextChunk(moved, order []int, keys []float64) []int {
	if len(order) <= chunkPoints {
		return FirstRows(len(order))
	}
	points := slices.DeleteFunc(moved, func(i int) bool { return d.weight[i] == d.low[i] || d.weight[i] == d.high[i] })
	points = points[:min(len(points), chunkPoints/2)]
	each := (chunkPoints - len(points)) / 2
	for _, side := range []struct {
		limit []float64
		sign  float64
	}{{d.high, -1}, {d.low, 1}} {
		movable := order[:0]
		for i, w := range d.weight {
			if w != side.limit[i] {
				movable, keys[i] = append(movable, i), side.sign*d.residual[i]
			}
		}
		moveSmallestFirst(movable, keys, each)
		points = append(points, movable[:min(each, len(movable))]...)
	}
	slices.Sort(points)
	return slices.Compact(points)
}

// chunkSolver is sequential minimal optimisation with the second-order choice
// of pairs of Fan, Chen and Lin (2005).
type chunkSolver struct {
	cache  *kernelCache
	matrix []float64
	filled [chunkPoints]bool
}

func (s *chunkSolver) row(points []int, c int) []float64 {
	row := s.matrix[c*len(points):][:len(points)]
	if !s.filled[c] {
		whole := s.cache.row(points[c])
		for j, i := range points {
			row[j] = float64(whole[i])
		}
		s.filled[c] = true
	}
	return row
}

func (s *chunkSolver) optimise(stop halt.Signal, d dual, points []int, tolerance float64) {
	clear(s.filled[:])
	n := len(points)
	weight, low, high, residual := d.weight[:n], d.low[:n], d.high[:n], d.residual[:n]
	for range 20 * chunkPoints {
		stop.Check()
		rising, top := -1, math.Inf(-1)
		for i, r := range residual {
			if r > top && weight[i] < high[i] {
				rising, top = i, r
			}
		}
		if rising < 0 {
			return
		}
		row := s.row(points, rising)
		falling, gain, gap, step := -1, 0.0, 0.0, 0.0
		for j, r := range residual {
			slope, curvature := top-r, math.Abs(2-2*row[j])+1e-12
			if (slope > gap || slope*math.Abs(slope) > gain*curvature) && weight[j] > low[j] {
				gap = max(gap, slope)
				if g := slope * slope / curvature; g > gain {
					falling, gain, step = j, g, slope/curvature
				}
			}
		}
		if gap < tolerance {
			return
		}
		roomUp, roomDown := high[rising]-weight[rising], weight[falling]-low[falling]
		step = min(step, roomUp, roomDown)
		weight[rising] = min(weight[rising]+step, high[rising])
		weight[falling] = max(weight[falling]-step, low[falling])
		if step == roomUp {
			weight[rising] = high[rising]
		}
		if step == roomDown {
			weight[falling] = low[falling]
		}
		floats.AddScaled(residual, -step, row)
		floats.AddScaled(residual, step, s.row(points, falling))
	}
}
