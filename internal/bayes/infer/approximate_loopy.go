package infer

import (
	"context"
	"math"
	"slices"

	"credence/internal/bayes"
)

const (
	loopyRounds = 60
	// Most graphs settle within loopyFreeRounds. Later rounds are damped, against
	// oscillation.
	loopyFreeRounds = 10
	loopyTolerance  = 1e-5
)

// loopyLink holds Pearl's two messages on an edge, over the parent's states.
type loopyLink struct{ down, up []float64 }

type loopyNode struct {
	*bayes.ModelNode
	chances []float64
	in, out []*loopyLink
	// seen is the node's own evidence, and prior its belief given what is above.
	seen, prior []float64
}

// propagateLoopy runs loopy belief propagation on a model without cycles.
// Messages keep exact zeros and
// never underflow, so a belief of all zeros proves the evidence impossible.
func propagateLoopy(ctx context.Context, model *bayes.Model, evidence []Evidence) ([][]float64, error) {
	nodes := loopyNodes(model, evidence)
	order := model.Flow().Order
	for round, moved := 0, 1.0; ; round++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, i := range order {
			nodes[i].sendDown()
		}
		if round == loopyRounds || moved < loopyTolerance {
			break
		}
		moved = 0
		for _, i := range slices.Backward(order) {
			moved = max(moved, nodes[i].sendUp(round >= loopyFreeRounds))
		}
	}
	marginals := make([][]float64, len(nodes))
	for i := range nodes {
		marginals[i] = nodes[i].support()
		if absorbMessage(marginals[i], nodes[i].prior); slices.Max(marginals[i]) == 0 {
			return nil, errImpossible
		}
	}
	return marginals, nil
}

func flatMessage(states int) []float64 { return slices.Repeat([]float64{1}, states) }

func loopyNodes(model *bayes.Model, evidence []Evidence) []loopyNode {
	nodes := make([]loopyNode, len(model.Nodes))
	for i, parents := range model.Families() {
		n := &nodes[i]
		n.ModelNode = &model.Nodes[i]
		n.chances, n.seen, n.prior = n.Chances(), flatMessage(len(n.StateNames())), flatMessage(len(n.StateNames()))
		for _, parent := range parents {
			states := len(model.Nodes[parent].StateNames())
			link := &loopyLink{down: flatMessage(states), up: flatMessage(states)}
			n.in, nodes[parent].out = append(n.in, link), append(nodes[parent].out, link)
		}
	}
	for _, e := range evidence {
		absorbMessage(nodes[e.Node].seen, e.Likelihood)
	}
	return nodes
}

// positiveProduct is a times b, but zero only if one of them is.
func positiveProduct(a, b float64) float64 {
	const least = 1e-150
	if product := a * b; product > least || a == 0 || b == 0 {
		return product
	}
	return least
}

// absorbMessage multiplies into by message, and scales it to sum to 1 if it can.
func absorbMessage(into, message []float64) {
	sum := 0.0
	for s := range into {
		into[s] = positiveProduct(into[s], message[s])
		sum += into[s]
	}
	for s := 0; s < len(into) && sum > 0; s++ {
		into[s] /= sum
	}
}

// support returns the likelihood of the evidence at and below the node.
func (n *loopyNode) support() []float64 {
	support := slices.Clone(n.seen)
	for _, link := range n.out {
		absorbMessage(support, link.up)
	}
	return support
}

func (n *loopyNode) sendDown() {
	if n.Gate == bayes.Table {
		n.tablePrior()
	} else {
		all := n.emptyGate()
		for k := range n.in {
			all = n.join(all, n.step(k))
		}
		all = n.leaked(all)
		n.prior[0], n.prior[1] = all.off, all.on
	}
	// Each child hears the product of the others: those before it, then those after.
	running := slices.Clone(n.prior)
	absorbMessage(running, n.seen)
	for _, link := range n.out {
		copy(link.down, running)
		absorbMessage(running, link.up)
	}
	for s := range running {
		running[s] = 1
	}
	for _, link := range slices.Backward(n.out) {
		absorbMessage(link.down, running)
		absorbMessage(running, link.up)
	}
}

