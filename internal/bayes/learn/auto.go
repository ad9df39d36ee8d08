package learn

import (
	"context"
	"fmt"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/bayes/learn/noisy"
	"credence/internal/bayes/learn/timed"
	"credence/internal/omission"
)

// auto is the default learner. It takes the samples for the true states of an
// attack graph first. If they prove not to be, it turns to noisy alerts, or to full
// tables where those predict better. Episodes have a model of their own.
func auto(ctx context.Context, t *task) (Result, error) {
	if t.episodes != nil {
		suggested := t.prior.Families()
		for node := range suggested {
			suggested[node] = append(suggested[node], t.prior.Neighbours(node)...)
		}
		found, err := timed.Learn(ctx, timed.Problem{Terms: t.terms(), Episodes: t.episodes, Suggested: suggested})
		return resultOf(found), err
	}
	models := newFamilyModels(t.table)
	problem := gates.Problem{Terms: t.terms(), NewScorer: models.scorer, Start: t.order, Fixed: t.order != nil}
	if !problem.Fixed {
		problem.Start = consistentOrder(t.byActivity(), t.start)
	}
	found, err := models.search(ctx, problem)
	if err != nil {
		return Result{}, err
	}
	if !slices.ContainsFunc(t.columns, func(c column) bool { return !c.polar }) && new(t.noisyProblem()).Suits(found.Best) {
		tables, err := t.tablesPredictBetter(ctx)
		if err != nil {
			return Result{}, err
		}
		if !tables {
			return t.learnNoisy(ctx)
		}
	}
	if !models.tablesOnly {
		if found, err = models.reconsider(ctx, problem, found); err != nil {
			return Result{}, err
		}
	}
	result := Result{Probabilities: append([]bayes.EdgeProbability{}, found.Edges...)}
	if models.tablesOnly {
		result.Graph = found.Typical(t.stop, t.names)
		dropUnlikely(result.Graph, found.Edges)
		if slices.ContainsFunc(t.columns, func(c column) bool { return len(c.states) == 2 && !c.polar }) {
			t.undirect(result.Graph)
		}
		result.note("The samples were scored with full tables, which cannot tell the direction of every edge.")
	} else {
		result.Graph = problem.Consensus(t.stop, found.Edges)
	}
	if rows := models.tables.rows; rows < t.rows {
		result.note(omission.Omission{What: "row", Count: t.rows - rows, Why: "some cells are empty"}.String())
	}
	for node := range t.names {
		t.stop.Check()
		result.Gates = append(result.Gates, models.gate(node, result.Graph.Parents(node)))
	}
	return result, nil
}

func resultOf(found gates.Found) Result {
	return Result{Graph: found.Graph, Gates: found.Gates, Probabilities: append([]bayes.EdgeProbability{}, found.Edges...)}
}

// dropUnlikely parts the pairs that are likelier apart than joined.
func dropUnlikely(graph *bayes.Graph, probabilities []bayes.EdgeProbability) {
	joined := make(map[bayes.Edge]float64)
	for _, p := range probabilities {
		joined[p.Edge] += p.Probability
		joined[bayes.Edge{From: p.To, To: p.From}] += p.Probability
	}
	for _, e := range graph.Edges() {
		if joined[e] < 0.5 {
			graph.RemoveEdge(e.From, e.To)
		}
	}
}

// undirect takes the direction from the edges that only a gate could direct.
func (t *task) undirect(graph *bayes.Graph) {
	class := graph.CPDAG()
	for _, e := range graph.Edges() {
		if class.Undirected(e.From, e.To) && t.allowed(e.To, e.From) && t.logPrior(e.From, e.To) == 0 && t.inOrder(e.To, e.From) {
			graph.AddEdge(e.To, e.From)
		}
	}
}

func (t *task) terms() gates.Terms {
	return gates.Terms{
		Names: t.names, Allowed: func(from, to int) bool { return t.allowed(from, to) && t.inOrder(from, to) }, LogPrior: t.logPrior,
		Required: t.mandatory.Families(), MaxParents: t.MaxParents, Unseen: t.unseen, Threads: t.Threads, Seed: t.Seed,
	}
}

// effort returns the work that a search may spend. Small graphs get more than their share, since it costs
// little and their orders are averaged the better. Many rows make gates plain, so that more sweeps find no more.
func effort(nodes, rows int, tablesOnly bool) int {
	small, perNode := min(nodes*nodes*200_000, 90_000_000), min(nodes, 250)*(1000+rows*6/10)
	if tablesOnly {
		return 2 * max(small, nodes*perNode) // Tables cost more to score.
	}
	return max(small, nodes*min(perNode, 1_750_000+25*rows))
}

func (t *task) noisyProblem() noisy.Problem {
	p := noisy.Problem{Terms: t.terms(), Rows: t.rows}
	for _, c := range t.columns {
		p.Quiets, p.Alerts = append(p.Quiets, c.states[0].words), append(p.Alerts, c.states[1].words)
	}
	return p
}

func (t *task) learnNoisy(ctx context.Context) (Result, error) {
	found, err := noisy.Learn(ctx, t.noisyProblem())
	if err != nil {
		return Result{}, err
	}
	result := resultOf(found.Found)
	result.Noise = &Noise{Busy: found.Busy}
	for _, gate := range found.Gates {
		result.Noise.FalseAlert += *gate.FalseAlert / float64(len(found.Gates))
		result.Noise.Miss += *gate.Miss / float64(len(found.Gates))
	}
	if found.Rows < t.rows {
		why := fmt.Sprintf("to bound the time, %d rows were used", found.Rows)
		result.note(omission.Omission{What: "row", Count: t.rows - found.Rows, Why: why}.String())
	}
	if found.Hurried {
		result.note("The problem is too large for more than a chain or two, so no edge can be found sure.")
	}
	return result, nil
}
