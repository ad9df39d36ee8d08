package risk

import (
	"context"
	"slices"

	"credence/internal/lists"
)

const (
	// An order of work goes on past the plan until it has orderLength steps, or nothing more helps.
	orderLength = 10
	// orderWork bounds the coins read in rating every option afresh. Past it, the most promising are rated.
	orderWork = 20_000_000
)

// order returns the plan that is taken, its most urgent actions first, and then what to do next.
func (s *search) order(ctx context.Context, options []*option, starts []selection) (steps []Step) {
	plan := slices.Clone(s.now.options)
	s.adopt(nil)
	untaken := func(some []*option) []*option { return lists.Where(some, func(o *option) bool { return !o.taken }) }
	// Within a cut, what helps most at once comes first.
	take := func(some []*option) {
		for some = untaken(some); len(some) > 0; some = untaken(some) {
			next := some[0]
			if len(some) > 1 && len(some) <= widestCut {
				next = optionsOf(append(s.rate(ctx, singly(some)), selection{options: some}))[0]
			}
			s.flip(next)
			steps = append(steps, Step{Action: next.Action, Remaining: -s.now.removed, coins: next.coins})
		}
	}
	for rest := plan; len(rest) > 0 && ctx.Err() == nil; rest = untaken(rest) {
		rated := s.rateWithCuts(ctx, rest, rest)
		if len(rated) == 0 {
			take(rest)
			break
		}
		// A long plan is rated once for several steps.
		for _, next := range rated[:min(len(rated), 1+len(steps)/orderLength*len(rest)/2)] {
			take(next.options)
		}
	}
	for limit := s.Work + orderWork; len(steps) < orderLength && ctx.Err() == nil; {
		var rated []selection
		if options = untaken(options); s.Work > limit {
			rated = s.rateWithCuts(ctx, optionsOf(starts[:min(len(starts), shortlist)]), options)
		}
		if len(rated) == 0 {
			if starts = s.rateWithCuts(ctx, options, options); len(starts) == 0 {
				break
			}
			rated = starts
		}
		take(rated[0].options)
	}
	// Later steps can supersede earlier ones. Taking those back one by one keeps what they are needed for.
	for i, o := range slices.Clone(s.now.options[:min(len(steps), promisedSteps)]) {
		if steps[i].Superseded = len(steps) > len(plan) && -s.try(o) <= s.negligible; steps[i].Superseded {
			s.flip(o)
		}
	}
	return steps
}

// rateWithCuts rates some options alone, and the cuts that others give.
func (a *analysis) rateWithCuts(ctx context.Context, alone, inCuts []*option) []selection {
	return a.rate(ctx, append(singly(alone), a.cuts(ctx, inCuts)...))
}
