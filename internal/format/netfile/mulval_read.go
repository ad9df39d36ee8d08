package netfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"credence/internal/bayes"
	"credence/internal/halt"
)

// maxVertices is above the limit on nodes, as most vertices become exploits.
const maxVertices = 10 * bayes.MaxModelNodes

const maxFactBytes = 4096

// The types of MulVAL's vertices.
const (
	derivedFact = "OR"
	rule        = "AND"
	givenFact   = "LEAF"
)

type vertex struct {
	ID   int    `xml:"id"`
	Fact string `xml:"fact"`
	Type string `xml:"type"`
}

// arc leads from a conclusion to a rule that derives it, or from a rule to one
// of its premises: against the attack.
type arc struct {
	Source int `xml:"src"`
	Target int `xml:"dst"`
}

// eachRecord visits the filled rows of a CSV file of MulVAL's. They start with
// a number, so the first of these characters after it is the separator.
func (d document) eachRecord(visit func(cells []string) error) error {
	data := bytes.TrimLeft(d.data, " \t\r\n,;")
	reader := csv.NewReader(d.reader())
	reader.Comma = rune(data[bytes.IndexAny(data, ",;\t")])
	reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = -1, true, true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return d.errorf(0, "%w", err)
		}
		switch line, _ := reader.FieldPos(0); {
		case strings.Join(trimmed(cells), "") == "":
		case len(cells) < 3:
			return d.errorf(line, "the row has fewer than 3 cells")
		default:
			if err := visit(cells); err != nil {
				return d.errorf(line, "%w", err)
			}
		}
	}
}

func vertexNumber(cell string) (int, error) {
	id, err := strconv.Atoi(cell)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not the number of a vertex", cell)
	}
	return id, nil
}

func readMulvalCSV(vertexFile, arcFile document) (*bayes.Model, error) {
	var vertices []vertex
	var arcs []arc
	if err := vertexFile.eachRecord(func(cells []string) error {
		id, err := vertexNumber(cells[0])
		vertices = append(vertices, vertex{id, cells[1], cells[2]})
		return err
	}); err != nil {
		return nil, err
	}
	if err := arcFile.eachRecord(func(cells []string) error {
		source, sourceErr := vertexNumber(cells[0])
		target, targetErr := vertexNumber(cells[1])
		arcs = append(arcs, arc{source, target})
		return cmp.Or(sourceErr, targetErr)
	}); err != nil {
		return nil, err
	}
	return mulvalModel(vertexFile, vertices, arcs)
}

// proof is MulVAL's graph, with its vertices in the order of their numbers.
type proof struct {
	stop     halt.Signal
	vertices []vertex
	// needs lists a fact's rules or a rule's premises, and feeds is its inverse.
	needs, feeds [][]int
}

func newProof(stop halt.Signal, vertices []vertex, arcs []arc) (*proof, error) {
	if len(vertices) > maxVertices {
		return nil, fmt.Errorf("the graph has more than the limit of %d vertices", maxVertices)
	}
	halt.Sort(stop, vertices, func(a, b vertex) int { return cmp.Compare(a.ID, b.ID) })
	positions := make(map[int]int, len(vertices))
	for i := range vertices {
		v := &vertices[i]
		v.Fact, v.Type = strings.TrimSpace(v.Fact), strings.ToUpper(strings.TrimSpace(v.Type))
		if _, taken := positions[v.ID]; taken {
			return nil, fmt.Errorf("two vertices have the number %d", v.ID)
		}
		if v.Type != derivedFact && v.Type != rule && v.Type != givenFact {
			return nil, fmt.Errorf("vertex %d has the type %.40q; expected OR, AND or LEAF", v.ID, v.Type)
		}
		if len(v.Fact) > maxFactBytes {
			return nil, fmt.Errorf("the fact of vertex %d is longer than the limit of %d bytes", v.ID, maxFactBytes)
		}
		positions[v.ID] = i
	}
	halt.Sort(stop, arcs, func(a, b arc) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target)) })
	p := &proof{stop, vertices, make([][]int, len(vertices)), make([][]int, len(vertices))}
	for _, a := range slices.Compact(arcs) {
		source, hasSource := positions[a.Source]
		target, hasTarget := positions[a.Target]
		if !hasSource || !hasTarget {
			return nil, fmt.Errorf("the arc %d,%d names a vertex that is not listed", a.Source, a.Target)
		}
		if from, to := vertices[source].Type, vertices[target].Type; from == givenFact || (from == rule) == (to == rule) {
			return nil, fmt.Errorf("the arc %d,%d leads from %s to %s; MulVAL's lead from OR to AND, and from AND to OR or LEAF", a.Source, a.Target, from, to)
		}
		p.needs[source], p.feeds[target] = append(p.needs[source], target), append(p.feeds[target], source)
	}
	for i, v := range vertices {
		if v.Type != givenFact && len(p.needs[i]) == 0 {
			return nil, fmt.Errorf("no arc leads from vertex %d, %.80q, to what it needs; are the arcs complete?", v.ID, v.Fact)
		}
	}
	return p, nil
}
