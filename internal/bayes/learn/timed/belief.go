package timed

import (
	"slices"

	"credence/internal/episode"
)

// atom is one time at which a node may have been reached.
type atom struct {
	at, weight float64
	// place is where the effects of a missed step show.
	place episode.Host
}

// belief is what a run says of whether and when a node was reached. An alert may
// be false, and a node without one may have been missed.
type belief struct {
	// The step is unseen if there is no alert.
	sighting
	// The atoms' weights and absent sum to 1.
	atoms  []atom
	absent float64
	// factors holds, for each of the children in turn, its part in each atom's weight.
	children []int32
	factors  []float32
}

const unseen = -1

// faint is the least chance of a missed step, or of a time for it, that is kept.
const faint = 0.004

// without returns the atoms as they would be without what one node says of them.
// That node's family may then be judged by them: it has not made its own evidence.
// The result is only to be read, and until the scratch is used again.
func (b *belief) without(node int, scratch *[]atom) []atom {
	at := slices.Index(b.children, int32(node))
	if at < 0 {
		return b.atoms
	}
	own, total := (*scratch)[:0], b.absent
	for i, a := range b.atoms {
		a.weight /= float64(b.factors[at*len(b.atoms)+i])
		own, total = append(own, a), total+a.weight
	}
	for i := range own {
		own[i].weight /= total
	}
	*scratch = own
	return own
}

// believer forms the beliefs of one run after another, by one round of belief
// propagation from the alerts to their parents and children.
type believer struct {
	*model
	effects [][]effect
	// children holds the child of each of the effects.
	children [][]int32
	// slots holds each node's step in the run, or unseen.
	slots   []int32
	run     int32
	shadows map[int]shadow
	// scratch
	atoms            []atom
	parents, nearest []anchor
	earned           []credit
	missing          []int
	found            map[int]nodeBelief
	beliefs          []nodeBelief
}

func (m *model) newBeliever(effects [][]effect) *believer {
	b := &believer{model: m, effects: effects, children: make([][]int32, len(effects)), shadows: map[int]shadow{}, found: map[int]nodeBelief{}}
	b.slots = slices.Repeat([]int32{unseen}, len(m.families))
	for node := range effects {
		for _, e := range effects[node] {
			b.children[node] = append(b.children[node], int32(e.child))
		}
	}
	return b
}

// nodeBelief is a belief with its node.
type nodeBelief struct {
	node int
	belief
	credit
}

// credit counts the steps that a node's steps explain, with an alert or missed.
// Of the former, moved came from another place.
type credit struct{ alerted, missed, moved float64 }

func (c *credit) add(more credit, copies float64) {
	c.alerted, c.missed, c.moved = c.alerted+copies*more.alerted, c.missed+copies*more.missed, c.moved+copies*more.moved
}

func (b *believer) believe(run int) []nodeBelief {
	steps := b.runs[run].steps
	b.run = int32(run)
	for i, s := range steps {
		b.slots[s.Node] = int32(i)
	}
	beliefs, missing := b.beliefs[:0], b.missing[:0]
	for i, s := range steps {
		node := int(s.Node)
		doubt := b.verdicts[run][i].stray() * (1 - b.families[node].real)
		beliefs = append(beliefs, b.hear(node, belief{sighting: sighting{b.run, int32(i)}, atoms: []atom{{at: s.At, weight: 1 - doubt}}, absent: doubt}))
		for _, e := range b.effects[node] {
			missing = append(missing, e.child)
		}
		for _, c := range b.families[node].causes {
			missing = append(missing, c.parent)
		}
	}
	if !b.plain {
		beliefs = b.believeMissed(beliefs, missing)
	}
	for _, s := range steps {
		b.slots[s.Node] = unseen
	}
	b.beliefs, b.missing = beliefs, missing
	return slices.Clone(beliefs)
}

func (b *believer) seen(node int) *step {
	if b.slots[node] == unseen {
		return nil
	}
	return &b.runs[b.run].steps[b.slots[node]]
}

// presence is that of a node with an alert.
func (b *believer) presence(node int) float64 { return b.verdicts[b.run][b.slots[node]].presence }

func mass(atoms []atom) (sum float64) {
	for _, a := range atoms {
		sum += a.weight
	}
	return sum
}

// hear weighs a belief by what the node's children did, and normalises it.
func (b *believer) hear(node int, held belief) nodeBelief {
	b.earned = append(b.earned[:0], make([]credit, len(held.atoms))...)
	effects, earned := b.effects[node], b.earned
	held.children, held.factors = b.children[node], make([]float32, 0, len(effects)*len(held.atoms))
	for k := range effects {
		e := &effects[k]
		if child := b.seen(e.child); child != nil {
			v := b.verdicts[b.run][b.slots[e.child]]
			others := max(v.rate-e.rates[v.sighting], v.strayRate) - v.strayRate*e.orphans
			for j, a := range held.atoms {
				density, sooner := e.delay.at(child.At - a.at)
				stays, moves := b.reachOf(held.sighting, a, child.Place())
				odds := e.chance * density * (stays + moves) / others
				factor := 1 - e.chance*sooner + odds
				held.factors = append(held.factors, float32(factor))
				switch {
				case held.step == unseen:
					earned[j].missed += odds / factor
				case odds > 0:
					earned[j].add(credit{alerted: 1, moved: moves / (stays + moves)}, odds/factor)
				}
			}
			continue
		}
		escaped := 1.0
		for i := range b.families[e.child].causes {
			if c := &b.families[e.child].causes[i]; c.parent != node && b.slots[c.parent] != unseen {
				escaped *= 1 - c.chance*b.presence(c.parent)
			}
		}
		factor := float32(1 - e.chance*b.families[e.child].silence(escaped))
		for range held.atoms {
			held.factors = append(held.factors, factor)
		}
	}
	// Normalising child by child keeps a product of many factors in range.
	for k := range len(effects) + 1 {
		total := held.absent
		for i := range held.atoms {
			if k > 0 {
				held.atoms[i].weight *= float64(held.factors[(k-1)*len(held.atoms)+i])
			}
			total += held.atoms[i].weight
		}
		held.absent /= total
		for i := range held.atoms {
			held.atoms[i].weight /= total
		}
	}
	result := nodeBelief{node: node, belief: held}
	for i, a := range held.atoms {
		result.add(earned[i], a.weight)
	}
	return result
}

// reachOf is reach for an atom of a step, with an alert or without.
func (m *model) reachOf(at sighting, a atom, place episode.Host) (stays, moves float64) {
	switch {
	case at.step != unseen:
		return m.reach(m.step(at), place)
	case a.place == place:
		return 1, 0
	}
	return 0, 0
}
