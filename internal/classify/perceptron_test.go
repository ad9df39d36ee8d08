package classify

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"credence/internal/halt"
	"credence/internal/seed"
)

func TestGradientEqualsFiniteDifferences(t *testing.T) {
	random := seed.Rand(1)
	for _, widths := range [][]int{{4, 3, 1}, {4, 5, 2, 1}, {4, 6, 4, 3, 1}} {
		training := randomSample(random, batchRows+89).training(t)
		batches := labelledBatches(fitStandardiser(training.Table, training.Rows), training, training.Rows)
		net, weights := newNetwork(widths), glorotWeights(widths, random)
		got := make([]float64, len(weights))
		loss := func(at []float64) float64 { return net.loss(halt.Never, batches, at, got) }
		want := fd.Gradient(nil, loss, weights, &fd.Settings{Formula: fd.Central, Step: 1e-4})
		loss(weights)
		for i := range got {
			if math.Abs(got[i]-want[i]) > 2e-3 {
				t.Errorf("%v, weight %d: got %g, want %g", widths, i, got[i], want[i])
			}
		}
	}
}

// With layers of one unit, many starts are dead.
func TestDeadNetworksAreRestarted(t *testing.T) {
	c := Named("mlp")
	training := randomSample(seed.Rand(1), 200).training(t)
	for netSeed := range uint64(40) {
		model, err := c.Fit(t.Context(), training, Settings{Layers: []int{1, 1}}, netSeed)
		if err != nil {
			t.Fatal(err)
		}
		if got := predict(t, model, training.Table, training.Rows); slices.Max(got)-slices.Min(got) < 0.1 {
			t.Errorf("seed %d: every score is about %g", netSeed, got[0])
		}
	}
}

// The larger table is learned from a sample at first.
func TestPerceptronLearnsWhatNoLineSeparates(t *testing.T) {
	c := Named("mlp")
	for _, rows := range []int{600, 20_000} {
		s := randomSample(seed.Rand(1), rows)
		for row := range s.attack {
			s.attack[row] = (s.columns[2][row] > 0.25) != (s.columns[3][row] > 0.25)
		}
		training := s.training(t)
		model := fit(t, c, training, Settings{Layers: []int{12}})
		if got := accuracy(predict(t, model, training.Table, training.Rows), s.attack); got < 0.95 {
			t.Errorf("%d rows: the accuracy is %g", rows, got)
		}
	}
}
