package timed

import (
	"cmp"
	"math"
	"slices"
)

// followGain is the least gain of a lead whose effect follows it beyond chance.
const followGain = 3

// lead is a possible parent, with the log likelihood that it would add under a
// delay of any length.
type lead struct {
	parent int
	gain   float64
}

// trialChances are those at which a lead is rated.
var trialChances = [...]float64{0.005, 0.05, 0.5}

// gains holds a lead's likelihood ratio at each of them.
type gains [len(trialChances)]logSum

// sway is a sighting, with how many steps that can lead on it stands for.
type sway struct {
	run    int32
	weight float32
}

// screen rates the nodes that would add to the terms that are in, best first. It
// is cheap enough to look at every pair that shares a run.
func (f *fitter) screen() (leads []lead) {
	met, octaves := []int32{}, math.Log(f.Episodes.Gap)
	for i, at := range f.sightings[f.node] {
		f.stop.Check()
		s, steps := f.step(at), f.runs[at.run].steps
		for k := range steps {
			other := &steps[k]
			if other.At > s.At && !f.early {
				break
			}
			stays, moves := f.reach(other, s.Place())
			density := (stays + moves) / (octaves * (math.Abs(s.At-other.At) + 1))
			if other.At > s.At {
				density *= looseEarly
			}
			g := &f.gains[other.Node]
			if g[0].product == 0 {
				*g, met = gains{{product: 1}, {product: 1}, {product: 1}}, append(met, other.Node)
			}
			for c, chance := range trialChances {
				g[c].add(1 + chance*(density/f.hazards[i]-0.5))
			}
		}
	}
	for run, escaped := range f.escapes {
		if f.silences[run] = 0; f.slots[run] == unseen {
			f.silences[run] = float32(f.families[f.node].silence(escaped))
		}
	}
	for _, parent := range met {
		if gain := f.rate(int(parent)); gain > minGain {
			leads = append(leads, lead{int(parent), gain})
		}
		f.gains[parent] = gains{}
	}
	slices.SortFunc(leads, func(a, b lead) int { return cmp.Or(cmp.Compare(b.gain, a.gain), a.parent-b.parent) })
	return leads
}

// minGain is the least gain of a lead.
const minGain = 0.2

// rate takes from a lead's gains what the node's quiet runs cost.
func (f *fitter) rate(parent int) (best float64) {
	var gains [len(trialChances)]float64
	for c := range gains {
		gains[c] = f.gains[parent][c].total()
	}
	if slices.Max(gains[:]) <= minGain || parent == f.node || !f.admits(parent, f.node) {
		return 0
	}
	var loss float32
	for _, s := range f.sways[parent] {
		loss += s.weight * f.silences[s.run]
	}
	for c, chance := range trialChances {
		best = max(best, gains[c]-chance*float64(loss))
	}
	return best
}

// recruit adds terms for the parents that the user names, for those that would add
// most to the family, and for those that would do most in its place.
func (f *fitter) recruit() {
	add := func(parent int) bool {
		isNew := f.admits(parent, f.node) && !slices.ContainsFunc(f.terms, func(t *term) bool { return t.parent == parent })
		if isNew {
			f.terms = append(f.terms, f.edgeTerm(cause{parent: parent}))
		}
		return isNew
	}
	for _, parent := range slices.Concat(f.Required[f.node], f.Suggested[f.node]) {
		add(parent)
	}
	if len(f.leads[f.node]) == 0 {
		return
	}
	for _, leads := range [][]lead{f.screen(), f.leads[f.node]} {
		for i, added := 0, 0; i < len(leads) && added < maxRecruits; i++ {
			if f.meetings(leads[i].parent, f.node).bearsOut() && add(leads[i].parent) {
				added++
			}
		}
	}
}

func (f *fitter) follows(parent int) bool {
	return f.bothJoined(parent) && slices.ContainsFunc(f.leads[f.node], func(l lead) bool { return l.parent == parent && l.gain > followGain })
}

// bothJoined reports whether the parent and the node each have an edge but this one.
func (f *fitter) bothJoined(parent int) bool {
	own := 0
	if f.families[f.node].has(parent) {
		own = 1
	}
	return min(f.priors.degrees[parent], f.priors.degrees[f.node]) > own
}
