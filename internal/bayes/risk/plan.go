package risk

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"credence/internal/bayes/infer"
)

// Plan is a set of actions, and the risk that they remove together.
type Plan struct {
	Actions                  []Action
	Cost, Removed, Remaining float64
	// Optimal is true if the figures are exact and no set within the budget
	// removes more.
	Optimal bool
}

const (
	// searchWork bounds the evaluations of gates spent on improving a plan.
	searchWork = 30_000_000
	// The greedy search draws on at least shortlist options, and starts afresh
	// from each of the best few openings.
	shortlist = 60
	openings  = 8
	// rounding is the share of a risk or a budget that is put down to arithmetic.
	rounding = 1e-9
)

// search holds the plan under trial, and the best so far.
type search struct {
	*analysis
	budget     float64
	now, best  selection
	negligible float64
}

type selection struct {
	options       []*option
	cost, removed float64
}

// Best returns the set of actions that removes most risk within a budget. It
// tries every set if there are few, and otherwise searches.
func Best(ctx context.Context, network *infer.Network, evidence []infer.Evidence, budget float64) (Plan, error) {
	if budget < 0 || math.IsNaN(budget) {
		return Plan{}, fmt.Errorf("the budget is %v, and must be 0 or more", budget)
	}
	a, err := analyseFully(ctx, network, evidence)
	if err != nil {
		return Plan{}, err
	}
	s := &search{analysis: a, budget: budget * (1 + rounding)}
	for g, open := range a.open {
		if open {
			s.negligible += rounding * a.riskAt(g)
		}
	}
	options := slices.DeleteFunc(slices.Concat(a.isolations(), a.patches()), func(o *option) bool { return !s.affords(o) })
	slices.SortStableFunc(options, func(x, y *option) int { return cmp.Compare(x.Cost, y.Cost) })
	limit := searchWork / (1 + len(a.batches)) / 4
	exhaustive := countSets(options, s.budget, limit) <= limit && s.tryAll(ctx, options)
	if !exhaustive {
		s.improve(ctx, options)
	}
	if err := ctx.Err(); err != nil {
		return Plan{}, err
	}
	s.adopt(s.best.options)
	s.dropIdle()
	plan := Plan{Optimal: exhaustive && a.exact}
	chosen := slices.Clone(s.now.options)
	s.adopt(nil)
	for _, o := range chosen {
		plan.Actions, plan.Cost, plan.Removed = append(plan.Actions, o.Action), plan.Cost+o.Cost, plan.Removed+a.toggle(o)
	}
	plan.Removed = min(plan.Removed, a.baseline)
	plan.Remaining = a.baseline - plan.Removed
	return plan, nil
}

// countSets counts the affordable sets of options, which are sorted by cost. It
// gives up above limit.
func countSets(options []*option, budget float64, limit int) int {
	count := 1
	for i := 0; i < len(options) && options[i].Cost <= budget && count <= limit; i++ {
		count += countSets(options[i+1:], budget-options[i].Cost, limit-count)
	}
	return count
}

func (s *search) affords(o *option) bool { return s.now.cost+o.Cost <= s.budget }

// flip adds an option to the plan under trial, or drops it.
func (s *search) flip(o *option) {
	if s.now.removed += s.toggle(o); o.taken {
		s.now.options = append(s.now.options, o)
	} else {
		s.now.options = slices.DeleteFunc(s.now.options, func(other *option) bool { return other == o })
	}
	s.now.cost = 0
	for _, taken := range s.now.options {
		s.now.cost += taken.Cost
	}
	if s.beatsBest(s.now.cost, s.now.removed) {
		s.best = selection{slices.Clone(s.now.options), s.now.cost, s.now.removed}
	}
}

func (s *search) beatsBest(cost, removed float64) bool {
	gain := removed - s.best.removed
	return gain > s.negligible || gain >= -s.negligible && cost < s.best.cost
}

// adopt makes an affordable set the plan under trial.
func (s *search) adopt(options []*option) {
	for _, o := range slices.Clone(s.now.options) {
		if !slices.Contains(options, o) {
			s.flip(o)
		}
	}
	for _, o := range options {
		if !o.taken {
			s.flip(o)
		}
	}
}

