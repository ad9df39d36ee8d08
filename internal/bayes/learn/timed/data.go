package timed

import (
	"slices"

	"credence/internal/episode"
	"credence/internal/halt"
)

// step is a node's first alert in an episode, with how likely it was by chance.
type step struct {
	episode.Step
	// usual is the rate a second of the node's steps at that place and time, and
	// exposure the share of all steps that a second there and then holds.
	usual, exposure float64
	// masked is how long the node cannot be a step again: until its episode ends.
	masked float64
}

// run is an episode. The lone steps of a node are all alike to the others, so one
// run stands for them.
type run struct {
	steps  []step
	copies float64
}

// sighting is where a node has a step.
type sighting struct{ run, step int32 }

// data is the episodes as the model reads them. It never changes.
type data struct {
	stop      halt.Signal
	runs      []run
	sightings [][]sighting
	// usual holds the usual rate of each of the sightings.
	usual [][]float64
	// steps counts each node's steps.
	steps      []float64
	neighbours map[episode.Host][]episode.Host
}

func (d *data) step(s sighting) *step { return &d.runs[s.run].steps[s.step] }

// newData keeps the steps of the named nodes of the set, and renumbers them so.
func newData(stop halt.Signal, set *episode.Set, nodes []string) *data {
	n := len(nodes)
	d := &data{stop: stop, sightings: make([][]sighting, n), usual: make([][]float64, n), steps: make([]float64, n), neighbours: set.Neighbours}
	numbers := slices.Repeat([]int32{-1}, len(set.Nodes))
	for number, name := range nodes {
		node, _ := slices.BinarySearch(set.Nodes, name)
		numbers[node] = int32(number)
	}
	var all []step
	var networks []int
	ends := make([]int, len(set.Episodes))
	for i, e := range set.Episodes {
		stop.Check()
		for _, s := range e.Steps {
			if s.Node = numbers[s.Node]; s.Node >= 0 {
				if set.ByTime {
					s.Target = 0
				}
				all, networks = append(all, step{Step: s, masked: e.Steps[len(e.Steps)-1].At + set.Gap - s.At}), append(networks, e.Network)
				d.steps[s.Node]++
			}
		}
		ends[i] = len(all)
	}
	setChances(stop, all, networks, d.steps)
	alone, start := make([]run, len(nodes)), 0
	for _, end := range ends {
		if steps := all[start:end]; len(steps) == 1 {
			alone[steps[0].Node].steps = steps
			alone[steps[0].Node].copies++
		} else if len(steps) > 1 {
			d.runs = append(d.runs, run{steps: steps, copies: 1})
		}
		start = end
	}
	d.runs = append(d.runs, slices.DeleteFunc(alone, func(r run) bool { return r.copies == 0 })...)
	for r := range d.runs {
		stop.Check()
		for i, s := range d.runs[r].steps {
			d.sightings[s.Node] = append(d.sightings[s.Node], sighting{int32(r), int32(i)})
			d.usual[s.Node] = append(d.usual[s.Node], s.usual)
		}
	}
	return d
}

// meetings counts the runs in which a node comes after, with and before another.
type meetings struct{ after, with, before int }

func (d *data) meetings(cause, effect int) (met meetings) {
	d.stop.Check()
	effects := d.sightings[effect]
	for _, at := range d.sightings[cause] {
		i, found := slices.BinarySearchFunc(effects, at.run, func(s sighting, run int32) int { return int(s.run - run) })
		switch effects = effects[i:]; {
		case !found:
		case d.step(effects[0]).At > d.step(at).At:
			met.after++
		case d.step(effects[0]).At < d.step(at).At:
			met.before++
		default:
			met.with++
		}
	}
	return met
}

// isOrdered reports whether the effect comes first no more often than clocks explain.
func (met meetings) isOrdered() bool { return met.after > 0 && 40*met.before <= met.after }

// bearsOut reports whether an edge was seen often enough to be weighed. The steps
// of one run of a tool are no independent evidence, whatever the model makes of them.
func (met meetings) bearsOut() bool { return met.after+met.with >= 3 }
