package bayes

import (
	"math"
	"slices"
	"testing"

	"credence/internal/halt"
	"credence/internal/seed"
)

func TestGenerateKeepsToItsShapeAndHidesTheOrder(t *testing.T) {
	var edges, forward, gates, ors, exploits float64
	for trial := range 300 {
		shape := Shape{Clusters: 1 + trial%4, Nodes: 1 + trial%13, MaxParents: 1 + trial%5, ORShare: DefaultORShare}
		a := Generate(shape, seed.Rand(uint64(trial)))
		graph := a.Graph()
		if a.Validate() != nil || !slices.IsSorted(graph.Names) || len(a.Nodes) != shape.Clusters*shape.Nodes {
			t.Fatalf("%+v: a cycle, or wrong nodes %v", shape, graph.Names)
		}
		between, firsts := 0, 0
		for i, node := range a.Nodes {
			parents, within := graph.Parents(i), 0
			for k, parent := range parents {
				edges, exploits = edges+1, exploits+node.Exploits[k].Probability
				if parent < i {
					forward++
				}
				if a.Nodes[parent].Substation == node.Substation {
					within++
				}
			}
			if within > shape.MaxParents || (node.Gate == Entry) != (len(parents) == 0) {
				t.Fatalf("%+v: node %+v has the parents %v", shape, node, parents)
			}
			between += len(parents) - within
			firsts += 1 - min(within, 1)
			gates += float64(min(len(parents), 1))
			if node.Gate == OR {
				ors++
			}
		}
		if firsts != shape.Clusters || between > shape.Clusters || 2*between < shape.Clusters-1 {
			t.Fatalf("%+v: %d first nodes and %d edges between clusters", shape, firsts, between)
		}
	}
	// The mean of the CVSS histogram is 0.6323.
	if math.Abs(forward/edges-0.5) > 0.03 || math.Abs(ors/gates-0.8) > 0.02 || math.Abs(exploits/edges-0.6323) > 0.01 {
		t.Errorf("shares of edges along the columns %.3f and of OR gates %.3f; mean exploit %.3f", forward/edges, ors/gates, exploits/edges)
	}
}

func TestSampleFollowsTheGates(t *testing.T) {
	a := &Model{Nodes: []ModelNode{
		{Name: "and", Gate: AND, Exploits: []Exploit{{From: "x", Probability: 0.95}, {From: "y", Probability: 0.45}}},
		{Name: "or", Gate: OR, Exploits: []Exploit{{From: "x", Probability: 0.25}, {From: "y", Probability: 0.65}}},
		{Name: "x", Gate: Entry, Leak: 0.8},
		{Name: "y", Gate: Entry, Leak: 0.5},
	}}
	const rows = 200_001
	s := a.Sample(halt.Never, rows, seed.Rand(1))
	seen, and, or := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for r := range rows {
		parents := s.Cell(r, 2) + s.Cell(r, 3)
		seen[parents]++
		if s.Cell(r, 0) == "1" {
			and[parents]++
		}
		if s.Cell(r, 1) == "1" {
			or[parents]++
		}
	}
	for parents, want := range map[string][3]float64{
		"00": {0.1, 0, 0}, "01": {0.1, 0, 0.65}, "10": {0.4, 0, 0.25}, "11": {0.4, 0.95 * 0.45, 1 - 0.75*0.35},
	} {
		for i, got := range [3]float64{seen[parents] / rows, and[parents] / seen[parents], or[parents] / seen[parents]} {
			if math.Abs(got-want[i]) > 0.03*want[i] {
				t.Errorf("parents %s: share %d is %.4f, want %.4f", parents, i, got, want[i])
			}
		}
	}
	if sets := s.Sets(0); sets[0].Count()+sets[1].Count() != rows {
		t.Error("the states do not add up to the rows")
	}
}

func TestLeaksAndRareAttacksLeaveTheEdges(t *testing.T) {
	shape := Shape{Clusters: 20, Nodes: 20, MaxParents: 3, ORShare: DefaultORShare}
	plain := Generate(shape, seed.Rand(1))
	shape.Entry, shape.Leak = 0.1, 0.05
	leaks, gates := 0.0, 0.0
	for i, node := range Generate(shape, seed.Rand(1)).Nodes {
		if was := plain.Nodes[i]; node.Gate != was.Gate || !slices.Equal(node.Exploits, was.Exploits) || node.Gate == Entry && node.Leak != 0.1 {
			t.Fatalf("%+v was %+v", node, was)
		}
		if node.Gate != Entry {
			leaks, gates = leaks+node.Leak, gates+1
		}
	}
	if math.Abs(leaks/gates-0.05) > 0.005 {
		t.Errorf("the mean leak is %v", leaks/gates)
	}
}

func TestUnevenSensorsKeepTheirMeansAndBusyRowsAreShared(t *testing.T) {
	const rows, columns = 20_000, 1000
	model := Generate(Shape{Clusters: 2, Nodes: columns / 2}, seed.Rand(1))
	quiet := model.Sample(halt.Never, rows, seed.Rand(1))
	rates := func(s *Samples, state int) (mean, spread float64) {
		var shares []float64
		for column := range columns {
			shares = append(shares, float64(s.Sets(column)[state].Count())/rows)
			mean += shares[column] / columns
		}
		return mean, slices.Max(shares) / slices.Min(shares)
	}
	if mean, _ := rates(quiet, 1); model.Validate() != nil || len(model.Graph().Edges()) > 0 || mean > 0 {
		t.Fatalf("without parents, %v of the nodes are compromised", mean)
	}
	uneven := Sensors{FalseAlert: 0.05, Miss: 0.2, Uneven: 1}
	if mean, spread := rates(quiet.Through(halt.Never, uneven, seed.Rand(1)), 1); math.Abs(mean-0.05) > 0.005 || spread < 70 || spread > 200 {
		t.Errorf("false alerts: mean %v, spread %v", mean, spread)
	}
	loud := quiet.WithErrors(halt.Never, 1, 0, seed.Rand(1))
	if mean, spread := rates(loud.Through(halt.Never, uneven, seed.Rand(1)), 0); math.Abs(mean-0.2) > 0.01 || spread < 20 {
		t.Errorf("misses: mean %v, spread %v", mean, spread)
	}
	busy, both := quiet.Through(halt.Never, Sensors{FalseAlert: 0.05, BusyShare: 0.2, BusyFactor: 8}, seed.Rand(1)), 0.0
	for row := range rows {
		if busy.Sets(0)[1].Has(row) && busy.Sets(1)[1].Has(row) {
			both += 1.0 / rows
		}
	}
	if mean, _ := rates(busy, 1); math.Abs(mean-0.12) > 0.005 || math.Abs(both-(0.2*0.4*0.4+0.8*0.05*0.05)) > 0.004 {
		t.Errorf("busy rows: %v alerts, and %v in two columns at once", mean, both)
	}
}
