package classify

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/optimize"

	"credence/internal/halt"
	"credence/internal/seed"
)

// Perceptron is a fitted network of rectified linear units with one logistic output.
type Perceptron struct {
	Standardiser Standardiser `json:"standardiser"`
	// Widths counts the features, the units of each hidden layer, and the output.
	Widths []int `json:"widths"`
	// Weights holds, layer by layer and unit by unit, the weight of each input
	// and then the bias.
	Weights []float64 `json:"weights"`
}

// The settings of scikit-learn's MLPClassifier and of the L-BFGS behind it.
const (
	weightPenalty     = 1e-4
	gradientTolerance = 1e-4
	lossTolerance     = 2.2e-9
	lbfgsMemory       = 10
)

const (
	// A narrow layer can be inactive for every row, and then no gradient revives
	// it. A network counts as dead if it saves less than leastGain of the loss
	// of a constant answer, and is started afresh, mostStarts times in all.
	leastGain  = 1e-3
	mostStarts = 8
	// evaluationsPerIteration bounds line searches that stall on a kink.
	evaluationsPerIteration = 3
)

// Far from a minimum, a sample points the same way as all rows. So earlyShare of
// the iterations see one row in sampleOneIn, provided that this leaves
// rowsPerWeight of the rarer class for each weight.
const (
	earlyShare    = 0.85
	sampleOneIn   = 8
	rowsPerWeight = 10
)

// Predict returns the network's output.
func (p Perceptron) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	net := newNetwork(p.Widths)
	net.addScaled = addRounded
	net.load(p.Weights)
	logOdds := make([]float64, 0, len(rows))
	for part := range slices.Chunk(rows, batchRows) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, z := range net.forward(newBatch(p.Standardiser, table, part)) {
			logOdds = append(logOdds, float64(z))
		}
	}
	return probabilities(logOdds, 0), nil
}

// fitPerceptron minimises the log loss, with a penalty on squared weights, by L-BFGS.
func fitPerceptron(ctx context.Context, training Training, settings Settings, netSeed uint64) Model {
	layers := settings.Layers
	if len(layers) == 0 {
		layers = defaults.Layers
	}
	p := Perceptron{
		Standardiser: fitStandardiser(training.Table, training.Rows),
		Widths:       slices.Concat([]int{len(training.Table.columns)}, layers, []int{1}),
	}
	net := newNetwork(p.Widths)
	normals, attacks := rowsByClass(training)
	// The best constant answer is the model to beat.
	p.Weights = make([]float64, len(net.weights))
	p.Weights[len(p.Weights)-1] = priorLogOdds(len(normals), len(attacks))
	if len(normals) == 0 || len(attacks) == 0 {
		return p
	}
	random := seed.Rand(netSeed, "perceptron")
	all := labelledBatches(p.Standardiser, training, training.Rows)
	stages := []stage{{all, cmp.Or(settings.Iterations, defaults.Iterations)}}
	if min(len(normals), len(attacks)) >= sampleOneIn*rowsPerWeight*len(p.Weights) {
		sample := slices.DeleteFunc(slices.Clone(training.Rows), func(int) bool { return random.IntN(sampleOneIn) > 0 })
		early := int(earlyShare * float64(stages[0].iterations))
		stages = []stage{{labelledBatches(p.Standardiser, training, sample), early}, {all, stages[0].iterations - early}}
	}
	constantLoss := net.loss(halt.On(ctx), all, p.Weights, make([]float64, len(p.Weights)))
	least := constantLoss
	for start := 0; start < mostStarts && least > (1-leastGain)*constantLoss; start++ {
		weights, loss := glorotWeights(p.Widths, random), 0.0
		for _, s := range stages {
			weights, loss = s.descend(halt.On(ctx), net, weights)
		}
		if loss < least {
			p.Weights, least = weights, loss
		}
	}
	return p
}

// glorotWeights draws the uniform start of Glorot and Bengio (2010).
func glorotWeights(widths []int, random *rand.Rand) (weights []float64) {
	for l, units := range widths[1:] {
		bound := math.Sqrt(6 / float64(widths[l]+units))
		for range units * (widths[l] + 1) {
			weights = append(weights, bound*(2*random.Float64()-1))
		}
	}
	return weights
}

// stage is a run of L-BFGS on one set of rows.
type stage struct {
	batches    []batch
	iterations int
}

// descend returns the best weights that L-BFGS meets, and their loss. It drives
// the search itself, as gonum's Minimize hands each step between goroutines.
func (s stage) descend(stop halt.Signal, net *network, start []float64) (best []float64, least float64) {
	at := &optimize.Location{X: slices.Clone(start), Gradient: make([]float64, len(start))}
	at.F = net.loss(stop, s.batches, at.X, at.Gradient)
	best, least = slices.Clone(start), at.F
	search := optimize.LinesearchMethod{
		NextDirectioner: &optimize.LBFGS{Store: lbfgsMemory}, Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-3, StepTolerance: 0.1},
	}
	iterations, evaluations, before := s.iterations, evaluationsPerIteration*s.iterations+20, at.F
	// The loss has kinks, so a failed line search is an ordinary end.
	for step, err := search.Init(at); err == nil && iterations > 0 && evaluations > 0; step, err = search.Iterate(at) {
		if step == optimize.MajorIteration {
			if f64.MaxAbs(at.Gradient) < gradientTolerance || before-at.F <= lossTolerance {
				break
			}
			iterations, before = iterations-1, at.F
			continue
		}
		evaluations--
		if at.F = net.loss(stop, s.batches, at.X, at.Gradient); at.F < least {
			least = at.F
			copy(best, at.X)
		}
	}
	return best, least
}
