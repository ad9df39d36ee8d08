package watch

import (
	"slices"
	"time"

	"credence/internal/bayes"
)

// step is a node's first alert, timed from the start of its episode.
type step struct {
	node int
	at   time.Duration
}

// row holds an episode's alerted nodes, sorted. It never changes.
type row []step

func (e row) find(node int) (at time.Duration, alerted bool) {
	i, alerted := slices.BinarySearchFunc(e, node, func(s step, node int) int { return s.node - node })
	if !alerted {
		return 0, false
	}
	return e[i].at, true
}

func (e row) has(node int) bool {
	_, alerted := e.find(node)
	return alerted
}

// History is what Propose learns from: a Tracker's episodes, open or not. It is
// safe to use on any goroutine.
type History struct {
	model    *bayes.Model
	patterns []pattern
	episodes []row
	// Routine counts the episodes that were left out as routine.
	Routine int
}

// Count returns the number of episodes that are learned from.
func (h History) Count() int { return len(h.episodes) }

// History returns the episodes that are kept, but for the routine ones. Where
// sources or hosts tell episodes apart, there are any number that never get past
// their first alert's nodes, and even a few would pass for attacks that failed.
func (t *Tracker) History() History {
	h := History{model: t.model, patterns: t.matcher.patterns}
	for _, r := range slices.SortedFunc(t.kept.all(), func(a, b *record) int { return a.number - b.number }) {
		if r.tier == chain || t.linker.ByTime && len(r.sources.Names) == 0 {
			h.episodes = append(h.episodes, r.row())
		} else {
			h.Routine++
		}
	}
	return h
}

func (r *record) row() row {
	var steps row
	for i := range r.nodes {
		if t := &r.nodes[i]; t.belief >= alertedBelief {
			steps = append(steps, step{t.node, t.first.Sub(r.start)})
		}
	}
	return steps
}
