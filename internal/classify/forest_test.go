package classify

import (
	"math"
	"testing"

	"credence/internal/seed"
)

func TestForestScoresTheMeanLeaf(t *testing.T) {
	random := seed.Rand(1)
	learned, scored := randomSample(random, 300), randomSample(random, 200)
	c := Named("rf")
	forest := fit(t, c, learned.training(t), Settings{Trees: 7, MaxDepth: 4}).(Forest)
	rows := append(random.Perm(200), 5, 5)
	for i, got := range predict(t, forest, scored.training(t).Table, rows) {
		want := 0.0
		for _, tree := range forest.Trees {
			at := int32(0)
			for node := tree.Nodes[0]; node.Right != 0; node = tree.Nodes[at] {
				if at++; scored.columns[node.Feature][rows[i]] > node.Threshold {
					at = node.Right
				}
			}
			want += tree.Nodes[at].Attack / 7
		}
		if math.Abs(got-want) > 1e-12 {
			t.Fatalf("row %d scores %g, want %g", rows[i], got, want)
		}
	}
}

func TestBootstrapKeepsTheWeightAndLeavesOutAThird(t *testing.T) {
	const n = 10_000
	random := seed.Rand(1)
	drawn := bootstrap(make([]weighted, n), make([]uint32, n), onceEach(randomSample(random, n).training(t)), random)
	var total tally
	for _, w := range drawn {
		total += w.tally
	}
	if normals, attacks := total.classes(); normals+attacks != n || math.Abs(float64(len(drawn))/n-(1-1/math.E)) > 0.02 {
		t.Errorf("%d rows weigh %d", len(drawn), normals+attacks)
	}
}
