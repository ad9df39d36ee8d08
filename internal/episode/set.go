package episode

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// Step is a node's first alert in an episode, into which its repeats are folded.
type Step struct {
	// At and Last are the times of its first and its last alert.
	At, Last       float64
	Node, Alerts   int32
	Source, Target Host
}

// Place is the host by which the step is linked to earlier ones: its source, or
// else its target.
func (s Step) Place() Host {
	if s.Source != 0 {
		return s.Source
	}
	return s.Target
}

// Episode is the alerts that can belong to one attack.
type Episode struct {
	Network int
	// Steps are in order of time.
	Steps []Step
	// Repeats are the later bursts of its nodes, in order of time.
	Repeats []Step
}

// Set is the episodes of some logs, by network and then by start.
type Set struct {
	// Nodes and Hosts are sorted, so that Hosts starts with "".
	Nodes, Hosts []string
	Episodes     []Episode
	// Gap is the Linker's, in seconds, and came from the alerts.
	Gap        float64
	Neighbours map[Host][]Host
	// ByTime is set if time alone links the alerts, as hosts cannot.
	ByTime bool
}

// Settings say what is known of the logs' networks.
type Settings struct {
	// NetworkOf numbers each log's network. Alerts of two networks are never linked, and
	// those of a log with a negative number are left out.
	NetworkOf []int
	// Links are pairs of neighbouring hosts, in any letter case.
	Links [][2]string
	// AcrossHosts says that edges between hosts are wanted. If neither a source
	// nor a link can join two hosts, time alone then does.
	AcrossHosts bool
}

// Episodes groups the alerts, and leaves the log empty.
func (l *Log) Episodes(ctx context.Context, settings Settings) (_ *Set, err error) {
	defer halt.Catch(&err)
	set, stop := &Set{}, halt.On(ctx)
	sourced := slices.ContainsFunc(l.alerts, func(a alert) bool { return a.source != 0 })
	var networks [][]alert
	set.Nodes, set.Hosts, networks = l.byNetwork(stop, settings.NetworkOf)
	set.Neighbours = neighbours(set.Hosts, settings.Links)
	set.ByTime = len(set.Hosts) == 1 || settings.AcrossHosts && !sourced && len(set.Neighbours) == 0
	set.Gap = findGap(stop, networks, len(set.Hosts), set.ByTime)
	for _, alerts := range networks {
		set.link(stop, alerts)
	}
	return set, nil
}

func neighbours(hosts []string, links [][2]string) map[Host][]Host {
	if len(links) == 0 {
		return nil
	}
	numbers, joined := map[string]Host{}, map[Host][]Host{}
	for host, name := range hosts {
		numbers[strings.ToLower(name)] = Host(host)
	}
	for _, link := range links {
		if a, b := numbers[strings.ToLower(link[0])], numbers[strings.ToLower(link[1])]; a != 0 && b != 0 && a != b {
			joined[a], joined[b] = append(joined[a], b), append(joined[b], a)
		}
	}
	for host, list := range joined {
		slices.Sort(list)
		joined[host] = slices.Compact(list)
	}
	return joined
}

// burstGap is the silence, in seconds, after which a node's alerts are a new burst.
const burstGap = 60

func (s *Set) link(stop halt.Signal, alerts []alert) {
	linker, first := Linker[Host]{Gap: s.Gap, Neighbours: s.Neighbours, ByTime: s.ByTime}, len(s.Episodes)
	for _, a := range alerts {
		stop.Check()
		number, isNew := linker.Link(a.at, a.node, a.source, a.target)
		if first+number == len(s.Episodes) {
			s.Episodes = append(s.Episodes, Episode{Network: int(a.log)})
		}
		e, burst := &s.Episodes[first+number], Step{At: a.at, Last: a.at, Node: a.node, Source: a.source, Target: a.target}
		if isNew {
			e.Steps = append(e.Steps, burst)
		}
		// A repeat is most often of a late step.
		at := len(e.Steps) - 1
		for e.Steps[at].Node != a.node {
			at--
		}
		step := &e.Steps[at]
		if a.at-step.Last > burstGap {
			e.Repeats = append(e.Repeats, burst)
		}
		step.Last = a.at
		step.Alerts++
	}
}

// Linked returns the episodes of more than one step.
func (s *Set) Linked() []Episode {
	return slices.DeleteFunc(slices.Clone(s.Episodes), func(e Episode) bool { return len(e.Steps) < 2 })
}

// Samples returns a row of 0 and 1 for each linked episode, and a column for each
// node. Lone alerts are left out: as rows they would make all nodes seem to
// exclude each other.
func (s *Set) Samples() *bayes.Samples {
	linked := s.Linked()
	rows := make([][]int, len(s.Nodes))
	for row, e := range linked {
		for _, step := range e.Steps {
			rows[step.Node] = append(rows[step.Node], row)
		}
	}
	// Attempts that raise no alert leave no episode. Without some rows for them,
	// an entry point that is in every episode would seem to cause nothing.
	return bayes.BinarySamples(s.Nodes, len(linked)+1+len(linked)/10, rows)
}

// RepeatShare returns the share of all bursts that repeat a step of their episode.
func (s *Set) RepeatShare() float64 {
	steps, repeats := 0, 0
	for _, e := range s.Episodes {
		steps, repeats = steps+len(e.Steps), repeats+len(e.Repeats)
	}
	return float64(repeats) / float64(steps+repeats)
}

// Rounds returns the set with each episode cut wherever a node comes again, so
// that every burst is a step.
func (s *Set) Rounds(stop halt.Signal) *Set {
	rounds := *s
	rounds.Episodes = nil
	for _, e := range s.Episodes {
		bursts, start := slices.Concat(e.Steps, e.Repeats), 0
		slices.SortStableFunc(bursts, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
		for end := 1; end <= len(bursts); end++ {
			stop.Check()
			if end == len(bursts) || slices.ContainsFunc(bursts[start:end], func(s Step) bool { return s.Node == bursts[end].Node }) {
				rounds.Episodes, start = append(rounds.Episodes, Episode{Network: e.Network, Steps: bursts[start:end]}), end
			}
		}
	}
	return &rounds
}
