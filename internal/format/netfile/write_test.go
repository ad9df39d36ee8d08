package netfile

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"credence/internal/bayes"
)

type writer func(io.Writer, *bayes.Model) error

func rewritten(t *testing.T, write writer, model *bayes.Model) *bayes.Model {
	t.Helper()
	var text strings.Builder
	if err := write(&text, model); err != nil {
		t.Fatal(err)
	}
	return mustRead(t, text.String())
}

func TestRoundTrips(t *testing.T) {
	same(t, "JSON of gates", rewritten(t, WriteJSON, stuxnet(t)), stuxnet(t))
	model := openShared(t, "networks/hepar2.bif.gz")
	for _, write := range []writer{WriteBIF, WriteXMLBIF, WriteJSON} {
		same(t, "tables", rewritten(t, write, model), model)
	}
}

func TestNamesBecomeSafeAndUnique(t *testing.T) {
	same(t, "names", respell([]string{"a b", "a_b", "a-b", "table", "1x", "<5", "é"}, bifName),
		[]string{"a_b_2", "a_b", "a_b_3", "_table", "_1x", "lt_5", "_"})
}

// compromise returns a node's marginal in a tree of binary tables.
func compromise(t *testing.T, model *bayes.Model, name string) (total float64) {
	node := nodeOf(t, model, name)
	weights := []float64{1}
	for _, parent := range node.Parents {
		p, next := compromise(t, model, parent), []float64(nil)
		for _, weight := range weights {
			next = append(next, weight*(1-p), weight*p)
		}
		weights = next
	}
	for row, weight := range weights {
		total += weight * node.Probabilities[2*row+1]
	}
	return total
}

func TestWideGatesKeepEquation2(t *testing.T) {
	for _, parents := range []int{1, 3, 8, 9, 16, 100} {
		model, all, none := &bayes.Model{}, 1.0, 1.0
		and, or := bayes.ModelNode{Name: "and", Gate: bayes.AND, Leak: 0.1}, bayes.ModelNode{Name: "or", Gate: bayes.OR, Leak: 0.2}
		for i := range parents {
			name, entry, chance := fmt.Sprint("or_part_", i), 1-0.1/float64(i+1), 0.3/float64(i+2)
			model.Nodes = append(model.Nodes, bayes.ModelNode{Name: name, Gate: bayes.Entry, Leak: entry})
			and.Exploits = append(and.Exploits, bayes.Exploit{From: name, Probability: 1 - chance})
			or.Exploits = append(or.Exploits, bayes.Exploit{From: name, Probability: chance})
			all, none = all*entry*(1-chance), none*(1-entry*chance)
		}
		model.Nodes = append(model.Nodes, and, or)
		for _, write := range []writer{WriteBIF, WriteXMLBIF} {
			tables := rewritten(t, write, model)
			for name, want := range map[string]float64{"and": 1 - 0.9*(1-all), "or": 1 - 0.8*none} {
				if got := compromise(t, tables, name); math.Abs(got-want) > 1e-12 {
					t.Errorf("%s of %d parents: got %v, want %v", name, parents, got, want)
				}
			}
		}
	}
}

func TestAVariableOfOneStateIsWrittenWithTwo(t *testing.T) {
	model := mustRead(t, smallBIF+`variable c { type discrete [1] {only}; } probability (c) { table 1; }
		probability (b | a, c) { (x, only) 0.3, 0.7; (y, only) 0.1, 0.9; }`)
	for _, write := range []writer{WriteBIF, WriteXMLBIF} {
		written := rewritten(t, write, model)
		same(t, "its table", nodeOf(t, written, "c").Probabilities, []float64{1, 0})
		same(t, "its child's", nodeOf(t, written, "b").Probabilities, []float64{0.3, 0.7, 0.3, 0.7, 0.1, 0.9, 0.1, 0.9})
	}
}
