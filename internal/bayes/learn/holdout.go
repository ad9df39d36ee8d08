package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/bayes/learn/noisy"
	"credence/internal/seed"
)

// A trial of the models learns from at most trainingRows, and predicts one cell in each of at most heldOutRows others.
const trainingRows, heldOutRows = 1000, 2500

// tablesPredictBetter reports whether full tables predict held-out rows of binary columns better than gates behind noise, by a hundredth
// of the loss and two standard errors. The doubt goes to the gates: tables would take the noise for edges, and be sure of them.
func (t *task) tablesPredictBetter(ctx context.Context) (bool, error) {
	rng := seed.Rand(t.Seed, "held out")
	rows := rng.Perm(t.rows)
	training := rows[:min(trainingRows, (t.rows+1)/2)]
	var cells []noisy.Cell
	for _, row := range rows[len(training):min(t.rows, len(training)+heldOutRows)] {
		if node := rng.IntN(len(t.names)); t.stateOf(row, node) >= 0 {
			cells = append(cells, noisy.Cell{Row: row, Node: node})
		}
	}
	if len(cells) < 2 {
		return false, nil
	}
	byGates, err := noisy.Predict(ctx, t.noisyProblem(), training, cells)
	if err != nil {
		return false, err
	}
	known := t.gathered(training)
	models := newFamilyModels(known)
	models.tablesOnly = true
	terms := gates.Free(t.names, t.MaxParents)
	terms.Seed = t.Seed
	quarter := effort(len(t.names), known.rows, true) / 4
	found, err := gates.Search(ctx, gates.Problem{Terms: terms, NewScorer: models.scorer, Start: t.byActivity(), Effort: quarter})
	if err != nil {
		return false, err
	}
	graph, leads, loss := bayes.GraphOf(t.names, found.Best), make([]float64, len(cells)), 0.0
	for at, cell := range cells {
		t.stop.Check()
		ours, theirs := byGates[at], t.predict(known, graph, cell)
		if t.stateOf(cell.Row, cell.Node) == 0 {
			ours, theirs = 1-ours, 1-theirs
		}
		leads[at], loss = math.Log(theirs/ours), loss-math.Log(ours)/float64(len(cells))
	}
	mean, spread := stat.MeanStdDev(leads, nil)
	return mean > loss/100+2*stat.StdErr(spread, float64(len(leads))), nil
}

// stateOf returns -1 for an empty cell.
func (t *table) stateOf(row, node int) int {
	return slices.IndexFunc(t.columns[node].states, func(state part) bool { return state.words.Has(row) })
}

// gathered returns the table of some rows.
func (t *table) gathered(rows []int) *table {
	some := *t
	some.rows, some.columns = len(rows), nil
	for _, whole := range t.columns {
		c := column{polar: whole.polar}
		for _, state := range whole.states {
			words := state.words.At(rows)
			c.states, c.observed = append(c.states, part{words: words, size: words.Count()}), c.observed+words.Count()
		}
		c.complete = c.observed == len(rows)
		some.columns = append(some.columns, c)
	}
	return &some
}

// predict returns the chance of an alert in a cell, by the tables of its node and its children as the known rows fill them.
// What the cell's row does not show is left out.
func (t *table) predict(known *table, graph *bayes.Graph, cell noisy.Cell) float64 {
	weights := []float64{1, 1}
	for guess := range weights {
		stateOf := func(node int) int {
			if node == cell.Node {
				return guess
			}
			return t.stateOf(cell.Row, node)
		}
		for _, child := range append(graph.Children(cell.Node), cell.Node) {
			alike, prior := bayes.AllRows(known.rows), tablePriorRows/2.0
			for _, parent := range graph.Parents(child) {
				if state := stateOf(parent); state >= 0 {
					prior /= 2
					for w, word := range known.columns[parent].states[state].words {
						alike[w] &= word
					}
				}
			}
			if state, states := stateOf(child), known.columns[child].states; state >= 0 {
				seen := float64(alike.Overlap(states[state].words))
				weights[guess] *= (seen + prior) / (seen + float64(alike.Overlap(states[1-state].words)) + 2*prior)
			}
		}
	}
	bayes.Normalise(weights)
	return weights[1]
}
