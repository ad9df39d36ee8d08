package timed

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// A missed step's times are so many draws from each of so many anchors.
	draws, maxAnchors = 4, 3
	// minShadow is the least chance at which a missed step leads to further ones.
	minShadow = 0.05
)

// believeMissed appends the likely missed steps among the given nodes, and then
// among the children of those.
func (b *believer) believeMissed(beliefs []nodeBelief, nodes []int) []nodeBelief {
	clear(b.shadows)
	clear(b.found)
	found := b.found
	for range 2 {
		slices.Sort(nodes)
		nodes = slices.DeleteFunc(slices.Compact(nodes), func(node int) bool { return b.slots[node] != unseen })
		for _, node := range nodes {
			found[node] = b.hear(node, b.missed(node))
		}
		var children []int
		for _, node := range nodes {
			if s := b.shadow(found[node].belief); s.weight > minShadow {
				b.shadows[node] = s
				for _, e := range b.effects[node] {
					children = append(children, e.child)
				}
			}
		}
		nodes = children
	}
	for _, node := range slices.Sorted(maps.Keys(found)) {
		if found[node].absent < 1-faint {
			beliefs = append(beliefs, found[node])
		}
	}
	return beliefs
}

// arrivals returns the expected number of a node's missed steps that no alert
// leads up to: entry points, and effects that have moved on.
func (m *model) arrivals(node int) float64 {
	f := &m.families[node]
	return f.miss / (1 - f.miss) * m.steps[node] * (f.stray*f.real + (1-f.stray)*m.onward)
}

// anchor is a neighbour's step, with an alert or plainly missed, to which a
// missed step is tied by an edge.
type anchor struct {
	*step
	*cause
	weight float64
	// sign is 1 for a parent and -1 for a child.
	sign float64
}

// anchors returns those of a node's parents, and the ones to draw times from: the
// parents and children with the shortest delays.
func (b *believer) anchors(node int) (parents, nearest []anchor) {
	parents, nearest = b.parents[:0], b.nearest[:0]
	for i := range b.families[node].causes {
		c := &b.families[node].causes[i]
		if s := b.seen(c.parent); s != nil {
			parents = append(parents, anchor{s, c, b.presence(c.parent), 1})
		} else if shadow, found := b.shadows[c.parent]; found {
			parents = append(parents, anchor{shadow.step, c, shadow.weight, 1})
		}
	}
	nearest = append(nearest, parents...)
	for i := range b.effects[node] {
		e := &b.effects[node][i]
		if s := b.seen(e.child); s != nil {
			nearest = append(nearest, anchor{s, &e.cause, 1, -1})
		}
	}
	slices.SortStableFunc(nearest, func(a, b anchor) int { return cmp.Compare(a.delay.median/a.chance, b.delay.median/b.chance) })
	b.parents, b.nearest = parents, nearest
	return parents, nearest[:min(len(nearest), maxAnchors)]
}

// missed returns the belief in a step without an alert, before its children are
// heard. Its times are weighed by the balance heuristic (Veach and Guibas, 1995).
func (b *believer) missed(node int) belief {
	f, stirring := &b.families[node], 1-b.calm[b.run]
	parents, nearest := b.anchors(node)
	escaped := 1 - f.stir.chance*stirring
	for _, parent := range parents {
		escaped *= 1 - parent.chance*parent.weight
	}
	// The effects of a missed step that move on fall into another episode.
	stay, arrivals := 1-b.onward, b.arrivals(node)
	result := belief{sighting: sighting{b.run, unseen}, absent: escaped + f.miss*(1-escaped)*(1-stay*stay), atoms: make([]atom, 0, draws*len(nearest))}
	for k, from := range nearest {
		for i := range draws {
			// The anchors' draws interleave, so that equal ones do not repeat each other.
			share := (float64(i) + (float64(k)+0.5)/float64(len(nearest))) / draws
			at, place, proposed := from.At+from.sign*from.delay.quantile(share), from.Place(), 0.0
			for _, other := range nearest {
				if other.Place() == place {
					density, _ := other.delay.at(other.sign * (at - other.At))
					proposed += draws * density
				}
			}
			density, sooner := f.stir.delay.at(at - b.runs[b.run].steps[0].At)
			hazard, survival := f.stir.hazard(stirring*density, stirring*sooner), 1-f.stir.chance*stirring*sooner
			for _, parent := range parents {
				density, sooner := parent.delay.at(at - parent.At)
				stays, moves := b.reach(parent.step, place)
				hazard += parent.hazard(parent.weight*density*(stays+moves), parent.weight*sooner)
				survival *= 1 - parent.chance*parent.weight*sooner
			}
			result.atoms = append(result.atoms, atom{at, (f.miss*stay*hazard*survival + arrivals*from.exposure) / proposed, place})
		}
	}
	return result
}

// shadow is a missed step that is likely enough to stand in for an alert.
type shadow struct {
	*step
	weight float64
}

// shadow sums a belief up in one step. Its weight does without the child that
// speaks for it most, lest that child find its own echo among its causes.
func (b *believer) shadow(held belief) shadow {
	result := shadow{&step{}, 1 - held.absent}
	for _, child := range held.children {
		if b.slots[child] != unseen {
			result.weight = min(result.weight, mass(held.without(int(child), &b.atoms)))
		}
	}
	likeliest := slices.MaxFunc(held.atoms, func(a, b atom) int { return cmp.Compare(a.weight, b.weight) })
	result.At, result.Source = likeliest.at, likeliest.place
	return result
}
