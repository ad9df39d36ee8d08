package learning

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"credence/internal/bayes"
	"credence/internal/bayes/watch"
	"credence/internal/episode"
	"credence/internal/halt"
)

// logFindings is what a page and a kept graph need of the logs, so that neither
// reads them again.
type logFindings struct {
	Alerts   int `json:"alerts"`
	Episodes int `json:"episodes"`
	// Linked counts the episodes of more than one node.
	Linked   int      `json:"linked"`
	Networks []string `json:"networks"`
	Days     float64  `json:"days"`
	// Gap is in seconds.
	Gap    float64         `json:"gap"`
	ByTime bool            `json:"by_time,omitempty"`
	Nodes  []nodeFindings  `json:"nodes"`
	Chains []episode.Chain `json:"chains"`
}

type nodeFindings struct {
	Alerts   int `json:"alerts"`
	Episodes int `json:"episodes"`
	// Rules are given only if the node has an edge.
	Rules []watch.Rule `json:"rules,omitempty"`
}

// evidence is what the episodes show of an edge, whatever the learner made of it.
type evidence struct {
	// CauseFirst, Together and EffectFirst count the episodes with both ends.
	CauseFirst  int `json:"cause_first"`
	Together    int `json:"together"`
	EffectFirst int `json:"effect_first"`
	// Quartiles are those of the delays where the effect did not come first, and
	// Delays counts them up to each of the delayBounds.
	Quartiles []float64 `json:"quartiles,omitempty"`
	Delays    []int     `json:"delays,omitempty"`
	Examples  []example `json:"examples,omitempty"`
}

// delayBounds are in seconds.
var delayBounds = []float64{1, 3, 10, 30, 60, 180, 600, 1800, 3600, 3 * 3600, 8 * 3600, math.Inf(1)}

type example struct {
	Network int      `json:"network"`
	Cause   sighting `json:"cause"`
	Effect  sighting `json:"effect"`
}

// sighting is a node's first alert in an episode.
type sighting struct {
	At     float64 `json:"at"`
	Source string  `json:"source,omitempty"`
	Target string  `json:"target,omitempty"`
	Alerts int     `json:"alerts"`
}

func (l *logs) sighting(step *episode.Step) sighting {
	return sighting{step.At, l.Hosts[step.Source], l.Hosts[step.Target], int(step.Alerts)}
}

// How many chains are told, and how many examples of an edge.
const maxChains, maxExamples = 5, 5

// explain adds to a learned graph what the episodes show.
func (l *logs) explain(stop halt.Signal, detail *learnedGraph, graph *bayes.Graph) {
	found := &logFindings{Alerts: l.alerts, Episodes: len(l.Episodes), Linked: len(l.Linked()), Networks: l.networks, Days: l.days, Gap: l.Gap, ByTime: l.ByTime}
	joined, sure := make([]bool, len(l.Nodes)), bayes.NewGraph(l.Nodes)
	for i := range detail.Edges {
		stop.Check()
		edge := &detail.Edges[i]
		edge.Why, joined[edge.From], joined[edge.To] = l.evidence(edge.ends()), true, true
		if edge.Chosen && graph.Directed(edge.From, edge.To) && edge.support() >= 2*edge.Why.EffectFirst {
			sure.AddEdge(edge.From, edge.To)
		}
	}
	rules := l.namer.watchRules()
	for node, name := range l.Nodes {
		counted := nodeFindings{Episodes: len(l.Visits(node))}
		for _, visit := range l.Visits(node) {
			counted.Alerts += int(visit.Alerts)
		}
		if joined[node] {
			counted.Rules = rules[strings.ToLower(name)]
		}
		found.Nodes = append(found.Nodes, counted)
	}
	found.Chains, detail.Log = l.Chains(stop, sure, maxChains), found
}

func (l *logs) evidence(edge bayes.Edge) *evidence {
	why, meetings := &evidence{}, l.Meetings(edge)
	slices.SortStableFunc(meetings, func(a, b episode.Meeting) int { return cmp.Compare(a.Delay(), b.Delay()) })
	why.EffectFirst = sort.Search(len(meetings), func(i int) bool { return meetings[i].Delay() >= 0 })
	why.Together = sort.Search(len(meetings), func(i int) bool { return meetings[i].Delay() > 0 }) - why.EffectFirst
	why.CauseFirst = len(meetings) - why.Together - why.EffectFirst
	if after := meetings[why.EffectFirst:]; len(after) > 0 {
		meetings, why.Delays = after, make([]int, len(delayBounds))
		for _, m := range after {
			bin, _ := slices.BinarySearch(delayBounds, m.Delay())
			why.Delays[bin]++
		}
		for quarter := 1; quarter <= 3; quarter++ {
			why.Quartiles = append(why.Quartiles, after[quarter*len(after)/4].Delay())
		}
	}
	// The examples are spread over the delays.
	shown := min(len(meetings), maxExamples)
	for i := range shown {
		m := meetings[(2*i+1)*len(meetings)/(2*shown)]
		why.Examples = append(why.Examples, example{l.Episodes[m.Cause.Episode].Network, l.sighting(m.Cause.Step), l.sighting(m.Effect.Step)})
	}
	return why
}

func (e *evidence) median() float64 {
	if e.Quartiles == nil {
		return math.NaN()
	}
	return e.Quartiles[1]
}
