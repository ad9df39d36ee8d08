package timed

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/lists"
)

// opinion is what one update of a family thinks of an edge.
type opinion struct {
	cause
	// logOdds is that of the edge in a noisy-OR, and probability under either gate.
	logOdds, probability float64
	follows              bool
}

// update is a family after a search over its possible edges.
type update struct {
	family
	opinions []opinion
	// followed counts the nodes that it follows beyond chance.
	followed int
	// verdicts is indexed as the node's sightings are.
	verdicts []verdict
	// and is nil unless an AND gate beats the family.
	and *cause
}

// setting is what the search changes of a term.
type setting struct {
	cause
	in bool
	// cost is the log prior odds of the edge, less the price of fitting its chance
	// and delay (the Occam factor).
	cost float64
}

// The reach of a refit.
const anyDelay, nearDelay = false, true

// refit takes a term out, gives it its likeliest chance and delay, and returns the
// log odds of putting it in.
func (f *fitter) refit(t *term, near bool) (logOdds float64) {
	wasIn := t.in
	f.put(t, false)
	chancePrior, delayPrior := &f.priors.chance, f.delayPrior(t)
	switch {
	case t.parent == stirred:
		chancePrior = &stirPrior
		f.fitLead(t)
	case t.members != nil:
		chancePrior, logOdds = &andPrior, andOdds
		for _, member := range t.members {
			logOdds += f.edgeOdds(member)
		}
	default:
		logOdds = f.edgeOdds(t)
	}
	for shape := range delayPrior {
		if octaves := shape/2 - t.shape/2; near && octaves*octaves > 1 {
			delayPrior[shape] = math.Inf(-1)
		}
	}
	p := f.profile(t)
	logFactor, best := f.weigh(&p, t.cause, chancePrior, delayPrior)
	if t.parent == stirred && f.led && best.chance > maxLedStir {
		// The evidence falls with the likelihood.
		logFactor -= p.gain(best)
		best.chance = maxLedStir
		logFactor += p.gain(best)
	}
	// The cost is needed only of a term that may go in.
	if t.cause, logOdds = best, logOdds+logFactor; logOdds > 0 || wasIn || t.members != nil || f.required(t) {
		t.cost = logOdds - p.gain(best)
	}
	return logOdds
}

func (f *fitter) required(t *term) bool { return slices.Contains(f.Required[f.node], t.parent) }

// settle fits the terms that are in to each other. A stir that was idle may have
// had any delay, so if it takes on work, its delay is sought afresh.
func (f *fitter) settle(rounds int) {
	for range rounds {
		for _, t := range f.terms {
			if before := t.chance; t.in {
				if f.refit(t, nearDelay); t.parent == stirred && t.chance > 1.1*before {
					f.refit(t, anyDelay)
				}
				f.put(t, true)
			}
		}
	}
}

func (f *fitter) parents() (count int) {
	for _, t := range f.terms[1:] {
		if t.in {
			count++
		}
	}
	return count
}

// grow puts in the best of the open terms for as long as one gains, and notes the
// odds of the others.
func (f *fitter) grow(open []*term) (grown bool) {
	for len(open) > 0 {
		var best *term
		for _, t := range open {
			if t.logOdds = f.refit(t, anyDelay); f.required(t) {
				t.logOdds = math.Inf(1)
			} else if f.parents() >= f.MaxParents {
				t.logOdds = math.Inf(-1)
			}
			if t.logOdds > 0 && (best == nil || t.logOdds > best.logOdds) {
				best = t
			}
		}
		if best == nil {
			break
		}
		grown = true
		f.put(best, true)
		f.settle(1)
		open = slices.DeleteFunc(slices.Clone(open), func(t *term) bool { return t == best || t.logOdds <= 0 })
	}
	return grown
}

func (f *fitter) save() []setting {
	return lists.Map(f.terms, func(t *term) setting { return t.setting })
}

func (f *fitter) restore(saved []setting) {
	for i, t := range f.terms {
		if t.setting != saved[i] {
			f.put(t, false)
			t.cause, t.cost = saved[i].cause, saved[i].cost
			f.put(t, saved[i].in)
		}
	}
}

