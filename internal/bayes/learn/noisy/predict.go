package noisy

import (
	"context"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/seed"
)

// Cell is a node's report in one row.
type Cell struct{ Row, Node int }

// Predict learns from some rows by one chain, and returns the chance of an alert in each of some cells, given
// the rest of its row. No two may share a row. It is free of the constraints: a wrong one must not hide the noise.
func Predict(ctx context.Context, p Problem, training []int, cells []Cell) (_ []float64, err error) {
	const passes = 80
	defer halt.Catch(&err)
	stop := halt.On(ctx)
	d := newData(stop, newTable(stop, &p, training), gates.Free(p.Names, maxInputs))
	c := searched(&p, d, training, 1, seed.Derive(p.Seed, "noisy", "pilot"))
	for node := range c.families {
		c.families[node].drawn = c.families[node].mode
	}
	p.Alerts, p.Quiets = lists.Map(p.Alerts, slices.Clone), lists.Map(p.Quiets, slices.Clone)
	for _, cell := range cells {
		for _, set := range [2]bayes.Bits{p.Alerts[cell.Node], p.Quiets[cell.Node]} {
			set[cell.Row/64] &^= 1 << (cell.Row % 64)
		}
	}
	// A row with an empty cell is never compressed.
	c = c.onto(d.on(newTable(stop, &p, lists.Map(cells, func(cell Cell) int { return cell.Row }))))
	places, chances, byNode := lists.Positions(c.single), make([]float64, len(cells)), make([][]int, len(p.Names))
	for at, cell := range cells {
		byNode[cell.Node] = append(byNode[cell.Node], at)
	}
	for range passes {
		c.stir(func(node int) {
			f := &c.families[node]
			c.silences(f, &f.drawn, c.state, c.off)
			calm, busy := c.falseRates(node)
			for _, at := range byNode[node] {
				row := places[cells[at].Row]
				on, odds := (1-c.off[row])*ratioOfTicks[tickIndex(c.ticks[row])], ratioOfTicks[tickIndex(c.busy.odds[row])]
				chances[at] += (on*(1-f.drawn.rates[miss]) + c.off[row]*(calm+odds*busy)/(1+odds)) / (on + c.off[row]) / passes
			}
		})
	}
	return chances, nil
}
