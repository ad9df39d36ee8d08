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
		{Name: "hill-climb", Title: "Hill climbing", run: hillClimb},
		{Name: "tabu", Title: "Tabu search", run: tabuSearch},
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

// Learn runs the named learner. A column that never varies says nothing about
// any other, and has only the edges that are required. If ctx ends first, its
// error is returned.
func Learn(ctx context.Context, name string, problem Problem, settings Settings) (Result, error) {
	learner, err := Find(name)
	if err != nil {
		return Result{}, err
	}
	if err := errors.Join(settings.Validate(), problem.Validate(), ctx.Err()); err != nil {
		return Result{}, err
	}
	samples := problem.Samples
	columns := slices.DeleteFunc(bayes.ByName(samples.Names()), func(column int) bool {
		return len(occurring(samples.Sets(column))) < 2
	})
	return learner.among(ctx, problem, settings, columns)
}

// among learns the edges among some columns, which are sorted by name.
func (l Learner) among(ctx context.Context, problem Problem, settings Settings, columns []int) (Result, error) {
	if len(columns) < 2 {
		return Result{Graph: bayes.NewGraph(problem.Samples.Names(), problem.Knowledge.Required...)}, nil
	}
	result, err := l.run(ctx, newTask(problem, settings, columns))
	if err != nil {
		return Result{}, err
	}
	return result.over(problem, columns), nil
}
