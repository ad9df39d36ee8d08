package timed

import (
	"cmp"
	"math"
	"slices"

	"credence/internal/lists"
)

const (
	// andOdds is the prior log odds of an AND gate against an OR: 3 to 7.
	andOdds = -0.85
	// An AND gate is sought among the maxNeeded parents that most surely come
	// before the node, if they do so in this share of its steps.
	maxNeeded, minNeed = 6, 0.5
	// maxKept is the most of its quiet runs that a gate may keep as it gains a member.
	maxKept = 0.8
)

// allAt is at for an AND gate, which fires when the last of its members arrives.
func (t *term) allAt(c contact, d *delay) (density, sooner float64) {
	sooner = 1
	for i, own := range t.joined[c.start:c.end] {
		f, before := t.members[i].at(own, d)
		density, sooner = density*before+f*sooner, sooner*before
	}
	return density, sooner
}

// conjunction returns the term of an AND gate, over the runs that all its members share.
func conjunction(members []*term) *term {
	t := &term{members: members}
	t.parent = members[0].parent
contacts:
	for _, first := range members[0].contacts {
		start := len(t.joined)
		for _, member := range members {
			at, found := slices.BinarySearchFunc(member.contacts, first.sighting, func(c contact, sighting int32) int { return int(c.sighting - sighting) })
			if !found {
				t.joined = t.joined[:start]
				continue contacts
			}
			t.joined = append(t.joined, member.contacts[at])
		}
		t.contacts = append(t.contacts, contact{sighting: first.sighting, start: int32(start), end: int32(len(t.joined))})
	}
	t.quiets = slices.Clone(members[0].quiets)
	for _, member := range members[1:] {
		for i := range t.quiets {
			at, found := slices.BinarySearchFunc(member.quiets, t.quiets[i].run, func(q quiet, run int32) int { return int(q.run - run) })
			if !found {
				t.quiets[i].weight = 0
			} else {
				t.quiets[i].weight *= member.quiets[at].weight
			}
		}
	}
	return t
}

// andGate is an AND gate that was tried, with the family's score under it.
type andGate struct {
	members []*term
	cause
	score float64
}

// tryAND fits an AND gate in place of the family, which it leaves as it was.
func (f *fitter) tryAND(members []*term) andGate {
	kept, t := f.save(), conjunction(members)
	for _, other := range f.terms[1:] {
		f.put(other, false)
	}
	f.terms = append(f.terms, t)
	f.refit(t, anyDelay)
	f.put(t, true)
	f.settle(2)
	gate := andGate{members, t.cause, f.score()}
	f.put(t, false)
	f.terms = f.terms[:len(f.terms)-1]
	f.restore(kept)
	return gate
}

// allNarrow reports whether each member spares the gate some of the runs in which
// the node stays quiet. One that the others imply, such as a parent of one, would
// only bend the shape of the delay or screen out false alerts.
func (f *fitter) allNarrow(members []*term) bool {
	quiet := func(members []*term) (sum float64) {
		f.stop.Check()
		for _, q := range conjunction(members).quiets {
			sum += q.weight * f.runs[q.run].copies
		}
		return sum
	}
	all := quiet(members)
	for i, t := range members {
		implied := slices.ContainsFunc(members, func(other *term) bool { return f.families[other.parent].has(t.parent) })
		if !f.required(t) && (implied || all > maxKept*quiet(slices.Delete(slices.Clone(members), i, i+1))) {
			return false
		}
	}
	return true
}

// needed returns the terms that could be members of an AND gate, surest first.
func (f *fitter) needed() []*term {
	need, explained := map[*term]float64{}, 1.0
	for i, hazard := range f.hazards {
		explained += 1 - f.strayRate(i)/hazard
	}
	for _, t := range f.terms[1:] {
		f.stop.Check()
		for _, c := range t.contacts {
			_, sooner := t.at(c, &f.delays[0])
			need[t] += sooner * (1 - f.strayRate(int(c.sighting))/f.hazards[c.sighting]) / explained
		}
	}
	terms := slices.DeleteFunc(slices.Clone(f.terms[1:]), func(t *term) bool { return need[t] < minNeed })
	slices.SortStableFunc(terms, func(a, b *term) int { return cmp.Compare(need[b], need[a]) })
	return terms[:min(len(terms), maxNeeded)]
}

// bestAND grows an AND gate from the required parents, or else from each parent
// of the family, by the member that gains most.
func (f *fitter) bestAND() (best andGate) {
	best.score = math.Inf(-1)
	needed := f.needed()
	starts := [][]*term{slices.DeleteFunc(slices.Clone(f.terms[1:]), func(t *term) bool { return !f.required(t) })}
	if len(starts[0]) > 1 {
		best = f.tryAND(starts[0])
	} else if len(starts[0]) == 0 {
		starts = slices.Collect(slices.Chunk(lists.Where(needed, func(t *term) bool { return t.in }), 1))
	}
	for _, members := range starts {
		for len(members) < f.MaxParents {
			grown := false
			for _, t := range needed {
				if more := append(slices.Clone(members), t); !slices.Contains(members, t) && f.allNarrow(more) {
					if gate := f.tryAND(more); gate.score > best.score {
						best, grown = gate, true
					}
				}
			}
			if !grown {
				break
			}
			members = best.members
		}
	}
	return best
}

// considerAND sets the best AND gate against the noisy-OR, and mixes the opinions
// of the two by their posterior.
func (f *fitter) considerAND(u *update) {
	f.settle(1)
	gate, orScore := f.bestAND(), f.score()
	if gate.members == nil {
		return
	}
	share := logistic(gate.score - orScore)
	for i, t := range f.terms[1:] {
		inGate := 0.0
		if at := slices.Index(gate.members, t); at >= 0 {
			if inGate = 1; len(gate.members) > 2 && !f.required(t) && share > faint {
				inGate = logistic(gate.score - f.tryAND(slices.Delete(slices.Clone(gate.members), at, at+1)).score)
			}
		}
		u.opinions[i].probability += share * (inGate - u.opinions[i].probability)
	}
	if share > 0.5 {
		u.and = &gate.cause
	}
}