// tryAll reports whether it got through every affordable set.
func (s *search) tryAll(ctx context.Context, options []*option) bool {
	for i := 0; i < len(options) && s.affords(options[i]); i++ {
		if s.work >= 2*searchWork || ctx.Err() != nil {
			return false
		}
		// Most sets leave no room for more, and a try costs half of two flips.
		o, rest := options[i], options[i+1:]
		cost := s.now.cost + o.Cost
		if full := len(rest) == 0 || cost+rest[0].Cost > s.budget; full && !s.beatsBest(cost, s.now.removed+s.try(o)) {
			continue
		}
		s.flip(o)
		done := s.tryAll(ctx, rest)
		if s.flip(o); !done {
			return false
		}
	}
	return true
}

// dropIdle drops the actions that the others make needless.
func (s *search) dropIdle() {
	for _, o := range slices.Clone(s.now.options) {
		if -s.try(o) <= s.negligible {
			s.flip(o)
		}
	}
}

func byYield(x, y selection) int { return cmp.Compare(y.removed/y.cost, x.removed/x.cost) }

// singles returns what each affordable option would add, best for its cost first.
func (s *search) singles(ctx context.Context, options []*option) []selection {
	var singles []selection
	for i, o := range options {
		if !o.taken && s.affords(o) && ctx.Err() == nil {
			singles = append(singles, selection{options[i : i+1], o.Cost, s.try(o)})
		}
	}
	slices.SortStableFunc(singles, byYield)
	return singles
}

// fill spends the rest of the budget greedily. One scoring of the pool serves for
// every option that yields nearly as much as the best, and once the search has
// grown long, for every one that yields a fair part of it.
func (s *search) fill(ctx context.Context, pool []*option) {
	for {
		singles := s.singles(ctx, pool)
		if len(singles) == 0 || singles[0].removed <= s.negligible {
			return
		}
		share := 0.9
		if s.work > 2*searchWork {
			share = 0.3
		}
		least := share * singles[0].removed / singles[0].cost
		s.flip(singles[0].options[0])
		for _, single := range singles[1:] {
			if o := single.options[0]; ctx.Err() == nil && single.removed >= least*o.Cost && s.affords(o) && s.try(o) >= least*o.Cost {
				s.flip(o)
			}
		}
	}
}

// cuts returns, for each gate with several ways in, the cheapest options that
// close each. Together they may remove much where each alone removes nothing.
func (s *search) cuts(ctx context.Context, byCost []*option) []selection {
	cheapest := make([]*option, len(s.Coins))
	for _, o := range slices.Backward(byCost) {
		for _, k := range o.coins {
			cheapest[k] = o
		}
	}
	var cuts []selection
	for _, gate := range s.Gates {
		var cut []*option
		var whole option
		for _, o := range cheapest[gate.First:gate.Leak] {
			if o != nil && !slices.Contains(cut, o) && whole.Cost <= s.budget {
				cut, whole.Cost, whole.coins = append(cut, o), whole.Cost+o.Cost, append(whole.coins, o.coins...)
			}
		}
		if len(cut) > 1 && !gate.AND && s.affords(&whole) && ctx.Err() == nil {
			slices.Sort(whole.coins)
			whole.coins = slices.Compact(whole.coins)
			cuts = append(cuts, selection{cut, whole.Cost, s.try(&whole)})
		}
	}
	return cuts
}

// improve fills the budget from several openings, and then swaps actions.
func (s *search) improve(ctx context.Context, options []*option) {
	starts := slices.Concat(s.singles(ctx, options), s.cuts(ctx, options))
	slices.SortStableFunc(starts, byYield)
	size := int(min(float64(len(starts)), shortlist+4*s.budget/options[0].Cost))
	promising := slices.Clone(starts[:size])
	slices.SortStableFunc(starts, func(x, y selection) int { return cmp.Compare(y.removed, x.removed) })
	starts = starts[:min(openings, len(starts))]
	var pool []*option
	pooled := make(map[*option]bool)
	for _, start := range slices.Concat(promising, starts) {
		for _, o := range start.options {
			if !pooled[o] {
				pooled[o], pool = true, append(pool, o)
			}
		}
	}
	s.fill(ctx, pool)
	limit := s.work + searchWork
	for _, start := range starts {
		if s.work < limit {
			s.adopt(start.options)
			s.fill(ctx, pool)
		}
	}
	limit = s.work + searchWork
	for before := -1.0; s.best.removed > before+s.negligible; {
		before = s.best.removed
		for _, o := range s.best.options {
			if s.work > limit || ctx.Err() != nil {
				return
			}
			isDropped := func(other *option) bool { return other == o }
			s.adopt(slices.DeleteFunc(slices.Clone(s.best.options), isDropped))
			s.dropIdle()
			s.fill(ctx, slices.DeleteFunc(slices.Clone(pool), isDropped))
		}
	}
}
