package classify

import (
	"math"

	"credence/internal/halt"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

// rbfKernel evaluates exp(−gamma·|x−p|²) for a fixed set of points p.
type rbfKernel struct {
	points blas64.General
	gamma  float64
	norms  []float64 // squared
	values []float64
}

func newRBFKernel(points []float64, width int, gamma float64) *rbfKernel {
	n := len(points) / width
	k := &rbfKernel{blas64.General{Rows: n, Cols: width, Stride: width, Data: points}, gamma, make([]float64, n), make([]float64, n)}
	for i := range k.norms {
		k.norms[i] = floats.Dot(k.point(i), k.point(i))
	}
	return k
}

func (k *rbfKernel) point(i int) []float64 { return k.points.Data[i*k.points.Cols:][:k.points.Cols] }

func (k *rbfKernel) subset(points []int) *rbfKernel {
	return newRBFKernel(gatherRows(k.points.Data, k.points.Cols, points), k.points.Cols, k.gamma)
}

const expSteps = 256

// expTable holds the powers of one half from 0 to 1.
var expTable = func() (table [expSteps]float64) {
	for i := range table {
		table[i] = math.Exp2(-float64(i) / expSteps)
	}
	return table
}()

// at returns the kernel of x with every point, valid until the next call. A
// table and a quadratic give the exponential to 1e-8, several times faster than
// math.Exp. Values stop falling at 2⁻¹⁰⁰, because subnormal numbers are slow.
func (k *rbfKernel) at(x []float64) []float64 {
	const step, last = math.Ln2 / expSteps, 100 * expSteps
	values, norm, steps := k.values, floats.Dot(x, x), min(k.gamma/step, math.MaxFloat64)
	copy(values, k.norms)
	blas64.Gemv(blas.NoTrans, -2, k.points, blas64.Vector{N: len(x), Inc: 1, Data: x}, 1, blas64.Vector{N: len(values), Inc: 1, Data: values})
	for i, v := range values {
		t := math.Abs(v+norm) * steps
		if t > last {
			t = last
		}
		whole := int(t)
		rest := t - float64(whole)
		power := math.Float64frombits(math.Float64bits(expTable[uint(whole)%expSteps]) - uint64(whole)/expSteps<<52)
		values[i] = power * (1 + rest*(rest*(step*step/2)-step))
	}
	return values
}

// singleAt fills row with the kernel of x in single precision, and returns it.
func (k *rbfKernel) singleAt(x []float64, row []float32) []float32 {
	for j, v := range k.at(x) {
		row[j] = float32(v)
	}
	return row
}

// kernelCache keeps the most recently used rows of a kernel matrix.
type kernelCache struct {
	*rbfKernel
	rows     *simplelru.LRU[int, []float32]
	capacity int
}

func newKernelCache(kernel *rbfKernel, entries int) *kernelCache {
	capacity := max(entries/kernel.points.Rows, 1)
	return &kernelCache{kernel, halt.Must(simplelru.NewLRU[int, []float32](capacity, nil)), capacity}
}

// row returns a row of the matrix, valid until the next call.
func (c *kernelCache) row(i int) []float32 {
	row, cached := c.rows.Get(i)
	if cached {
		return row
	}
	if c.rows.Len() == c.capacity {
		_, row, _ = c.rows.RemoveOldest()
	} else {
		row = make([]float32, c.points.Rows)
	}
	c.rows.Add(i, c.singleAt(c.point(i), row))
	return row
}

func subtractRow(from []float64, weight float64, row []float32) {
	from = from[:len(row)]
	for j, v := range row {
		from[j] -= weight * float64(v)
	}
}
