package classify

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"credence/internal/seed"
)

// noisySample has normal features, rounded to the given number of levels per
// unit, and classes that overlap.
func noisySample(random *rand.Rand, rows, width int, levels float64) sample {
	s := sample{columns: make([][]float64, width)}
	for row := range rows {
		for j := range s.columns {
			s.columns[j] = append(s.columns[j], math.Round(random.NormFloat64()*levels))
		}
		s.attack = append(s.attack, s.columns[0][row]/levels+0.5*random.NormFloat64() > 0.3)
	}
	return s
}

func TestKNNEqualsExhaustiveSearch(t *testing.T) {
	knn := Named("knn")
	random := seed.Rand(1, "knn")
	for range 60 {
		width, levels := 1+random.IntN(35), []float64{0.4, 2, 1e9}[random.IntN(3)]
		train := noisySample(random, 100+random.IntN([]int{500, 5 * leafPoints}[random.IntN(2)]), width, levels).training(t)
		queries := noisySample(random, 45, width, levels)
		queries.columns[0][0], queries.columns[width-1][1] = 1e4*levels, -1e30 // far from every row
		test := queries.training(t)
		k := min([]int{1, 5, 20, 200}[random.IntN(4)], len(train.Rows))
		got := predict(t, fit(t, knn, train, Settings{Neighbours: k}), test.Table, test.Rows)
		standardiser := fitStandardiser(train.Table, train.Rows)
		points := standardiser.apply(train.Table, train.Rows)
		for row := range got {
			query := standardiser.apply(test.Table, []int{row})
			var distances []float64
			for point := range slices.Chunk(points, width) {
				distances = append(distances, squaredDistance(query, point))
			}
			sorted := slices.Sorted(slices.Values(distances))
			radius, want := sorted[k-1], 0.0
			nearer := slices.Index(sorted, radius)
			within, _ := slices.BinarySearch(sorted, math.Nextafter(radius, math.Inf(1)))
			for i, d := range distances {
				if train.Attack[i] && d < radius {
					want++
				} else if train.Attack[i] && d == radius {
					want += float64(k-nearer) / float64(within-nearer)
				}
			}
			if want /= float64(k); math.Abs(got[row]-want) > 1e-9 {
				t.Fatalf("%d features, k = %d: got %g, want %g", width, k, got[row], want)
			}
		}
	}
}

func TestKNNEqualsScikitLearn(t *testing.T) {
	knn := Named("knn")
	got := scores(t, knn, goldenSample(t, "train.csv"), goldenSample(t, "test.csv"))
	if names, expected := readGolden(t, "expected.csv"); !floats.EqualApprox(got, expected[slices.Index(names, "knn")], 1e-6) {
		t.Errorf("got %v", got)
	}
}

// Single precision cannot tell these rows apart, as the first lies far from them.
func TestKNNFindsTheNearestOfVeryCloseRows(t *testing.T) {
	train, test := sample{[][]float64{{-1}}, []bool{false}}, sample{columns: [][]float64{nil}}
	for i := range 300 {
		train.columns[0], train.attack = append(train.columns[0], 1+1e-9*float64(i)), append(train.attack, i%2 == 0)
		test.columns[0], test.attack = append(test.columns[0], 1+1e-9*(float64(i)+0.3)), append(test.attack, i%2 == 0)
	}
	scored := test.training(t)
	if got := accuracy(predict(t, fit(t, Named("knn"), train.training(t), Settings{Neighbours: 1}), scored.Table, scored.Rows), test.attack); got != 1 {
		t.Errorf("the accuracy is %g", got)
	}
}
