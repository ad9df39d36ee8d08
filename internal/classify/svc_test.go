package classify

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"credence/internal/halt"
	"credence/internal/seed"
)

func TestSVCMatchesScikitLearn(t *testing.T) {
	svc := Named("svc")
	model := fit(t, svc, goldenSample(t, "train.csv").training(t), Settings{}).(SVC)
	test := goldenSample(t, "test.csv").training(t)
	names, expected := readGolden(t, "expected.csv")
	margins, err := model.margins(t.Context(), test.Table, test.Rows)
	if off := floats.Distance(margins, expected[slices.Index(names, "svc_margin")], math.Inf(1)); err != nil || off > 1e-2 {
		t.Errorf("a margin is off by %g", off)
	}
	// The sigmoid depends on the random folds.
	if off := floats.Distance(predict(t, model, test.Table, test.Rows), expected[slices.Index(names, "svc")], math.Inf(1)); off > 0.1 {
		t.Errorf("a probability is off by %g", off)
	}
}

// The optimality conditions are checked with a kernel computed afresh, so
// neither a warm start nor a small cache can leave a trace.
func TestEveryFoldEndsAtItsOptimum(t *testing.T) {
	random := seed.Rand(1, "svc")
	for range 40 {
		width, gamma, cost := 1+random.IntN(6), 0.05+random.Float64(), []float64{0.01, 1, 30}[random.IntN(3)]
		train := noisySample(random, 1+random.IntN([]int{8, 700}[random.IntN(2)]), width, []float64{1, 1e9}[random.IntN(2)]).training(t)
		points, pointOf := mergeEqualRows(fitStandardiser(train.Table, train.Rows).apply(train.Table, train.Rows), width)
		examples := mergeExamples(pointOf, train.Attack)
		kernel := newRBFKernel(gatherRows(points, width, examples.point), width, gamma)
		var problems []dual
		for _, heldOut := range []int{-1, 0, 1} {
			problems = append(problems, examples.dual(cost, func(row int) bool { return row%3 != heldOut }))
		}
		solveWithFolds(halt.Never, kernel, problems[0], problems[1:], []int{10, cacheEntries}[random.IntN(2)])
		for _, d := range problems {
			exact := slices.Clone(examples.class)
			for i, w := range d.weight {
				if w < d.low[i] || w > d.high[i] {
					t.Fatalf("the weight %g is outside [%g, %g]", w, d.low[i], d.high[i])
				}
				for j := 0; w != 0 && j < len(exact); j++ {
					exact[j] -= w * math.Exp(-gamma*squaredDistance(kernel.point(i), kernel.point(j)))
				}
			}
			top, bottom := d.extremes()
			drift, sum := floats.Distance(exact, d.residual, math.Inf(1)), floats.Sum(d.weight)
			if top-bottom > svcTolerance || drift > 1e-3 || math.Abs(sum) > 1e-8 {
				t.Fatalf("the gap is %g, the residuals are off by %g, and the weights sum to %g", top-bottom, drift, sum)
			}
		}
	}
}

func TestSigmoidMeetsPlattsTargets(t *testing.T) {
	s := fitSigmoid([]marginVotes{{-1, Votes{8, 0}}, {2, Votes{3, 3}}})
	if math.Abs(s.at(-1)-0.1) > 1e-5 || math.Abs(s.at(2)-0.8) > 1e-5 {
		t.Errorf("got %g and %g, want 0.1 and 0.8", s.at(-1), s.at(2))
	}
}

// expiring is cancelled once it has been asked a number of times.
type expiring struct {
	context.Context
	left int
}

func (e *expiring) Err() error {
	if e.left--; e.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestSVCStopsPartWay(t *testing.T) {
	svc := Named("svc")
	train := noisySample(seed.Rand(1, "stop"), 600, 3, 1e9).training(t)
	for _, checks := range []int{1, 30, 300} {
		ctx := &expiring{t.Context(), checks}
		if _, err := svc.Fit(ctx, train, Settings{}, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("after %d checks: got %v", checks, err)
		}
	}
}
