package infer

import (
	"math"
	"slices"
	"strconv"

	"credence/internal/bayes"
	"credence/internal/bayes/infer/worlds"
)

// twin is a model of one world, both before and after its exploits were closed (Balke and Pearl's
// twin network). Its first nodes are the model's own, afterwards. Nodes are named by their places.
type twin struct{ bayes.Model }

func (t *twin) add(gate bayes.Gate, leak float64, exploits ...bayes.Exploit) int {
	t.Nodes = append(t.Nodes, bayes.ModelNode{Name: strconv.Itoa(len(t.Nodes)), Gate: gate, Leak: leak, Exploits: exploits})
	return len(t.Nodes) - 1
}

func link(from int, chance float64) bayes.Exploit {
	return bayes.Exploit{From: strconv.Itoa(from), Probability: chance}
}

// twinOf returns the twin and its evidence, or nil if no closed exploit leads to the evidence.
func twinOf(model *bayes.Model, c *worlds.Circuit, evidence []Evidence) (*bayes.Model, []Evidence) {
	beliefs := Beliefs(c, evidence, nil)
	bearing, touched := c.Bearing(beliefs), make([]bool, len(c.Gates))
	var reached []int
	for k, coin := range c.Coins {
		if coin.From >= 0 && bearing[coin.To] && c.Exploit(model, k).Closed() {
			reached = append(reached, coin.To)
		}
	}
	if reached == nil {
		return nil, nil
	}
	// Closing leaves a gate as it was if it is safe, or has happened.
	past, stays := c.NewSolver().PastOf(beliefs), make([]bool, len(c.Gates))
	for g, belief := range beliefs {
		stays[g] = belief.Safe() || belief.LogRatio > 0
	}
	for _, trace := range past {
		stays[trace.Gate] = stays[trace.Gate] || beliefs[trace.Witness].Known()
	}
	var t twin
	for i := range model.Nodes {
		t.add(model.Nodes[i].Gate, model.Nodes[i].Leak)
	}
	// before has the place of each node as it was, which is its own unless it may differ and leads to evidence.
	before := bayes.Indices(len(model.Nodes))
	for ; len(reached) > 0; reached = reached[1:] {
		if g := reached[0]; bearing[g] && !touched[g] && !stays[g] {
			touched[g], before[c.Gates[g].Node] = true, t.add(bayes.OR, 0)
			for _, k := range c.Gates[g].Out {
				reached = append(reached, c.Coins[k].To)
			}
		}
	}
	for g, gate := range c.Gates {
		var was, is []bayes.Exploit
		for k := gate.First; k < gate.Leak; k++ {
			from, exploit := c.Gates[c.Coins[k].From].Node, c.Exploit(model, k)
			was, is = append(was, link(before[from], exploit.Probability)), append(is, link(from, exploit.Chance()))
		}
		switch {
		case touched[g]:
			t.double(gate, before[gate.Node], was, is)
		case stays[g]:
			t.Nodes[gate.Node].Exploits = was
		default:
			t.Nodes[gate.Node].Exploits = is
		}
	}
	for _, trace := range past {
		if node := &t.Nodes[c.Gates[trace.Gate].Node]; touched[trace.Gate] {
			node.Exploits = append(node.Exploits, link(c.Gates[trace.Witness].Node, 1))
		}
	}
	evidence = slices.Clone(evidence)
	for i := range evidence {
		evidence[i].Node = before[evidence[i].Node]
	}
	return &t.Model, evidence
}

// double gives a gate and its earlier self the same luck. A way in works afterwards if it
// did before, is open, and still has its parents.
func (t *twin) double(gate worlds.Gate, earlier int, was, is []bayes.Exploit) {
	var before, after []bayes.Exploit
	if leak := t.Nodes[gate.Node].Leak; leak > 0 {
		leaked := link(t.add(bayes.Entry, leak), 1)
		before, after = append(before, leaked), append(after, leaked)
	}
	together := 1
	if gate.AND {
		together = len(was)
	}
	for at := 0; at < len(was); at += together {
		worked := link(t.add(bayes.AND, 0, was[at:at+together]...), 1)
		before = append(before, worked)
		needs := []bayes.Exploit{worked}
		for k := at; k < at+together; k++ {
			if is[k] != was[k] {
				needs = append(needs, bayes.Exploit{From: is[k].From, Probability: math.Ceil(is[k].Probability)})
			}
		}
		if len(needs) > 1 {
			worked = link(t.add(bayes.AND, 0, needs...), 1)
		}
		after = append(after, worked)
	}
	t.Nodes[earlier].Exploits = before
	t.Nodes[gate.Node].Gate, t.Nodes[gate.Node].Leak, t.Nodes[gate.Node].Exploits = bayes.OR, 0, after
}
