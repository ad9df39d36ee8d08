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
	"credence/internal/halt"
	"credence/internal/lists"
	"credence/internal/omission"
	"credence/internal/refusal"
)

// MaxNodes is the largest number of columns that Learn accepts. Learners keep a
// number per pair of columns.
const MaxNodes = bayes.MaxSampleNodes

// Learner is a method of structure learning.
type Learner struct {
	// Name identifies the learner in specs and commands, and Title in pages.
	Name, Title string
	// UsesOrder reports whether the learner reads Problem.Order.
	UsesOrder bool

	readsRoot, readsOracle bool
	run                    func(context.Context, *task) (Result, error)
}

// All returns every learner.
func All() []Learner {
	return []Learner{
		{Name: "auto", Title: "Credence", UsesOrder: true, run: auto},
		{Name: "k2", Title: "K2", UsesOrder: true, run: k2},
		{Name: "mcmc", Title: "MCMC", run: mcmc},
		{Name: "chow-liu", Title: "Chow-Liu", UsesOrder: true, readsRoot: true, run: chowLiu},
		{Name: "pc", Title: "PC", readsOracle: true, run: pc},
		{Name: "hill-climb", Title: "Hill climbing", run: hillClimb},
		{Name: "tabu", Title: "Tabu search", run: tabuSearch},
	}
}

// Find returns the named learner, or an error that lists the names.
func Find(name string) (Learner, error) {
	names := lists.Map(All(), func(l Learner) string { return l.Name })
	if at := slices.Index(names, name); at >= 0 {
		return All()[at], nil
	}
	return Learner{}, fmt.Errorf("there is no learner %q: choose from %s", name, strings.Join(names, ", "))
}

// Learn runs the named learner. A column that never varies says nothing about
// any other, and has only the edges that are required. If ctx ends first, its
// error is returned.
func Learn(ctx context.Context, name string, problem Problem, settings Settings) (_ Result, err error) {
	defer halt.Catch(&err)
	learner, err := Find(name)
	if err != nil {
		return Result{}, err
	}
	if err := errors.Join(settings.Validate(), problem.Validate(), ctx.Err()); err != nil {
		return Result{}, err
	}
	samples := problem.Samples
	if learner.readsRoot && settings.Root != "" && !slices.Contains(samples.Names(), settings.Root) {
		return Result{}, refusal.Field("root", "must be the name of a column, and %q is none", settings.Root)
	}
	notes := learner.unused(problem, settings)
	if !learner.readsOracle {
		problem.Oracle = nil
	}
	columns := slices.DeleteFunc(bayes.ByName(samples.Names()), func(column int) bool {
		return problem.Oracle == nil && constant(samples, column)
	})
	result := Result{Graph: bayes.NewGraph(samples.Names(), problem.Knowledge.Required...)}
	if settings.segregates(problem) && problem.Oracle == nil && len(columns) > 1 {
		err = learner.segregated(ctx, &result, problem, settings, columns)
	} else {
		err = learner.learnInto(ctx, &result, newTask(ctx, problem, settings, columns), columns)
	}
	if err != nil {
		return Result{}, err
	}
	result.makeCertain(problem.Knowledge.Required)
	if result.RHat > maxRHat {
		const advice = "More steps or chains, or a prior graph, may help."
		result.note(fmt.Sprintf("The chains disagree (R-hat %.2f, above %v), so the edge probabilities are rough. "+advice, result.RHat, maxRHat))
	}
	result.Notes = append(notes, result.Notes...)
	return result, nil
}

func constant(samples *bayes.Samples, column int) bool {
	return len(occurring(samples.Sets(column))) < 2
}

// learnInto runs a task whose nodes are the given columns, and adds its result.
func (l Learner) learnInto(ctx context.Context, result *Result, t *task, columns []int) error {
	if len(columns) < 2 {
		return nil
	}
	found, err := l.run(ctx, t)
	if err == nil {
		result.merge(t.stop, found, columns)
	}
	return err
}

// unused returns a note for each thing that the user gave and that cannot apply.
func (l Learner) unused(p Problem, settings Settings) []string {
	var notes []string
	names, k := p.Samples.Names(), p.Knowledge
	switch {
	case p.Oracle != nil && !l.readsOracle:
		notes = append(notes, "Only PC reads an oracle, so "+l.Title+" used the samples.")
	case p.Oracle != nil && settings.segregates(p):
		notes = append(notes, "The oracle answers for the whole network, so it was not segregated.")
	}
	if root := slices.Index(names, settings.Root); l.readsRoot && root >= 0 && constant(p.Samples, root) {
		notes = append(notes, fmt.Sprintf("The column %q never varies, so it is not the root.", settings.Root))
	}
	if err := acyclic("prior's edges", bayes.NewGraph(names, k.Prior...)); err != nil {
		notes = append(notes, fmt.Sprintf("A learned graph has no cycle, so it cannot keep all of the prior, as %v.", err))
	}
	forbidden, required, place := bayes.NewGraph(names, k.Forbidden...), bayes.NewGraph(names, k.Required...), bayes.Places(p.Order)
	var overruled []string
	for _, e := range k.Prior {
		ruledOut := forbidden.HasEdge(e.From, e.To) || required.HasEdge(e.To, e.From) || descends(k.Tiers, e.From, e.To) ||
			l.UsesOrder && len(place) > 0 && place[e.From] > place[e.To]
		if ruledOut || !required.HasEdge(e.From, e.To) && (constant(p.Samples, e.From) || constant(p.Samples, e.To)) {
			overruled = append(overruled, names[e.From]+" → "+names[e.To])
		}
	}
	if slices.Sort(overruled); len(overruled) > 0 {
		const why = "against a constraint or the order, or at a column that never varies"
		notes = append(notes, omission.Omission{What: "edge", Names: overruled, Where: "the prior", Why: why}.String())
	}
	return notes
}
