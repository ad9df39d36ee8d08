package classify

import (
	"sync"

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

// at returns the kernel of x with every point, valid until the next call. The quick exponential is precise only
// near 0, so it takes a root, whose power is then right to 1e-8. Values stop falling at e⁻⁶⁴, as subnormal numbers are slow.
func (k *rbfKernel) at(x []float64) []float64 {
	const squarings, root = 5, 1 << 5
	if k.count == 0 {
		return nil
	}
	values, rate := k.values, -k.gamma/root
	f64.Affine(values, k.norms, rate, rate*squaredDistance(x, k.point(0)))
	for j, feature := range k.offsets {
		if offset := x[j] - k.points[j]; offset != 0 {
			f64.AddScaled(values, -2*rate*offset, feature)
		}
	}
	f64.Clamp(values, values, -64/root, 0)
	f64.ExpInPlace(values)
	for range squarings {
		f64.Mul(values, values, values)
	}
	return values
}

// singleAt fills row with the kernel of x in single precision, and returns it.
func (k *rbfKernel) singleAt(x []float64, row []float32) []float32 {
	row = row[:k.count]
	for j, v := range k.at(x)[:len(row)] {
		row[j] = float32(v)
	}
	return row
}

// kernelCache keeps the latest rows that it computed of a kernel matrix.
type kernelCache struct {
	*rbfKernel
	rows [][]float32 // by point, or nil
	// kept lists the points that have rows, oldest first.
	kept     []int
	capacity int
	slabs    []*slab
	free     []float32
}

// A slab is reused, since collecting a cache takes a fifth as long as a fit.
type slab [1 << 18]float32

var slabs = sync.Pool{New: func() any { return new(slab) }}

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
	const aligned = 16 // entries, for vector instructions
	size := (c.count + aligned - 1) / aligned * aligned
	switch {
	case len(c.kept) == c.capacity:
		row, c.rows[c.kept[0]], c.kept = c.rows[c.kept[0]], nil, c.kept[1:]
		return row
	case size > len(slab{})/8:
		return make([]float32, size)
	case size > len(c.free):
		c.slabs = append(c.slabs, slabs.Get().(*slab))
		c.free = c.slabs[len(c.slabs)-1][:]
	}
	row, c.free = c.free[:size], c.free[size:]
	return row
}

// release ends the cache's use.
func (c *kernelCache) release() {
	for _, s := range c.slabs {
		slabs.Put(s)
	}
	c.rows, c.slabs = nil, nil
}

func subtractRow(from []float64, weight float64, row []float32) {
	from = from[:len(row)]
	for j, v := range row {
		from[j] -= weight * float64(v)
	}
}