// sendUp returns the largest change of a message.
func (n *loopyNode) sendUp(damped bool) (moved float64) {
	var messages [][]float64
	if n.Gate == bayes.Table {
		messages = n.tableMessages(n.support())
	} else {
		messages = n.gateMessages(n.support())
	}
	for k, message := range messages {
		up, scale := n.in[k].up, slices.Max(message)
		for s, value := range message {
			if value > 0 {
				if value /= scale; damped {
					value = (value + up[s]) / 2
				}
			}
			moved, up[s] = max(moved, math.Abs(value-up[s])), value
		}
	}
	return moved
}

// twoWay is an event's chance and its complement's, so that neither is lost to
// rounding when the other is near 1.
type twoWay struct{ off, on float64 }

func (a twoWay) or(b twoWay) twoWay {
	return twoWay{positiveProduct(a.off, b.off), a.on + positiveProduct(a.off, b.on)}
}

func (a twoWay) not() twoWay { return twoWay{a.on, a.off} }

func (n *loopyNode) emptyGate() twoWay {
	if n.Gate == bayes.AND && len(n.in) > 0 {
		return twoWay{on: 1}
	}
	return twoWay{off: 1}
}

func (n *loopyNode) join(a, b twoWay) twoWay {
	if n.Gate == bayes.AND {
		return a.not().or(b.not()).not()
	}
	return a.or(b)
}

func (n *loopyNode) leaked(a twoWay) twoWay { return a.or(twoWay{1 - n.Leak, n.Leak}) }

// step is the event that parent k is compromised and its exploit succeeds.
func (n *loopyNode) step(k int) twoWay {
	parent, chance := n.in[k].down, n.chances[k]
	return twoWay{parent[0] + positiveProduct(parent[1], 1-chance), positiveProduct(parent[1], chance)}
}

func (n *loopyNode) gateMessages(support []float64) [][]float64 {
	messages, cells, running := make([][]float64, len(n.in)), make([]float64, 2*len(n.in)), n.emptyGate()
	for k := range n.in {
		cells[2*k], cells[2*k+1] = running.off, running.on
		running = n.join(running, n.step(k))
	}
	running = n.emptyGate()
	for k, chance := range slices.Backward(n.chances) {
		messages[k] = cells[2*k : 2*k+2]
		others := n.join(twoWay{cells[2*k], cells[2*k+1]}, running)
		for s, step := range [2]twoWay{{off: 1}, {1 - chance, chance}} {
			gate := n.leaked(n.join(others, step))
			messages[k][s] = positiveProduct(gate.off, support[0]) + positiveProduct(gate.on, support[1])
		}
		running = n.join(running, n.step(k))
	}
	return messages
}

// eachRow visits the table's rows with the parents' states, and in before[k] the
// chance of the first k of those.
func (n *loopyNode) eachRow(visit func(row []float64, states []int, before []float64)) {
	states, before := make([]int, len(n.in)), flatMessage(len(n.in)+1)
	for row := range slices.Chunk(n.Probabilities, len(n.States)) {
		for k, link := range n.in {
			before[k+1] = positiveProduct(before[k], link.down[states[k]])
		}
		visit(row, states, before)
		for k := len(states) - 1; k >= 0; k-- {
			if states[k]++; states[k] < len(n.in[k].down) {
				break
			}
			states[k] = 0
		}
	}
}

func (n *loopyNode) tablePrior() {
	clear(n.prior)
	n.eachRow(func(row []float64, _ []int, before []float64) {
		for s, p := range row {
			n.prior[s] += positiveProduct(p, before[len(n.in)])
		}
	})
}

func (n *loopyNode) tableMessages(support []float64) [][]float64 {
	messages := make([][]float64, len(n.in))
	for k, link := range n.in {
		messages[k] = make([]float64, len(link.up))
	}
	n.eachRow(func(row []float64, states []int, before []float64) {
		after := 0.0
		for s, p := range row {
			after += positiveProduct(p, support[s])
		}
		for k, link := range slices.Backward(n.in) {
			messages[k][states[k]] += positiveProduct(before[k], after)
			after = positiveProduct(after, link.down[states[k]])
		}
	})
	return messages
}
