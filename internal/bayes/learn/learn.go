// Package learn finds the structure of a Bayesian network from samples.
//
// Every learner counts through one layer of bit sets, and gives the same graph
// for any order of the columns and any number of threads.
package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
)

// MaxNodes is the largest number of columns that Learn accepts. Learners keep a
// number per pair of columns.
const MaxNodes = 5000

// Learner is a method of structure learning.
type Learner struct {
	// Name identifies the learner in specs and commands, and Title in pages.
	Name, Title string
	// UsesOrder reports whether the learner reads Problem.Order.
	UsesOrder bool

	run func(context.Context, *task) (Result, error)
}

// All returns every learner.
func All() []Learner {
	return []Learner{
		{Name: "k2", Title: "K2", UsesOrder: true, run: k2},
		{Name: "mcmc", Title: "MCMC", run: mcmc},
		{Name: "chow-liu", Title: "Chow-Liu", UsesOrder: true, run: chowLiu},
		{Name: "pc", Title: "PC", run: pc},
	}
}

// Find returns the named learner, or an error that lists the names.
func Find(name string) (Learner, error) {
	var names []string
	for _, learner := range All() {
		if learner.Name == name {
			return learner, nil
		}
		names = append(names, learner.Name)
	}
	return Learner{}, fmt.Errorf("there is no learner %q: choose from %s", name, strings.Join(names, ", "))
}

// Problem is what a learner is given.
type Problem struct {
	Samples *bayes.Samples
	// Order optionally lists every column once, causes before their effects.
	Order []int
}

// Result is what a learner found. Its nodes are the problem's columns.
type Result struct {
	// Graph has no directed cycle.
	Graph *bayes.Graph
	// Probabilities holds the posterior probability of each directed edge that
	// has any, likeliest first, if the learner estimates them.
	Probabilities []EdgeProbability
}

// EdgeProbability is the probability that a directed edge is in the graph.
type EdgeProbability struct {
	bayes.Edge
	Probability float64
}

// task is a problem in canonical form: its nodes are the columns that vary,
// sorted by name.
type task struct {
	*table
	Settings
	// order is nil unless the user gave one.
	order []int
}

// Learn runs the named learner. A column that never varies says nothing about
// any other, and is left without edges. If ctx ends first, its error is returned.
func Learn(ctx context.Context, name string, problem Problem, settings Settings) (Result, error) {
	learner, err := Find(name)
	if err != nil {
		return Result{}, err
	}
	if err := errors.Join(settings.Validate(), problem.validate(), ctx.Err()); err != nil {
		return Result{}, err
	}
	samples := problem.Samples
	columns := slices.DeleteFunc(bayes.ByName(samples.Names()), func(column int) bool {
		return len(occurring(samples.Sets(column))) < 2
	})
	if len(columns) < 2 {
		return Result{Graph: bayes.NewGraph(samples.Names())}, nil
	}
	t := &task{table: newTable(samples.Select(columns)), Settings: settings}
	for _, column := range problem.Order {
		if node := slices.Index(columns, column); node >= 0 {
			t.order = append(t.order, node)
		}
	}
	result, err := learner.run(ctx, t)
	if err != nil {
		return Result{}, err
	}
	result.Graph = result.Graph.Over(samples.Names())
	for i, p := range result.Probabilities {
		result.Probabilities[i].Edge = bayes.Edge{From: columns[p.From], To: columns[p.To]}
	}
	return result, nil
}

func (p Problem) validate() error {
	names := p.Samples.Names()
	if p.Samples.Rows() == 0 {
		return errors.New("the samples have no rows")
	}
	if len(names) > MaxNodes {
		return fmt.Errorf("the samples have %d columns, and the limit is %d", len(names), MaxNodes)
	}
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("two columns are named %q", sorted[i])
		}
	}
	if len(p.Order) == 0 {
		return nil
	}
	listed := make([]bool, len(names))
	for _, column := range p.Order {
		if column < 0 || column >= len(names) {
			return fmt.Errorf("the order lists column %d, but the columns are 0 to %d", column, len(names)-1)
		}
		if listed[column] {
			return fmt.Errorf("the order lists %q twice", names[column])
		}
		listed[column] = true
	}
	if column := slices.Index(listed, false); column >= 0 {
		return fmt.Errorf("the order leaves out %q", names[column])
	}
	return nil
}
