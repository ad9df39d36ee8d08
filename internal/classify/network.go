package classify

import (
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"

	"github.com/tphakala/simd/f32"
	"gonum.org/v1/gonum/blas/gonum"
)

// batchRows keeps a batch and its activations in the nearest caches.
const batchRows = 512

// dot is gonum's, as simd's adds in an order that depends on the processor's vector width.
func dot(a, b []float32) float64 {
	return float64(gonum.Implementation{}.Sdot(len(a), a, 1, b, 1))
}

// addRounded rounds each product before it adds. That is slower, but a stored model's scores rest on it.
func addRounded(sums []float32, weight float32, values []float32) {
	gonum.Implementation{}.Saxpy(min(len(sums), len(values)), weight, values, 1, sums, 1)
}

// batch is some standardised rows, stored feature by feature so that the long
// loops run over rows, however narrow the layers are.
type batch struct {
	rows int
	// features has nil for one that is 0 throughout, as a constant is.
	features [][]float32
	// signs is 1 for an attack and −1 for a normal row.
	signs []float32
}

func newBatch(s Standardiser, table *Table, rows []int) batch {
	scaled, width := s.apply(table, rows), len(s.Mean)
	b := batch{rows: len(rows), features: make([][]float32, width)}
	for j := range width {
		feature := make([]float32, len(rows))
		for i := range feature {
			feature[i] = float32(scaled[i*width+j])
		}
		if f32.MaxAbs(feature) != 0 {
			b.features[j] = feature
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
	scratch []float32
	// addScaled serves the forward pass.
	addScaled func(sums []float32, weight float32, values []float32)
}

type layer struct {
	inputs, units int
	// offset is the place of the layer's first weight.
	offset int
	// outputs and slopes are by unit and row. A slope is the loss's derivative by the output.
	outputs, slopes [][]float32
}

func newNetwork(widths []int) *network {
	net, offset := &network{ones: slices.Repeat([]float32{1}, batchRows), scratch: make([]float32, batchRows), addScaled: f32.AddScaled}, 0
	room := func(units int) [][]float32 {
		return slices.Collect(slices.Chunk(make([]float32, units*batchRows), batchRows))
	}
	for l, units := range widths[1:] {
		net.layers = append(net.layers, layer{widths[l], units, offset, room(units), room(units)})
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
	inputs := b.features
	for depth, l := range net.layers {
		for unit, sums := range l.outputs {
			weights, sums := net.weights[l.offset+unit*(l.inputs+1):], sums[:b.rows]
			f32.Scale(sums, net.ones, weights[l.inputs])
			for j, input := range inputs {
				net.addScaled(sums, weights[j], input)
			}
			if depth < len(net.layers)-1 {
				f32.ReLUInPlace(sums)
			}
		}
		inputs = l.outputs
	}
	return inputs[0][:b.rows]
}

// backward adds to gradient what follows from the last layer's slopes. It uses up the outputs.
func (net *network) backward(b batch, gradient []float64) {
	for depth, l := range slices.Backward(net.layers) {
		inputs, inputSlopes := b.features, [][]float32(nil)
		if depth > 0 {
			inputs, inputSlopes = net.layers[depth-1].outputs, net.layers[depth-1].slopes
		}
		for _, slopes := range inputSlopes {
			clear(slopes[:b.rows])
		}
		for unit, slopes := range l.slopes {
			first, slopes := l.offset+unit*(l.inputs+1), slopes[:b.rows]
			if f32.MaxAbs(slopes) == 0 {
				continue
			}
			gradient[first+l.inputs] += dot(slopes, net.ones)
			for j, input := range inputs {
				if input != nil {
					gradient[first+j] += dot(slopes, input)
				}
			}
			for j, below := range inputSlopes {
				f32.AddScaled(below, net.weights[first+j], slopes)
			}
		}
		for j, slopes := range inputSlopes {
			// A rectifier's derivative is 1 where its output is positive, and else 0.
			gates := inputs[j][:b.rows]
			f32.ClampScale(gates, gates, 0, 0x1p-100, 0x1p100)
			f32.Mul(slopes, slopes, gates)
		}
	}
}

// loss returns the mean penalised log loss, and sets gradient to its derivatives.
func (net *network) loss(stop halt.Signal, batches []batch, weights, gradient []float64) float64 {
	net.load(weights)
	clear(gradient)
	sum, rows := 0.0, 0.0
	for _, b := range batches {
		stop.Check()
		sum += net.logLoss(net.forward(b), b.signs)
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

// logLoss returns a batch's summed loss, and sets each row's slope. It uses up the log odds.
func (net *network) logLoss(logOdds, signs []float32) float64 {
	const settled = 30 // a margin beyond which the odds of the other class are negligible
	errs, terms, slopes := logOdds, net.scratch[:len(signs)], net.layers[len(net.layers)-1].slopes[0][:len(signs)]
	f32.Mul(errs, errs, signs)
	f32.Neg(errs, errs) // the log odds of the wrong class
	f32.Clamp(terms, errs, -settled, settled)
	f32.Sigmoid(slopes, terms)
	f32.Mul(slopes, slopes, signs)
	f32.Neg(slopes, slopes)
	// log(1 + eˣ) is max(x, 0) + log(1 + e^−|x|), which cannot overflow.
	f32.Abs(terms, terms)
	f32.Neg(terms, terms)
	f32.ExpInPlace(terms)
	f32.AddScalar(terms, terms, 1)
	f32.LogInPlace(terms)
	f32.ReLUInPlace(errs)
	return dot(terms, net.ones) + dot(errs, net.ones)
}
