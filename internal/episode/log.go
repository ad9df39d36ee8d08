package episode

import (
	"cmp"
	"slices"
	"strings"

	"credence/internal/halt"
)

// Host is a place in Set.Hosts. The zero Host is that of an alert which names none.
type Host int32

// alert is what learning keeps of an alert: 24 bytes.
type alert struct {
	at             float64
	node, log      int32
	source, target Host
}

// Log gathers the alerts of one or more logs, in any order. Its zero value is empty.
type Log struct {
	nodes, hosts names
	alerts       []alert
}

// names numbers texts as they first come. Those that differ only in letter case are
// one, and the spelling that sorts first stands for them.
type names struct {
	list    []string
	numbers map[string]int32
}

func (n *names) number(name string) int32 {
	number, known := n.numbers[name]
	if known {
		return number
	}
	if n.numbers == nil {
		n.numbers = map[string]int32{}
	}
	name = strings.Clone(name)
	folded := strings.ToLower(name)
	if number, known = n.numbers[folded]; !known {
		number, n.list = int32(len(n.list)), append(n.list, name)
	}
	n.list[number], n.numbers[name], n.numbers[folded] = min(n.list[number], name), number, number
	return number
}

// sorted returns the names in order, and the place there of each number.
func (n *names) sorted(stop halt.Signal) (list []string, places []int32) {
	list, places = slices.Clone(n.list), make([]int32, len(n.list))
	halt.Sort(stop, list, strings.Compare)
	for place, name := range list {
		stop.Check()
		places[n.numbers[name]] = int32(place)
	}
	return list, places
}

// Add takes an alert of the log with that number, from 0. Its time is in seconds,
// and either host may be "".
func (l *Log) Add(log int, at float64, node, source, target string) {
	if len(l.alerts) == 0 {
		l.hosts.number("")
	}
	l.alerts = append(l.alerts, alert{at, l.nodes.number(node), int32(log), Host(l.hosts.number(source)), Host(l.hosts.number(target))})
}

// Alerts returns the number of alerts so far.
func (l *Log) Alerts() int { return len(l.alerts) }

// Nodes returns the number of different nodes so far.
func (l *Log) Nodes() int { return len(l.nodes.list) }

// byNetwork empties the log. It returns each network's alerts, sorted, with nodes
// and hosts numbered by name, so that the order of the rows leaves no trace.
func (l *Log) byNetwork(stop halt.Signal, networkOf []int) (nodes, hosts []string, networks [][]alert) {
	nodes, nodePlaces := l.nodes.sorted(stop)
	hosts, hostPlaces := l.hosts.sorted(stop)
	alerts := l.alerts
	*l = Log{}
	for i := range alerts {
		a := &alerts[i]
		a.node, a.source, a.target = nodePlaces[a.node], Host(hostPlaces[a.source]), Host(hostPlaces[a.target])
		a.log = int32(networkOf[a.log])
	}
	alerts = slices.DeleteFunc(alerts, func(a alert) bool { return a.log < 0 })
	halt.Sort(stop, alerts, func(a, b alert) int {
		if a.log == b.log && a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(cmp.Compare(a.log, b.log), cmp.Compare(a.node, b.node), cmp.Compare(a.source, b.source), cmp.Compare(a.target, b.target))
	})
	for len(alerts) > 0 {
		end, _ := slices.BinarySearchFunc(alerts, alerts[0].log+1, func(a alert, log int32) int { return cmp.Compare(a.log, log) })
		networks, alerts = append(networks, alerts[:end]), alerts[end:]
	}
	return nodes, hosts, networks
}
