package timed

import "slices"

// term is a possible cause of a node, laid beside the node's steps.
type term struct {
	setting
	// logOdds is the latest verdict on whether it belongs in the family.
	logOdds float64
	// follows is set if the node follows the parent beyond chance.
	follows bool
	// settled spares it a challenge.
	settled bool
	// contacts are the runs in which the node has a step, and quiets those in
	// which it has none.
	contacts []contact
	touches  []touch
	quiets   []quiet
	// members is nil but in an AND gate, whose contacts then index joined: a
	// contact of each member in turn.
	members []*term
	joined  []contact
}

// contact is a run with both the node's step and a belief in the cause.
type contact struct {
	// sighting counts among the node's, and the touches run from start to end.
	sighting, start, end int32
	missed               bool
}

// touch is an atom of a cause: so long before the step, and with so much of its
// weight at the step's place.
type touch struct{ wait, weight, there float64 }

// quiet is a run in which the cause may have been reached, and the node has no alert.
type quiet struct {
	run    int32
	weight float64
}

// at returns the density of the step's time under a delay, and the chance that
// the effect would have come sooner.
func (t *term) at(c contact, d *delay) (density, sooner float64) {
	if t.members != nil {
		return t.allAt(c, d)
	}
	for _, touch := range t.touches[c.start:c.end] {
		f, before := d.at(touch.wait)
		density, sooner = density+touch.there*f, sooner+touch.weight*before
	}
	return density, sooner
}

// fitter fits one node's family after another. Causes race to bring a step about,
// so their hazards add, and the likelihood is linear in each one's chance.
type fitter struct {
	*model
	node int
	// led is set if the node has a leader.
	led bool
	// slots holds, for each run, its place among the node's sightings, or unseen.
	slots []int32
	// hazards holds each sighting's rate under the terms that are in, and escapes
	// each run's chance of escaping them.
	hazards, escapes []float64
	// terms holds the stir, and then the edges that are weighed.
	terms []*term
	// scratch
	atoms    []atom
	slopes   []float64
	spare    []*term
	gains    []gains
	silences []float32
}

func (m *model) newFitter() *fitter {
	return &fitter{
		model: m, slots: slices.Repeat([]int32{unseen}, len(m.runs)), escapes: make([]float64, len(m.runs)),
		gains: make([]gains, len(m.families)), silences: make([]float32, len(m.runs)),
	}
}

// begin turns to a node, with no term in.
func (f *fitter) begin(node int) {
	for _, at := range f.sightings[f.node] {
		f.slots[at.run] = unseen
	}
	f.node, f.hazards = node, f.hazards[:0]
	for i, at := range f.sightings[node] {
		f.slots[at.run], f.hazards = int32(i), append(f.hazards, f.strayRate(i))
	}
	for run := range f.escapes {
		f.escapes[run] = 1
	}
}

func (f *fitter) strayRate(sighting int) float64 {
	return f.families[f.node].stray * f.usual[f.node][sighting]
}

// newTerm reuses the memory of a term that was released.
func (f *fitter) newTerm(c cause) *term {
	if len(f.spare) == 0 {
		return &term{setting: setting{cause: c}}
	}
	t := f.spare[len(f.spare)-1]
	f.spare, *t = f.spare[:len(f.spare)-1], term{setting: setting{cause: c}, contacts: t.contacts[:0], touches: t.touches[:0], quiets: t.quiets[:0]}
	return t
}

func (f *fitter) edgeTerm(c cause) *term {
	f.stop.Check()
	t := f.newTerm(c)
	t.follows = f.follows(c.parent)
	// A missed step that the node itself would lead to is no evidence of its cause.
	circular := f.families[c.parent].has(f.node)
	for i := range f.beliefs[c.parent] {
		b := &f.beliefs[c.parent][i]
		if b.step == unseen && circular {
			continue
		}
		atoms, slot := b.without(f.node, &f.atoms), f.slots[b.run]
		if slot == unseen {
			t.quiets = append(t.quiets, quiet{b.run, mass(atoms)})
			continue
		}
		s := f.step(f.sightings[f.node][slot])
		next := contact{sighting: slot, start: int32(len(t.touches)), missed: b.step == unseen}
		for _, a := range atoms {
			if a.weight >= faint {
				stays, moves := f.reachOf(b.sighting, a, s.Place())
				t.touches = append(t.touches, touch{s.At - a.at, a.weight, a.weight * (stays + moves)})
			}
		}
		if next.end = int32(len(t.touches)); next.end > next.start {
			t.contacts = append(t.contacts, next)
		}
	}
	return t
}

// put puts a term in, or takes it out.
func (f *fitter) put(t *term, in bool) {
	if t.in == in {
		return
	}
	f.stop.Check()
	t.in = in
	for _, c := range t.contacts {
		if hazard := t.hazard(t.at(c, &t.delay)); in {
			f.hazards[c.sighting] += hazard
		} else {
			f.hazards[c.sighting] = max(f.hazards[c.sighting]-hazard, f.strayRate(int(c.sighting)))
		}
	}
	for _, q := range t.quiets {
		if in {
			f.escapes[q.run] *= 1 - t.chance*q.weight
		} else {
			f.escapes[q.run] /= 1 - t.chance*q.weight
		}
	}
}
