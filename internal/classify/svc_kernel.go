package classify

import (
	"math"

	"github.com/tphakala/simd/f64"
)

// rbfKernel evaluates exp(−gamma·|x−p|²) for a fixed set of points p.
type rbfKernel struct {
	points       []float64
	count, width int
	gamma        float64
	// offsets holds, by feature, each point less the first. A feature in which x equals that one then costs nothing.
	offsets [][]float64
	norms   []float64 // of the offsets, squared
	values  []float64
}

func newRBFKernel(points []float64, width int, gamma float64) *rbfKernel {
	n := len(points) / width
	k := &rbfKernel{points, n, width, gamma, nil, make([]float64, n), make([]float64, n)}
	for j := range width {
		feature := make([]float64, n)
		for i := range feature {
			feature[i] = points[i*width+j] - points[j]
		}
		k.offsets = append(k.offsets, feature)
		f64.MulAdd(k.norms, feature, feature)
	}
	return k
}

func (k *rbfKernel) point(i int) []float64 { return k.points[i*k.width:][:k.width] }

func (k *rbfKernel) subset(points []int) *rbfKernel {
	return newRBFKernel(gatherRows(k.points, k.width, points), k.width, k.gamma)
}

// distances returns each point's squared distance from x, times a factor. It is valid until the next call.
func (k *rbfKernel) distances(x []float64, factor float64) []float64 {
	if k.count == 0 {
		return nil
	}
	f64.Affine(k.values, k.norms, factor, factor*squaredDistance(x, k.point(0)))
	for j, feature := range k.offsets {
		if offset := x[j] - k.points[j]; offset != 0 {
			f64.AddScaled(k.values, -2*factor*offset, feature)
		}
	}
	return k.values
}

const expSteps = 256

// expTable holds the powers of one half from 0 to 1.
var expTable = func() (table [expSteps]float64) {
	for i := range table {
		table[i] = math.Exp2(-float64(i) / expSteps)
	}
	return table
}()

// at returns the kernel of x with every point, valid until the next call. A table and a quadratic give the
// exponential to 1e-8, and a stored model's scores rest on just these digits. Values stop falling at 2⁻¹⁰⁰, as subnormal numbers are slow.
func (k *rbfKernel) at(x []float64) []float64 {
	const step, last = math.Ln2 / expSteps, 100 * expSteps
	values := k.distances(x, k.gamma/step)
	for i, v := range values {
		t := math.Abs(v)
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

// singleAt is at for fitting: it fills row in single precision, and returns it.
// The vector exponential is precise only near 0, so it takes a root.
func (k *rbfKernel) singleAt(x []float64, row []float32) []float32 {
	const squarings, root = 4, 1 << 4
	values := k.distances(x, -k.gamma/root)
	f64.Clamp(values, values, -64/root, 0)
	f64.ExpInPlace(values)
	for range squarings {
		f64.Mul(values, values, values)
	}
	return narrowed(row, values)
}

//go:noinline
func narrowed(into []float32, values []float64) []float32 {
	into = into[:len(values)]
	for j, v := range values {
		into[j] = float32(v)
	}
	return into
}

// kernelCache keeps the latest rows that it computed of a kernel matrix.
type kernelCache struct {
	*rbfKernel
	rows [][]float32 // by point, or nil
	// kept lists the points that have rows, oldest first.
	kept     []int
	capacity int
	memory   arena
}

func newKernelCache(kernel *rbfKernel, entries int) *kernelCache {
	return &kernelCache{rbfKernel: kernel, rows: make([][]float32, kernel.count), capacity: max(entries/kernel.count, 1)}
}

// row returns a row of the matrix, valid until the next call.
func (c *kernelCache) row(i int) []float32 {
	if c.rows[i] == nil {
		c.rows[i] = c.singleAt(c.point(i), c.room())
		c.kept = append(c.kept, i)
	}
	return c.rows[i]
}

func (c *kernelCache) room() (row []float32) {
	if len(c.kept) < c.capacity {
		return c.memory.take(c.count)
	}
	row, c.rows[c.kept[0]], c.kept = c.rows[c.kept[0]], nil, c.kept[1:]
	return row
}

// release ends the cache's use.
func (c *kernelCache) release() {
	c.rows = nil
	c.memory.release()
}

//go:noinline
func subtractRow(from []float64, weight float64, row []float32) {
	from = from[:len(row)]
	for j, v := range row {
		from[j] -= weight * float64(v)
	}
}
