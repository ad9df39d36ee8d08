package watch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"credence/internal/bayes"
	"credence/internal/episode/simulate"
	"credence/internal/seed"
)

// Scenario is a simulated campaign, with the graph that an expert drew of its target.
type Scenario struct {
	Expert   *bayes.Model
	Settings Settings
	// Signals are sorted by time.
	Signals []Signal
	// Missing names the ends of the edge that the attackers use and Expert lacks.
	// It is zero if there is none.
	Missing [2]string
}

const (
	campaignAttempts = 400
	attemptSpacing   = 3 * time.Hour
	// minUses is how often an edge must be the only way in, for it to be hidden.
	minUses = 25
)

// simulatedSensor errs at its rates per node and attempt.
type simulatedSensor struct {
	name                          string
	miss, falseAlert, reliability float64
}

var simulatedSensors = []simulatedSensor{{"network IDS", 0.2, 0.015, 0.9}, {"host monitor", 0.3, 0.01, 0.85}}

// Campaign simulates attacks on a utility, as two imperfect sensors see them.
// With hideEdge, the expert's graph lacks one of the edges that the attackers
// rely on. The signals depend on the seed alone.
func Campaign(parent uint64, hideEdge bool) Scenario {
	network := simulate.Stations()
	s := Scenario{Settings: DefaultSettings(), Expert: &bayes.Model{
		Format: bayes.ModelFormat, Simulated: true, Notes: []string{"An invented utility with assumed probabilities, for a simulated campaign."},
	}}
	for _, node := range network {
		s.Expert.Nodes = append(s.Expert.Nodes, node.ModelNode)
		if node.Address == "" {
			continue
		}
		for _, sensor := range simulatedSensors {
			s.Settings.Rules = append(s.Settings.Rules, Rule{
				Node: node.Name, Sensor: sensor.name, Signature: node.Message, Host: node.Address, Reliability: sensor.reliability,
			})
		}
	}
	rng, uses := seed.Rand(parent, "campaign"), map[[2]string]int{}
	start := time.Date(2025, time.March, 3, 0, 0, 0, 0, time.UTC)
	for range campaignAttempts {
		s.Signals = append(s.Signals, sense(network, attack(network, uses, rng), start, rng)...)
		start = start.Add(attemptSpacing)
	}
	slices.SortStableFunc(s.Signals, func(a, b Signal) int { return a.Time.Compare(b.Time) })
	if hideEdge {
		s.hide(uses, rng)
	}
	return s
}

func between(low, high time.Duration, rng *rand.Rand) time.Duration {
	return (low + time.Duration(rng.Int64N(int64(high-low)))).Truncate(time.Millisecond)
}

// attack returns when each node falls in one attempt. It adds to uses the edges
// that were the only open way into a node that has others.
func attack(network []simulate.Station, uses map[[2]string]int, rng *rand.Rand) map[string]time.Duration {
	fallen := map[string]time.Duration{}
	for _, node := range network {
		var open []string
		var arrivals []time.Duration
		for _, exploit := range node.Exploits {
			if at, ok := fallen[exploit.From]; ok {
				open = append(open, exploit.From)
				if rng.Float64() < exploit.Probability {
					arrivals = append(arrivals, at+between(30*time.Second, 4*time.Minute, rng))
				}
			}
		}
		switch {
		case rng.Float64() < node.Leak:
			fallen[node.Name] = between(0, 5*time.Minute, rng)
		case node.Gate == bayes.AND && len(arrivals) == len(node.Exploits):
			fallen[node.Name] = slices.Max(arrivals)
		case node.Gate == bayes.OR && len(arrivals) > 0:
			fallen[node.Name] = slices.Min(arrivals)
			if len(open) == 1 && len(node.Exploits) > 1 {
				uses[[2]string{open[0], node.Name}]++
			}
		}
	}
	return fallen
}

// sense returns the signals of one attempt: late, repeated, missed and false
// ones, and one that no rule is about.
func sense(network []simulate.Station, fallen map[string]time.Duration, start time.Time, rng *rand.Rand) []Signal {
	signals := []Signal{{
		Time: start.Add(between(0, time.Hour, rng)), Sensor: simulatedSensors[0].name,
		Signature: "1:9000000", Message: "Ping sweep", Host: "10.1.0.255", Score: 1,
	}}
	for i, node := range network {
		if node.Address == "" {
			continue
		}
		for _, sensor := range simulatedSensors {
			at, down := fallen[node.Name]
			chance := 1 - sensor.miss
			if !down {
				at, chance = between(0, 20*time.Minute, rng), sensor.falseAlert
			}
			if rng.Float64() >= chance {
				continue
			}
			for range 1 + rng.IntN(2) {
				at += between(0, time.Minute, rng)
				id := fmt.Sprint("1:", 9000001+i)
				signals = append(signals, Signal{Time: start.Add(at), Sensor: sensor.name, Signature: id, Message: node.Message, Host: node.Address, Score: 1})
			}
		}
	}
	return signals
}

func (s *Scenario) hide(uses map[[2]string]int, rng *rand.Rand) {
	var used [][2]string
	for _, node := range s.Expert.Nodes {
		for _, parent := range node.ParentNames() {
			if edge := [2]string{parent, node.Name}; uses[edge] >= minUses {
				used = append(used, edge)
			}
		}
	}
	s.Missing = used[rng.IntN(len(used))]
	node := s.Expert.Node(s.Missing[1])
	node.Exploits = slices.DeleteFunc(node.Exploits, func(e bayes.Exploit) bool { return e.From == s.Missing[0] })
}
