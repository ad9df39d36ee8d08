package learn

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/episode"
)

// Problem is what a learner is given.
type Problem struct {
	Samples *bayes.Samples
	// Episodes is nil, or is what Samples was made from. The default learner then
	// reads their times and hosts.
	Episodes *episode.Set
	// Order optionally lists every column once, causes before their effects.
	Order     []int
	Knowledge Knowledge
	// Oracle is an optional acyclic graph whose nodes are named as the columns
	// are. PC then reads independence from it, by d-separation, and not from
	// the samples.
	Oracle *bayes.Graph
}

// Knowledge is what an expert says of the graph. Edges join columns.
type Knowledge struct {
	// Prior is the graph that a search starts from, as far as that closes no cycle.
	Prior []bayes.Edge
	// PriorStrength is the log-odds in favour of each of its edges. At 0 it is
	// only a start.
	PriorStrength float64
	// Required edges are in the result, even past the parent limit. Forbidden
	// ones are not, though their reverses may be.
	Required, Forbidden []bayes.Edge
	// Tiers is empty, or holds each column's tier, which is negative for none. No
	// edge leads to a lower tier.
	Tiers []int
	// Parts is empty, or numbers each column's substation, and then implies
	// Settings.Segregate.
	Parts []int
}

// maxPriorStrength keeps a sum of scores precise enough to compare.
const maxPriorStrength = 1e6

// Validate returns an error that names the first fault of the problem.
func (p Problem) Validate() error {
	for _, check := range []func() error{p.checkSamples, p.checkOrder, p.checkRanges, p.checkCycles, p.checkRequired} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (p Problem) checkSamples() error {
	if p.Samples == nil || p.Samples.Rows() == 0 {
		return errors.New("the samples have no rows")
	}
	names := p.Samples.Names()
	if len(names) > MaxNodes {
		return fmt.Errorf("the samples have %d columns, and the limit is %d", len(names), MaxNodes)
	}
	sorted := slices.Sorted(slices.Values(names))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("two columns are named %q", sorted[i])
		}
	}
	if p.Oracle != nil && !slices.Equal(sorted, slices.Sorted(slices.Values(p.Oracle.Names))) {
		return errors.New("the oracle's nodes are not the columns of the samples")
	}
	return nil
}

func (p Problem) checkOrder() error {
	if len(p.Order) == 0 {
		return nil
	}
	names := p.Samples.Names()
	listed := make([]bool, len(names))
	for _, column := range p.Order {
		if column < 0 || column >= len(names) {
			return fmt.Errorf("the order lists column %d, but the columns are 0 to %d", column, len(names)-1)
		}
		if listed[column] {
			return fmt.Errorf("the order lists %q twice", names[column])
		}
		listed[column] = true
	}
	if column := slices.Index(listed, false); column >= 0 {
		return fmt.Errorf("the order leaves out %q", names[column])
	}
	return nil
}

func (p Problem) checkRanges() error {
	k, names := p.Knowledge, p.Samples.Names()
	switch n := len(names); {
	case !(k.PriorStrength >= 0 && k.PriorStrength <= maxPriorStrength):
		return fmt.Errorf("the prior's strength must be from 0 to %.0f", maxPriorStrength)
	case len(k.Tiers) > 0 && len(k.Tiers) != n:
		return fmt.Errorf("there are tiers for %d columns, but the samples have %d", len(k.Tiers), n)
	case len(k.Parts) > 0 && len(k.Parts) != n:
		return fmt.Errorf("there are parts for %d columns, but the samples have %d", len(k.Parts), n)
	}
	for _, e := range slices.Concat(k.Prior, k.Required, k.Forbidden) {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= len(names) {
			return fmt.Errorf("an edge joins columns %d and %d, but the columns are 0 to %d", e.From, e.To, len(names)-1)
		}
	}
	return nil
}

func (p Problem) checkCycles() error {
	err := acyclic("required edges", bayes.NewGraph(p.Samples.Names(), p.Knowledge.Required...))
	if err == nil && p.Oracle != nil {
		return acyclic("oracle's edges", p.Oracle)
	}
	return err
}

func acyclic(edges string, graph *bayes.Graph) error {
	if cycle := graph.Cycle(); cycle != nil {
		return fmt.Errorf("the %s form a cycle: %s", edges, strings.Join(cycle, " → "))
	}
	return nil
}

func (p Problem) checkRequired() error {
	k, names := p.Knowledge, p.Samples.Names()
	forbidden, place := bayes.NewGraph(names, k.Forbidden...), bayes.Places(p.Order)
	for _, e := range k.Required {
		edge := names[e.From] + " → " + names[e.To]
		switch {
		case forbidden.HasEdge(e.From, e.To):
			return fmt.Errorf("the edge %s is both required and forbidden", edge)
		case descends(k.Tiers, e.From, e.To):
			return fmt.Errorf("the required edge %s leads from tier %d down to tier %d", edge, k.Tiers[e.From], k.Tiers[e.To])
		case len(place) > 0 && place[e.From] > place[e.To]:
			return fmt.Errorf("the required edge %s goes against the order, which lists %q first", edge, names[e.To])
		}
	}
	return nil
}

// descends reports whether an edge would lead to a lower tier.
func descends(tiers []int, from, to int) bool {
	return len(tiers) > 0 && tiers[to] >= 0 && tiers[to] < tiers[from]
}
