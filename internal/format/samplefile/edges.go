package samplefile

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"credence/internal/format/table"
	"credence/internal/format/textfile"
	"credence/internal/words"
)

// EdgeKind says what a user claims about an edge.
type EdgeKind int

// The kinds of edges.
const (
	Expected  EdgeKind = iota // likely, but the data may overrule it
	Required                  // in the graph, whatever the data say
	Forbidden                 // never in the graph
)

var edgeKinds = map[string]EdgeKind{"": Expected, "expected": Expected, "required": Required, "forbidden": Forbidden}

// NamedEdge is an edge between nodes as a user's file names them.
type NamedEdge struct {
	From, To string
	Kind     EdgeKind
	// Probability is the belief that the edge exists, or NaN if none was given.
	Probability float64
	Line        int
}

// ReadEdges reads a table with a row per edge. Its columns are from and to (or
// source and target, parent and child, or the like), and optionally constraint (or kind)
// and confidence (or probability); others are ignored, unless they show a table of
// network traffic. Without a header they are the two nodes, then a kind, a probability or both.
func ReadEdges(ctx context.Context, name string, r io.Reader) ([]NamedEdge, error) {
	t, err := table.Open(ctx, name, r)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	var edges []NamedEdge
	columns, hasHeader := namedEdgeColumns(t)
	if !hasHeader {
		first := t.Columns()
		// Above a table without a header, two cells could be an edge as well as a title.
		if slices.ContainsFunc(t.Titles(), func(title []string) bool { return len(title) > 1 }) {
			return nil, textfile.Errorf(name, 0, "the table starts with %.80q, and what stands above could be titles or edges; "+
				"add a header with the columns from and to", strings.Join(first, ", "))
		}
		if len(first) < 2 || len(first) > 4 || t.Column("from", "to", "src", "src_ip", "source_ip", "src_addr", "source_address") >= 0 {
			return nil, textfile.Errorf(name, 0, "the table starts with %.80q; expected a header with the columns from and to", strings.Join(first, ", "))
		}
		columns = unnamedEdgeColumns(first)
	}
	// Without a header, the row that was taken for one is the first edge.
	for more := !hasHeader || t.Next(); more; more = t.Next() {
		if hasHeader && len(edges) == 0 {
			if names := columns.trafficColumns(t); names != nil {
				return nil, textfile.Errorf(name, 0, "by its columns (%.120s), the table looks like a firewall's rules, flows or a log, and is no list of edges; "+
					"if each row is an edge, keep only its two ends, as from and to", strings.Join(names, ", "))
			}
		}
		if len(edges) == maxListRows {
			return nil, textfile.Errorf(name, t.Line(), "the table has more than the limit of %d edges", maxListRows)
		}
		edge, err := columns.edge(t)
		if err != nil {
			return nil, err
		}
		edges = append(edges, edge)
	}
	return edges, t.Err()
}

// edgeColumns holds indices of columns, and -1 for one that is absent.
type edgeColumns struct{ from, to, kind, probability int }

func namedEdgeColumns(t *table.Reader) (columns edgeColumns, ok bool) {
	for _, ends := range [][2]string{
		{"from", "to"}, {"source", "target"}, {"parent", "child"}, {"src", "dst"}, {"source", "destination"},
		{"from_node", "to_node"}, {"source_node", "target_node"},
	} {
		if from, to := t.Column(ends[0]), t.Column(ends[1]); from >= 0 && to >= 0 {
			return edgeColumns{from, to, t.Column("constraint", "kind"), t.Column("confidence", "probability")}, true
		}
	}
	return edgeColumns{}, false
}

func unnamedEdgeColumns(first []string) edgeColumns {
	columns := edgeColumns{from: 0, to: 1, kind: -1, probability: -1}
	if len(first) > 2 {
		columns.kind = 2
		if len(first) > 3 {
			columns.probability = 3
		}
		if _, ok := table.Share(first[2]); ok {
			columns.kind, columns.probability = columns.probability, columns.kind
		}
	}
	return columns
}

func (c edgeColumns) edge(t *table.Reader) (NamedEdge, error) {
	row, line := t.Row(), t.Line()
	edge := NamedEdge{From: strings.Clone(row[c.from]), To: strings.Clone(row[c.to]), Probability: math.NaN(), Line: line}
	for _, end := range []int{c.from, c.to} {
		if row[end] == "" {
			return edge, t.Errorf(line, end, "the edge lacks a node")
		}
	}
	var ok bool
	if edge.Kind, ok = edgeKinds[words.Key(t.Cell(c.kind))]; !ok {
		return edge, t.Errorf(line, c.kind, "%.40q is no kind of edge; write expected, required or forbidden", row[c.kind])
	}
	if cell := t.Cell(c.probability); cell != "" && !table.IsNone(cell) {
		edge.Probability, ok = table.Share(cell)
		if !ok || edge.Probability < 0 || edge.Probability > 1 {
			return edge, t.Errorf(line, c.probability, "%.40q is not a probability between 0 and 1", cell)
		}
	}
	return edge, nil
}
