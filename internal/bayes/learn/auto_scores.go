package learn

import (
	"context"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/learn/gates"
	"credence/internal/halt"
	"credence/internal/parallel"
)

// tablePriorRows is the weight of a table's BDeu prior. With one row, tables of
// several states pay too much for a parent; with ten, they take false ones.
const tablePriorRows = 3

// minCompleteShare is the share of rows that must be complete for the others to
// be set aside, so that gates can be scored.
const minCompleteShare = 0.9

// familyModels scores a family as a gate where it can be one, else as a table.
type familyModels struct {
	tables *counter
	gates  *gates.Scorer
	// binary marks the columns that are polar and have no unobserved cell.
	binary []bool
	// tabled marks the nodes that may be tables even where they could be gates,
	// and tablesOnly rules gates out.
	tabled     []bool
	tablesOnly bool
	tableWork  int
}

func newFamilyModels(t *table) *familyModels {
	t = t.mostlyComplete()
	m := &familyModels{tables: &counter{table: t, priorRows: tablePriorRows}, binary: make([]bool, len(t.columns)), tabled: make([]bool, len(t.columns))}
	on := make([]bayes.Bits, len(t.columns))
	binary := 0
	for node, column := range t.columns {
		on[node], m.binary[node] = column.states[len(column.states)-1].words, column.complete && column.polar
		if m.binary[node] {
			binary++
		}
	}
	m.gates, m.tablesOnly = gates.NewScorer(on, t.rows), 2*binary <= len(on)
	return m
}

// mostlyComplete returns the table of the complete rows if those are nearly all.
func (t *table) mostlyComplete() *table {
	complete := bayes.AllRows(t.rows)
	for _, column := range t.columns {
		if column.complete {
			continue
		}
		for w := range complete {
			var observed uint64
			for _, state := range column.states {
				observed |= state.words[w]
			}
			complete[w] &= observed
		}
	}
	kept := *t
	kept.rows, kept.columns = complete.Count(), nil
	if kept.rows == t.rows || float64(kept.rows) < minCompleteShare*float64(t.rows) {
		return t
	}
	for _, whole := range t.columns {
		c := column{polar: whole.polar, observed: kept.rows, complete: true}
		for _, state := range whole.states {
			words := slices.Clone(state.words)
			for w := range words {
				words[w] &= complete[w]
			}
			c.states = append(c.states, part{words: words, size: words.Count()})
		}
		kept.columns = append(kept.columns, c)
	}
	return &kept
}

func (m *familyModels) canBeGate(child int, parents []int) bool {
	return m.binary[child] && len(parents) <= gates.MaxParents && !slices.ContainsFunc(parents, func(p int) bool { return !m.binary[p] })
}

// fork returns the same models for another thread.
func (m *familyModels) fork() *familyModels {
	tables := &counter{table: m.tables.table, priorRows: tablePriorRows}
	return &familyModels{tables: tables, gates: m.gates.Fork(), binary: m.binary, tabled: m.tabled, tablesOnly: m.tablesOnly}
}

func (m *familyModels) scorer() gates.FamilyScorer { return m.fork() }

// Score implements gates.FamilyScorer.
func (m *familyModels) Score(child int, parents []int) float64 {
	switch {
	case m.tablesOnly || !m.canBeGate(child, parents):
		return m.table(child, parents)
	case m.tabled[child]:
		return max(m.gates.Score(child, parents), m.table(child, parents))
	default:
		return m.gates.Score(child, parents)
	}
}

// Work implements gates.FamilyScorer.
func (m *familyModels) Work() int { return m.tableWork + m.gates.Work() }

func (m *familyModels) table(child int, parents []int) float64 {
	score := m.tables.familyScore(BDeu, child, parents)
	work := len(m.tables.tally.with.cells) * (20 + m.tables.rows/128)
	if !m.tables.complete(parents) {
		work *= 2 * len(parents)
	}
	m.tableWork += 150 + work
	return score
}

// decisive is the log Bayes factor by which a table must beat a gate.
const decisive = 5

// misfit reports whether a table explains a node far better than a gate does,
// with the same parents or with one of the others added.
func (m *familyModels) misfit(child int, parents, others []int) bool {
	if !m.canBeGate(child, parents) {
		return false
	}
	bar := m.gates.Score(child, parents) + decisive
	if m.table(child, parents) > bar {
		return true
	}
	return slices.ContainsFunc(others, func(other int) bool {
		more := append(slices.Clip(parents), other)
		if slices.Contains(parents, other) || !m.canBeGate(child, more) {
			return false
		}
		score := m.table(child, more)
		return score > bar+math.Log(float64(len(m.binary))) && score > m.gates.Score(child, more)+decisive
	})
}

// gate describes a family, as a table if no gate fits it.
func (m *familyModels) gate(child int, parents []int) bayes.NodeGate {
	if !m.canBeGate(child, parents) || m.misfit(child, parents, nil) {
		return bayes.NodeGate{}
	}
	fit := m.gates.Fit(child, parents)
	if len(parents) > 0 && slices.Max(fit.Exploits) == 0 { // The parents prevent the child.
		return bayes.NodeGate{}
	}
	return fit
}

// search averages over orders with the kinds of family that m now admits.
func (m *familyModels) search(ctx context.Context, problem gates.Problem) (*gates.Posterior, error) {
	problem.Effort = effort(len(m.binary), m.tables.rows, m.tablesOnly)
	return gates.Search(ctx, problem)
}

// reconsider searches again if gates did not fit: with tables alone if most nodes
// fire without a cause, else with tables for the nodes that need them.
func (m *familyModels) reconsider(ctx context.Context, problem gates.Problem, found *gates.Posterior) (*gates.Posterior, error) {
	if m.tablesOnly = !m.mostlyGates(found.Best); m.tablesOnly {
		return m.search(ctx, problem)
	}
	place := bayes.Places(found.Order)
	halt.Raise(parallel.Each(ctx, problem.Threads, len(found.Best), m.fork, func(own *familyModels, child int) {
		earlier := slices.DeleteFunc(slices.Clone(found.Related[child]), func(other int) bool { return place[other] > place[child] })
		m.tabled[child] = own.misfit(child, found.Best[child], earlier[:min(len(earlier), misfitTrials)])
	}))
	if !slices.Contains(m.tabled, true) {
		return found, nil
	}
	return found.Revise(m.tabled)
}

// misfitTrials is the number of further parents with which a table is tried.
const misfitTrials = 16

// mostlyGates reports whether most nodes with parents never fire without a cause.
func (m *familyModels) mostlyGates(parents [][]int) bool {
	votes := 0
	for child, family := range parents {
		m.tables.stop.Check()
		switch {
		case len(family) == 0:
		case m.canBeGate(child, family) && m.gates.Fit(child, family).Leak == 0:
			votes++
		default:
			votes--
		}
	}
	return votes > 0
}
