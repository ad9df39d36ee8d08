package risk

import (
	"cmp"
	"context"
	"slices"

	"credence/internal/lists"
)

const (
	// searchWork bounds the coins read in improving a plan.
	searchWork = 40_000_000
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
	budget    float64
	now, best selection
}

type selection struct {
	options       []*option
	cost, removed float64
}

// plan takes the options that remove most risk within the budget, and reports whether it tried every
// affordable set. The starts are what the options remove alone or in cuts.
func (s *search) plan(ctx context.Context, options []*option, starts []selection) (exhaustive bool) {
	options = lists.Where(options, s.affords)
	slices.SortStableFunc(options, func(x, y *option) int { return cmp.Compare(x.Cost, y.Cost) })
	limit := searchWork / (1 + len(s.batches)) / 16
	if exhaustive = countSets(options, s.budget, limit) <= limit && s.tryAll(ctx, options, s.Work+2*searchWork); !exhaustive {
		s.improve(ctx, lists.Where(starts, func(start selection) bool { return start.cost <= s.budget }), shortlist+4*s.budget/options[0].Cost)
	}
	s.adopt(s.best.options)
	s.dropIdle()
	return exhaustive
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
	if s.now.cost <= s.budget && s.beatsBest(s.now.cost, s.now.removed) {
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
func (s *search) tryAll(ctx context.Context, options []*option, workLimit int) bool {
	for ; len(options) > 1 && s.now.cost+options[0].Cost+options[1].Cost <= s.budget; options = options[1:] {
		if s.Work >= workLimit || ctx.Err() != nil {
			return false
		}
		s.flip(options[0])
		done := s.tryAll(ctx, options[1:], workLimit)
		if s.flip(options[0]); !done {
			return false
		}
	}
	// The rest leave no room for more, and so need only be rated.
	for _, last := range s.measure(ctx, singly(lists.Where(options, s.affords))) {
		if s.beatsBest(s.now.cost+last.cost, s.now.removed+last.removed) {
			s.best = selection{slices.Concat(s.now.options, last.options), s.now.cost + last.cost, s.now.removed + last.removed}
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

// fill spends the rest of the budget greedily. One scoring of the pool serves for
// every option that yields nearly as much as the best, and once the search has
// grown long, for every one that yields a fair part of it.
func (s *search) fill(ctx context.Context, pool []*option, workLimit int) {
	for {
		singles := s.rate(ctx, singly(lists.Where(pool, s.affords)))
		if len(singles) == 0 {
			return
		}
		share := 0.9
		if s.Work > workLimit {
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

// optionsOf returns those of some selections, each once.
func optionsOf(selections []selection) (options []*option) {
	listed := make(map[*option]bool)
	for _, some := range selections {
		for _, o := range some.options {
			if !listed[o] {
				listed[o], options = true, append(options, o)
			}
		}
	}
	return options
}

// improve fills the budget from several openings, and then swaps actions. It draws on about size of the starts, which are sorted by yield.
func (s *search) improve(ctx context.Context, starts []selection, size float64) {
	promising := slices.Clone(starts[:int(min(float64(len(starts)), size))])
	slices.SortStableFunc(starts, func(x, y selection) int { return cmp.Compare(y.removed, x.removed) })
	starts = starts[:min(openings, len(starts))]
	pool, limit := optionsOf(slices.Concat(promising, starts)), s.Work+searchWork
	s.fill(ctx, pool, limit)
	for i, start := range starts {
		// However long the search has grown, the opening that removes most is tried.
		if i == 0 || s.Work < limit {
			s.adopt(start.options)
			s.fill(ctx, pool, limit)
		}
	}
	limit = s.Work + searchWork
	for before := -1.0; s.best.removed > before+s.negligible; {
		before = s.best.removed
		for _, o := range s.best.options {
			if s.Work > limit || ctx.Err() != nil {
				return
			}
			isDropped := func(other *option) bool { return other == o }
			s.adopt(slices.DeleteFunc(slices.Clone(s.best.options), isDropped))
			s.dropIdle()
			s.fill(ctx, slices.DeleteFunc(slices.Clone(pool), isDropped), limit)
		}
	}
}
