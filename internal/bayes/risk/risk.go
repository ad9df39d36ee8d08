// Package risk finds what is at stake in an attack graph, and which patches and
// isolations remove most of it.
//
// An action closes exploits, with the meaning that infer.Network.Posteriors gives to
// that: it is an intervention on the worlds that the evidence leaves, and undoes nothing that has happened.
package risk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"credence/internal/bayes"
	"credence/internal/bayes/infer"
	"credence/internal/lists"
)

// ErrTables is the error for a model that is not an attack graph.
var ErrTables = errors.New("risk analysis needs an attack graph of entry, AND and OR nodes, and this graph has nodes with probability tables")

// Effect is the risk that an action removes on its own.
type Effect struct {
	Action
	Removed float64
}

// Request says what advice is wanted.
type Request struct {
	Scope
	Budget float64
	// Isolating lets isolations into the plan and the order, beside patches.
	Isolating bool
}

// Advice is an order of work, which starts with the plan for the budget.
type Advice struct {
	// Baseline is the Total before any action.
	Baseline float64
	// Effects holds, best first, the actions that remove any risk alone, and those of the Steps.
	Effects []Effect
	Steps   []Step
	// Planned counts the steps that remove most risk within the budget.
	Planned int
	// AfterPlan is the posterior once they are applied.
	AfterPlan infer.Posterior
	// Exact is false if the Effects are estimates. Optimal is true if they are not, and no plan is better.
	Exact, Optimal bool

	network *infer.Network
}

// Step is an action in an order of work.
type Step struct {
	Action
	// Remaining is the Total after this step and those before.
	Remaining float64
	// Promised is set if Remaining is just what the graph gives once they are applied. Otherwise it is an estimate.
	Promised bool
	// Margin is that of a promised Remaining.
	Margin float64
	// Superseded is set if the whole order removes as much without the steps that are marked so.
	Superseded bool
	coins      []int
}

// The plan's last step is Promised. So are the first promisedSteps, as far as their junction trees have promisedCells together.
const (
	promisedSteps = orderLength + widestCut
	promisedCells = 1 << 23
)

// Total returns the expected loss: the sum of each node's value times its chance
// of compromise. A table node has no such chance, and adds nothing.
func Total(model *bayes.Model, posterior infer.Posterior) float64 {
	total := 0.0
	for i := range model.Nodes {
		if node := &model.Nodes[i]; node.Gate != bayes.Table {
			total += node.Value * posterior.Marginals[i][1]
		}
	}
	return total
}

// Margin bounds the error of a Total that was sampled, as the posterior's margins do.
func Margin(model *bayes.Model, posterior infer.Posterior) (margin float64) {
	for i, nodeMargin := range posterior.Margins {
		margin += model.Nodes[i].Value * nodeMargin
	}
	return margin
}

// Advise ranks the actions, plans for the budget and orders the work. The posterior must be that of the evidence.
func Advise(ctx context.Context, network *infer.Network, evidence []infer.Evidence, posterior infer.Posterior, request Request) (Advice, error) {
	if request.Budget < 0 || math.IsNaN(request.Budget) {
		return Advice{}, fmt.Errorf("the budget is %v, and must be 0 or more", request.Budget)
	}
	a, err := analyse(ctx, network, evidence, posterior, thorough)
	if err != nil {
		return Advice{}, err
	}
	patches := a.patches(request.Scope)
	options := slices.Concat(patches, a.isolations(request.Scope))
	allowed := options
	if !request.Isolating {
		allowed = patches
	}
	rated := a.rateWithCuts(ctx, options, allowed)
	advice := Advice{Baseline: Total(a.model, posterior), Effects: effectsOf(rated), AfterPlan: posterior, Exact: a.exact, network: network}
	starts := lists.Where(rated, func(s selection) bool { return request.Isolating || s.options[0].Kind == Patch })
	s := &search{analysis: a, budget: request.Budget * (1 + rounding)}
	advice.Optimal = s.plan(ctx, allowed, starts) && a.exact
	advice.Planned = len(s.now.options)
	advice.Steps = s.order(ctx, allowed, starts)
	if err := ctx.Err(); err != nil {
		return Advice{}, err
	}
	return advice, advice.promise(ctx, evidence)
}

// promise asks the graph itself what the steps leave, in place of the search's own figures.
func (a *Advice) promise(ctx context.Context, evidence []infer.Evidence) error {
	var coins []int
	var closings [][]int
	for i := range a.Steps {
		step := &a.Steps[i]
		coins = append(coins, step.coins...)
		if step.Promised = i < promisedSteps && (i+1)*a.network.Cells() <= promisedCells || i == a.Planned-1; step.Promised {
			closings = append(closings, coins)
		}
		if !slices.ContainsFunc(a.Effects, func(e Effect) bool { return e.Action == step.Action }) {
			a.Effects = append(a.Effects, Effect{Action: step.Action})
		}
	}
	posteriors, err := a.network.After(ctx, evidence, closings...)
	if err != nil {
		return err
	}
	for i, before := 0, a.Baseline; i < len(a.Steps); i++ {
		step := &a.Steps[i]
		if step.Remaining = max(0, min(before, a.Baseline+step.Remaining)); step.Promised {
			step.Remaining, step.Margin = Total(a.network.Model(), posteriors[0]), Margin(a.network.Model(), posteriors[0])
			if i == a.Planned-1 {
				a.AfterPlan = posteriors[0]
			}
			posteriors = posteriors[1:]
		}
		before = step.Remaining
	}
	return nil
}

// Left returns the Total once the first so many steps are applied, whether or not it was promised.
func (a *Advice) Left(ctx context.Context, evidence []infer.Evidence, steps int) (float64, error) {
	if last := a.Steps[steps-1]; last.Promised {
		return last.Remaining, nil
	}
	posteriors, err := a.network.After(ctx, evidence, slices.Concat(lists.Map(a.Steps[:steps], func(s Step) []int { return s.coins })...))
	if err != nil {
		return 0, err
	}
	return Total(a.network.Model(), posteriors[0]), nil
}

// Apply closes the exploits of the first so many steps, in a copy of the model that the advice is for.
func (a *Advice) Apply(model *bayes.Model, steps int) {
	for _, step := range a.Steps[:steps] {
		for _, k := range step.coins {
			if exploit := a.network.Circuit().Exploit(model, k); step.Kind == Patch {
				exploit.Status = bayes.Patched
			} else if !exploit.Closed() {
				exploit.Status = bayes.Isolated
			}
		}
	}
}

// BestIsolation returns the isolation that removes most risk, or false if none
// removes any. The posterior must be that of the evidence. To keep up with live
// alerts, it looks at fewer worlds than Advise.
func BestIsolation(ctx context.Context, network *infer.Network, evidence []infer.Evidence, posterior infer.Posterior) (Effect, bool, error) {
	a, err := analyse(ctx, network, evidence, posterior, quick)
	if err != nil {
		return Effect{}, false, err
	}
	effects := effectsOf(a.rate(ctx, singly(a.isolations(Scope{}))))
	if len(effects) == 0 || ctx.Err() != nil {
		return Effect{}, false, ctx.Err()
	}
	return effects[0], true, nil
}

func effectsOf(rated []selection) (effects []Effect) {
	for _, s := range rated {
		if len(s.options) == 1 {
			effects = append(effects, Effect{s.options[0].Action, s.removed})
		}
	}
	slices.SortFunc(effects, func(x, y Effect) int {
		return cmp.Or(cmp.Compare(y.Removed, x.Removed), cmp.Compare(x.Cost, y.Cost), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
	return effects
}
