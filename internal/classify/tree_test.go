package classify

import (
	"math"
	"slices"
	"testing"

	"credence/internal/seed"
)

func growTree(t *testing.T, training Training, settings Settings) Tree {
	t.Helper()
	c := Named("dt")
	return fit(t, c, training, settings).(Tree)
}

// impurity is the textbook Gini impurity of rows, weighted by their number.
func (s sample) impurity(rows []int) float64 {
	attacks := 0.0
	for _, row := range rows {
		if s.attack[row] {
			attacks++
		}
	}
	n := float64(len(rows))
	p, q := attacks/n, 1-attacks/n
	return n * (1 - p*p - q*q)
}

func (s sample) divide(rows []int, feature int, threshold float64) (left, right []int) {
	for _, row := range rows {
		if s.columns[feature][row] <= threshold {
			left = append(left, row)
		} else {
			right = append(right, row)
		}
	}
	return left, right
}

// checkNode compares a subtree with a search of every possible split.
func (s sample) checkNode(t *testing.T, tree Tree, at int32, rows []int) {
	least := math.Inf(1)
	for feature, values := range s.columns {
		for _, row := range rows {
			if left, right := s.divide(rows, feature, values[row]); len(right) > 0 {
				least = min(least, s.impurity(left)+s.impurity(right))
			}
		}
	}
	node := tree.Nodes[at]
	if node.Right == 0 {
		if s.impurity(rows) > 0 && !math.IsInf(least, 1) {
			t.Fatalf("leaf %d could be split", at)
		}
		return
	}
	left, right := s.divide(rows, int(node.Feature), node.Threshold)
	if got := s.impurity(left) + s.impurity(right); math.IsNaN(got) || got > least+1e-9 {
		t.Fatalf("node %d leaves the impurity %g, but %g is possible", at, got, least)
	}
	s.checkNode(t, tree, at+1, left)
	s.checkNode(t, tree, node.Right, right)
}

func TestEverySplitIsTheBest(t *testing.T) {
	random := seed.Rand(1)
	for i := range 60 {
		// The large table has ranks beyond one word of the histogram's summary.
		s := randomSample(random, []int{20, 150, 9000}[i%3])
		s.columns = s.columns[:1+i%4]
		training := s.training(t)
		training.Rows = training.Rows[:min(len(s.attack), 150)]
		for j := range training.Rows {
			training.Rows[j] = random.IntN(len(s.attack))
		}
		s.checkNode(t, growTree(t, training, Settings{}), 0, training.Rows)
	}
}

func TestSmallTrees(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	exclusiveOr := sample{[][]float64{{0, 0, 1, 1}, {0, 1, 0, 1}}, []bool{false, true, true, false}}
	for name, c := range map[string]struct {
		learned  sample
		settings Settings
		scored   [][]float64
		want     []float64
	}{
		"cuts midway":        {sample{[][]float64{{1, 3}}, []bool{false, true}}, Settings{}, [][]float64{{2, 2.001}}, []float64{0, 1}},
		"adjacent floats":    {sample{[][]float64{{math.Nextafter(1, 0), 1}}, []bool{false, true}}, Settings{}, nil, []float64{0, 1}},
		"both zeros are one": {sample{[][]float64{{negativeZero, 0}}, []bool{false, true}}, Settings{}, nil, []float64{0.5, 0.5}},
		"splits for no gain": {exclusiveOr, Settings{}, nil, []float64{0, 1, 1, 0}},
		"limited depth":      {exclusiveOr, Settings{MaxDepth: 1}, nil, []float64{0.5, 0.5, 0.5, 0.5}},
	} {
		training := c.learned.training(t)
		scored := training.Table
		if c.scored != nil {
			scored = sample{columns: c.scored}.training(t).Table
		}
		if got := predict(t, growTree(t, training, c.settings), scored, FirstRows(len(c.want))); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
