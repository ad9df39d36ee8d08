package netfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"credence/internal/bayes"
	"credence/internal/format/samplefile"
	"credence/internal/format/table"
	"credence/internal/halt"
	"credence/internal/omission"
	"credence/internal/refusal"
	"credence/internal/seed"
	"credence/internal/words"
)

// edgeDetail is what `credence learn` says of an edge beyond its ends.
type edgeDetail struct {
	// gate is that of the edge's head, or empty.
	gate        bayes.Gate
	probability float64
	measured    bool
}

// readEdgeDetails returns the details by line.
func readEdgeDetails(d document) (map[int]edgeDetail, error) {
	t, err := table.Open(d.ctx, d.name, d.reader())
	if err != nil {
		return nil, err
	}
	defer t.Close()
	cell := func(names ...string) (text string, column int) {
		for _, name := range names {
			if column = t.Column(name); t.Cell(column) != "" && !table.IsNone(t.Cell(column)) {
				return t.Cell(column), column
			}
		}
		return "", -1
	}
	details := map[int]edgeDetail{}
	for t.Next() {
		gate, column := cell("gate", "gate at its head")
		detail := edgeDetail{gate: bayes.Gate(strings.ToUpper(gate))}
		if gate != "" && detail.gate != bayes.AND && detail.gate != bayes.OR {
			return nil, t.Errorf(t.Line(), column, "%.40q is no gate; write AND or OR", gate)
		}
		if text, column := cell("exploit_probability", "exploit probability"); text != "" {
			detail.probability, detail.measured = table.Share(text)
			if !detail.measured || detail.probability < 0 || detail.probability > 1 {
				return nil, t.Errorf(t.Line(), column, "%.40q is not a probability between 0 and 1", text)
			}
		}
		details[t.Line()] = detail
	}
	return details, t.Err()
}

func readEdgeList(d document) (*bayes.Model, error) {
	edges, err := samplefile.ReadEdges(d.ctx, d.name, d.reader())
	if err != nil {
		return nil, refusal.Append(err, " (read as an edge list, as it is none of BIF, XMLBIF, MulVAL and JSON)")
	}
	details, err := readEdgeDetails(d)
	if err != nil {
		return nil, err
	}
	model, positions := &bayes.Model{Format: bayes.ModelFormat}, map[string]int{}
	lines, leftOut, twoWay := map[[2]string]int{}, omission.List{}, 0
	// Names that differ only in letter case are one node, spelled as it first was.
	spellings := map[string]string{}
	spell := func(name string) string {
		key := words.Key(name)
		spellings[key] = cmp.Or(spellings[key], name)
		return spellings[key]
	}
	for _, edge := range edges {
		halt.Raise(d.ctx.Err())
		edge.From, edge.To = spell(edge.From), spell(edge.To)
		if edge.Kind == samplefile.Forbidden {
			leftOut.Add(omission.Omission{What: "edge", Count: 1, Why: "marked as forbidden"})
			continue
		}
		detail := details[edge.Line]
		if line, found := lines[[2]string{edge.From, edge.To}]; found {
			if details[line] != detail {
				return nil, d.errorf(edge.Line, "line %d has the edge from %.80q to %.80q too, with other values", line, edge.From, edge.To)
			}
			continue
		}
		if _, found := lines[[2]string{edge.To, edge.From}]; found {
			twoWay++
		}
		lines[[2]string{edge.From, edge.To}] = edge.Line
		for _, name := range []string{edge.From, edge.To} {
			if _, known := positions[name]; !known {
				positions[name], model.Nodes = len(model.Nodes), append(model.Nodes, bayes.ModelNode{Name: name})
			}
		}
		if len(model.Nodes) > bayes.MaxModelNodes {
			return nil, d.errorf(edge.Line, "%w", errTooManyNodes)
		}
		head := &model.Nodes[positions[edge.To]]
		if head.Gate = cmp.Or(head.Gate, detail.gate); detail.gate != "" && detail.gate != head.Gate {
			return nil, d.errorf(edge.Line, "the node %.80q has the gate %s here, and %s above", edge.To, detail.gate, head.Gate)
		}
		exploit := bayes.Exploit{From: edge.From, Probability: detail.probability}
		if !detail.measured {
			exploit.Probability, exploit.Assumed = assumedExploit, true
		}
		head.Exploits = append(head.Exploits, exploit)
	}
	assumeGates(model)
	note(model, twoWay, "Pairs that are listed in both directions are kept as nodes that attack each other; "+
		"where a learner only left the direction open, delete one of the two")
	note(model, unreachable(halt.On(d.ctx), model), "Nodes that depend on a cycle without a way in are never compromised; "+
		"give a probability to the node at which attacks begin")
	model.Notes = append(model.Notes, leftOut.Notes()...)
	return model, nil
}

// assumeGates completes the nodes of an edge list, and notes all that it lacked.
func assumeGates(model *bayes.Model) {
	var entries, gates, exploits int
	for i := range model.Nodes {
		node := &model.Nodes[i]
		switch {
		case len(node.Exploits) == 0:
			node.Gate, node.Leak = bayes.Entry, assumedEntry
			entries++
		case len(node.Exploits) == 1 && node.Exploits[0].From == node.Name: // An entry point cannot hold the loop.
			node.Gate, node.Leak = bayes.OR, assumedEntry
			entries++
		case node.Gate == "":
			node.Gate = bayes.OR
			gates++
		}
		for _, exploit := range node.Exploits {
			if exploit.Assumed {
				exploits++
			}
		}
	}
	note(model, entries, fmt.Sprintf("Nodes without parents are entry points, with an assumed probability of %v; "+
		"no other node is compromised without a parent", assumedEntry))
	note(model, gates, "Nodes whose gate the file lacks are assumed to be OR")
	note(model, exploits, fmt.Sprintf("Exploits whose probability the file lacks have an assumed one of %v", assumedExploit))
}

// unreachable counts the nodes that stay safe even if every step succeeds.
func unreachable(stop halt.Signal, model *bayes.Model) (count int) {
	sure := model.Clone()
	for i := range sure.Nodes {
		node := &sure.Nodes[i]
		node.Leak = math.Ceil(node.Leak)
		for k := range node.Exploits {
			node.Exploits[k].Probability = 1
		}
	}
	world := sure.Sample(stop, 1, seed.Rand(1))
	for i := range sure.Nodes {
		count += world.Sets(i)[0].Count()
	}
	return count
}

func note(model *bayes.Model, cases int, text string) {
	if cases > 0 {
		model.Notes = append(model.Notes, fmt.Sprintf("%s (%d).", text, cases))
	}
}

// ReadStructure returns the edges of any graph file. Those of a plain list may be constraints.
func ReadStructure(ctx context.Context, file File) ([]samplefile.NamedEdge, error) {
	d, err := load(ctx, file)
	if err != nil {
		return nil, err
	}
	if d.format == edgeList {
		return samplefile.ReadEdges(ctx, d.name, d.reader())
	}
	model, err := parse(d)
	if err != nil {
		return nil, err
	}
	var edges []samplefile.NamedEdge
	graph := model.Graph()
	for _, edge := range graph.Edges() {
		edges = append(edges, samplefile.NamedEdge{From: graph.Names[edge.From], To: graph.Names[edge.To], Kind: samplefile.Expected})
	}
	return edges, nil
}
