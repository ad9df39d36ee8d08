package bayes

import (
	"math"
	"math/rand/v2"
	"slices"

	"credence/internal/halt"
	"credence/internal/lists"
)

// Sample draws independent rows from a valid model, 64 at a time, with a column
// per node. A gate's states are "0" and "1" (compromised).
func (m *Model) Sample(stop halt.Signal, rows int, rng *rand.Rand) *Samples {
	families, all := m.Families(), AllRows(rows)
	// drawn keeps the states in the model's order, by which tables are laid out.
	drawn := make([][]Bits, len(m.Nodes))
	for nodes, knot := range FlowOf(families).Stages {
		stop.Check()
		switch i := nodes[0]; {
		case knot:
			m.sampleKnot(stop, nodes, families, all, drawn, rng)
		case m.Nodes[i].Gate == Table:
			drawn[i] = m.Nodes[i].sampleTable(stop, all, lists.At(drawn, families[i]), rng)
		default:
			drawn[i] = m.Nodes[i].sampleGate(all, lists.At(drawn, families[i]), rng)
		}
	}
	s := &Samples{names: m.Names(), states: make([][]string, len(m.Nodes)), sets: make([][]Bits, len(m.Nodes)), rows: rows}
	for i := range m.Nodes {
		states := []string{"0", "1"}
		if m.Nodes[i].Gate == Table {
			states = m.Nodes[i].States
		}
		sorted := ByName(states)
		s.states[i], s.sets[i] = lists.At(states, sorted), lists.At(drawn[i], sorted)
	}
	return s
}

// sampleKnot tries each step once, and then lets the compromise spread until it stops.
func (m *Model) sampleKnot(stop halt.Signal, nodes []int, families [][]int, all Bits, drawn [][]Bits, rng *rand.Rand) {
	chances, works := make([][]float64, len(nodes)), make([][]uint64, len(nodes))
	for at, i := range nodes {
		drawn[i] = []Bits{slices.Clone(all), make(Bits, len(all))}
		chances[at], works[at] = m.Nodes[i].Chances(), make([]uint64, len(families[i]))
	}
	for w, word := range all {
		for at, i := range nodes {
			drawn[i][1][w] = thin(word, m.Nodes[i].Leak, rng)
			for k, chance := range chances[at] {
				works[at][k] = thin(word, chance, rng)
			}
		}
		for grown := true; grown; {
			stop.Check()
			grown = false
			for at, i := range nodes {
				every, some := word, uint64(0)
				for k, parent := range families[i] {
					step := works[at][k] & drawn[parent][1][w]
					every, some = every&step, some|step
				}
				if m.Nodes[i].Gate == AND {
					some = every
				}
				grown = grown || some&^drawn[i][1][w] != 0
				drawn[i][1][w] |= some
				drawn[i][0][w] &^= drawn[i][1][w]
			}
		}
	}
}

func (n *ModelNode) sampleGate(all Bits, parents [][]Bits, rng *rand.Rand) []Bits {
	chances, off, on := n.Chances(), make(Bits, len(all)), make(Bits, len(all))
	for w, word := range all {
		if n.Gate == AND && len(parents) > 0 {
			on[w] = word
		}
		for k, parent := range parents {
			if n.Gate == AND {
				on[w] = thin(on[w]&parent[1][w], chances[k], rng)
			} else {
				on[w] |= thin(parent[1][w]&^on[w], chances[k], rng)
			}
		}
		on[w] |= thin(word&^on[w], n.Leak, rng)
		off[w] = word &^ on[w]
	}
	return []Bits{off, on}
}

func (n *ModelNode) sampleTable(stop halt.Signal, all Bits, parents [][]Bits, rng *rand.Rand) []Bits {
	sets := make([]Bits, len(n.States))
	for state := range sets {
		sets[state] = make(Bits, len(all))
	}
	for row := range all.Count() {
		stop.Check()
		configuration := 0
		for _, parent := range parents {
			configuration = configuration*len(parent) + slices.IndexFunc(parent, func(set Bits) bool { return set.Has(row) })
		}
		// A rounded row may sum to less than 1; the rest goes to its last possible state.
		chosen, rest := 0, rng.Float64()
		for state, p := range n.Probabilities[configuration*len(sets):][:len(sets)] {
			if p > 0 && rest >= 0 {
				chosen, rest = state, rest-p
			}
		}
		sets[chosen][row/64] |= 1 << (row % 64)
	}
	return sets
}

// Sensors says how alerts differ from the true states.
type Sensors struct {
	// FalseAlert is the chance that a 0 becomes a 1, and Miss that a 1 becomes a 0.
	FalseAlert, Miss float64
	// Uneven, up to 1, gives each column its own rates, with those as their means. At 1, miss
	// rates run from 0 to twice the mean, and false-alert rates differ up to a hundredfold.
	Uneven float64
	// In a BusyShare of the rows, every column's false-alert rate is BusyFactor times as high.
	BusyShare, BusyFactor float64
}

// rates draws one sensor's.
func (s Sensors) rates(rng *rand.Rand) (falseAlert, miss float64) {
	if s.Uneven == 0 {
		return s.FalseAlert, s.Miss
	}
	spread := s.Uneven * math.Ln10
	meanFactor := math.Sinh(spread) / spread
	return min(s.FalseAlert*math.Exp(spread*(2*rng.Float64()-1))/meanFactor, 0.5), s.Miss * (1 + s.Uneven*(2*rng.Float64()-1))
}

// Through returns the samples as the sensors report them. Unobserved cells stay so.
// Every column must have the states "0" and "1".
func (s *Samples) Through(stop halt.Signal, sensors Sensors, rng *rand.Rand) *Samples {
	noisy := &Samples{names: s.names, states: s.states, sets: make([][]Bits, len(s.sets)), rows: s.rows}
	busy := lists.Map(AllRows(s.rows), func(word uint64) uint64 { return thin(word, sensors.BusyShare, rng) })
	for column, sets := range s.sets {
		stop.Check()
		falseAlert, miss := sensors.rates(rng)
		off, on := make(Bits, len(sets[0])), make(Bits, len(sets[1]))
		for w := range off {
			flipped := thin(sets[0][w]&^busy[w], falseAlert, rng) | thin(sets[0][w]&busy[w], falseAlert*sensors.BusyFactor, rng) | thin(sets[1][w], miss, rng)
			off[w], on[w] = sets[0][w]^flipped, sets[1][w]^flipped
		}
		noisy.sets[column] = []Bits{off, on}
	}
	return noisy
}

// WithErrors is Through for sensors that are all alike.
func (s *Samples) WithErrors(stop halt.Signal, falseAlert, miss float64, rng *rand.Rand) *Samples {
	return s.Through(stop, Sensors{FalseAlert: falseAlert, Miss: miss}, rng)
}

// Toss returns 64 independent bits, each set with probability p.
func Toss(p float64, rng *rand.Rand) uint64 { return thin(math.MaxUint64, p, rng) }

// thin keeps each set bit of word with probability p. Every bit compares a
// uniform number of its own with p, one binary digit at a time, so that about
// eight random words decide all 64.
func thin(word uint64, p float64, rng *rand.Rand) uint64 {
	if p >= 1 {
		return word
	}
	var kept uint64
	for digits := uint64(p * (1 << 64)); word != 0 && digits != 0; digits <<= 1 {
		decided := word & rng.Uint64()
		kept |= decided & -(digits >> 63)
		word &^= decided
	}
	return kept
}
