package classify

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

// SVC is a support vector classifier with a Gaussian kernel. A sigmoid, fitted
// to cross-validated margins, turns its margin into a probability.
type SVC struct {
	Standardiser Standardiser `json:"standardiser"`
	Gamma        float64      `json:"gamma"`
	// Vectors holds the standardised support vectors, one after another.
	Vectors []float64 `json:"vectors"`
	Weights []float64 `json:"weights"`
	Bias    float64   `json:"bias"`
	Sigmoid Sigmoid   `json:"sigmoid"`
}

const plattFolds = 5

// Predict implements Model.
func (m SVC) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	scores, err := m.margins(ctx, table, rows)
	for i, margin := range scores {
		scores[i] = m.Sigmoid.at(margin)
	}
	return scores, err
}

func (m SVC) margins(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	width := len(m.Standardiser.Mean)
	points, pointOf := mergeEqualRows(m.Standardiser.apply(table, rows), width)
	kernel, margins := newRBFKernel(m.Vectors, width, m.Gamma), make([]float64, len(points)/width)
	for i := 0; i < len(margins) && ctx.Err() == nil; i++ {
		margins[i] = m.Bias + floats.Dot(m.Weights, kernel.at(points[i*width:][:width]))
	}
	return lists.At(margins, pointOf), ctx.Err()
}

func fitSVC(ctx context.Context, training Training, settings Settings, svcSeed uint64) Model {
	// Standardised, scikit-learn's 1/(features·variance) is one over the features that vary.
	m := SVC{
		Standardiser: fitStandardiser(training.Table, training.Rows),
		Gamma:        cmp.Or(settings.Gamma, 1/float64(max(len(varyingColumns(training)), 1))),
	}
	width := len(m.Standardiser.Mean)
	points, pointOf := mergeEqualRows(m.Standardiser.apply(training.Table, training.Rows), width)
	attack := lists.At(training.Attack, training.Rows)
	examples := mergeExamples(pointOf, attack)
	kernel := newRBFKernel(gatherRows(points, width, examples.point), width, m.Gamma)

	cost, foldOf := cmp.Or(settings.C, defaults.C), seed.Rand(svcSeed, "platt").Perm(len(attack))
	whole, folds := examples.dual(cost, func(int) bool { return true }), make([]dual, plattFolds)
	for f := range folds {
		folds[f] = examples.dual(cost, func(row int) bool { return foldOf[row]%plattFolds != f })
	}
	solveWithFolds(halt.On(ctx), kernel, whole, folds, cacheEntries)
	m.Bias = whole.bias()
	for i, w := range whole.weight {
		if w != 0 {
			m.Weights, m.Vectors = append(m.Weights, w), append(m.Vectors, kernel.point(i)...)
		}
	}
	var heldOut []marginVotes
	for f, fold := range folds {
		bias, rows := fold.bias(), make([]int, len(examples.point))
		for row, i := range examples.ofRow {
			if foldOf[row]%plattFolds == f {
				rows[i]++
			}
		}
		for i, n := range rows {
			if class := examples.class[i]; n > 0 {
				heldOut = append(heldOut, marginVotes{class - fold.residual[i] + bias, Votes{n, n * int(class+1) / 2}})
			}
		}
	}
	m.Sigmoid = fitSigmoid(heldOut)
	return m
}

// svcExamples are the distinct pairs of a point and a class. Equal rows act as
// one example with a higher cost, which leaves the optimum as it is.
type svcExamples struct {
	point []int
	class []float64 // 1 for an attack, else −1
	ofRow []int
}

func mergeExamples(pointOf []int, attack []bool) svcExamples {
	e := svcExamples{ofRow: make([]int, len(pointOf))}
	known := make([][2]int, len(pointOf)) // an example's index plus one, by point and class
	for row, point := range pointOf {
		index, class := &known[point][0], -1.0
		if attack[row] {
			index, class = &known[point][1], 1
		}
		if *index == 0 {
			e.point, e.class = append(e.point, point), append(e.class, class)
			*index = len(e.point)
		}
		e.ofRow[row] = *index - 1
	}
	return e
}

// dual returns the unsolved problem of learning from some of the rows.
func (e svcExamples) dual(cost float64, learns func(row int) bool) dual {
	n := len(e.point)
	d := dual{make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)}
	copy(d.residual, e.class)
	for row, i := range e.ofRow {
		switch {
		case !learns(row):
		case e.class[i] > 0:
			d.high[i] += cost
		default:
			d.low[i] -= cost
		}
	}
	return d
}
