package classify

import (
	"context"
	"math"
	"slices"

	"credence/internal/lists"

	"gonum.org/v1/gonum/blas/gonum"
)

// batchRows keeps a batch and its activations in the nearest caches.
const batchRows = 512

// vectors has SIMD kernels, which in single precision do twice the work per step.
var vectors gonum.Implementation

// batch is some standardised rows, stored feature by feature so that the long
// loops run over rows, however narrow the layers are.
type batch struct {
	rows     int
	features []float32
	// signs is 1 for an attack and −1 for a normal row.
	signs []float32
}

func newBatch(s Standardiser, table *Table, rows []int) batch {
	scaled, width := s.apply(table, rows), len(s.Mean)
	b := batch{rows: len(rows), features: make([]float32, len(scaled))}
	for j := range width {
		for i := range rows {
			b.features[j*b.rows+i] = float32(scaled[i*width+j])
		}
	}
	return b
}

func labelledBatches(s Standardiser, training Training, rows []int) (batches []batch) {
	for part := range slices.Chunk(rows, batchRows) {
		b := newBatch(s, training.Table, part)
		b.signs = lists.Map(part, func(row int) float32 { return float32(2*training.class(row) - 1) })
		batches = append(batches, b)
	}
	return batches
}

// network is the working memory for passing batches through a Perceptron.
type network struct {
	weights []float32
	layers  []layer
	ones    []float32
}

type layer struct {
	inputs, units int
	// offset is the place of the layer's first weight.
	offset int
	// outputs and slopes are laid out as a batch's features. A slope is the
	// loss's derivative by the output.
	outputs, slopes []float32
}

func newNetwork(widths []int) *network {
	net, offset := &network{ones: slices.Repeat([]float32{1}, batchRows)}, 0
	for l, units := range widths[1:] {
		size := units * batchRows
		net.layers = append(net.layers, layer{widths[l], units, offset, make([]float32, size), make([]float32, size)})
		offset += units * (widths[l] + 1)
	}
	net.weights = make([]float32, offset)
	return net
}

func (net *network) load(weights []float64) {
	for i, w := range weights {
		net.weights[i] = float32(w)
	}
}

// forward returns each row's log odds, which the next pass overwrites.
func (net *network) forward(b batch) []float32 {
	n, inputs := b.rows, b.features
	for depth, l := range net.layers {
		for unit := range l.units {
			weights, sums := net.weights[l.offset+unit*(l.inputs+1):], l.outputs[unit*n:][:n]
			clear(sums)
			vectors.Saxpy(n, weights[l.inputs], net.ones, 1, sums, 1)
			for j, w := range weights[:l.inputs] {
				vectors.Saxpy(n, w, inputs[j*n:], 1, sums, 1)
			}
		}
		inputs = l.outputs[:l.units*n]
		if depth < len(net.layers)-1 {
			keepWherePositive(inputs, inputs)
		}
	}
	return inputs
}

// backward adds to gradient what follows from the last layer's slopes.
func (net *network) backward(b batch, gradient []float64) {
	n := b.rows
	for depth, l := range slices.Backward(net.layers) {
		inputs, inputSlopes := b.features, []float32(nil)
		if depth > 0 {
			inputs, inputSlopes = net.layers[depth-1].outputs, net.layers[depth-1].slopes[:l.inputs*n]
			clear(inputSlopes)
		}
		for unit := range l.units {
			first, slopes := l.offset+unit*(l.inputs+1), l.slopes[unit*n:]
			gradient[first+l.inputs] += float64(vectors.Sdot(n, slopes, 1, net.ones, 1))
			for j := range l.inputs {
				gradient[first+j] += float64(vectors.Sdot(n, slopes, 1, inputs[j*n:], 1))
				if depth > 0 {
					vectors.Saxpy(n, net.weights[first+j], slopes, 1, inputSlopes[j*n:], 1)
				}
			}
		}
		keepWherePositive(inputSlopes, inputs)
	}
}

// keepWherePositive zeroes each value whose gate is not positive. It masks bits,
// as a branch would be unpredictable.
func keepWherePositive(values, gates []float32) {
	for i, gate := range gates[:len(values)] {
		mask := uint32(-int64(int32(math.Float32bits(gate))) >> 63)
		values[i] = math.Float32frombits(math.Float32bits(values[i]) & mask)
	}
}

// loss returns the mean penalised log loss, and sets gradient to its derivatives.
// Both are void once ctx has ended: gonum calls it in a goroutine that cannot unwind.
func (net *network) loss(ctx context.Context, batches []batch, weights, gradient []float64) float64 {
	net.load(weights)
	clear(gradient)
	sum, rows := 0.0, 0.0
	for _, b := range batches {
		if ctx.Err() != nil {
			return math.Inf(1)
		}
		sum += logLoss(net.forward(b), b.signs, net.layers[len(net.layers)-1].slopes)
		net.backward(b, gradient)
		rows += float64(b.rows)
	}
	for _, l := range net.layers {
		for unit := range l.units {
			first := l.offset + unit*(l.inputs+1)
			for i := first; i < first+l.inputs; i++ {
				sum += weightPenalty / 2 * weights[i] * weights[i]
				gradient[i] += weightPenalty * weights[i]
			}
		}
	}
	for i := range gradient {
		gradient[i] /= rows
	}
	return sum / rows
}

// logLoss returns a batch's summed loss, and sets each row's slope. It takes one
// logarithm, of a product whose factors are at most 2.
func logLoss(logOdds, signs, slopes []float32) float64 {
	const settled = 30 // a margin beyond which the odds of the other class are negligible
	// Calls in the main loop would make it spill its registers.
	var odds [batchRows]float64
	for i, z := range logOdds {
		if size := math.Abs(float64(z)); size < settled {
			odds[i] = math.Exp(-size)
		}
	}
	linear, product := 0.0, 1.0
	for i, z := range logOdds {
		margin := float64(z * signs[i])
		linear += math.Abs(margin) - margin
		product *= 1 + odds[i]
		wrong := [2]float64{1, odds[i]}[exceeds(margin, 0)] / (1 + odds[i])
		slopes[i] = -signs[i] * float32(wrong)
	}
	return linear/2 + math.Log(product)
}
