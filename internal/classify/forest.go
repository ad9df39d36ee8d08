package classify

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"credence/internal/halt"
	"credence/internal/seed"
)

// Forest is a fitted random forest.
type Forest struct {
	Trees []Tree `json:"trees"`
}

// fitForest grows each tree on a bootstrap sample, and draws the square root of
// the number of features for each split (Breiman 2001).
func fitForest(ctx context.Context, training Training, settings Settings, forestSeed uint64) Model {
	random := seed.Rand(forestSeed, "forest")
	tries := int(math.Sqrt(float64(len(training.Table.columns))))
	g, rows := newGrower(halt.On(ctx), training, settings.MaxDepth, tries, random), onceEach(training)
	drawn, draws := make([]weighted, len(rows)), make([]uint32, len(rows))
	trees := make([]Tree, cmp.Or(settings.Trees, defaults.Trees))
	for i := range trees {
		trees[i] = g.tree(bootstrap(drawn, draws, rows, random))
	}
	return Forest{trees}
}

// bootstrap draws len(rows) times with replacement, and lists each drawn row
// once, with its weight, at the start of drawn. It uses draws as scratch space.
func bootstrap(drawn []weighted, draws []uint32, rows []weighted, random *rand.Rand) []weighted {
	clear(draws)
	for range rows {
		draws[random.IntN(len(rows))]++
	}
	n := 0
	for i, w := range rows {
		drawn[n] = weighted{w.tally * tally(draws[i]), w.row}
		n += int(-uint64(draws[i]) >> 63)
	}
	return drawn[:n]
}

// Predict returns the mean over the trees of the share of attacks in each row's leaf.
func (f Forest) Predict(ctx context.Context, table *Table, rows []int) ([]float64, error) {
	d := descent{table, make([]float64, len(rows))}
	queries, spare := make([]query, len(rows)), make([]query, len(rows))
	for _, tree := range f.Trees {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, row := range rows {
			queries[i] = query{uint32(row), uint32(i)}
		}
		d.descend(tree.Nodes, 0, queries, spare)
	}
	for i := range d.sums {
		d.sums[i] /= float64(len(f.Trees))
	}
	return d.sums, nil
}

// query is a row of the table, and its place among the scores.
type query struct{ row, place uint32 }

// descent sends rows down a tree together, which needs no branch for each row.
type descent struct {
	table *Table
	sums  []float64
}

func (d *descent) descend(nodes []Node, at int32, queries, spare []query) {
	for len(queries) > 0 {
		node := &nodes[at]
		if node.Right == 0 {
			for _, q := range queries {
				d.sums[q.place] += node.Attack
			}
			return
		}
		right := divide(queries, spare, d.table.columns[node.Feature].values, node.Threshold)
		left := len(queries) - right
		d.descend(nodes, at+1, queries[:left], spare[right:])
		at, queries, spare = node.Right, spare[:right], queries[left:]
	}
}

// divide moves the queries above the threshold to the front of spare, and the
// rest to the front of queries. It returns how many are above.
//
//go:noinline
func divide(queries, spare []query, values []float64, threshold float64) int {
	moved := 0
	for i, q := range queries {
		queries[i-moved], spare[moved] = q, q
		moved += exceeds(values[q.row], threshold)
	}
	return moved
}