// challenge sets an edge against the best family that does without it, in which
// the others have made up for it and rivals may stand in. The better one stays.
func (f *fitter) challenge(t *term, rivals []*term) {
	kept, with, odds := f.save(), f.score(), make([]float64, len(rivals))
	f.put(t, false)
	f.settle(2)
	best, without := f.save(), f.score()
	f.restore(kept)
	f.put(t, false)
	for i, rival := range rivals {
		odds[i] = rival.logOdds
	}
	if f.grow(rivals) {
		f.settle(2)
		if replaced := f.score(); replaced > without {
			best, without = f.save(), replaced
		}
	}
	t.logOdds = with - without
	for i, rival := range rivals {
		if rival.logOdds = odds[i]; best[slices.Index(f.terms, rival)].in {
			rival.logOdds = max(odds[i], -t.logOdds)
		}
	}
	if t.logOdds > 0 {
		best = kept
	}
	f.restore(best)
}

// How many new parents an update weighs from each of its two screens, and how
// many of them may stand in for an edge that is challenged.
const maxRecruits, maxRivals = 12, 6

// settledOdds are the log odds past which an edge is challenged only afresh.
const settledOdds = 40

// update searches for a node's family, from the present one.
func (f *fitter) update(node int, s sweep) (u update) {
	f.begin(node)
	if s.afresh {
		f.leads[node] = f.screen()
	}
	f.led, f.spare = !f.plain && f.hasLeader(), append(f.spare, f.terms...)
	f.terms = append(f.terms[:0], f.stirTerm())
	for i, c := range f.families[node].causes {
		if f.admits(c.parent, node) {
			t := f.edgeTerm(c)
			t.logOdds = f.families[node].logOdds[i]
			t.settled = t.logOdds > settledOdds && !s.afresh
			f.terms = append(f.terms, t)
		}
	}
	for _, t := range f.terms {
		f.put(t, true)
	}
	for _, t := range f.terms {
		f.refit(t, t.settled)
		f.put(t, true)
	}
	present := len(f.terms)
	f.recruit()
	f.grow(f.terms[present:])
	f.settle(1)
	f.challengeAll()
	for _, t := range f.terms[1:] {
		u.opinions = append(u.opinions, opinion{t.cause, t.logOdds, logistic(t.logOdds), t.follows})
	}
	for _, l := range f.leads[node] {
		if l.gain > followGain && f.bothJoined(l.parent) {
			u.followed++
		}
	}
	f.conclude(&u)
	if s.gates && len(u.causes) > 0 {
		f.considerAND(&u)
	}
	return u
}

// challengeAll challenges the edges that are in, weakest first.
func (f *fitter) challengeAll() {
	doubted := slices.DeleteFunc(slices.Clone(f.terms[1:]), func(t *term) bool { return !t.in || t.settled })
	slices.SortStableFunc(doubted, func(a, b *term) int { return cmp.Compare(a.chance, b.chance) })
	for _, t := range doubted {
		if t.logOdds = math.Inf(1); !f.required(t) {
			rivals := slices.DeleteFunc(slices.Clone(f.terms[1:]), func(t *term) bool { return t.in })
			slices.SortStableFunc(rivals, func(a, b *term) int { return cmp.Compare(b.logOdds, a.logOdds) })
			f.challenge(t, rivals[:min(len(rivals), maxRivals)])
		}
	}
}

// conclude shares each step out among the terms that are in.
func (f *fitter) conclude(u *update) {
	u.family, u.verdicts = f.families[f.node], make([]verdict, len(f.hazards))
	u.causes, u.rates, u.logOdds, u.stir = nil, nil, nil, f.terms[0].cause
	strays := 0.0
	for i, at := range f.sightings[f.node] {
		u.verdicts[i] = verdict{sighting: int32(i), rate: f.hazards[i], strayRate: f.strayRate(i), presence: f.verdicts[at.run][at.step].presence}
		strays += f.runs[at.run].copies * u.verdicts[i].stray()
	}
	u.stray = (strays + 0.5) / (f.steps[f.node] + 1)
	stir := f.terms[0]
	u.stirred = 0
	for _, c := range stir.contacts {
		u.stirred += stir.hazard(stir.at(c, &stir.delay)) / f.hazards[c.sighting] / (f.steps[f.node] + 1)
	}
	for _, t := range f.terms[1:] {
		if !t.in {
			continue
		}
		rates := make([]float64, len(f.hazards))
		for _, c := range t.contacts {
			if rates[c.sighting] = t.hazard(t.at(c, &t.delay)); !c.missed {
				v := &u.verdicts[c.sighting]
				v.caused = min(v.caused+rates[c.sighting]/v.rate, 0.99)
			}
		}
		u.causes, u.rates, u.logOdds = append(u.causes, t.cause), append(u.rates, rates), append(u.logOdds, t.logOdds)
	}
}
