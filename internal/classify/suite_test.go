package classify

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"credence/internal/seed"
)

type sample struct {
	columns [][]float64
	attack  []bool
}

// randomSample has columns of 2 to very many levels, of which the first and the
// last tell of an attack.
func randomSample(random *rand.Rand, rows int) sample {
	s := sample{columns: make([][]float64, 4)}
	for range rows {
		for i, levels := range []int{2, 7, 100, 1 << 30} {
			s.columns[i] = append(s.columns[i], float64(random.IntN(levels))/float64(levels)-0.25)
		}
		last := len(s.attack)
		s.attack = append(s.attack, s.columns[0][last]+s.columns[3][last]+0.1*random.NormFloat64() > 0.25)
	}
	return s
}

func (s sample) training(t *testing.T) Training {
	t.Helper()
	table, err := NewTable(s.columns)
	if err != nil {
		t.Fatal(err)
	}
	return Training{table, s.attack, FirstRows(len(s.attack))}
}

func fit(t *testing.T, c Classifier, training Training, settings Settings) Model {
	t.Helper()
	model, err := c.Fit(t.Context(), training, settings, 1)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// scores fits on one sample and scores another.
func scores(t *testing.T, c Classifier, learned, scored sample) []float64 {
	t.Helper()
	test := scored.training(t)
	// The references are for standardised features.
	got := predict(t, fit(t, c, learned.training(t), Settings{SplitAtMean: true}), test.Table, test.Rows)
	for row, p := range got {
		if p < 0 || p > 1 || math.IsNaN(p) {
			t.Fatalf("row %d has the probability %g", row, p)
		}
	}
	return got
}

func accuracy(scores []float64, attack []bool) float64 {
	right := 0
	for row, p := range scores {
		if (p > 0.5) == attack[row] {
			right++
		}
	}
	return float64(right) / float64(len(scores))
}

// leastAccuracy allows for Bernoulli naive Bayes, which sees only whether a value
// is above the mean and so can reach about 0.75 on randomSample.
func leastAccuracy(c Classifier) float64 {
	if c.Name == "bnb" {
		return 0.7
	}
	return 0.8
}

var commonChecks = map[string]func(t *testing.T, c Classifier, a, b sample){
	"learns": func(t *testing.T, c Classifier, a, b sample) {
		if got := accuracy(scores(t, c, a, b), b.attack); got < leastAccuracy(c) {
			t.Errorf("the accuracy is %g", got)
		}
	},
	"one class": func(t *testing.T, c Classifier, a, b sample) {
		for attack, want := range map[bool]float64{false: 0, true: 1} {
			a.attack = slices.Repeat([]bool{attack}, len(a.attack))
			if got := scores(t, c, a, b); slices.Min(got) != want || slices.Max(got) != want {
				t.Errorf("got %v, want %g throughout", got, want)
			}
		}
	},
	"a constant feature": func(t *testing.T, c Classifier, a, b sample) {
		a.columns[1] = slices.Repeat([]float64{3}, len(a.attack))
		if got := accuracy(scores(t, c, a, b), b.attack); got < leastAccuracy(c) {
			t.Errorf("the accuracy is %g", got)
		}
		a.columns, b.columns = a.columns[1:2], a.columns[1:2]
		if got := scores(t, c, a, b); slices.Min(got) != slices.Max(got) {
			t.Errorf("equal rows score %v", got)
		}
	},
	"missing values are zero": func(t *testing.T, c Classifier, a, b sample) {
		with := func(value float64) []float64 {
			for row := 0; row < len(a.attack); row += 3 {
				a.columns[3][row], b.columns[3][row] = value, value
			}
			return scores(t, c, a, b)
		}
		if !slices.Equal(with(0), with(math.NaN())) {
			t.Error("NaN and 0 score differently")
		}
		if !math.IsNaN(a.columns[3][0]) {
			t.Error("the caller's column was changed")
		}
	},
	"unlisted rows have no say": func(t *testing.T, c Classifier, a, b sample) {
		both := sample{attack: slices.Concat(a.attack, b.attack)}
		for i := range a.columns {
			both.columns = append(both.columns, slices.Concat(a.columns[i], b.columns[i]))
		}
		training := both.training(t)
		training.Rows = training.Rows[:len(a.attack)]
		if !reflect.DeepEqual(fit(t, c, training, Settings{}), fit(t, c, a.training(t), Settings{})) {
			t.Error("the models differ")
		}
	},
	"the same on any thread": func(t *testing.T, c Classifier, a, _ sample) {
		want, shared := fit(t, c, a.training(t), Settings{}), a.training(t)
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if got, err := c.Fit(t.Context(), shared, Settings{}, 1); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("the model differs (error: %v)", err)
				}
			})
		}
		group.Wait()
	},
	"survives JSON, with infinite values": func(t *testing.T, c Classifier, a, b sample) {
		a.columns[3][0], a.columns[3][1] = math.Inf(1), math.Inf(-1)
		a.attack[0], a.attack[1] = false, true
		model := fit(t, c, a.training(t), Settings{})
		saved, err := json.Marshal(model)
		if err != nil {
			t.Fatal(err)
		}
		restored, err := c.Decode(saved, len(a.columns))
		if err != nil {
			t.Fatal(err)
		}
		test := b.training(t)
		if !slices.Equal(predict(t, restored, test.Table, test.Rows), predict(t, model, test.Table, test.Rows)) {
			t.Error("the restored model scores differently")
		}
		if _, err := c.Decode(saved[:len(saved)/2], len(a.columns)); err == nil {
			t.Error("half a model is accepted")
		}
	},
	"selected columns are a table": func(t *testing.T, c Classifier, a, _ sample) {
		selected := a.training(t)
		selected.Table = selected.Table.Select([]int{3, 0})
		a.columns = [][]float64{a.columns[3], a.columns[0]}
		if !reflect.DeepEqual(fit(t, c, selected, Settings{}), fit(t, c, a.training(t), Settings{})) {
			t.Error("the models differ")
		}
	},
	"stops when cancelled": func(t *testing.T, c Classifier, a, _ sample) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := c.Fit(ctx, a.training(t), Settings{}, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		training := a.training(t)
		if _, err := fit(t, c, training, Settings{}).Predict(ctx, training.Table, training.Rows); !errors.Is(err, context.Canceled) {
			t.Errorf("predicting gives %v", err)
		}
	},
	"refuses bad training": func(t *testing.T, c Classifier, a, _ sample) {
		good := a.training(t)
		for _, bad := range []Training{{good.Table, good.Attack[1:], good.Rows}, {good.Table, good.Attack, nil}} {
			if _, err := c.Fit(t.Context(), bad, Settings{}, 1); err == nil {
				t.Errorf("%d labels and %d rows are accepted", len(bad.Attack), len(bad.Rows))
			}
		}
	},
}

func TestEveryClassifier(t *testing.T) {
	for _, c := range classifiers {
		for name, check := range commonChecks {
			t.Run(c.Name+"/"+name, func(t *testing.T) {
				random := seed.Rand(1, name)
				check(t, c, randomSample(random, 400), randomSample(random, 400))
			})
		}
	}
}

func TestBadTables(t *testing.T) {
	for _, columns := range [][][]float64{nil, {{1, 2}, {1}}} {
		if _, err := NewTable(columns); err == nil {
			t.Errorf("%v is accepted", columns)
		}
	}
}

func TestStandardiser(t *testing.T) {
	const huge = math.MaxFloat64
	table := sample{columns: [][]float64{{1, 5, 9}, {0.1, 0.1, 2.1}, {-huge, huge, 0}, {0, 2, huge}}}.training(t).Table
	got := fitStandardiser(table, []int{0, 1}).apply(table, FirstRows(3))
	want := []float64{-1, 0, -1, -1, 1, 0, 1, 1, 3, 2, 0, farthest}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func predict(t *testing.T, model Model, table *Table, rows []int) []float64 {
	t.Helper()
	scores, err := model.Predict(t.Context(), table, rows)
	if err != nil {
		t.Fatal(err)
	}
	return scores
}
